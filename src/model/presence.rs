//! What is known about an agent whose locks we cannot see, because it may run on the other side of a shared folder.

/// Where those processes of an agent were started that may still be running.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Starts {
    /// All on our side, where we would see their locks.
    ThisSide,
    /// One on the other side, where it saw its config folder at this path.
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
    StartedElsewhere {
        config: String,
    },
    /// Its `-shm` or `-wal` file is there, and nothing says who left it.
    CannotBeRuledOut {
        mount: &'static str,
    },
}

impl UnseenAgent {
    /// The reason and the next step, for the agent with this title.
    pub fn explained(&self, agent: &str) -> String {
        let next_step = "stop it, and pass --assume-stopped if this is still said then";
        match self {
            Self::HoldsItOpen => "a container or WSL has the database open, and its locks do not reach here".into(),
            Self::StartedElsewhere { config } => {
                format!(
                    "{agent} was started where its locks cannot be seen, with {config}, and may still run; {next_step}"
                )
            }
            Self::CannotBeRuledOut { mount } => {
                format!("{agent} may be running on the other side of this shared folder ({mount}); {next_step}")
            }
        }
    }
}
