//! `run`: a pass, and then the user's command in our place, whatever went wrong before.

use std::ffi::OsString;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::Args;

use super::child::{self, Assignment, Limits, Role};
use super::{DryRun, Exit, Options, clean};
use crate::error::{Problem, Refusal};
use crate::janitor::Janitor;
use crate::pass::Pass;
use crate::plan::Policy;
use crate::survey::Notice;
use crate::text::one_line;
use crate::units::Age;
use crate::{process, report};

/// The agent can start beside a live pass, so this is only for one that is about to end.
const PATIENCE: Duration = Duration::from_secs(1);
/// The log is the command's, and a long report could fill a pipe that nobody reads yet.
const ROWS_SHOWN: usize = 30;

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    preview: DryRun,
    /// Start the command after this long at the latest, even if the cleaning is getting on
    #[arg(long, env = "JANITOR_TIMEOUT", value_name = "AGE", allow_hyphen_values = true)]
    timeout: Option<Age>,
    #[command(flatten)]
    pub policy: Policy,
    /// The command to become, with its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
    command: Vec<OsString>,
}

impl Run {
    pub fn execute(mut self, options: &Options, assignment: Option<Assignment>) -> ExitCode {
        let Some(assignment) = assignment else {
            if let Err(how) = child::pass(true, Limits { gives_up_on_a_stall: true, timeout: self.timeout }) {
                report::say(&format!("error: the cleaning {how}; the command starts all the same"));
            }
            return become_command(&self.command);
        };
        (self.policy.precedes_start, self.policy.patience) = (true, Some(PATIENCE));
        match &assignment.role {
            Role::Aftermath(how) => after_failure(&assignment, Some(how).filter(|_| !self.preview.dry_run), options),
            _ => _ = Exit::reporting(self.clean(&assignment, options), options),
        }
        ExitCode::SUCCESS
    }

    fn clean(&self, assignment: &Assignment, options: &Options) -> Result<Exit> {
        let janitor = options.janitor()?;
        let pass = self.pass(&janitor, assignment);
        if options.json {
            return clean::present(&pass, &janitor.home, options);
        }
        // Stdout belongs to the command.
        if !pass.actions.is_empty() {
            report::say(report::pass::text(&pass, &janitor.home, &options.locations(), ROWS_SHOWN).trim_end());
        }
        report::pass::say_problems(pass.outcomes(), &pass.notices);
        Ok(Exit::Done)
    }

    fn pass(&self, janitor: &Janitor, assignment: &Assignment) -> Pass {
        let (pass, _lock) = match (!self.preview.dry_run).then(|| janitor.take_turn(&self.policy)) {
            None => (Pass::preview(janitor, &self.policy), None),
            Some(Ok((lock, notices))) => (Pass::under_lock(janitor, &self.policy, "run", notices), Some(lock)),
            Some(Err(error)) if error.is::<Refusal>() => {
                let (run, notices) =
                    (janitor.archive.new_run(crate::units::now()), vec![Notice::note(Problem::from(&error))]);
                (Pass { run: Some(run), notices, ..Pass::default() }, None)
            }
            Some(Err(error)) => (Pass::failed(janitor, "run", &error), None),
        };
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
    report::say(&format!("error: cannot run {}: {error}", one_line(&command[0].to_string_lossy())));
    ExitCode::from(if error.kind() == std::io::ErrorKind::NotFound { 127 } else { 126 })
}
