//! Making sessions follow a folder that has moved. The old paths go to the archive, like any content.

use std::time::Instant;

use anyhow::{Result, ensure};

use super::apply::Worker;
use super::facts::PassFact;
use super::run::Run;
use super::{Janitor, Pass, doctor};
use crate::model::{Action, Approval, Policy, Reason, Relocation, Rules, Step, busy};

/// What would move. It writes nothing.
pub fn preview(janitor: &Janitor, relocation: &Relocation) -> Result<Pass> {
    let reason = Reason::from(PassFact::Moved { old: relocation.old.clone(), new: relocation.new.clone() });
    let mut pass = Pass::default();
    for (agent, doctor) in doctor::doctors(janitor) {
        let (changes, notices) = doctor.relocations(relocation)?;
        for change in changes {
            pass.actions.push(Action::new(agent.id(), "database", Step::Content(Box::new(change)), 0, reason.clone()));
        }
        pass.notices.extend(notices);
    }
    Ok(pass)
}

/// Plans the move again under the lock, and carries out only those actions that the user was `shown`.
pub fn carry_out(janitor: &Janitor, relocation: &Relocation, shown: &[Action]) -> Result<Pass> {
    let started = Instant::now();
    let mut policy = Policy::from(Rules::database_only());
    policy.choice.relocation = Some(relocation.clone());
    policy.choice.approval = Some(Approval::of(shown));
    let run = Run::start(janitor, "relocate", &policy)?;

    let mut pass = preview(janitor, relocation)?;
    // All agents are asked first, so that "nothing was moved" is true if one of them is running.
    for agent in &janitor.agents {
        let has_actions = pass.actions.iter().any(|action| action.agent == agent.id());
        ensure!(!has_actions || !agent.is_running(), busy(PassFact::NothingMovedWhileRunning(agent.id())));
    }
    let mut worker = Worker::new(&run);
    for actions in pass.actions.chunk_by_mut(|a, b| a.agent == b.agent) {
        if let Some(agent) = janitor.agent(actions[0].agent.name) {
            worker.apply(agent, actions);
        }
    }

    pass.notices.extend(run.warnings.iter().cloned());
    pass.notices.extend(worker.notices);
    run.finish(worker.unstarted, &mut pass.notices);
    pass.run = Some(run.id.clone());
    pass.archived_bytes = worker.archived_bytes;
    pass.duration = started.elapsed();
    Ok(pass)
}
