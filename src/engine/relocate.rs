//! Making sessions follow a folder that has moved. The old paths go to the archive, like any content.

use std::time::Instant;

use anyhow::{Result, ensure};

use super::apply::Worker;
use super::{Janitor, Pass};
use crate::model::{Action, Approval, Notice, Policy, Relocation, Rules, Step, busy, units};

/// What would move. Writes nothing.
pub fn preview(janitor: &Janitor, relocation: &Relocation) -> Result<Pass> {
    let mut pass = Pass::default();
    let reason = format!("from {} to {}", relocation.old, relocation.new);
    for (agent, doctor) in super::doctor::doctors(janitor) {
        let (changes, notices) = doctor.relocations(relocation)?;
        let action = |change| Action::new(agent.id(), "database", Step::Content(Box::new(change)), 0, reason.clone());
        pass.actions.extend(changes.into_iter().map(action));
        pass.notices.extend(notices);
    }
    Ok(pass)
}

/// Looks again under the lock, and keeps within what was shown.
pub fn carry_out(janitor: &Janitor, relocation: &Relocation, shown: &[Action]) -> Result<Pass> {
    let (started, mut policy) = (Instant::now(), Policy::from(Rules::database_only()));
    (policy.choice.relocation, policy.choice.approval) = (Some(relocation.clone()), Some(Approval::of(shown)));
    let (lock, notices) = janitor.lock_home(&policy)?;
    let mut pass = preview(janitor, relocation)?;
    let mut worker = Worker::new(&lock, &janitor.home, &janitor.archive, &policy, "relocate", units::now());
    for actions in pass.actions.chunk_by_mut(|a, b| a.agent == b.agent) {
        let Some(agent) = janitor.agent(actions[0].agent.name) else { continue };
        ensure!(
            !agent.is_running(),
            busy(format!("{} is running, so nothing was moved; stop it first", agent.id().title))
        );
        worker.apply(agent, actions);
    }
    pass.notices.extend(notices.into_iter().chain(worker.notices));
    let finished = worker.journal.finish(worker.unstarted, Notice::errors(&pass.notices));
    pass.notices.extend(finished.err().as_ref().map(Notice::error));
    Ok(Pass { run: Some(worker.run), archived_bytes: worker.archived_bytes, duration: started.elapsed(), ..pass })
}
