//! The rules of precedence between the sources of settings.

use std::ffi::OsString;

use clap::Arg;

use super::{Settings, is_setting, key_of};
use crate::model::units::Age;

pub struct Sources<'a> {
    pub flags: &'a Settings,
    pub variables: &'a Settings,
    /// The file that `--policy` names.
    pub named_file: Option<&'a Settings>,
    /// The policy file in the home.
    pub own_file: Option<&'a Settings>,
}

/// Decides the value of each of `args`, which are those of the command that runs.
///
/// A flag beats a variable, which beats the policy file. A named file takes the place of the home's own. Protections
/// are the exception: what any of the four sources protects stays protected. And against a named file, a home may
/// choose a more careful way with its snapshots and its events.
pub fn merge<'a>(args: impl Iterator<Item = &'a Arg>, sources: &Sources) -> Settings {
    let mut by_precedence = vec![sources.flags, sources.variables];
    by_precedence.extend(sources.named_file.or(sources.own_file));

    let mut all_sources = vec![sources.flags, sources.variables];
    all_sources.extend(sources.named_file);
    all_sources.extend(sources.own_file);

    let mut merged = Settings::default();
    for arg in args {
        let key = key_of(arg);
        let values = if is_setting(arg) {
            match key {
                "keep" | "keep-title" => all_values(key, &all_sources),
                "keep-last" => largest(all_values(key, &all_sources), |text| text.parse::<usize>().ok()),
                "keep-newer-than" => largest(all_values(key, &all_sources), |text| text.parse::<Age>().ok()),
                "snapshots" => careful_choice(arg, sources, &["purge", "disable", "enable", "keep"]),
                "events" => careful_choice(arg, sources, &["block", "prune", "keep"]),
                "snapshot-max-age" | "snapshot-max-size" if does_home_keep_snapshots(sources) => {
                    strongest(key, &[sources.flags, sources.variables]).to_vec()
                }
                _ => strongest(key, &by_precedence).to_vec(),
            }
        } else {
            // The file's `older-than` is a rule, and must not become the filter of the same name that `sessions` has.
            strongest(key, &[sources.flags]).to_vec()
        };
        merged.set(key, values);
    }
    merged
}

/// Whether the home has chosen `keep` against a named file, whose limits would take the stores all the same.
fn does_home_keep_snapshots(sources: &Sources) -> bool {
    let is_keep = |value: &OsString| value.to_string_lossy().trim().eq_ignore_ascii_case("keep");
    let says_keep = all_values("snapshots", sources.own_file.as_slice()).iter().any(is_keep);
    let is_overruled = sources.flags.has("snapshots") || sources.variables.has("snapshots");
    sources.named_file.is_some() && says_keep && !is_overruled
}

/// The value of a flag or a variable, or else the more careful of those in the two files. `choices` begins with the
/// least careful.
fn careful_choice(arg: &Arg, sources: &Sources, choices: &[&str]) -> Vec<OsString> {
    let key = key_of(arg);
    let given = strongest(key, &[sources.flags, sources.variables]);
    if !given.is_empty() {
        return given.to_vec();
    }
    let own = all_values(key, sources.own_file.as_slice());
    let Some(named_file) = sources.named_file else { return own };
    let named = all_values(key, &[named_file]);

    let care_of = |choice: &str| choices.iter().position(|known| known.eq_ignore_ascii_case(choice.trim()));
    let care_by_named = match named.first() {
        Some(value) => value.to_str().and_then(care_of),
        None => arg.get_default_values().first().and_then(|default| care_of(default.to_str()?)),
    };
    let care_by_own = own.first().and_then(|value| care_of(value.to_str()?));
    // A value of the named file that is none of the choices has to stay, so that it gets reported.
    if care_by_named.is_some() && care_by_own > care_by_named { own } else { named }
}

/// The values of the first source that sets `key`. There are none if an earlier source sets its alternative.
pub fn strongest<'a>(key: &str, by_precedence: &[&'a Settings]) -> &'a [OsString] {
    for source in by_precedence {
        if let Some(values) = source.get(key) {
            return values;
        }
        if alternative_to(key).is_some_and(|alternative| source.has(alternative)) {
            break;
        }
    }
    &[]
}

/// The setting that replaces `key` when a stronger source has it.
fn alternative_to(key: &str) -> Option<&'static str> {
    match key {
        "every" => Some("cron"),
        "cron" => Some("every"),
        "homes" => Some("home"),
        _ => None,
    }
}

fn all_values(key: &str, sources: &[&Settings]) -> Vec<OsString> {
    sources.iter().filter_map(|source| source.get(key)).flatten().cloned().collect()
}

