//! The words for why a plan leaves an action for later.

mod quit;

use super::text;
use crate::model::{Fact, Text, UnseenAgent, Wait};
use crate::sys::{SYSTEM, System};

impl Fact for Wait {
    fn text(&self) -> Text {
        match self {
            Self::AgentRunning(program) => text!("wait-agent-running", program),
            Self::AgentUnseen { agent, evidence } => unseen_agent(agent, evidence),
            Self::RecentlyActive => text!("wait-recently-active"),
            Self::ParentInUse => text!("wait-parent-in-use"),
            Self::UntrustedLocks { mount } => text!("wait-untrusted-locks", mount),
            Self::CannotShrinkBesideAgent { agent } => text!("wait-cannot-shrink-beside-agent", agent),
            Self::TranscriptOpen { agent } => text!("wait-transcript-open", agent),
            Self::SideDatabaseInUse { agent } => text!("wait-side-database-in-use", agent),
        }
    }
}

/// The next step is part of the message, because a deferred action is shown without a hint.
fn unseen_agent(agent: &str, evidence: &UnseenAgent) -> Text {
    match evidence {
        UnseenAgent::HoldsItOpen if SYSTEM == System::MacOs => text!("wait-held-open-on-mac"),
        UnseenAgent::HoldsItOpen => text!("wait-held-open-elsewhere"),
        UnseenAgent::StartedElsewhere { config } => text!("wait-started-elsewhere", agent, config),
        UnseenAgent::CannotBeRuledOut { mount } => text!("wait-cannot-be-ruled-out", agent, mount),
    }
}
