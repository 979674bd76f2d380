//! Why a plan leaves an action for later.

use super::UnseenAgent;

/// A reason for which the plan defers an action. Each `agent` is the title of the agent.
#[derive(Debug)]
pub enum Wait {
    /// The program with this title is running. That is the agent, or another program that uses the files.
    AgentRunning(&'static str),
    /// The agent may be running on the other side of a shared folder, where its locks cannot be seen.
    AgentUnseen { agent: &'static str, evidence: UnseenAgent },
    /// This is a live pass, and the session was active in the last day.
    RecentlyActive,
    /// The session is a subagent, and its parent may call on it again.
    ParentInUse,
    /// The database is on a kind of mount whose locks do not keep out the agent.
    UntrustedLocks { mount: &'static str },
    /// The database can only shrink by a rebuild, which is not done beside a running agent.
    CannotShrinkBesideAgent { agent: &'static str },
    /// The agent has the transcript open.
    TranscriptOpen { agent: &'static str },
    /// The agent may be using a database that it keeps beside its transcripts.
    SideDatabaseInUse { agent: &'static str },
}
