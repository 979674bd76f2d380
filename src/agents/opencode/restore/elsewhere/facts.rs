//! What is reported while sessions are brought in from elsewhere. The words are in `ui/wording/elsewhere.rs`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::model::units::Size;
use crate::model::{AgentId, Problem};

#[derive(Debug)]
pub enum ElsewhereFact {
    // Why nothing can be brought in.
    NothingThere { path: PathBuf, agent: AgentId },
    IsThisHome,
    IsThisDatabase { path: PathBuf },

    // About a source as a whole.
    UnreadDatabase { path: PathBuf, shown: String, size: Size, agent: AgentId },
    SourceIsDamaged { path: PathBuf, cause: Problem },
    ArchiveIsNotRead { folder: PathBuf },

    // Why one session is not brought in.
    GenerationIsLater { theirs: &'static str, ours: &'static str, agent: AgentId },
    SourceHasChanged { path: PathBuf },
    OursHasChanged,
    DoesNotReadBack,

    // What is different about a session that was brought in.
    UndoIsDisarmed,
    RowsAreLost { id: String, rows: u64 },
    TableIsMissing { table: String },
    ColumnsAreMissing { columns: BTreeSet<String> },
    FileIsUnreadable { path: PathBuf, cause: Problem },
}
