//! The words for the schema of OpenCode's database and for its sessions.

use super::text;
use crate::agents::opencode::schema::facts::{Hold, SchemaFact};
use crate::model::{Fact, Text};

impl Fact for SchemaFact {
    fn text(&self) -> Text {
        match self {
            Self::NoSessionTable => text!("opencode-schema-no-session-table"),
            Self::MissingColumns { table, columns } => {
                text!("opencode-schema-missing-columns", table, columns = columns.join(", "))
            }
            Self::ImportUnfinished => text!("opencode-schema-import-unfinished"),
            Self::UnmarkedCompactions { first_number, count } => {
                text!("opencode-schema-unmarked-compactions", first_number, count)
            }
        }
    }
}

/// Each of these is said about a session.
impl Fact for Hold {
    fn text(&self) -> Text {
        match self {
            Self::Shared => text!("opencode-schema-shared"),
            Self::BoundToWorkspace => text!("opencode-schema-bound-to-workspace"),
            Self::WorkAhead => text!("opencode-schema-work-ahead"),
        }
    }
}
