//! `-h`: the flags that most people need, on two screens. `--help` has them all, with their variables.

use clap::{Arg, Command};

use super::{key_of, map_args};

/// Of the flags that stand under a heading of their own, `-h` shows only these.
const EVERYDAY: [&str; 18] = [
    "home",
    "agent",
    "events",
    "snapshots",
    "trim-compacted",
    "older-than",
    "max-size",
    "keep-title",
    "since",
    "roles",
    "limit",
    "with-context",
    "brief",
    "compactions",
    "timeline",
    "digest",
    "dump",
    "around",
];
/// Of the other flags, it shows all but these.
const SELDOM: [&str; 7] = ["lang", "quiet", "metrics-file", "quit-agent", "queries", "queries-file", "exclude-paths"];

/// The flags come with each command, so the overview leaves them out.
const COMMANDS_ONLY: &str = "{about}\n\n{usage-heading} {usage}\n\nCommands:\n{subcommands}{after-help}";
const POINTER: &str = "--help lists every flag, with its variable.";

/// Whether the command line asks for the short help, as one without any word does too.
pub fn is_asked_for() -> bool {
    let words: Vec<_> = std::env::args_os().skip(1).take_while(|word| word != "--").collect();
    let first_request = words.iter().find(|word| *word == "-h" || *word == "--help");
    words.is_empty() || first_request.is_some_and(|word| word == "-h")
}

/// The definition with a help that shows only the everyday flags.
pub fn shortened(definition: Command) -> Command {
    let definition = map_args(definition, |arg| {
        let is_shown = is_everyday(&arg);
        arg.hide_env(true).hide(!is_shown)
    });
    with_pointer(definition).help_template(COMMANDS_ONLY).mut_subcommands(with_pointer)
}

fn is_everyday(arg: &Arg) -> bool {
    let key = key_of(arg);
    let has_heading = arg.get_help_heading().is_some();
    if has_heading { EVERYDAY.contains(&key) } else { !SELDOM.contains(&key) && !arg.is_hide_set() }
}

fn with_pointer(command: Command) -> Command {
    let text = match command.get_after_help() {
        Some(examples) => format!("{examples}\n{POINTER}"),
        None => POINTER.to_owned(),
    };
    command.after_help(text)
}

#[cfg(test)]
mod tests {
    use super::super::{all_args, definition};
    use super::*;

    #[test]
    fn each_listed_flag_exists() {
        let definition = definition();
        for key in EVERYDAY.into_iter().chain(SELDOM) {
            assert!(all_args(&definition).any(|arg| key_of(arg) == key), "{key}");
        }
    }
}
