//! The words for what the survey of OpenCode's data reports.

use super::text;
use crate::agents::opencode::survey::facts::SurveyFact;
use crate::model::{Fact, Text};

impl Fact for SurveyFact {
    fn text(&self) -> Text {
        match self {
            Self::NamedDatabaseIsMissing { path } => text!("opencode-survey-named-database-is-missing", path),
            Self::DatabaseIsEmpty { path } => text!("opencode-survey-database-is-empty", path),
            Self::DatabaseIsLocked { path } => text!("opencode-survey-database-is-locked", path),
            Self::SourceIsNoDatabase => text!("opencode-survey-source-is-no-database"),
            Self::UndoIsLeftAlone { database, cause } => {
                text!("opencode-survey-undo-is-left-alone", database, cause).hint_of(cause)
            }
            Self::NothingCountsAsUnused { cause } => {
                text!("opencode-survey-nothing-counts-as-unused", cause).hint_of(cause)
            }
            Self::LegacyJsonIsOnlyCopy { sessions } => text!("opencode-survey-legacy-json-is-only-copy", sessions),
            Self::OnlyChangesWereSurveyed => text!("opencode-survey-only-changes"),
            Self::AbandonedPack => text!("opencode-survey-abandoned-pack"),
            Self::StaleLock => text!("opencode-survey-stale-lock"),
            Self::RestOfRemovedStore => text!("opencode-survey-rest-of-removed-store"),
            Self::OrphanDiff => text!("opencode-survey-orphan-diff"),
        }
    }
}
