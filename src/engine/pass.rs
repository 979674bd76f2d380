//! One pass: survey, plan and apply. `clean`, `run`, `watch` and `delete` are all this.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::apply::Worker;
use super::facts::{NextStep, PassFact};
use super::idle::{Look, Outlook};
use super::run::{self, Run};
use super::warn_size::{self, Stage};
use super::{Janitor, budget, doctor};
use crate::agents::Agent;
use crate::agents::facts::ends_after_quiet_day;
use crate::archive::{ArchiveFact, set_aside};
use crate::model::units::{self, Millis};
use crate::model::{
    Action, AgentId, Depth, Level, Mode, Notice, Outcome, Policy, Problem, Reason, Rebuild, Refusal, Request,
    SnapshotSetting, Stat, Step, Survey, Wait, Work,
};
use crate::plan::{self, Plan};
use crate::sys;

/// `--max-size` plans from an estimate. If the file still does not fit, the pass plans again, this often at most.
const BUDGET_ROUNDS: usize = 3;

/// What a pass did or, after a dry run, what it would do.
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
    outlook: Outlook,
}

impl Pass {
    pub fn make(janitor: &Janitor, policy: &Policy, command: &'static str, is_dry_run: bool) -> Result<Self> {
        if is_dry_run { Ok(Self::preview(janitor, policy)) } else { Self::carry_out(janitor, policy, command) }
    }

    /// What a pass would do. It writes nothing, and takes no lock.
    pub fn preview(janitor: &Janitor, policy: &Policy) -> Self {
        Self::preview_without(&[], janitor, policy)
    }

    /// What a pass would do once these agents have stopped.
    pub fn preview_without(stopped: &[AgentId], janitor: &Janitor, policy: &Policy) -> Self {
        let started = Instant::now();
        let now = units::now();
        let mut pass = Self::default();
        pass.actions = pass.plan_archive_expiry(janitor, policy, now);
        for (agent, mut survey) in janitor.agents.iter().zip(janitor.survey(policy, Depth::Estimate)) {
            if stopped.contains(&agent.id()) {
                survey.set_running(false);
            }
            let mut plan = logged_plan(&survey, policy, now);
            let size_warnings =
                warn_size::check(janitor, agent.as_ref(), &survey, policy, &plan.actions, Stage::Planned);
            plan.notices.extend(size_warnings);
            plan.notices.extend(note_on_snapshots(&survey, &plan.actions));
            pass.add(survey, plan);
        }
        pass.notices.extend(budget::check(janitor, &policy.rules, &pass.actions));
        pass.freed_bytes = pass.actions.iter().filter(|action| action.counts()).map(Action::gain).sum();
        pass.duration = started.elapsed();
        pass
    }

    pub fn carry_out(janitor: &Janitor, policy: &Policy, command: &'static str) -> Result<Self> {
        Self::carry_out_then(janitor, policy, command, || {})
    }

    /// Carries out a pass, and calls `last_step` before the home is unlocked. It fails only before it has begun.
    pub fn carry_out_then(
        janitor: &Janitor,
        policy: &Policy,
        command: &'static str,
        last_step: impl FnOnce(),
    ) -> Result<Self> {
        let lock = run::lock_home(janitor, policy)?;
        let look = Look::take(janitor, policy);
        if let Some(notices) = look.as_ref().and_then(|look| look.notices_on_record(janitor)) {
            log::debug!("nothing has changed since a start that found nothing to do");
            last_step();
            return Ok(Self { run: Some(units::stamp(units::now())), notices, ..Self::default() });
        }

        let run = Run::start_with(lock, janitor, command, policy);
        let pass = Self::clean(&run);
        if let Some(look) = look
            && pass.actions.is_empty()
        {
            look.put_on_record(janitor, &pass.notices, &pass.outlook);
        }
        last_step();
        Ok(pass)
    }

    /// The report of a dry run that could not be made. Nothing goes into the journal.
    pub fn not_previewed(error: &anyhow::Error) -> Self {
        Self { notices: vec![Notice::error(error)], ..Self::default() }
    }

    /// The report of a pass that could not begin. Leaving the work to another janitor is no failure.
    pub fn in_place_of(janitor: &Janitor, command: &'static str, error: &anyhow::Error) -> Self {
        if Refusal::behind(error).is_none() {
            return Self::failed(janitor, command, error);
        }
        let run = janitor.archive.new_run(units::now());
        Self { run: Some(run), notices: vec![Notice::note(error.into())], ..Self::default() }
    }

    /// The report of a pass that could not be made, or did not come to its end. It goes into the journal if it can.
    pub fn failed(janitor: &Janitor, command: &'static str, error: &anyhow::Error) -> Self {
        let notices = vec![Notice::error(error)];
        let run = run::record_failure(janitor, command, &notices);
        Self { run: Some(run), notices, ..Self::default() }
    }

