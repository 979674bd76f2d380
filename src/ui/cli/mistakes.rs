//! A command line or a variable that cannot be parsed. That cancels the cleaning, and never the agent's start.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::builder::{BoolishValueParser, TypedValueParser, ValueParser};
use clap::{Arg, ArgMatches, FromArgMatches};

use super::child::{self, Assignment, Role};
use super::monitoring::Monitoring;
use super::paths::takes_a_path;
use super::{Exit, Options, clean, definition, run, variables};
use crate::sys::variable;
use crate::ui::report;

pub fn despite(error: &clap::Error, assignment: Option<Assignment>) -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    let (ours, rest) = arguments.split_at(arguments.iter().position(|word| word == "--").unwrap_or(arguments.len()));
    let (definition, lenient) = (definition(), leniently());
    let subcommand = ours.iter().find_map(|word| definition.find_subcommand(word)).map(clap::Command::get_name);
    let is_on = |flag: &str, name: &str| {
        let is_off =
            |value: OsString| BoolishValueParser::new().parse_ref(&definition, None, &value).is_ok_and(|on| !on);
        ours.iter().any(|word| word == flag) || variable(name).is_some_and(|value| !is_off(value))
    };
    let command: Vec<OsString> = match rest {
        _ if subcommand != Some("run") => Vec::new(),
        [_, command @ ..] if lenient.as_ref().and_then(command_in).is_none() => command.into(),
        _ => lenient.as_ref().and_then(command_in).unwrap_or_default(),
    };
    let is_best_effort = subcommand == Some("clean") && is_on("--best-effort", "JANITOR_BEST_EFFORT");
    if !error.use_stderr() || (command.is_empty() && !is_best_effort) {
        let _ = error.print();
        report::logging::start(None, false);
        report::say_notices(variables::behind(error, &definition).as_slice());
        return ExitCode::from(if error.use_stderr() { Exit::Usage } else { Exit::Done } as u8);
    }
    report::never_wait_for_a_reader();
    report::logging::start(None, true);
    if let Some(assignment @ Assignment { role: Role::Aftermath(how), .. }) = &assignment {
        let how = Some(how).filter(|_| !is_on("--dry-run", "JANITOR_DRY_RUN") && !ours.iter().any(|word| word == "-n"));
        let places = only_places(ours);
        let of_clean = places.as_ref().and_then(|places| places.subcommand_matches("clean"));
        let monitoring = of_clean.and_then(|given| Monitoring::from_arg_matches(given).ok());
        match (places.and_then(|places| Options::from_arg_matches(&places).ok()), how) {
            (Some(options), how) if !is_best_effort => run::after_failure(assignment, how, &options),
            (Some(options), Some(how)) => {
                drop(clean::record_failure(&monitoring.unwrap_or_default(), "clean", how, &options))
            }
            _ => {}
        }
        return ExitCode::SUCCESS;
    }
    let text = error.render().to_string();
    let (mistake, advice) = text.trim_start_matches("error: ").split_once('\n').unwrap_or((&text, ""));
    log::error!("{mistake}");
    report::say(advice.trim_end());
    report::say_notices(variables::behind(error, &definition).as_slice());
    child::record_failure(mistake, child::Job::default());
    if is_best_effort {
        log::warn!("nothing was cleaned");
        return ExitCode::SUCCESS;
    }
    log::warn!("nothing was cleaned; the command starts all the same");
    run::become_command(&command)
}

/// `clean` with only those flags and variables that name a path, and so say where to leave word of the mistake.
fn only_places(words: &[OsString]) -> Option<ArgMatches> {
    let keep = |arg: Arg| if takes_a_path(&arg) { arg } else { arg.env(None) };
    let definition = definition().mut_args(keep).mut_subcommands(|command| command.mut_args(keep));
    let args = definition.get_arguments().chain(definition.find_subcommand("clean")?.get_arguments());
    let flags: Vec<_> =
        args.filter(|arg| takes_a_path(arg)).filter_map(|arg| Some(format!("--{}", arg.get_long()?))).collect();
    let mut kept: Vec<OsString> = vec!["".into(), "clean".into()];
    for (at, word) in words.iter().enumerate() {
        let text = word.to_string_lossy();
        if flags.iter().any(|flag| text.split('=').next() == Some(flag)) {
            kept.extend(words[at..].iter().take(if text.contains('=') { 1 } else { 2 }).cloned());
        }
    }
    definition.try_get_matches_from(kept).ok()
}

/// The command line with any value for any option, and no variable.
fn leniently() -> Option<ArgMatches> {
    let any_value =
        |arg: Arg| if arg.get_action().takes_values() { arg.value_parser(ValueParser::os_string()) } else { arg };
    let lenient = |arg: Arg| any_value(arg.env(None));
    definition().mut_args(lenient).mut_subcommands(|command| command.mut_args(lenient)).try_get_matches().ok()
}

fn command_in(matches: &ArgMatches) -> Option<Vec<OsString>> {
    Some(matches.subcommand_matches("run")?.get_raw("command")?.map(Into::into).collect())
}
