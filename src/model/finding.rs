//! What `doctor` finds, and what a repair could not save.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use super::{Notice, Reason};

/// One thing that is wrong in the home.
#[derive(Clone, Debug)]
pub struct Finding {
    pub kind: Ailment,
    /// The file or folder that it is about.
    pub path: PathBuf,
    /// What is wrong, which is shown as one sentence.
    pub message: Reason,
    /// The titles of the affected sessions, by id. A title that is not known is empty.
    pub sessions: BTreeMap<String, String>,
    pub remedy: Remedy,
}

/// The kind of a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ailment {
    DamagedDatabase,
    DamagedVolume,
    UnparsableRows,
    GiantRows,
    MovedFolder,
    ChangedProject,
    FromAnotherMachine,
    #[serde(rename = "only-in-1x-tables")]
    OnlyInOldTables,
    OnlyInLegacyJson,
    OnlyInEventLog,
    WorktreeWithoutSession,
    WrongOwner,
    WrongMigrationJournal,
    StalledImport,
    StaleSnapshotLock,
}

/// What the user can run to mend a finding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// `doctor --repair`.
    Repair,
    /// Another command of ours, without the program's name.
    Janitor(String),
    /// A command for the shell.
    Shell(String),
    /// No command mends it. The message says what the user can do, if anything.
    None,
}

impl Finding {
    pub fn new(kind: Ailment, path: impl Into<PathBuf>, message: impl Into<Reason>, remedy: Remedy) -> Self {
        Self { kind, path: path.into(), message: message.into(), sessions: BTreeMap::new(), remedy }
    }

    /// Names the affected sessions, each by its id and its title.
    pub fn of(self, sessions: impl IntoIterator<Item = (String, String)>) -> Self {
        Self { sessions: sessions.into_iter().collect(), ..self }
    }

    /// Whether stored data cannot be read, as opposed to being misplaced or too large.
    pub fn is_damage(&self) -> bool {
        matches!(self.kind, Ailment::DamagedDatabase | Ailment::DamagedVolume | Ailment::UnparsableRows)
    }
}

/// What became of the rows that could not be read.
#[derive(Debug, Default, Serialize)]
pub struct Losses {
    /// The losses of each session. Rows of no session, or of none that can be told, are under an empty id.
    pub sessions: Vec<SessionLoss>,
    /// The tables that may have lost more rows than are counted.
    pub uncounted: Vec<String>,
    /// Whether recent changes to any table may be missing, because a part of the WAL is.
    pub may_lack_recent_changes: bool,
    #[serde(skip)]
    pub notices: Vec<Notice>,
}

/// What a repair lost and saved of one session. Each map counts rows by the name of their table.
#[derive(Debug, Default, Serialize)]
pub struct SessionLoss {
    pub id: String,
    pub title: String,
    pub lost: BTreeMap<String, u64>,
    /// The rows that were brought back from the event log.
    pub recovered: BTreeMap<String, u64>,
    /// The rows that were made anew, so that the rows which refer to them stay in use.
    pub placeholders: BTreeMap<String, u64>,
    /// The rows that were taken from another version of their page, and may lack their last change.
    pub earlier: BTreeMap<String, u64>,
    /// The rows that are kept although they may have been deleted or changed before the damage.
    pub doubtful: BTreeMap<String, u64>,
}

impl SessionLoss {
    /// Whether the session is known to be as it was before the damage.
    pub fn is_unharmed(&self) -> bool {
        [&self.lost, &self.placeholders, &self.earlier, &self.doubtful].iter().all(|rows| rows.is_empty())
    }
}
