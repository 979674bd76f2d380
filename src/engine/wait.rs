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
    for agent in holding_up_work(janitor, policy) {
        if !agent.is_running() {
            continue;
        }
        announce(&name_of_process(agent));
        while agent.is_running() {
            // Waiting counts as progress, so that a parent process does not give up on us.
            progress::tick();
            std::thread::sleep(BETWEEN_LOOKS);
        }
    }
}

/// The running agents for which some work would have to wait.
fn holding_up_work<'a>(janitor: &'a Janitor, policy: &Policy) -> Vec<&'a dyn Agent> {
    let mut agents: Vec<&dyn Agent> =
        janitor.agents.iter().map(Box::as_ref).filter(|agent| agent.is_running()).collect();
    if !agents.is_empty() {
        let mut deferred = Pass::preview(janitor, policy).actions;
        deferred.retain(|action| matches!(action.outcome, Outcome::Deferred(_)));
        agents.retain(|agent| deferred.iter().any(|action| action.agent == agent.id()));
    }
    agents
}

/// The agent's title, with the process that has one of its files locked if that can be seen from here.
fn name_of_process(agent: &dyn Agent) -> String {
    match agent.roots().iter().find_map(|(file, _)| sys::lock_holder(&Place::of_file(file))) {
        Some((name, id)) => Reason::from(PassFact::AgentProcess { agent: agent.id(), name, id }).to_string(),
        None => agent.id().title.into(),
    }
}
