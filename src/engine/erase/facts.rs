//! What an erasure has to tell. The words are in `ui/wording/engine/erase.rs`.

use crate::model::Problem;

#[derive(Debug)]
pub enum EraseFact {
    TextIsUnknown {
        session: String,
    },
    /// The archive has lost a part of the session, which may have had other text than the rest.
    TextIsIncomplete {
        session: String,
    },
    TextIsTooLong,
    /// Some other session cannot be read, so whatever may be its text stays.
    OthersAreUnknown {
        cause: Problem,
    },
    /// The archive keeps the sessions, because some other place could not be cleaned yet.
    ArchiveWaits,
    StillInArchive,
}
