//! Why a backup is not put back.

use super::text;
use crate::agents::facts::BackupFact;
use crate::model::{Fact, Text};

impl Fact for BackupFact {
    fn text(&self) -> Text {
        match self {
            Self::UnknownDatabase { name } => text!("backups-unknown-database", name),
            Self::OfAnotherDatabase { lacks, database } => text!("backups-of-another-database", lacks, database),
        }
    }
}
