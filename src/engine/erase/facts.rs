//! What an erasure has to tell. The words are in `ui/wording/engine/erase.rs`.

#[derive(Debug)]
pub enum EraseFact {
    TextIsUnknown {
        session: String,
    },
    TextIsTooLong,
    /// The archive keeps the sessions, because some other place could not be cleaned yet.
    ArchiveWaits,
    StillInArchive,
}
