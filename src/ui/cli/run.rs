//! `run`: makes a pass, and then becomes the user's command, whatever went wrong in the pass.
//!
//! The pass is made by a child process. The parent only waits for it, and then starts the command.

use std::ffi::OsString;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, anyhow};
use clap::Args;

use super::child::{self, Assignment, Message, Role};
use super::clean::Listing;
use super::supervisor::{self, Job, SHORT_STALL};
use super::{DryRun, Exit, Options, clean};
use crate::engine::{Janitor, Pass};
use crate::model::Mode;
use crate::model::units::Age;
use crate::sys::process;
use crate::ui::report;

/// How long to wait for another janitor's live pass. The agent can start beside such a pass, so it is only worth waiting
/// for one that is about to end.
const LOCK_TIMEOUT: Duration = Duration::from_secs(1);

// The statuses that a shell gives for a command that it cannot run.
const COMMAND_NOT_FOUND: u8 = 127;
const COMMAND_NOT_EXECUTABLE: u8 = 126;

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    preview: DryRun,
    /// Start the command after this long at the latest, even if the cleaning is getting on
    #[arg(long, env = "JANITOR_TIMEOUT", value_name = "AGE", allow_hyphen_values = true)]
    timeout: Option<Age>,
    #[command(flatten)]
    rules: super::RuleFlags,
    /// The command to become, with its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
    command: Vec<OsString>,
}

impl Run {
    pub fn execute(self, options: &Options, assignment: Option<Assignment>) -> ExitCode {
        match assignment {
            None => self.supervise_and_start(),
            Some(assignment) => {
                self.work_as_child(&assignment, options);
                ExitCode::SUCCESS
            }
        }
    }

    fn supervise_and_start(&self) -> ExitCode {
        let job = Job { max_stall: Some(SHORT_STALL), timeout: self.timeout, ..Job::default() };
        if let Err(cause) = supervisor::pass(job, Role::FIRST_PASS).exit {
            log::error!("the cleaning {cause}; the command starts all the same");
        }
        become_command(&self.command)
    }

    fn work_as_child(&self, assignment: &Assignment, options: &Options) {
        if let Some(timeout) = self.timeout {
            child::tell_parent(&Message::Timeout(timeout.0));
        }
        if let Role::RecordFailure(message) = &assignment.role {
            let to_record = if self.preview.dry_run { None } else { Some(message.as_str()) };
            after_failure(assignment, to_record, options);
        } else {
            // The status does not matter, because the command starts in any case.
            Exit::reporting(self.clean(assignment, options), options);
        }
    }

    fn clean(&self, assignment: &Assignment, options: &Options) -> Result<Exit> {
        let janitor = options.janitor()?;
        let pass = self.pass(&janitor, assignment, options);
        if options.json {
            return clean::present(&pass, &janitor.home, options, Listing::ByKind, None);
        }
        // The report goes to stderr, because stdout belongs to the command.
        if !pass.actions.is_empty() {
            let locations = options.locations();
            let telling = report::pass::Telling { locations: &locations, lists_each: options.verbose, bytes_now: None };
            let text: String = report::pass::text(&pass, &janitor.home, &telling).collect();
            report::say(text.trim_end());
        }
        report::pass::say_problems(pass.outcomes(), &pass.notices);
        Ok(Exit::Done)
    }

    /// Makes the pass, and announces the agent's start whatever becomes of the pass.
    fn pass(&self, janitor: &Janitor, assignment: &Assignment, options: &Options) -> Pass {
        let mode = Mode { precedes_start: true, lock_timeout: Some(LOCK_TIMEOUT), ..Mode::default() };
        let policy = self.rules.policy(mode, options);
        if self.preview.dry_run {
            let pass = match policy {
                Ok(policy) => Pass::preview(janitor, &policy),
                Err(error) => Pass::not_previewed(&error),
            };
            assignment.announce_start(&janitor.home);
            return pass;
        }
        // The start is announced while the home is still locked, so that the next janitor cannot miss it.
        let announce_start = || assignment.announce_start(&janitor.home);
        match policy.and_then(|policy| Pass::carry_out_then(janitor, &policy, "run", announce_start)) {
            Ok(pass) => pass,
            Err(error) => {
                let pass = Pass::in_place_of(janitor, "run", &error);
                announce_start();
                pass
            }
        }
    }
}

/// Does in a child what a failed pass has left undone: it announces the start, and records `failure` if there is one.
pub fn after_failure(assignment: &Assignment, failure: Option<&str>, options: &Options) {
    let Ok(janitor) = options.janitor() else { return };
    assignment.announce_start(&janitor.home);
    if let Some(message) = failure {
        Pass::failed(&janitor, "run", &anyhow!("{message}"));
    }
}

/// Replaces this process by `command`. It returns only if that fails, with the status that a shell would give.
pub fn become_command(command: &[OsString]) -> ExitCode {
    let error = process::become_command(&command[0], &command[1..]);
    log::error!("cannot run {}: {error}", command[0].display());
    let is_missing = error.kind() == std::io::ErrorKind::NotFound;
    ExitCode::from(if is_missing { COMMAND_NOT_FOUND } else { COMMAND_NOT_EXECUTABLE })
}