    fn clean(run: &Run) -> Self {
        let started = Instant::now();
        let Run { janitor, policy, .. } = *run;
        let mut worker = Worker::new(run);
        let mut pass = Self { notices: run.warnings.clone(), ..Self::default() };
        // Expiry is planned first, so that what this pass archives can always be restored after it.
        let mut expiries = pass.plan_archive_expiry(janitor, policy, run.now);
        // It is carried out after the survey, which may need those volumes to tell whether a snapshot store is in use.
        let surveys = janitor.survey(policy, Depth::Pass);
        for (agent, survey) in janitor.agents.iter().zip(surveys) {
            worker.apply(agent.as_ref(), &mut expiries);
            pass.actions.append(&mut expiries);
            pass.clean_agent(run, agent.as_ref(), survey, &mut worker);
        }
        pass.notices.append(&mut worker.notices);
        for damage in doctor::notice_damage(janitor, policy) {
            // If an action has failed on the same damage, its advice is not given twice.
            let is_reported_already = pass.first_failure().is_some_and(|failure| failure.hint == damage.problem.hint);
            if !is_reported_already {
                pass.notices.push(damage);
            }
        }
        pass.notices.extend(budget::check(janitor, &policy.rules, &[]));
        pass.notices.extend(pass.note_on_waiting(policy.mode));
        run.finish(std::mem::take(&mut worker.unstarted), &mut pass.notices);
        pass.run = Some(run.id.clone());
        pass.freed_bytes = worker.gain();
        pass.archived_bytes = worker.archived_bytes;
        pass.backup_bytes = worker.backup_bytes;
        pass.duration = started.elapsed();
        pass
    }

    /// Plans and applies, and does both again while the result is still over `--max-size`.
    fn clean_agent(&mut self, run: &Run, agent: &dyn Agent, mut survey: Survey, worker: &mut Worker) {
        let mut policy = run.policy.clone();
        worker.last_activity = survey.last_activity;
        for round in 1.. {
            let mut plan = logged_plan(&survey, &policy, run.now);
            if plan.actions.is_empty() {
                self.outlook.add_survey(&survey, &policy, run.now);
            }
            // The actions have all that they need of the sessions, and the work can use the memory.
            if !survey.sessions.is_empty() {
                survey.sessions = Vec::new();
                sys::release_freed_memory();
            }
            worker.apply(agent, &mut plan.actions);
            let is_last_round =
                round == BUDGET_ROUNDS || !survey.doubts.is_empty() || !has_missed_budget(&plan.actions, &policy);
            if is_last_round {
                let size_warnings =
                    warn_size::check(run.janitor, agent, &survey, &policy, &plan.actions, Stage::Applied);
                self.outlook.add_lasting_warnings(&size_warnings);
                plan.notices.extend(size_warnings);
                plan.notices.extend(note_on_snapshots(&survey, &plan.actions));
                self.add(survey, plan);
                return;
            }
            self.notices.extend(note_on_snapshots(&survey, &plan.actions));
            self.actions.append(&mut plan.actions);
            // The first round has made the backup.
            policy.rules.recovery.backup_dir = None;
            survey = run.janitor.survey_of(agent, Request { policy: &policy, depth: Depth::Pass });
        }
    }

    /// How many actions had to wait, why the first one did, and how to get them done.
    fn note_on_waiting(&self, mode: Mode) -> Option<Notice> {
        let mut waiting = Vec::new();
        for action in &self.actions {
            if let Outcome::Deferred(reason) = &action.outcome {
                waiting.push((action, reason));
            }
        }
        let &(first, reason) = waiting.first()?;
        let could_be_live = || waiting.iter().any(|(action, _)| could_be_done_live(action));
        let next_step = match next_step_for(reason, first.agent.title) {
            Some(NextStep::StopOtherProgram) => NextStep::StopOtherProgram,
            _ if is_chosen(first) && mode.live => NextStep::RepeatWithoutLive,
            _ if is_chosen(first) => NextStep::StopAgent,
            Some(next_step) => next_step,
            None if mode.precedes_start => NextStep::NextStart,
            None if mode.live => NextStep::CleanWithoutLive,
            None if could_be_live() => NextStep::StopAgentOrGoLive,
            None => NextStep::StopAgent,
        };
        let count = waiting.len();
        let fact = PassFact::ActionsHadToWait { count, reason: reason.clone(), agent: first.agent, next_step };
        Some(Notice::note(Problem::of(fact)))
    }

    fn add(&mut self, survey: Survey, plan: Plan) {
        Action::append(&mut self.actions, plan.actions);
        // A notice about the clock or about `--keep` is the same for each agent, and is kept only once.
        let earlier_count = self.notices.len();
        for notice in survey.notices.into_iter().chain(plan.notices) {
            if !self.notices[..earlier_count].contains(&notice) {
                self.notices.push(notice);
            }
        }
    }

