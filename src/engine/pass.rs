//! One pass: survey, plan, apply. `clean`, `run`, `watch` and `delete` are all this.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::apply::Worker;
use super::{Janitor, warn_size};
use crate::agents::Agent;
use crate::archive::journal::Journal;
use crate::model::text::counted;
use crate::model::units::{self, Millis};
use crate::model::{
    Action, Depth, Level, Notice, Outcome, Policy, Problem, Rebuild, Request, SnapshotSetting, Stat, Step, Survey, Work,
};
use crate::plan::{self, Plan};

/// `--max-size` plans from an estimate. If the file still does not fit, the pass plans again, this often at most.
const BUDGET_ROUNDS: usize = 3;

#[derive(Debug, Default)]
pub struct Pass {
    /// The id for `restore --run`. A dry run has none.
    pub run: Option<String>,
    pub actions: Vec<Action>,
    pub notices: Vec<Notice>,
    /// What the disk has gained, after what the archive and the backups took of it.
    pub freed_bytes: u64,
    pub archived_bytes: u64,
    pub backup_bytes: u64,
    pub duration: Duration,
}

impl Pass {
    pub fn make(janitor: &Janitor, policy: &Policy, command: &'static str, is_dry_run: bool) -> Result<Self> {
        if is_dry_run { Ok(Self::preview(janitor, policy)) } else { Self::carry_out(janitor, policy, command) }
    }

    /// What a pass would do. Writes nothing, and takes no lock.
    pub fn preview(janitor: &Janitor, policy: &Policy) -> Self {
        let (started, now) = (Instant::now(), units::now());
        let mut pass = Self::default();
        pass.actions = pass.expired_archives(janitor, policy, now);
        for (agent, survey) in janitor.agents.iter().zip(janitor.survey(policy, Depth::Estimate)) {
            let mut plan = explained_plan(&survey, policy, now);
            plan.notices.extend(warn_size::check(janitor, agent.as_ref(), &survey, policy, &plan.actions, false));
            plan.notices.extend(snapshots_explained(&survey, &plan.actions));
            pass.add(survey, plan);
        }
        pass.freed_bytes = pass.actions.iter().filter(|action| action.counts()).map(Action::gain).sum();
        Self { duration: started.elapsed(), ..pass }
    }

    pub fn carry_out(janitor: &Janitor, policy: &Policy, command: &'static str) -> Result<Self> {
        let (lock, notices) = janitor.lock_home(policy)?;
        Ok(Self::under_lock(&lock, janitor, policy, command, notices))
    }

    /// A dry run that could not be made. Nothing goes on record.
    pub fn not_previewed(error: &anyhow::Error) -> Self {
        Self { notices: vec![Notice::error(error)], ..Self::default() }
    }

    /// The report of a pass that did not get its turn. Leaving the work to another janitor is no failure.
    pub fn in_place_of(janitor: &Janitor, command: &'static str, error: &anyhow::Error) -> Self {
        if crate::model::Refusal::behind(error).is_none() {
            return Self::failed(janitor, command, error);
        }
        Self {
            run: Some(janitor.archive.new_run(units::now())),
            notices: vec![Notice::note(error.into())],
            ..Self::default()
        }
    }

    /// A pass that could not be made, or did not come to its end. It goes on record if that can be done.
    pub fn failed(janitor: &Janitor, command: &'static str, error: &anyhow::Error) -> Self {
        let (now, notices) = (units::now(), vec![Notice::error(error)]);
        let run = janitor.archive.new_run(now);
        if janitor.may_keep_records() {
            let _ = Journal::new(&janitor.home.own, &run, now, command).finish(Vec::new(), Notice::errors(&notices));
        }
        Self { run: Some(run), notices, ..Self::default() }
    }

