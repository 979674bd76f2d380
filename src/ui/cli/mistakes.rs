//! What happens when the command line or a variable cannot be parsed.
//!
//! Such a mistake cancels the cleaning, but never the start of an agent: `run` still starts its command, and
//! `clean --best-effort` still succeeds. Clap has given up by then, so the words are looked at one by one.

use std::ffi::{OsStr, OsString};
use std::process::ExitCode;

use clap::builder::ValueParser;
use clap::{Arg, ArgMatches};

use super::child::{Assignment, Role};
use super::paths::takes_a_path;
use super::settings::{self, Invocation, key_of, variables};
use super::supervisor::{self, Job};
use super::{Cli, Command, Exit, run};
use crate::model::{Notice, Problem};
use crate::sys;
use crate::ui::report;

/// Reports `error`, and lets the agent start if one is waiting. A request for help or the version also ends up here.
pub fn handle(error: &clap::Error, assignment: Option<Assignment>) -> ExitCode {
    let line = RawCommandLine::read();
    let command = line.command_to_run();
    let is_best_effort = line.subcommand() == Some("clean") && line.is_on("best-effort", "JANITOR_BEST_EFFORT");
    let precedes_start = !command.is_empty() || is_best_effort;
    let is_mistake = error.use_stderr();

    if !is_mistake || !precedes_start {
        // There is no other way to say it if this fails.
        let _ = error.print();
        report::logging::start(None, false);
        report::say_notices(line.note_on_variable(error).as_slice());
        return if is_mistake { Exit::Usage.into() } else { Exit::Done.into() };
    }

    report::never_wait_for_a_reader();
    report::logging::start(None, true);
    if let Some(assignment) = &assignment
        && let Role::RecordFailure(failure) = &assignment.role
    {
        record_in_home(&line, assignment, failure, is_best_effort);
        return ExitCode::SUCCESS;
    }

    let text = error.render().to_string();
    let (mistake, advice) = text.trim_start_matches("error: ").split_once('\n').unwrap_or((&text, ""));
    log::error!("{mistake}");
    report::say(advice.trim_end());
    report::say_notices(line.note_on_variable(error).as_slice());
    supervisor::record_failure(mistake, Job::default());
    if is_best_effort {
        log::warn!("nothing was cleaned");
        return ExitCode::SUCCESS;
    }
    log::warn!("nothing was cleaned; the command starts all the same");
    run::become_command(&command)
}

/// Puts the failure on record for `history` and `health`. This runs in a child, which has met the same mistake.
fn record_in_home(line: &RawCommandLine, assignment: &Assignment, failure: &str, is_best_effort: bool) {
    let Some(Cli { command: Command::Clean(clean), options }) = line.clean_with_places_only() else { return };
    let is_dry_run = line.is_on("dry-run", "JANITOR_DRY_RUN") || line.has_word("-n");
    if !is_best_effort {
        let failure = if is_dry_run { None } else { Some(failure) };
        run::after_failure(assignment, failure, &options);
    } else if !is_dry_run {
        clean.record_failure(failure, &options);
    }
}

/// A command line that could not be parsed.
struct RawCommandLine {
    definition: clap::Command,
    /// The words before `--`, without the name of the program.
    words: Vec<OsString>,
    /// The words after `--`.
    trailing_words: Vec<OsString>,
}

impl RawCommandLine {
    fn read() -> Self {
        let mut arguments = std::env::args_os().skip(1);
        let words = arguments.by_ref().take_while(|word| word != "--").collect();
        Self { definition: settings::definition(), words, trailing_words: arguments.collect() }
    }

    fn subcommand(&self) -> Option<&str> {
        let subcommand = self.words.iter().find_map(|word| self.definition.find_subcommand(word))?;
        Some(subcommand.get_name())
    }

    fn has_word(&self, wanted: &str) -> bool {
        self.words.iter().any(|word| word == wanted)
    }

    /// Whether a switch is typed, or its variable is set to anything but a word for "off".
    fn is_on(&self, key: &str, variable: &str) -> bool {
        if self.has_word(&format!("--{key}")) {
            return true;
        }
        sys::variable(variable).is_some_and(|value| settings::parse_switch(&value) != Some(false))
    }

    /// The command that `run` is to start. It is empty for any other subcommand.
    fn command_to_run(&self) -> Vec<OsString> {
        if self.subcommand() != Some("run") {
            return Vec::new();
        }
        // The command need not follow a `--`, and then only clap can tell where it begins.
        if let Some(matches) = self.parse_with_any_values()
            && let Some(run) = matches.subcommand_matches("run")
            && let Some(command) = run.get_raw("command")
        {
            return command.map(OsString::from).collect();
        }
        self.trailing_words.clone()
    }

    /// Parses the command line without the variables, and lets every flag take any value.
    fn parse_with_any_values(&self) -> Option<ArgMatches> {
        let make_lenient = |arg: Arg| {
            let arg = arg.env(None);
            if arg.get_action().takes_values() { arg.value_parser(ValueParser::os_string()) } else { arg }
        };
        settings::map_args(self.definition.clone(), make_lenient).try_get_matches().ok()
    }

    /// A `clean` with only those flags and variables that name a path. They say where to record the failure.
    fn clean_with_places_only(&self) -> Option<Cli> {
        let clean = self.definition.find_subcommand("clean")?;
        let args = self.definition.get_arguments().chain(clean.get_arguments());
        let path_flags: Vec<&Arg> = args.filter(|arg| takes_a_path(arg)).collect();

        let mut kept = vec![OsString::new(), OsString::from("clean")];
        for (index, word) in self.words.iter().enumerate() {
            if !path_flags.iter().any(|flag| is_flag(word, key_of(flag))) {
                continue;
            }
            kept.push(word.clone());
            let includes_value = word.to_string_lossy().contains('=');
            if !includes_value && let Some(value) = self.words.get(index + 1) {
                kept.push(value.clone());
            }
        }
        Invocation::parse_places(kept).ok()?.without_files().ok()
    }

    /// Clap names the flag even if the value that it refuses came from a variable, so this names the variable.
    fn note_on_variable(&self, error: &clap::Error) -> Option<Notice> {
        let key = settings::key_named_in(error)?;
        let arg = settings::all_args(&self.definition).find(|arg| arg.get_long() == Some(&key))?;
        let is_typed = self.words.iter().any(|word| is_flag(word, &key));
        if is_typed || variables::value_of(arg).is_none() {
            return None;
        }
        Some(Notice::note(Problem::new(format!("--{key} is set by {}", arg.get_env()?.display()))))
    }
}

/// Whether `word` is `--key` or `--key=value`.
fn is_flag(word: &OsStr, key: &str) -> bool {
    let word = word.to_string_lossy();
    word.strip_prefix("--").and_then(|flag| flag.split('=').next()) == Some(key)
}
