//! The exit status of a command.

use std::process::ExitCode;

use anyhow::Result;

use super::Options;
use crate::model::{Level, Notice, Outcome, Refusal};
use crate::ui::report;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    Usage = 2,
    /// Work was left because the agent is running, or may be.
    AgentIsRunning = 75,
}

impl Exit {
    /// The status with this number, if it is one of ours.
    pub fn from_code(code: i32) -> Option<Self> {
        let all = [Self::Done, Self::Failed, Self::Usage, Self::AgentIsRunning];
        all.into_iter().find(|exit| *exit as i32 == code)
    }

    /// The status of a command that came to its end. A failure outranks work that was left for later.
    pub fn of<'a>(outcomes: impl IntoIterator<Item = &'a Outcome>, notices: &[Notice]) -> Self {
        if notices.iter().any(|notice| notice.level == Level::Error) {
            return Self::Failed;
        }
        let mut exit = Self::Done;
        for outcome in outcomes {
            match outcome {
                Outcome::Failed(_) => return Self::Failed,
                Outcome::Deferred(_) => exit = Self::AgentIsRunning,
                _ => {}
            }
        }
        exit
    }

    /// Reports the error, if `result` is one, and returns the status that goes with it.
    ///
    /// With `--json` the error becomes the command's document, unless one has been printed already.
    pub fn reporting(result: Result<Self>, options: &Options) -> Self {
        let error = match result {
            Ok(exit) => return exit,
            Err(error) => error,
        };
        let notices = [Notice::error(&error)];
        if options.json && !report::has_printed() {
            // If stdout is broken, the error still reaches stderr.
            let _ = report::print_json(serde_json::json!({ "ok": false, "notices": notices }));
        }
        report::say_notices(&notices);
        match Refusal::behind(&error) {
            Some(Refusal::Usage(_)) => Self::Usage,
            Some(Refusal::Busy(_)) => Self::AgentIsRunning,
            _ => Self::Failed,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
