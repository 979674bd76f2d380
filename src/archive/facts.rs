//! What the archive and the backups have to tell the user. The words are in `ui/wording/archive.rs`.

use crate::model::Problem;

/// Something to report about the archive, a backup or the home's state.
#[derive(Debug)]
pub enum ArchiveFact {
    /// Why a replaced database stays although it has expired.
    MayBeOnlyGoodCopy,
    /// A later release has written the file.
    NewerFormat { version: u32, newest_known: u32 },
    /// The catalogue lists an entry whose volume has expired, or was never written.
    ContentIsGone,
    /// The content of this many sessions fails its checksum.
    VolumeIsDamaged { volume: String, sessions: usize },
    /// Neither the catalogue nor the volume's own index can be read. `cause` is the innermost error.
    VolumeAndIndexAreDamaged { volume: String, cause: String },
    /// The database could not be copied for a backup, because another process has locked it.
    DatabaseIsBusy,
    /// The database could not be saved before a backup was to replace it.
    CannotSavePresentDatabase,
    /// The backup has replaced the database, and the checkpoint after that has failed.
    BackupIsStillInWal { cause: Problem },
    /// The file with the home's state was damaged, and has been written anew from the journal.
    StateWasRebuilt { damage: Problem },
    /// The label of the progress bar while every volume is read back.
    CheckingArchive,
}
