//! What is reported about snapshot stores. The words are in `ui/wording/opencode_snapshots.rs`.

use std::path::PathBuf;

use crate::model::Problem;

/// A session, as a message names it.
#[derive(Debug)]
pub struct SessionName {
    pub id: String,
    pub title: String,
}

/// Something to report about a snapshot store.
#[derive(Debug)]
pub enum SnapshotFact {
    // Why a store has to stay.
    SessionIsInUnnamedDatabase { session: SessionName, database: PathBuf },
    PendingRevert { session: SessionName },
    PendingRevertInOldTables { session: SessionName },
    PendingRevertInArchive { session: SessionName },
    SessionIsOnlyInLegacyJson { id: String },
    ProjectTakesSnapshots { folder: PathBuf },
    ConfigMayTurnSnapshotsOn { cause: Problem },
    FoldersAreUnknown { cause: Problem },
    StoreIsStillNeeded,
    NoDatabaseToAsk,

    // Why it is not known which snapshots a store still has.
    CannotTellWhichTurnsAreSwept { project_id: String },
    StoresAreOutOfSight,
    SnapshotNameIsInvalid,
    StoreIsLinkOrMount,
    AlternateIsOutOfSight { folder: PathBuf },

    // What a restore has done about missing snapshots.
    UndoIsDisarmed { project: String },
}