    /// For a caller that has taken its turn, and was told `notices` then.
    pub fn under_lock(
        lock: &crate::sys::HomeLock,
        janitor: &Janitor,
        policy: &Policy,
        command: &'static str,
        notices: Vec<Notice>,
    ) -> Self {
        let (started, now) = (Instant::now(), units::now());
        let mut worker = Worker::new(lock, &janitor.home, &janitor.archive, policy, command, now);
        let mut pass = Self { notices, ..Self::default() };
        // Only archives of earlier passes can expire, so what a pass removes can always be restored after it.
        let mut expiries = pass.expired_archives(janitor, policy, now);
        // They go after the survey, which may need them to tell whether a store is in use.
        for (agent, survey) in janitor.agents.iter().map(Box::as_ref).zip(janitor.survey(policy, Depth::Pass)) {
            worker.apply(agent, &mut expiries);
            pass.actions.append(&mut expiries);
            pass.clean_agent(janitor, agent, survey, &mut worker);
        }
        janitor.wind_up();
        pass.notices.append(&mut worker.notices);
        for damage in super::doctor::notice_damage(janitor, policy) {
            let is_said = pass.first_failure().is_some_and(|failure| failure.hint == damage.problem.hint);
            pass.notices.extend((!is_said).then_some(damage));
        }
        pass.notices.extend(pass.next_step(policy));
        if janitor.may_keep_records() {
            let finished = worker.journal.finish(std::mem::take(&mut worker.unstarted), Notice::errors(&pass.notices));
            pass.notices.extend(finished.err().as_ref().map(Notice::error));
        }
        Self {
            freed_bytes: worker.gain(),
            archived_bytes: worker.archived_bytes,
            backup_bytes: worker.backup_bytes,
            run: Some(worker.run),
            duration: started.elapsed(),
            ..pass
        }
    }

    fn clean_agent(&mut self, janitor: &Janitor, agent: &dyn Agent, mut survey: Survey, worker: &mut Worker) {
        let mut policy = worker.policy.clone();
        worker.last_activity = survey.last_activity;
        for round in 1.. {
            let mut plan = explained_plan(&survey, &policy, worker.now);
            // The actions have what they need of them, and the work can use the memory.
            survey.sessions = Vec::new();
            worker.apply(agent, &mut plan.actions);
            if round == BUDGET_ROUNDS || !survey.doubts.is_empty() || !missed_budget(&plan.actions, &policy) {
                plan.notices.extend(warn_size::check(janitor, agent, &survey, &policy, &plan.actions, true));
                plan.notices.extend(snapshots_explained(&survey, &plan.actions));
                self.add(survey, plan);
                break;
            }
            self.notices.extend(snapshots_explained(&survey, &plan.actions));
            self.actions.append(&mut plan.actions);
            policy.rules.recovery.backup_dir = None;
            survey = janitor.survey_of(agent, Request { policy: &policy, depth: Depth::Pass });
        }
    }

    /// What to do about the work that had to wait.
    fn next_step(&self, policy: &Policy) -> Option<Notice> {
        let waiting: Vec<_> =
            self.actions.iter().filter(|action| matches!(action.outcome, Outcome::Deferred(_))).collect();
        let (first, agent) = (waiting.first()?, waiting.first()?.agent.title);
        let could_be_live = |action: &&Action| matches!(&action.step, Step::Database(path, _) if crate::sys::untrusted_locks(path).is_none());
        let hint = match first.outcome.detail()? {
            why if why.contains("last day") => "a pass does it once the session has been quiet for a day".into(),
            why if why.ends_with(" is running") && why != format!("{agent} is running") => {
                "run it again once that has stopped".into()
            }
            _ if policy.mode.precedes_start => format!("a start does it when no other {agent} is running"),
            _ if policy.mode.live => format!("`clean` without --live does it once {agent} has stopped"),
            _ if waiting.iter().any(could_be_live) => format!("stop {agent} and run it again, or add --live"),
            _ => format!("run it again once {agent} has stopped"),
        };
        let what = format!("{} had to wait: {}", counted(waiting.len(), "action"), first.outcome.detail()?);
        Some(Notice::note(Problem::new(what).hint(hint)))
    }

