//! What the care of Undo has to tell the user. The words are in `ui/wording/opencode_undo.rs`.
//!
//! A turn is armed while its rows say which files Undo is to take back. Such an Undo does harm or fails without
//! snapshots, so every turn has to be disarmed before they are turned off.

use std::path::PathBuf;

use crate::agents::opencode::install::facts::NamedBy;
use crate::model::{AgentId, Problem};

/// A `database` field has the path as reports show it.
#[derive(Debug)]
pub enum UndoFact {
    // Why snapshots cannot be turned off.
    ArmedTurnsInSkippedDatabase { database: String },
    DatabaseMayHaveArmedTurns { database: String },
    SessionsAreInJsonFiles { agent: AgentId },
    // These two come from a second look at the databases, because the plan may be out of date when it is carried out.
    DatabaseCannotBeCheckedAgain { database: String },
    TurnsAreStillArmed { database: String },
    UnnamedDatabaseNeedsSnapshots { database: String, path: PathBuf, named_by: NamedBy },
    UnnamedDatabaseIsUnreadable { database: String, cause: Problem },
    DatabasesCannotBeListed { cause: Problem },
    DatabaseIsOutOfSight { agent: AgentId, sign: String },

    // Why turns are not armed again from their entries in the archive.
    SnapshotsAreStillOff,
    AgentIsRunning { agent: AgentId },
    SnapshotsAreGone { sessions: usize },
    ArchiveIsPartlyUnreadable { cause: Problem },
    EntryIsUnreadable { session: String, cause: Problem },
    ProjectTurnsSnapshotsOff { folder: String },
    StoreIsUnreadable { project: String, cause: Problem },

    // A warning of `restore`, which has to leave the restored turns disarmed.
    RestoredWhileSnapshotsAreOff { agent: AgentId },
}
