//! The words for what is reported about OpenCode's snapshot stores.

use super::text;
use crate::agents::opencode::snapshots::facts::{SessionName, SnapshotFact};
use crate::model::text::clipped;
use crate::model::{Fact, Text};

/// How much of a session's title a message shows.
const TITLE_COLUMNS: usize = 40;

fn named(session: &SessionName) -> String {
    format!("{} ({})", session.id, clipped(&session.title, TITLE_COLUMNS))
}

impl Fact for SnapshotFact {
    fn text(&self) -> Text {
        match self {
            Self::SessionIsInUnnamedDatabase { session, database } => {
                text!("opencode-snapshots-session-is-in-unnamed-database", session = named(session), database)
            }
            Self::PendingRevert { session } => text!("opencode-snapshots-pending-revert", session = named(session)),
            Self::PendingRevertInOldTables { session } => {
                text!("opencode-snapshots-pending-revert-in-old-tables", session = named(session))
            }
            Self::PendingRevertInArchive { session } => {
                text!("opencode-snapshots-pending-revert-in-archive", session = named(session))
            }
            Self::SessionIsOnlyInLegacyJson { id } => text!("opencode-snapshots-session-is-only-in-legacy-json", id),
            Self::ProjectTakesSnapshots { folder } => text!("opencode-snapshots-project-takes-snapshots", folder),
            Self::ConfigMayTurnSnapshotsOn { cause } => text!("opencode-snapshots-config-may-turn-snapshots-on", cause),
            Self::FoldersAreUnknown { cause } => text!("opencode-snapshots-folders-are-unknown", cause),
            Self::StoreIsStillNeeded => text!("opencode-snapshots-store-is-still-needed"),
            Self::NoDatabaseToAsk => text!("opencode-snapshots-no-database-to-ask"),

            Self::CannotTellWhichTurnsAreSwept { project_id } => {
                text!("opencode-snapshots-cannot-tell-which-turns-are-swept", project_id)
            }
            Self::StoresAreOutOfSight => text!("opencode-snapshots-stores-are-out-of-sight"),
            Self::SnapshotNameIsInvalid => text!("opencode-snapshots-snapshot-name-is-invalid"),
            Self::StoreIsLinkOrMount => text!("opencode-snapshots-store-is-link-or-mount"),
            Self::AlternateIsOutOfSight { folder } => text!("opencode-snapshots-alternate-is-out-of-sight", folder),

            Self::UndoIsDisarmed { project } => text!("opencode-snapshots-undo-is-disarmed", project),
        }
    }
}