/// Reduces the values to the largest. If one cannot be parsed, it is the one that stays, so that it gets reported.
fn largest<T: Ord>(values: Vec<OsString>, parse: impl Fn(&str) -> Option<T>) -> Vec<OsString> {
    let winner = values.into_iter().max_by_key(|value| {
        let parsed = value.to_str().and_then(|text| parse(text.trim()));
        (parsed.is_none(), parsed)
    });
    winner.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Reads settings that are written like `keep=a every=1h`.
    fn settings(text: &str) -> Settings {
        let mut settings = Settings::default();
        for pair in text.split_whitespace() {
            let (key, value) = pair.split_once('=').unwrap();
            settings.set(key, vec![value.into()]);
        }
        settings
    }

    /// Merges for `command`, and writes the result in the same way.
    fn merged(command: &str, flags: &str, variables: &str, named_file: Option<&str>, own_file: &str) -> String {
        let definition = <crate::ui::cli::Cli as clap::CommandFactory>::command();
        let args = definition.find_subcommand(command).unwrap().get_arguments().chain(definition.get_arguments());
        let named_file = named_file.map(settings);
        let sources = Sources {
            flags: &settings(flags),
            variables: &settings(variables),
            named_file: named_file.as_ref(),
            own_file: Some(&settings(own_file)),
        };
        let mut pairs = Vec::new();
        for (key, values) in merge(args, &sources).values_by_key {
            pairs.extend(values.iter().map(|value| format!("{key}={}", value.display())));
        }
        pairs.join(" ")
    }

    #[test]
    fn the_strongest_source_wins_and_a_named_file_replaces_the_homes_own() {
        assert_eq!(merged("clean", "log-keep=1", "log-keep=2", Some("log-keep=3"), "log-keep=4"), "log-keep=1");
        assert_eq!(merged("clean", "", "log-keep=2", Some("log-keep=3"), "log-keep=4"), "log-keep=2");
        assert_eq!(merged("clean", "", "", Some("log-keep=3"), "log-keep=4 caches=true"), "log-keep=3");
        assert_eq!(merged("clean", "", "", None, "log-keep=4"), "log-keep=4");
    }

    #[test]
    fn the_protections_of_all_sources_add_up() {
        assert_eq!(merged("clean", "keep=a", "keep=b", Some("keep=c"), "keep=d"), "keep=a keep=b keep=c keep=d");
        assert_eq!(merged("clean", "keep-last=2", "keep-last=3", Some(""), "keep-last=10"), "keep-last=10");
        assert_eq!(merged("clean", "", "keep-last=many", None, "keep-last=10"), "keep-last=many");
        assert_eq!(merged("clean", "keep-newer-than=48h", "", Some(""), "keep-newer-than=1w"), "keep-newer-than=1w");
    }

    #[test]
    fn against_a_named_file_a_home_can_only_be_more_careful() {
        assert_eq!(merged("clean", "", "", Some(""), "snapshots=keep events=keep"), "events=keep snapshots=keep");
        assert_eq!(merged("clean", "", "", Some("snapshots=purge"), "snapshots=Disable"), "snapshots=Disable");
        assert_eq!(merged("clean", "", "", Some("snapshots=keep"), "snapshots=purge"), "snapshots=keep");
        assert_eq!(merged("clean", "", "", Some(""), "snapshots=purge events=block"), "");
        assert_eq!(merged("clean", "snapshots=purge", "", Some(""), "snapshots=keep"), "snapshots=purge");
    }

    #[test]
    fn the_limits_of_a_named_file_take_no_snapshots_that_a_home_keeps() {
        let limits = "snapshot-max-age=7d snapshot-max-size=1MB";
        assert_eq!(merged("clean", "", "", Some(limits), "snapshots=keep"), "snapshots=keep");
        assert_eq!(merged("clean", limits, "", Some(""), "snapshots=keep"), format!("{limits} snapshots=keep"));
        assert_eq!(
            merged("clean", "", "", None, &format!("{limits} snapshots=keep")),
            format!("{limits} snapshots=keep")
        );
    }

    #[test]
    fn a_setting_gives_way_to_its_alternative_in_a_stronger_source() {
        assert_eq!(merged("watch", "every=1h", "cron=@daily", None, "cron=@weekly"), "every=1h");
        assert_eq!(merged("watch", "", "cron=@daily", None, "every=1h"), "cron=@daily");
        assert_eq!(merged("watch", "home=/a", "homes=/b", None, ""), "home=/a");
        assert_eq!(merged("watch", "", "home=/a homes=/b", None, ""), "home=/a homes=/b");
    }

    #[test]
    fn a_file_sets_only_the_flags_that_have_a_variable() {
        assert_eq!(merged("sessions", "", "", None, "older-than=90d json=true"), "json=true");
    }
}
