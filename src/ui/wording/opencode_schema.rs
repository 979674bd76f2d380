//! The words for the schema of OpenCode's database and for its sessions.

use crate::agents::opencode::schema::facts::{Hold, SchemaFact};
use crate::model::{Fact, Text};

const TRY_A_NEWER_RELEASE: &str = "a newer opencode-janitor may know it";

impl Fact for SchemaFact {
    fn text(&self) -> Text {
        match self {
            Self::NoSessionTable => {
                Text::new("its schema is not one that this release knows: it has no table of sessions")
                    .hint(TRY_A_NEWER_RELEASE)
            }
            Self::MissingColumns { table, columns } => {
                let columns = columns.join(", ");
                let message = format!(
                    "its schema is not one that this release knows: it has no table {table} with the columns {columns}"
                );
                Text::new(message).hint(TRY_A_NEWER_RELEASE)
            }
            Self::ImportUnfinished => Text::new("OpenCode 2 has not finished importing the 1.x sessions")
                .hint("let OpenCode run until the import is done"),
            Self::UnmarkedCompactions { first_number, count: 1 } => Text::new(format!(
                "compaction {first_number} lacks the marks by which OpenCode knows a completed one; it is read as \
                 completed"
            )),
            Self::UnmarkedCompactions { first_number, .. } => Text::new(format!(
                "compaction {first_number} lacks the marks by which OpenCode knows a completed one; it is read as \
                 completed, as are the others like it"
            )),
        }
    }
}

/// Each of these is said about a session.
impl Fact for Hold {
    fn text(&self) -> Text {
        match self {
            Self::Shared => Text::new("it is shared"),
            Self::BoundToWorkspace => Text::new("it is bound to a workspace"),
            Self::WorkAhead => Text::new("it has work ahead of it"),
        }
    }
}
