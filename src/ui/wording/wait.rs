//! The words for why a plan leaves an action for later.

use crate::model::{Fact, Text, UnseenAgent, Wait};

impl Fact for Wait {
    fn text(&self) -> Text {
        match self {
            Self::AgentRunning(program) => Text::new(format!("{program} is running")),
            Self::AgentUnseen { agent, evidence } => unseen_agent(agent, evidence),
            Self::RecentlyActive => Text::new("active in the last day, and this is a live pass"),
            Self::ParentInUse => Text::new("its parent is in use"),
            Self::UntrustedLocks { mount } => Text::new(format!("locks cannot be trusted on {mount}")),
            Self::CannotShrinkBesideAgent { agent } => {
                Text::new(format!("they are reused, but the file cannot shrink while {agent} runs"))
            }
            Self::TranscriptOpen { agent } => Text::new(format!("{agent} has it open")),
            Self::SideDatabaseInUse { agent } => Text::new(format!("{agent} may be using it")),
        }
    }
}

/// The next step is part of the message, because a deferred action is shown without a hint.
fn unseen_agent(agent: &str, evidence: &UnseenAgent) -> Text {
    let next_step = "stop it, and pass --assume-stopped if this is still said then";
    match evidence {
        UnseenAgent::HoldsItOpen => {
            Text::new("a container or WSL has the database open, and its locks do not reach here")
        }
        UnseenAgent::StartedElsewhere { config } => Text::new(format!(
            "{agent} was started where its locks cannot be seen, with {config}, and may still run; {next_step}"
        )),
        UnseenAgent::CannotBeRuledOut { mount } => {
            Text::new(format!("{agent} may be running on the other side of this shared folder ({mount}); {next_step}"))
        }
    }
}
