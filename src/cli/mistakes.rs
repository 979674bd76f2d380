//! A command line or a variable that cannot be parsed. That cancels the cleaning, and never the agent's start.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::builder::{BoolishValueParser, TypedValueParser, ValueParser};
use clap::{Arg, ArgMatches, FromArgMatches};

use super::child::{self, Assignment, Role};
use super::{Exit, Options, clean, definition, run, variables};
use crate::home::variable;
use crate::report;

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
        report::say_notices(variables::behind(error, &definition).as_slice());
        return ExitCode::from(if error.use_stderr() { Exit::Usage } else { Exit::Done } as u8);
    }
    if let Some(assignment @ Assignment { role: Role::Aftermath(how), .. }) = &assignment {
        let how = Some(how).filter(|_| !is_on("--dry-run", "JANITOR_DRY_RUN") && !ours.iter().any(|word| word == "-n"));
        match (lenient.and_then(|matches| Options::from_arg_matches(&matches).ok()), how) {
            (Some(options), how) if !is_best_effort => run::after_failure(assignment, how, &options),
            (Some(options), Some(how)) => drop(clean::record_failure(&Default::default(), "clean", how, &options)),
            _ => {}
        }
        return ExitCode::SUCCESS;
    }
    report::never_wait_for_a_reader();
    let text = error.render().to_string();
    report::say(text.trim_end());
    report::say_notices(variables::behind(error, &definition).as_slice());
    child::record_failure(text.lines().next().unwrap_or_default().trim_start_matches("error: "));
    if is_best_effort {
        report::say("warning: nothing was cleaned");
        return ExitCode::SUCCESS;
    }
    report::say("warning: nothing was cleaned; the command starts all the same");
    run::become_command(&command)
}

/// The command line with any value for any option, and only those variables that say where the home is.
fn leniently() -> Option<ArgMatches> {
    let any_value = |arg: Arg| match arg.get_action().takes_values() {
        true => arg.env(None).value_parser(ValueParser::os_string()),
        false => arg.env(None),
    };
    let is_place = |arg: &Arg| arg.get_value_names().is_some_and(|names| names[0] == "DIR" || names[0] == "FILE");
    let definition = definition().mut_args(|arg| if is_place(&arg) { arg } else { arg.env(None) });
    definition.mut_subcommands(|command| command.mut_args(any_value)).try_get_matches().ok()
}

fn command_in(matches: &ArgMatches) -> Option<Vec<OsString>> {
    Some(matches.subcommand_matches("run")?.get_raw("command")?.map(Into::into).collect())
}
