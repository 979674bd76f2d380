//! `run`: a pass, and then the user's command in our place, whatever went wrong before.

use std::ffi::OsString;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::Args;

use super::child::{self, Assignment, Job, LONGEST_STALL, Limits, Role, Word};
use super::{DryRun, Exit, Options, clean};
use crate::engine::{Janitor, Pass};
use crate::model::Mode;
use crate::model::units::Age;
use crate::sys::process;
use crate::ui::report;

/// The agent can start beside a live pass, so this is only for one that is about to end.
const PATIENCE: Duration = Duration::from_secs(1);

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
        let Some(assignment) = assignment else {
            let limits = Limits { stall: Some(LONGEST_STALL), timeout: self.timeout };
            if let Err(how) = child::pass(Job { limits, ..Job::default() }, true).exit {
                log::error!("the cleaning {how}; the command starts all the same");
            }
            return become_command(&self.command);
        };
        self.timeout.and_then(|timeout| child::tell_parent(&Word::Timeout(timeout.0)));
        match &assignment.role {
            Role::Aftermath(how) => after_failure(&assignment, Some(how).filter(|_| !self.preview.dry_run), options),
            _ => _ = Exit::reporting(self.clean(&assignment, options), options),
        }
        ExitCode::SUCCESS
    }

    fn clean(&self, assignment: &Assignment, options: &Options) -> Result<Exit> {
        let janitor = options.janitor()?;
        let pass = self.pass(&janitor, assignment, options);
        if options.json {
            return clean::present(&pass, &janitor.home, options, false, None);
        }
        // Stdout belongs to the command.
        if !pass.actions.is_empty() {
            let (locations, lists_each) = (&options.locations(), options.verbose);
            let telling = report::pass::Telling { locations, lists_each, bytes_now: None };
            let text: String = report::pass::text(&pass, &janitor.home, &telling).collect();
            report::say(text.trim_end());
        }
        report::pass::say_problems(pass.outcomes(), &pass.notices);
        Ok(Exit::Done)
    }

    fn pass(&self, janitor: &Janitor, assignment: &Assignment, options: &Options) -> Pass {
        let mode = Mode { precedes_start: true, lock_timeout: Some(PATIENCE), ..Mode::default() };
        let made = self.rules.policy(mode, options).and_then(|policy| {
            if self.preview.dry_run {
                return Ok((Pass::preview(janitor, &policy), None));
            }
            let (lock, notices) = janitor.lock_home(&policy)?;
            Ok((Pass::under_lock(&lock, janitor, &policy, "run", notices), Some(lock)))
        });
        let (pass, _lock) = made.unwrap_or_else(|error| match self.preview.dry_run {
            true => (Pass::not_previewed(&error), None),
            false => (Pass::in_place_of(janitor, "run", &error), None),
        });
        // Under the lock, so that the next janitor cannot miss it.
        assignment.announce_start(&janitor.home);
        pass
    }
}

/// The child's part where there was no pass to do it.
pub fn after_failure(assignment: &Assignment, how: Option<&String>, options: &Options) {
    let Ok(janitor) = options.janitor() else { return };
    assignment.announce_start(&janitor.home);
    if let Some(how) = how {
        Pass::failed(&janitor, "run", &anyhow::anyhow!("{how}"));
    }
}

/// Returns only if it cannot, with the status that a shell would give.
pub fn become_command(command: &[OsString]) -> ExitCode {
    let error = process::become_command(&command[0], &command[1..]);
    log::error!("cannot run {}: {error}", command[0].display());
    ExitCode::from(if error.kind() == std::io::ErrorKind::NotFound { 127 } else { 126 })
}
