//! The words for what the survey of OpenCode's data reports.

use crate::agents::opencode::survey::facts::SurveyFact;
use crate::model::text::counted;
use crate::model::{Fact, Text};

impl Fact for SurveyFact {
    fn text(&self) -> Text {
        match self {
            Self::NamedDatabaseIsMissing { path } => Text::new(format!("--db {} does not exist", path.display())),
            Self::DatabaseIsEmpty { path } => {
                Text::new(format!("{} is empty (zero bytes), and is left as it is", path.display()))
            }
            Self::DatabaseIsLocked { path } => {
                Text::new(format!("{} is locked by another process, and could not be read", path.display()))
            }
            Self::SourceIsNoDatabase => Text::new("it is no database"),
            Self::UndoIsLeftAlone { database, cause } => {
                Text::new(format!("Undo of the turns in {database} is left as it is: {cause}")).hint_of(cause)
            }
            Self::NothingCountsAsUnused { cause } => {
                Text::new(format!("no snapshot store or diff counts as unused: {cause}")).hint_of(cause)
            }
            Self::LegacyJsonIsOnlyCopy { sessions } => {
                let sessions = counted(*sessions, "session");
                Text::new(format!("the legacy JSON of {sessions} stays: it is in no database, so it is the only copy"))
            }
            Self::AbandonedPack => Text::new("abandoned git pack"),
            Self::StaleLock => Text::new("git lock that blocks snapshots,"),
            Self::RestOfRemovedStore => Text::new("rest of a removed store"),
            // The age of the file follows this in a report.
            Self::OrphanDiff => Text::new("diff of a session that is gone,"),
        }
    }
}
