//! `run`: a pass, and then the user's command in our place, whatever went wrong before.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::Result;
use clap::Args;

use super::{DryRun, Exit, Options, clean};
use crate::pass::Pass;
use crate::plan::Policy;
use crate::text::one_line;
use crate::{process, report};

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    preview: DryRun,
    #[command(flatten)]
    pub policy: Policy,
    /// The command to become, with its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
    command: Vec<OsString>,
}

impl Run {
    pub fn execute(self, options: &Options) -> ExitCode {
        let policy = Policy { precedes_start: true, ..self.policy };
        let cleaning = || {
            Exit::reporting(clean_first(&policy, self.preview.dry_run, options), options);
        };
        if let Err(how) = process::in_child(cleaning) {
            report::say(&format!("error: the cleaning {how}; the command starts all the same"));
        }
        become_command(&self.command)
    }
}

fn clean_first(policy: &Policy, is_dry_run: bool, options: &Options) -> Result<Exit> {
    let janitor = options.janitor()?;
    let pass = Pass::make(&janitor, policy, "run", is_dry_run)?;
    if options.json {
        return clean::present(&pass, &janitor.home, options);
    }
    // Stdout belongs to the command.
    if !pass.actions.is_empty() {
        report::say(report::pass::text(&pass, &janitor.home, &options.locations()).trim_end());
    }
    report::pass::say_problems(pass.outcomes(), &pass.notices);
    Ok(Exit::Done)
}

/// Reports a command line that cannot be parsed. A mistyped option of `run` cancels the cleaning, not the command.
pub fn despite(error: &clap::Error) -> ExitCode {
    let _ = error.print();
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    let (ours, rest) =
        arguments.split_at(arguments.iter().position(|argument| argument == "--").unwrap_or(arguments.len()));
    let definition = super::definition();
    report::say_notices(super::variables::behind(error, &definition).as_slice());
    let subcommand = ours.iter().find(|argument| definition.find_subcommand(argument).is_some());
    match rest {
        [_, command @ ..]
            if error.use_stderr() && !command.is_empty() && subcommand.is_some_and(|name| name == "run") =>
        {
            report::say("warning: nothing was cleaned; the command starts all the same");
            become_command(command)
        }
        _ => ExitCode::from(if error.use_stderr() { Exit::Usage } else { Exit::Done } as u8),
    }
}

/// Returns only if it cannot, with the status that a shell would give.
fn become_command(command: &[OsString]) -> ExitCode {
    let error = Command::new(&command[0]).args(&command[1..]).exec();
    report::say(&format!("error: cannot run {}: {error}", one_line(&command[0].to_string_lossy())));
    ExitCode::from(if error.kind() == std::io::ErrorKind::NotFound { 127 } else { 126 })
}
