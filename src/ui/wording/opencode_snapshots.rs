//! The words for what is reported about OpenCode's snapshot stores.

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
                Text::new(format!("{} is in {}, which was not named with --db", named(session), database.display()))
            }
            Self::PendingRevert { session } => {
                Text::new(format!("{} has a pending revert, and Redo needs it", named(session)))
            }
            Self::PendingRevertInOldTables { session } => Text::new(format!(
                "{} has a pending revert, which a return to 1.x would need; --drop-imported gives that up",
                named(session)
            )),
            Self::PendingRevertInArchive { session } => {
                Text::new(format!("the archived {} has a pending revert, and Redo would need it", named(session)))
            }
            Self::SessionIsOnlyInLegacyJson { id } => Text::new(format!("{id} needs it, and is only in legacy JSON")),
            Self::ProjectTakesSnapshots { folder } => {
                Text::new(format!("the project's own config turns snapshots on in {}", folder.display()))
            }
            Self::ConfigMayTurnSnapshotsOn { cause } => Text::new(format!("a config may turn snapshots on: {cause}")),
            Self::FoldersAreUnknown { cause } => {
                Text::new(format!("it is not known whether its project turns snapshots on: {cause}"))
            }
            Self::StoreIsStillNeeded => Text::new("a session still needs it for Undo or Redo"),
            Self::NoDatabaseToAsk => Text::new("there is no database here to say so"),

            Self::CannotTellWhichTurnsAreSwept { project_id } => Text::new(format!(
                "it is not known which old turns of the snapshot store {project_id} can still be undone"
            )),
            Self::StoresAreOutOfSight => Text::new("the stores are out of sight"),
            Self::SnapshotNameIsInvalid => Text::new("a snapshot has a name that git does not give"),
            Self::StoreIsLinkOrMount => Text::new("its store is a link or a mount"),
            Self::AlternateIsOutOfSight { folder } => {
                Text::new(format!("it borrows from {}, which is out of sight", folder.display()))
                    .hint("mount the project at that path, read-only")
            }

            Self::UndoIsDisarmed { project } => Text::new(format!(
                "the snapshots of {project} may be gone, so Undo of a restored turn leaves the files as they are"
            )),
        }
    }
}