    fn add(&mut self, survey: Survey, plan: Plan) {
        Action::append(&mut self.actions, plan.actions);
        // What is said of the clock or of `--keep` is the same for each agent.
        let said = self.notices.len();
        for notice in survey.notices.into_iter().chain(plan.notices) {
            if !self.notices[..said].contains(&notice) {
                self.notices.push(notice);
            }
        }
    }

    fn expired_archives(&mut self, janitor: &Janitor, policy: &Policy, now: Millis) -> Vec<Action> {
        if !policy.rules.recovery.expires_archives() {
            return Vec::new();
        }
        let files = janitor.archive_files().map_err(|error| self.notices.push(Notice::error(&error)));
        let plan = plan::archive_expiry(&files.unwrap_or_default(), &policy.rules, now);
        self.notices.extend(plan.notices);
        plan.actions
    }

    pub fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        self.actions.iter().map(|action| &action.outcome)
    }

    pub fn first_failure(&self) -> Option<&Problem> {
        let of_actions = self.outcomes().find_map(Outcome::failure);
        of_actions.or(self.notices.iter().find(|notice| notice.level == Level::Error).map(|notice| &notice.problem))
    }

    /// Whether `restore --run` has anything to bring back.
    pub fn is_restorable(&self) -> bool {
        self.archived_bytes > 0 && self.has_removed_content()
    }

    pub fn has_removed_content(&self) -> bool {
        self.actions.iter().any(|action| action.outcome == Outcome::Done && action.step.is_archived())
    }
}

/// The plan, with the reason for everything that stays or goes in the log.
fn explained_plan(survey: &Survey, policy: &Policy, now: Millis) -> Plan {
    let plan = plan::plan(survey, policy, now);
    if log::log_enabled!(log::Level::Debug) {
        log::debug!("{} counts as {}", survey.agent.title, if survey.is_running { "running" } else { "stopped" });
        plan::reasons_to_stay(survey, policy, &plan, now).iter().for_each(|reason| log::debug!("{reason}"));
        for action in &plan.actions {
            let target = action.content().map_or(action.step.path().display().to_string(), |it| it.session.id.clone());
            let waits = action.outcome.detail().map(|why| format!("; not now: {why}")).unwrap_or_default();
            log::debug!("{} {target}: {}{waits}", action.step.kind(), action.reason);
        }
    }
    plan
}

/// What it means that the actions turn snapshots off, or have.
pub(super) fn snapshots_explained(survey: &Survey, actions: &[Action]) -> Option<Notice> {
    let action = actions.iter().find(|action| matches!(action.step, Step::DisableSnapshots(_)) && action.counts())?;
    if survey.snapshots != SnapshotSetting::OffOnceEdited {
        return None;
    }
    let (what, hint) = match action.outcome {
        Outcome::Done => {
            ("snapshots are now off", format!("`clean{} --snapshots enable` turns them on again", survey.agent.flag()))
        }
        _ => ("`clean` will turn snapshots off", "to keep Undo, pass --snapshots enable --snapshot-max-age 14d".into()),
    };
    let cost = "Undo then takes back messages and leaves the files as they are, in earlier turns too";
    Some(Notice::note(Problem::new(format!("{what}: {cost}")).hint(hint)))
}

/// Whether everything went as planned, and a rebuilt database is over `--max-size` all the same.
fn missed_budget(actions: &[Action], policy: &Policy) -> bool {
    let is_still_over = |action: &Action| match (&action.step, policy.rules.max_size) {
        (
            Step::Database(
                path,
                Work::Shrink { rebuild: Rebuild::Yes } | Work::PruneEvents { rebuild: Rebuild::Yes, .. },
            ),
            Some(budget),
        ) => Stat::of(path).is_ok_and(|file| file.len > budget.0),
        _ => false,
    };
    actions.iter().all(|action| action.outcome == Outcome::Done) && actions.iter().any(is_still_over)
}
