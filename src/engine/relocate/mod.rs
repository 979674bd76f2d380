//! Making sessions follow a folder that has moved. The old paths go to the archive, like any content.

pub(super) mod missed;

use std::collections::HashSet;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::apply::Worker;
use super::facts::PassFact;
use super::run::Run;
use super::{Janitor, Pass, doctor};
use crate::agents::Doctor;
use crate::archive::HomeState;
use crate::model::{
    Action, AgentId, Approval, Content, Level, Notice, Outcome, Policy, Problem, Reason, Relocation, Rules, Step, busy,
};

/// What is reported about a move. The words are in `ui/wording/relocate.rs`.
#[derive(Debug)]
pub enum RelocationFact {
    /// The janitor cannot move this agent's sessions.
    AgentIsLeftOut(AgentId),
    CannotReadBack {
        cause: Problem,
    },
    StillInOldFolder,
    /// These sessions have moved, but not into the project that their new folder has.
    NotListed {
        agent: AgentId,
        sessions: usize,
        folder: String,
    },
    /// Restored sessions have followed a move that was made while they were in the archive.
    RestoredHaveFollowed {
        sessions: usize,
        relocation: Relocation,
        run: String,
    },
    RestoredHaveNotFollowed {
        relocation: Relocation,
        cause: Problem,
    },
}

/// Which of the sessions in the old folder a move is for.
#[derive(Clone, Copy)]
enum Movers<'a> {
    /// All of them, with their projects and with those that the archive brings back later.
    All,
    Only(&'a HashSet<&'a String>),
}

/// What would move. It writes nothing.
pub fn preview(janitor: &Janitor, relocation: &Relocation) -> Result<Pass> {
    plan(janitor, relocation, Movers::All)
}

fn plan(janitor: &Janitor, relocation: &Relocation, movers: Movers) -> Result<Pass> {
    let reason = Reason::from(PassFact::Moved { old: relocation.old.clone(), new: relocation.new.clone() });
    let mut pass = Pass::default();
    for (agent, doctor) in doctor::doctors(janitor) {
        let (mut changes, notices) = doctor.relocations(relocation)?;
        if let Movers::Only(ids) = movers {
            changes.retain(|change| ids.contains(&change.session.id));
        }
        for change in changes {
            pass.actions.push(Action::new(agent.id(), "database", Step::Content(Box::new(change)), 0, reason.clone()));
        }
        pass.notices.extend(notices);
    }
    for agent in janitor.agents.iter().filter(|agent| agent.doctor().is_none() && agent.is_present()) {
        pass.notices.push(Notice::note(Problem::of(RelocationFact::AgentIsLeftOut(agent.id()))));
    }
    Ok(pass)
}

/// Plans the move again under the lock, and carries out only those actions that the user was `shown`.
pub fn carry_out(janitor: &Janitor, relocation: &Relocation, shown: &[Action]) -> Result<Pass> {
    make_move(janitor, relocation, Movers::All, shown)
}

fn make_move(janitor: &Janitor, relocation: &Relocation, movers: Movers, shown: &[Action]) -> Result<Pass> {
    let started = Instant::now();
    let mut policy = Policy::from(Rules::database_only());
    policy.choice.relocation = Some(relocation.clone());
    policy.choice.approval = Some(Approval::of(shown));
    let run = Run::start(janitor, "relocate", &policy)?;

    let mut pass = plan(janitor, relocation, movers)?;
    // All agents are asked first, so that "nothing was moved" is true if one of them is running.
    for agent in &janitor.agents {
        let has_actions = pass.actions.iter().any(|action| action.agent == agent.id());
        ensure!(!has_actions || !agent.is_running(), busy(PassFact::NothingMovedWhileRunning(agent.id())));
    }
    if matches!(movers, Movers::All) && relocation.old != relocation.new {
        HomeState::update(&janitor.home.own, |state| {
            state.moves.insert(run.id.clone(), relocation.clone());
        })?;
    }
    let mut worker = Worker::new(&run);
    for actions in pass.actions.chunk_by_mut(|a, b| a.agent == b.agent) {
        if let Some(agent) = janitor.agent(actions[0].agent.name) {
            worker.apply(agent, actions);
            if let Some(doctor) = agent.doctor() {
                pass.notices.extend(verify(doctor, relocation, actions));
            }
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

/// Reads back one agent's databases, and corrects the outcome of each action that they do not bear out. Returns errors.
///
/// A move is complete if a second one would find nothing where it was, and nothing to do in the new folder.
fn verify(doctor: &dyn Doctor, relocation: &Relocation, actions: &mut [Action]) -> Vec<Notice> {
    let in_place = Relocation { old: relocation.new.clone(), new: relocation.new.clone() };
    let read = |relocation| doctor.relocations(relocation).map(|(changes, _)| changes);
    let (unmoved, unlisted) = match read(relocation).and_then(|unmoved| Ok((unmoved, read(&in_place)?))) {
        Ok(found) => found,
        Err(error) => {
            let problem = Problem::of(RelocationFact::CannotReadBack { cause: Problem::from(&error) });
            return fail(actions, &problem, |_| true);
        }
    };

    // After a move from `/a/app` to `/a`, what was in `/a/app/app` is in the old folder again, but elsewhere in it.
    let unmoved: HashSet<_> = unmoved.iter().map(|content| (key_of(content), &content.session.project)).collect();
    let problem = Problem::of(RelocationFact::StillInOldFolder);
    let mut errors = fail(actions, &problem, |content| unmoved.contains(&(key_of(content), &content.session.project)));

    let unlisted: HashSet<_> = unlisted.iter().map(key_of).collect();
    let moved = actions.iter().filter(|action| action.outcome == Outcome::Done).filter_map(Action::content);
    let sessions = moved.filter(|content| unlisted.contains(&key_of(content))).count();
    if sessions > 0 {
        let fact = RelocationFact::NotListed { agent: actions[0].agent, sessions, folder: relocation.new.clone() };
        errors.push(Notice { level: Level::Error, problem: Problem::of(fact) });
    }
    errors
}

/// Fails those actions that `is_affected` picks, and that would otherwise let the command succeed. If there are any,
/// it returns the error, by which the journal records the run as failed.
fn fail(actions: &mut [Action], problem: &Problem, is_affected: impl Fn(&Content) -> bool) -> Vec<Notice> {
    let mut error = None;
    for action in actions {
        let seems_fine = matches!(action.outcome, Outcome::Done | Outcome::Skipped(_));
        if seems_fine && action.content().is_some_and(&is_affected) {
            action.outcome = Outcome::failed(problem.clone());
            error = Some(Notice { level: Level::Error, problem: problem.clone() });
        }
    }
    error.into_iter().collect()
}

fn key_of(content: &Content) -> (&Path, &str) {
    (&content.source, &content.session.id)
}
