//! `--wait`: waiting for the agents that a pass needs stopped.

pub mod quit;

use std::time::Duration;

use super::facts::PassFact;
use super::{Janitor, Pass};
use crate::agents::Agent;
use crate::model::{Outcome, Place, Policy, Reason};
use crate::sys::{self, progress};

const BETWEEN_LOOKS: Duration = Duration::from_millis(250);

/// Waits for each running agent for which some work would have to wait, and gives `announce` its name first.
/// It holds no lock meanwhile, so other janitors go on.
pub fn until_stopped(janitor: &Janitor, policy: &Policy, announce: impl Fn(&str)) {
    if !janitor.agents.iter().any(|agent| agent.is_running()) {
        return;
    }
    let mut deferred = Pass::preview(janitor, policy).actions;
    deferred.retain(|action| matches!(action.outcome, Outcome::Deferred(_)));
    for agent in &janitor.agents {
        let holds_up_work = deferred.iter().any(|action| action.agent == agent.id());
        if !holds_up_work || !agent.is_running() {
            continue;
        }
        announce(&name_of_process(agent.as_ref()));
        while agent.is_running() {
            // Waiting counts as progress, so that a parent process does not give up on us.
            progress::tick();
            std::thread::sleep(BETWEEN_LOOKS);
        }
    }
}

/// The agent's title, with the process that has one of its files locked if that can be seen from here.
fn name_of_process(agent: &dyn Agent) -> String {
    match agent.roots().iter().find_map(|(file, _)| sys::lock_holder(&Place::of_file(file))) {
        Some((name, id)) => Reason::from(PassFact::AgentProcess { agent: agent.id(), name, id }).to_string(),
        None => agent.id().title.into(),
    }
}
