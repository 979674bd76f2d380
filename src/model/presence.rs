//! What is known about an agent whose locks we cannot see, because it may run on the other side of a shared folder.

use super::{Reason, Wait};

/// On which side of a shared folder those processes of an agent were started that may still be running.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Starts {
    /// All were started on our side, where we would see their locks.
    ThisSide,
    /// One was started on the other side, where it saw its config folder at this path.
    OtherSide {
        config: String,
    },
    Unknown,
}

/// Why an agent may have a database open although no lock is seen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UnseenAgent {
    /// A process has its files open without a lock, as one does that serves them to a container or to WSL.
    HoldsItOpen,
    /// The agent was started on the other side, where it saw its config folder at this path.
    StartedElsewhere { config: String },
    /// The database's `-shm` or `-wal` file is there on this kind of mount, and nothing says who left it.
    CannotBeRuledOut { mount: &'static str },
}

impl UnseenAgent {
    /// This as a reason to wait for the agent with the given title.
    pub fn explained(&self, agent: &'static str) -> Reason {
        Wait::AgentUnseen { agent, evidence: self.clone() }.into()
    }
}
