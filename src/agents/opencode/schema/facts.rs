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
