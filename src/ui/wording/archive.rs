//! The words for the archive, the backups and the home's state.

use super::text;
use crate::archive::ArchiveFact;
use crate::model::{Fact, Text};

impl Fact for ArchiveFact {
    fn text(&self) -> Text {
        match self {
            Self::MayBeOnlyGoodCopy => text!("archive-may-be-only-good-copy"),
            Self::NewerFormat { version, newest_known } => {
                text!("archive-newer-format", version = version.to_string(), newest_known = newest_known.to_string())
            }
            Self::ContentIsGone => text!("archive-content-is-gone"),
            Self::VolumeIsDamaged { volume, sessions } => text!("archive-volume-is-damaged", volume, sessions),
            Self::VolumeAndIndexAreDamaged { volume, cause } => {
                text!("archive-volume-and-index-are-damaged", volume, cause)
            }
            Self::DatabaseIsBusy => text!("archive-database-is-busy"),
            Self::CannotSavePresentDatabase => text!("archive-cannot-save-present-database"),
            Self::BackupIsStillInWal { cause } => text!("archive-backup-is-still-in-wal", cause).hint_of(cause),
            Self::StateWasRebuilt { damage } => text!("archive-state-was-rebuilt", damage),
            Self::CheckingArchive => text!("archive-checking-archive"),
        }
    }
}
