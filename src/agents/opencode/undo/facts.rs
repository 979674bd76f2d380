//! What the care of Undo has to tell the user. The words are in `ui/wording/opencode_undo.rs`.

use crate::model::{AgentId, Problem};

/// A `database` field has the path as reports show it.
#[derive(Debug)]
pub enum UndoFact {
    // Why snapshots cannot be turned off.
    ArmedTurnsInSkippedDatabase { database: String },
    DatabaseMayHaveArmedTurns { database: String },
    SessionsAreInJsonFiles { agent: AgentId },
    DatabaseCannotBeCheckedAgain { database: String },
    TurnsAreStillArmed { database: String },

    // Why turns are not armed again.
    SnapshotsAreStillOff,
    AgentIsRunning { agent: AgentId },
    SnapshotsAreGone { sessions: usize },
    ArchiveIsPartlyUnreadable { cause: Problem },
    EntryIsUnreadable { session: String, cause: Problem },
    ProjectTurnsSnapshotsOff { folder: String },
    StoreIsUnreadable { project: String, cause: Problem },

    RestoredWhileSnapshotsAreOff { agent: AgentId },
}
