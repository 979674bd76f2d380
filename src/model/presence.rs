//! What is known about an agent's processes, also those that may run on the other side of a shared folder.

use std::path::PathBuf;

use anyhow::Result;

use super::units::Millis;
use super::{Reason, Wait};

/// A process that was running when it was looked at.
#[derive(Clone, Debug)]
pub struct Process {
    pub id: u32,
    /// The file name of its program.
    pub name: String,
    pub started: Millis,
    /// Whether it has been stopped, as by Ctrl-Z.
    pub is_suspended: bool,
}

/// Tells which processes are the agent's, and whether they are at work.
pub trait Quittable {
    /// Whether a program with this file name is the agent itself.
    fn is_own_program(&self, name: &str) -> bool;

    fn databases_it_opens(&self) -> Vec<PathBuf>;

    fn logs_it_opens(&self) -> Result<Vec<PathBuf>>;

    /// The entry of its environment, as `NAME=VALUE`, with which it keeps its sessions in memory only.
    fn in_memory_setting(&self) -> String;

    /// The id of a session with an unfinished turn that has begun at or after `since`, if there is one.
    fn session_in_turn(&self, since: Millis) -> Result<Option<String>>;

    /// Asks the process to quit in the agent's own way, where the system has none. Returns false if that has none either.
    fn dismiss(&self, process: &Process) -> Result<bool>;
}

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
