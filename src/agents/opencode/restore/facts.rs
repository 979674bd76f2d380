//! What is reported during a restore. The words are in `ui/wording/opencode_restore.rs`.

use std::path::PathBuf;

use crate::model::units::Size;
use crate::model::{AgentId, Problem, Reason};

/// Something to report about a restore. An `agent_title` is the name by which users know the agent.
#[derive(Debug)]
pub enum RestoreFact {
    // Why the restore has to wait for the agent.
    AgentIsRunning { agent_title: &'static str },
    TooLargeBesideAgent { limit: Size, agent_title: &'static str },

    // Why a session cannot be restored.
    MovedBeforeUpgrade,
    OtherVersionIsHere,
    GenerationDiffers { archived: String, present: &'static str },
    RestOfSessionIsGone { id: String },
    NoDatabase,

    // What is different about a restored session.
    RedoNeedsSnapshots { id: String, agent: AgentId },
    UndoOfConvertedTurnsIsDisarmed,
    UnreadableRowsAreLeftOut { id: String, rows: usize },
    LegacyFilesAreFlawed { id: String, flaw: Reason },

    // Why a backup does not count as restored. `saved` has the database that it has replaced.
    BackupDoesNotReadBack { cause: Problem, saved: Option<PathBuf> },
    RowsDifferFromBackup { table: &'static str },

    // The labels of the progress bar.
    Restoring,
    ReadingBack,
}
