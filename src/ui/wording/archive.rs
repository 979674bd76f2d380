//! The words for the archive, the backups and the home's state.

use crate::archive::ArchiveFact;
use crate::model::text::counted;
use crate::model::{Fact, Text};

impl Fact for ArchiveFact {
    fn text(&self) -> Text {
        match self {
            Self::NewerFormat { version, newest_known } => {
                Text::new(format!("it has format version {version}, and this release reads up to {newest_known}"))
                    .hint("use a newer opencode-janitor")
            }
            Self::ContentIsGone => {
                Text::new("its content is not in the archive: it has expired, or was removed with --no-archive")
            }
            Self::VolumeIsDamaged { volume, sessions } => {
                let sessions = counted(*sessions, "session");
                Text::new(format!(
                    "The archive's volume {volume} is damaged, and what it has of {sessions} cannot be restored; \
                     put a copy of that file back if you have one, or give that much up."
                ))
            }
            Self::VolumeAndIndexAreDamaged { volume, cause } => Text::new(format!(
                "The archive's volume {volume} is damaged, and so is the list of what it holds ({cause})."
            )),
            Self::DatabaseIsBusy => Text::new("the database is busy"),
            Self::CannotSavePresentDatabase => Text::new("cannot save the present database, so it stays"),
            Self::BackupIsStillInWal { cause } => {
                Text::new(format!("the restored database is still in its -wal file; keep that: {cause}")).hint_of(cause)
            }
            Self::StateWasRebuilt { damage } => Text::new(format!("{damage}; it has been rebuilt from the journal")),
            Self::CheckingArchive => Text::new("checking the archive"),
        }
    }
}
