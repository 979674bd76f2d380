//! Waiting for the agents that a pass needs stopped.

use std::time::Duration;

use super::{Janitor, Pass};
use crate::model::{Outcome, Place, Policy};
use crate::sys::{self, progress};

const POLL: Duration = Duration::from_millis(250);

/// Holds no lock meanwhile, so other janitors go on. `announce` gets the name of each agent that is waited for.
pub fn until_stopped(janitor: &Janitor, policy: &Policy, announce: impl Fn(&str)) {
    if !janitor.agents.iter().any(|agent| agent.is_running()) {
        return;
    }
    let mut waiting = Pass::preview(janitor, policy).actions;
    waiting.retain(|action| matches!(action.outcome, Outcome::Deferred(_)));
    for agent in janitor.agents.iter().filter(|agent| waiting.iter().any(|action| action.agent == agent.id())) {
        if !agent.is_running() {
            continue;
        }
        let title = agent.id().title;
        announce(&match agent.roots().iter().find_map(|(file, _)| sys::lock_holder(&Place::of_file(file))) {
            Some((name, id)) => format!("{title} ({name}, process {id})"),
            None => title.into(),
        });
        while agent.is_running() {
            progress::tick();
            std::thread::sleep(POLL);
        }
    }
}
