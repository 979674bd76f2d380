//! The words for what is reported while a conversation of OpenCode's is read or exported.

use super::text;
use crate::agents::opencode::reading::facts::ReadingFact;
use crate::model::{Fact, Text};

impl Fact for ReadingFact {
    fn text(&self) -> Text {
        match self {
            Self::SourceIsUnreadable { cause } => text!("opencode-reading-source-is-unreadable", cause),
            Self::ArchivedRunIsUnreadable { run, cause } => {
                text!("opencode-reading-archived-run-is-unreadable", run, cause)
            }
            Self::RowsAreUnreadable { rows } => text!("opencode-reading-rows-are-unreadable", rows),
            Self::MessagesRemovedDuringRead => text!("opencode-reading-messages-removed-during-read"),

            Self::OnlyMessagesAreArchived => text!("opencode-reading-only-messages-are-archived"),
            Self::OldMessagesAreLeftOut { messages } => text!("opencode-reading-old-messages-are-left-out", messages),

            Self::ExportIsCutOff { complete_messages } => {
                text!("opencode-reading-export-is-cut-off", complete_messages)
            }
            Self::ExportIsCutOffAtStart => text!("opencode-reading-export-is-cut-off-at-start"),
            Self::JsonFollowsExport => text!("opencode-reading-json-follows-export"),
            Self::ExportHasUnknownMessage { index } => {
                text!("opencode-reading-export-has-unknown-message", index = index.to_string())
            }
            Self::ExportHasNoSession => text!("opencode-reading-export-has-no-session"),
        }
    }
}
