//! What is reported while a conversation is read. The words are in `ui/wording/opencode_reading.rs`.

use crate::model::Problem;

/// Why a conversation cannot be read, or what it lacks.
#[derive(Debug)]
pub enum ReadingFact {
    // About a session in a database or in the archive.
    SourceIsUnreadable { cause: Problem },
    ArchivedRunIsUnreadable { run: String, cause: Problem },
    RowsAreUnreadable { rows: u64 },
    MessagesRemovedDuringRead,

    // About writing an export.
    OnlyMessagesAreArchived,
    OldMessagesAreLeftOut { messages: usize },

    // About reading an export.
    ExportIsCutOff { complete_messages: u64 },
    ExportIsCutOffAtStart,
    JsonFollowsExport,
    ExportHasUnknownMessage { index: u64 },
    ExportHasNoSession,
}
