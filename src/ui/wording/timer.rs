//! The words for the daily timer that `schedule` sets up.

use std::fmt;

use crate::model::{Fact, Text};
use crate::sys::timer::facts::{Scheduler, TimerFact};

impl Fact for TimerFact {
    fn text(&self) -> Text {
        match self {
            Self::ControlCharacter { word } => {
                Text::new(format!("a timer cannot be given {word:?}, which has a control character"))
            }
            Self::ForeignFile { path } => {
                Text::new(format!("{} was not written by `schedule install`", path.display()))
                    .hint("it stays as it is; to replace it, stop that timer and move the file away")
            }
            Self::UnusableProgramPath { program } => {
                Text::new(format!("systemd runs no program with a quote or a backslash in its path: {program}"))
                    .hint("move the binary")
            }
            Self::PercentSigns { text } => {
                Text::new(format!("the Task Scheduler would take what is between two % signs for a variable: {text}"))
            }
            Self::RunsOnlyWhileLoggedIn => Text::new("the timer runs only while you are logged in")
                .hint("`loginctl enable-linger` keeps it running, as a server needs"),
            Self::VariablesNotPassed { names } => {
                let names = names.join(", ");
                Text::new(format!("a task has only the variables of your account, and this shell sets {names}"))
                    .hint("`setx NAME VALUE` sets one for the account")
            }
        }
    }
}

/// The scheduler's name as it stands inside a sentence.
impl fmt::Display for Scheduler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Systemd => f.write_str("systemd"),
            Self::Launchd => f.write_str("launchd"),
            Self::WindowsTasks => f.write_str("the Task Scheduler"),
        }
    }
}
