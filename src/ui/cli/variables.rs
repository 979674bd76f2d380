//! The `JANITOR_*` variables, where they need more than clap does.

use std::ffi::OsStr;

use clap::error::ContextKind;
use clap::{Arg, Command};

use crate::model::{Notice, Problem, Rules};

const PREFIX: &str = "JANITOR_";
/// How alike a name has to be to one of ours. Kubernetes sets `JANITOR_PORT` and the like for a service of that name.
const LIKENESS: f32 = 0.7;
/// Flags, each with the one that takes its place.
const RIVALS: [(&str, &str); 3] = [("every", "cron"), ("cron", "every"), ("homes", "home")];

/// Ignores a variable whose rival is given as a flag, and an empty one, which is what compose makes of `${UNSET}`.
pub fn tidy(arg: Arg) -> Arg {
    let is_beaten = RIVALS.iter().any(|&(own, rival)| arg.get_long() == Some(own) && is_typed(rival));
    if is_beaten || arg.get_env().is_some_and(is_blank) { arg.env(None) } else { arg.hide_env_values(true) }
}

fn is_blank(name: &OsStr) -> bool {
    std::env::var_os(name).is_some_and(|value| value.as_encoded_bytes().trim_ascii().is_empty())
}

/// Whether a key of the policy file gives way to its rival's flag or variable.
pub fn is_beaten_in_file(key: &str) -> bool {
    let is_set = |name: String| std::env::var_os(&name).is_some() && !is_blank(name.as_ref());
    RIVALS
        .iter()
        .any(|&(own, rival)| own == key && (is_typed(rival) || is_set(format!("{PREFIX}{}", rival.to_uppercase()))))
}

/// A flag beats its variable, but what either protects stays protected.
pub fn add_protections(rules: &mut Rules) {
    let set =
        |name: &str| std::env::var_os(format!("{PREFIX}{name}")).map(|value| value.to_string_lossy().into_owned());
    if is_typed("keep") {
        rules.keep.extend(set("KEEP"));
    }
    if is_typed("keep-title") {
        rules.keep_title.extend(set("KEEP_TITLE").iter().flat_map(|globs| globs.lines()).map(str::to_owned));
    }
    rules.keep_last = rules.keep_last.max(set("KEEP_LAST").and_then(|count| count.trim().parse().ok()).unwrap_or(0));
}

fn is_typed(long: &str) -> bool {
    let flag = format!("--{long}");
    let mut ours = std::env::args_os().take_while(|argument| argument != "--");
    ours.any(|argument| argument.to_string_lossy().split('=').next() == Some(&flag))
}

pub fn nearest<'a>(name: &str, known: &[&'a str]) -> Option<&'a str> {
    similar::get_close_matches(name, known, 1, LIKENESS).pop()
}

pub fn all_args(definition: &Command) -> impl Iterator<Item = &Arg> {
    definition.get_arguments().chain(definition.get_subcommands().flat_map(Command::get_arguments))
}

/// A warning for each variable that is nearly one of ours.
pub fn misspelled(definition: impl FnOnce() -> Command) -> Vec<Notice> {
    let suffix = |name: &OsStr| Some(name.to_str()?.strip_prefix(PREFIX)?.to_owned());
    let given: Vec<String> = std::env::vars_os().filter_map(|(name, _)| suffix(&name)).collect();
    if given.is_empty() {
        return Vec::new();
    }
    let known: Vec<String> = all_args(&definition()).filter_map(|arg| suffix(arg.get_env()?)).collect();
    let known: Vec<&str> = known.iter().map(String::as_str).collect();
    let warning = |name: &String| {
        let meant = nearest(name, &known)?;
        let problem = Problem::new(format!("{PREFIX}{name} is not known, and has no effect"));
        (meant != name).then(|| Notice::warning(problem.hint(format!("did you mean {PREFIX}{meant}?"))))
    };
    given.iter().filter_map(warning).collect()
}

/// Clap names the flag even if the value that it refuses came from a variable.
pub fn behind(error: &clap::Error, definition: &Command) -> Option<Notice> {
    let named = error.get(ContextKind::InvalidArg)?.to_string();
    let long = named.strip_prefix("--")?.split(' ').next().filter(|long| !is_typed(long))?;
    let variable = all_args(definition).find(|arg| arg.get_long() == Some(long))?.get_env()?;
    std::env::var_os(variable)?;
    Some(Notice::note(Problem::new(format!("--{long} is set by {}", variable.display()))))
}
