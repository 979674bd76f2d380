//! The words for what is reported while a conversation of OpenCode's is read or exported.

use crate::agents::opencode::reading::facts::ReadingFact;
use crate::model::text::counted;
use crate::model::{Fact, Text};

const HOW_TO_EXPORT: &str = "`opencode export` writes one in 1.x, and `opencode session export` in 2.x";

impl Fact for ReadingFact {
    fn text(&self) -> Text {
        match self {
            Self::SourceIsUnreadable { cause } => Text::new(format!("some of it may be missing: {cause}")),
            Self::ArchivedRunIsUnreadable { run, cause } => {
                Text::new(format!("what run {run} removed is missing, and indexes count only what is left: {cause}"))
            }
            Self::RowsAreUnreadable { rows } => {
                Text::new(format!("the JSON of {} cannot be read", counted(*rows, "row")))
            }
            Self::MessagesRemovedDuringRead => {
                Text::new("some of its messages were removed while it was being read").hint("try again")
            }

            Self::OnlyMessagesAreArchived => {
                Text::new("the archive has some of its messages, but the session itself is gone")
                    .hint("--format markdown writes what there is")
            }
            Self::OldMessagesAreLeftOut { messages } => Text::new(format!(
                "left out {} trimmed before the upgrade, in a form that 2.x cannot import; `restore` converts them",
                counted(*messages, "message")
            )),

            Self::ExportIsCutOff { complete_messages } => Text::new(format!(
                "the export is cut off after {}; write it with `> FILE`, since a pipe can lose its end",
                counted(*complete_messages, "complete message")
            )),
            Self::ExportIsCutOffAtStart => Text::new("it is cut off before its first message"),
            Self::JsonFollowsExport => Text::new("more JSON follows the end of the export, and is not read"),
            Self::ExportHasUnknownMessage { index } => {
                Text::new(format!("it is not an OpenCode export: message {index} has neither `info` nor a `type`"))
                    .hint(HOW_TO_EXPORT)
            }
            Self::ExportHasNoSession => {
                Text::new("it is not an OpenCode export: it has no session and no messages").hint(HOW_TO_EXPORT)
            }
        }
    }
}
