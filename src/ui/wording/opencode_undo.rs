//! The words for disarming OpenCode's Undo, and for arming it again.

use super::{phrase, text};
use crate::agents::opencode::install::facts::NamedBy;
use crate::agents::opencode::undo::facts::UndoFact;
use crate::model::text::shell_word;
use crate::model::{Fact, Text};

impl Fact for UndoFact {
    fn text(&self) -> Text {
        match self {
            Self::ArmedTurnsInSkippedDatabase { database } => {
                text!("opencode-undo-armed-turns-in-skipped-database", database)
            }
            Self::DatabaseMayHaveArmedTurns { database } => {
                text!("opencode-undo-database-may-have-armed-turns", database)
            }
            Self::SessionsAreInJsonFiles { agent } => text!("opencode-undo-sessions-are-in-json-files", agent),
            Self::DatabaseCannotBeCheckedAgain { database } => {
                text!("opencode-undo-database-cannot-be-checked-again", database)
            }
            Self::TurnsAreStillArmed { database } => text!("opencode-undo-turns-are-still-armed", database),
            Self::UnnamedDatabaseNeedsSnapshots { database, path, named_by } => {
                let path = shell_word(&path.to_string_lossy());
                let hint = match named_by {
                    NamedBy::Flag => phrase!("opencode-undo-name-by-flag", path),
                    NamedBy::Variable(name) => phrase!("opencode-undo-name-by-variable", name, path),
                };
                text!("opencode-undo-unnamed-database-needs-snapshots", database).hint(hint)
            }
            Self::UnnamedDatabaseIsUnreadable { database, cause } => {
                text!("opencode-undo-unnamed-database-is-unreadable", database, cause)
            }
            Self::DatabasesCannotBeListed { cause } => {
                text!("opencode-undo-databases-cannot-be-listed", cause).hint_of(cause)
            }
            Self::DatabaseIsOutOfSight { agent, sign } => text!("opencode-undo-database-is-out-of-sight", sign, agent),
            Self::SnapshotsAreStillOff => text!("opencode-undo-snapshots-are-still-off"),
            Self::AgentIsRunning { agent } => text!("opencode-undo-agent-is-running", agent),
            Self::SnapshotsAreGone { sessions } => text!("opencode-undo-snapshots-are-gone", sessions),
            Self::ArchiveIsPartlyUnreadable { cause } => {
                text!("opencode-undo-archive-is-partly-unreadable", cause).hint_of(cause)
            }
            Self::EntryIsUnreadable { session, cause } => {
                text!("opencode-undo-entry-is-unreadable", session, cause).hint_of(cause)
            }
            Self::ProjectTurnsSnapshotsOff { folder } => text!("opencode-undo-project-turns-snapshots-off", folder),
            Self::StoreIsUnreadable { project, cause } => {
                text!("opencode-undo-store-is-unreadable", project, cause).hint_of(cause)
            }
            Self::RestoredWhileSnapshotsAreOff { agent } => {
                text!("opencode-undo-restored-while-snapshots-are-off", flag = agent.flag())
            }
        }
    }
}
