//! What is reported about a database's schema and its sessions. `ui/wording/` has the words.

use crate::model::Remark;

/// Why the rules must not delete a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hold {
    /// It has a public copy.
    Shared,
    BoundToWorkspace,
    /// It has a schedule, a queued prompt or a job that is not finished, or it is suspended.
    WorkAhead,
}

impl Hold {
    /// The same fact in the form that a surveyed session holds.
    pub fn remark(self) -> Remark {
        match self {
            Self::Shared => &Self::Shared,
            Self::BoundToWorkspace => &Self::BoundToWorkspace,
            Self::WorkAhead => &Self::WorkAhead,
        }
    }
}

#[derive(Debug)]
pub enum SchemaFact {
    /// The database has the table of sessions of no known generation.
    NoSessionTable,
    /// A table that we rely on is missing, or lacks one of these columns.
    MissingColumns { table: &'static str, columns: &'static [&'static str] },
    /// 2.x is still copying the sessions of 1.x into its own tables.
    ImportUnfinished,
    /// An export has `count` compactions without OpenCode's marks of completion. The first has the number
    /// `first_number`, counted from 1.
    UnmarkedCompactions { first_number: usize, count: usize },
}
