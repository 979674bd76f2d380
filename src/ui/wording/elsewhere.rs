//! What is said while sessions are brought in from another home or database.

use super::text;
use crate::agents::ArrivalKind;
use crate::agents::opencode::restore::elsewhere::facts::ElsewhereFact;
use crate::engine::restore::elsewhere::ArrivalFact;
use crate::model::text::shell_word;
use crate::model::{Fact, Text};

impl Fact for ArrivalFact {
    fn text(&self) -> Text {
        match self {
            Self::NoAgentCan => text!("elsewhere-no-agent-can"),
            Self::Arrives { kind: ArrivalKind::Completed, source } => text!("elsewhere-completed", source),
            Self::Arrives { kind: ArrivalKind::SecondVersion, source } => text!("elsewhere-second-version", source),
            Self::Arrives { source, .. } => text!("elsewhere-new", source),
            Self::BothAreKept { title, id, second_id } => text!("elsewhere-both-are-kept", title, id, second_id),
            Self::NewerInArchive { title, id, agent } => {
                text!("elsewhere-newer-in-archive", title, id, flag = agent.flag())
            }
            Self::AlreadyHere { sessions } => text!("elsewhere-already-here", sessions),
        }
    }
}

impl Fact for ElsewhereFact {
    fn text(&self) -> Text {
        match self {
            Self::NothingThere { path, agent } => text!("elsewhere-nothing-there", path, agent),
            Self::IsThisHome => text!("elsewhere-is-this-home"),
            Self::IsThisDatabase { path } => text!("elsewhere-is-this-database", path),
            Self::UnreadDatabase { path, shown, size, agent } => {
                let word = shell_word(&path.to_string_lossy());
                text!("elsewhere-unread-database", shown, size, word, flag = agent.flag())
            }
            Self::SourceIsDamaged { path, cause } => text!("elsewhere-source-is-damaged", path, cause),
            Self::ArchiveIsNotRead { folder } => {
                text!("elsewhere-archive-is-not-read", folder, word = shell_word(&folder.to_string_lossy()))
            }
            Self::GenerationIsLater { theirs, ours, agent } => {
                text!("elsewhere-generation-is-later", theirs, ours, agent)
            }
            Self::SourceHasChanged { path } => text!("elsewhere-source-has-changed", path),
            Self::OursHasChanged => text!("elsewhere-ours-has-changed"),
            Self::DoesNotReadBack => text!("elsewhere-does-not-read-back"),
            Self::UndoIsDisarmed => text!("elsewhere-undo-is-disarmed"),
            Self::RowsAreLost { id, rows } => text!("elsewhere-rows-are-lost", id, rows),
            Self::TableIsMissing { table } => text!("elsewhere-table-is-missing", table),
            Self::ColumnsAreMissing { columns } => {
                text!("elsewhere-columns-are-missing", columns = Vec::from_iter(columns.clone()).join(", "))
            }
            Self::FileIsUnreadable { path, cause } => text!("elsewhere-file-is-unreadable", path, cause),
        }
    }
}
