//! What the survey of OpenCode's data reports. The words are in `ui/wording/opencode_survey.rs`.

use std::path::PathBuf;

use crate::model::Problem;

#[derive(Debug)]
pub enum SurveyFact {
    // Databases that are left out of the pass.
    NamedDatabaseIsMissing {
        path: PathBuf,
    },
    DatabaseIsEmpty {
        path: PathBuf,
    },
    DatabaseIsLocked {
        path: PathBuf,
    },
    /// The plan has work on sessions, but names no database for it.
    SourceIsNoDatabase,

    // What stays because it could not be judged, or because nothing else has it.
    /// `database` is the path as reports show it.
    UndoIsLeftAlone {
        database: String,
        cause: Problem,
    },
    NothingCountsAsUnused {
        cause: Problem,
    },
    LegacyJsonIsOnlyCopy {
        sessions: usize,
    },
    OnlyChangesWereSurveyed,

    // The kinds of leftover files.
    AbandonedPack,
    StaleLock,
    RestOfRemovedStore,
    OrphanDiff,
}