    /// The actions that keep the archive within its limits. Their notices are added to this pass.
    fn plan_archive_expiry(&mut self, janitor: &Janitor, policy: &Policy, now: Millis) -> Vec<Action> {
        if !policy.rules.recovery.expires_archives() {
            return Vec::new();
        }
        let files = janitor.archive_files().unwrap_or_else(|error| {
            self.notices.push(Notice::error(&error));
            Default::default()
        });
        let pressure = budget::pressure_on_archive(janitor, &policy.rules, &files);
        self.outlook.add_archive(&files, pressure, policy, now);
        let mut plan = plan::archive_expiry(&files, &policy.rules, pressure, now);
        spare_only_good_copies(janitor, &mut plan.actions);
        self.notices.extend(plan.notices);
        plan.actions
    }

    pub fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        self.actions.iter().map(|action| &action.outcome)
    }

    /// The first action that failed or, if none did, the first error among the notices.
    pub fn first_failure(&self) -> Option<&Problem> {
        let first_error = self.notices.iter().find(|notice| notice.level == Level::Error);
        self.outcomes().find_map(Outcome::failure).or(first_error.map(|notice| &notice.problem))
    }

    /// Whether `restore --run` has anything to bring back.
    pub fn is_restorable(&self) -> bool {
        self.archived_bytes > 0 && self.has_removed_content()
    }

    pub fn has_removed_content(&self) -> bool {
        self.actions.iter().any(|action| action.outcome == Outcome::Done && action.step.is_archived())
    }
}

/// Skips the expiry of each replaced database that may still be needed. Finding that out reads the whole database in its
/// place, so it is asked only of those that are due.
fn spare_only_good_copies(janitor: &Janitor, expiries: &mut [Action]) {
    for action in expiries {
        let Step::ExpireArchive(file) = &action.step else { continue };
        let mut agents = janitor.every_agent().filter_map(|agent| agent.backups());
        if set_aside::is_replaced(file) && !agents.any(|backups| backups.is_superseded(&file.path())) {
            action.outcome = Outcome::Skipped(ArchiveFact::MayBeOnlyGoodCopy.into());
        }
    }
}

/// The next step for a reason that has one of its own. All other waiting ends when the agent stops.
fn next_step_for(reason: &Reason, agent_title: &str) -> Option<NextStep> {
    if ends_after_quiet_day(reason) {
        return Some(NextStep::WaitForQuietDay);
    }
    match reason.fact::<Wait>()? {
        Wait::RecentlyActive => Some(NextStep::WaitForQuietDay),
        Wait::AgentRunning(title) if *title != agent_title => Some(NextStep::StopOtherProgram),
        _ => None,
    }
}

fn could_be_done_live(action: &Action) -> bool {
    matches!(&action.step, Step::Database(path, _) if sys::untrusted_locks(path).is_none())
}

/// Whether the user has picked the session that the action changes.
fn is_chosen(action: &Action) -> bool {
    action.content().is_some_and(|content| content.is_chosen)
}

/// Makes the plan and, for `--verbose`, logs why each thing stays or goes.
fn logged_plan(survey: &Survey, policy: &Policy, now: Millis) -> Plan {
    let plan = plan::plan(survey, policy, now);
    if !log::log_enabled!(log::Level::Debug) {
        return plan;
    }
    log::debug!("{} counts as {}", survey.agent.title, if survey.is_running { "running" } else { "stopped" });
    for reason in plan::reasons_to_stay(survey, policy, &plan, now) {
        log::debug!("{reason}");
    }
    for action in &plan.actions {
        let target = match action.content() {
            Some(content) => content.session.id.clone(),
            None => action.step.path().display().to_string(),
        };
        let kind = action.step.kind();
        match action.outcome.detail() {
            Some(obstacle) => log::debug!("{kind} {target}: {}; not now: {obstacle}", action.reason),
            None => log::debug!("{kind} {target}: {}", action.reason),
        }
    }
    plan
}

/// A note on what it costs, if the actions turn snapshots off or have done so.
pub(super) fn note_on_snapshots(survey: &Survey, actions: &[Action]) -> Option<Notice> {
    let edit = actions.iter().find(|action| matches!(action.step, Step::DisableSnapshots(_)) && action.counts())?;
    // Another layer of the config may keep them on in spite of the edit.
    if survey.snapshots != SnapshotSetting::OffOnceEdited {
        return None;
    }
    let fact = match edit.outcome {
        Outcome::Done => PassFact::SnapshotsAreNowOff(survey.agent),
        _ => PassFact::SnapshotsWillBeOff,
    };
    Some(Notice::note(Problem::of(fact)))
}

/// Whether everything went as planned, and a rebuilt database is over `--max-size` all the same.
fn has_missed_budget(actions: &[Action], policy: &Policy) -> bool {
    let Some(budget) = policy.rules.max_size else { return false };
    let is_rebuilt_and_over = |action: &Action| {
        let Step::Database(path, work) = &action.step else { return false };
        let is_rebuild =
            matches!(work, Work::Shrink { rebuild: Rebuild::Yes } | Work::PruneEvents { rebuild: Rebuild::Yes, .. });
        is_rebuild && Stat::of(path).is_ok_and(|file| file.len > budget.0)
    };
    actions.iter().all(|action| action.outcome == Outcome::Done) && actions.iter().any(is_rebuilt_and_over)
}
