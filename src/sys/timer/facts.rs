//! What the user may be told about the daily timer. The words are in `ui/wording/`.

use std::path::PathBuf;

/// The part of the operating system that starts the daily job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheduler {
    Systemd,
    Launchd,
    WindowsTasks,
}

#[derive(Debug)]
pub enum TimerFact {
    /// An argument or the value of a variable has a control character.
    ControlCharacter { word: String },
    /// A file is in the place of one of the timer's files, and this program did not write it.
    ForeignFile { path: PathBuf },
    /// systemd does not accept a quote or a backslash in the path of a program.
    UnusableProgramPath { program: String },
    /// The Task Scheduler would expand what stands between two percent signs in this part of the command.
    PercentSigns { text: String },
    /// systemd stops a user's timers when the user logs out.
    RunsOnlyWhileLoggedIn,
    /// The Task Scheduler cannot set these variables for a task.
    VariablesNotPassed { names: Vec<String> },
}
