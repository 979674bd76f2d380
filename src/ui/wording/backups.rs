//! Why a backup is not put back.

use crate::agents::facts::BackupFact;
use crate::model::text::counted;
use crate::model::{Fact, Text};

impl Fact for BackupFact {
    fn text(&self) -> Text {
        match self {
            Self::UnknownDatabase { name } => {
                Text::new(format!("the name {name} does not say which database here it is a backup of"))
                    .hint("name that one with --db")
            }
            Self::OfAnotherDatabase { lacks, database } => {
                let sessions = counted(*lacks, "session");
                let database = database.display();
                Text::new(format!("the backup lacks {sessions} of {database}, and seems to be of another database"))
                    .hint("name the right one with --db; to replace this one, move it and its -wal away first")
            }
        }
    }
}
