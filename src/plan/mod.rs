//! Decides what a pass does. A plan is a pure function of the survey, the policy and the clock, so no I/O happens here.

mod budget;
mod database;
mod expiry;
pub mod facts;
mod family;
mod files;
mod keep;
mod last_day;
mod logs;
mod protection;
mod sessions;
mod shares;
mod sharing;
mod snapshots;
mod staying;
mod transcripts;
mod undo;

#[cfg(test)]
#[path = "../../tests/plan/policies.rs"]
mod tests;

pub use expiry::{BudgetPressure, archive_expiry};
pub use family::Families;
pub use keep::{KeepList, KeptTitle};
pub use protection::{Protection, protections, was_just_restored};
pub use shares::{Demands, Shares};
pub use sharing::lost_share_keys;
pub use staying::reasons_to_stay;

use self::facts::PlanNotice;
use self::sessions::Decisions;
use self::snapshots::Purge;
use crate::model::units::Millis;
use crate::model::{Action, Choice, Mode, Notice, Policy, Problem, Reason, Rules, Step, Survey, Wait, clock};

/// What a pass is going to do, and what the user should know about that.
#[derive(Debug, Default)]
pub struct Plan {
    /// The actions in the order of work. Those that free space without needing any come first.
    pub actions: Vec<Action>,
    pub notices: Vec<Notice>,
}

impl Plan {
    /// What the disk should gain by the actions that are planned or done.
    pub fn freed_bytes(&self) -> u64 {
        self.actions.iter().filter(|action| action.counts()).map(Action::gain).sum()
    }

    fn note(&mut self, fact: impl Into<Reason>) {
        self.notices.push(Notice::note(Problem::of(fact)));
    }

    fn warn(&mut self, fact: impl Into<Reason>) {
        self.notices.push(Notice::warning(Problem::of(fact)));
    }
}

/// Plans the pass for one agent. The order of the calls below is the order of work.
pub fn plan(survey: &Survey, policy: &Policy, now: Millis) -> Plan {
    let context = Context::new(survey, policy, now);
    let mut plan = Plan::default();
    if context.doubts_clock() {
        plan.warn(PlanNotice::ClockAheadOfActivity { last_activity: context.trusted_now });
    }

    files::remove_leftovers(context, &mut plan);
    snapshots::remove_abandoned_stores(context, &mut plan);
    logs::rotate(context, &mut plan);
    undo::turn_snapshots_on(context, &mut plan);

    // The stores to purge are chosen now and removed last, because the turns that use them are disarmed in between.
    let purge = Purge::choose(context, &mut plan);
    let mut decisions = None;
    if policy.removes_content() {
        decisions = Some(Decisions::by_name_and_age(context));
    }
    database::clean_all(context, decisions.as_mut(), &purge, &mut plan);
    transcripts::clean(context, decisions.as_ref(), &mut plan);
    if let Some(decisions) = &decisions {
        decisions.add_notices(&mut plan);
    }

    undo::turn_snapshots_off(context, &mut plan);
    undo::remove_expired_stores(context, &purge, &mut plan);
    purge.remove_stores(context, &mut plan);
    plan
}

/// What every rule is given to decide by.
#[derive(Clone, Copy)]
struct Context<'a> {
    survey: &'a Survey,
    rules: &'a Rules,
    mode: Mode,
    choice: &'a Choice,
    now: Millis,
    /// The time up to which the ages of files are counted. It is `now`, unless the clock is so far ahead of the last
    /// activity in the home that it may be wrong. Then it is the time of that activity.
    trusted_now: Millis,
}

impl<'a> Context<'a> {
    fn new(survey: &'a Survey, policy: &'a Policy, now: Millis) -> Self {
        let trusted_now = clock::silent_since(survey.last_activity, now).unwrap_or(now);
        Self { survey, rules: &policy.rules, mode: policy.mode, choice: &policy.choice, now, trusted_now }
    }

    fn agent_title(&self) -> &'static str {
        self.survey.agent.title
    }

    fn doubts_clock(&self) -> bool {
        self.trusted_now < self.now
    }

    /// How long ago `then` was by the clock. This is for reports; rules go by `trusted_now`.
    fn time_since(&self, then: Millis) -> Millis {
        self.now.saturating_sub(then)
    }

    /// Makes an action for the surveyed agent, with an estimate of what the archive takes of the freed bytes.
    fn action(&self, category: &'static str, step: Step, bytes: u64, reason: impl Into<Reason>) -> Action {
        let archive_share = match step {
            Step::Content(_) => self.survey.archive_share_of_sessions(),
            Step::RemoveMedia { .. } => self.survey.archive_share_of_media(),
            _ => 0.0,
        };
        let category = self.survey.category(category);
        let mut action = Action::new(self.survey.agent, category, step, bytes, reason);
        action.cost = (bytes as f64 * archive_share) as u64;
        action
    }

    /// The reason to wait if the agent is running or may be, and `None` if it is known to be stopped.
    fn wait_for_agent(&self) -> Option<Reason> {
        if self.survey.is_running {
            return Some(Wait::AgentRunning(self.agent_title()).into());
        }
        let unseen = self.survey.unseen_agent.as_ref()?;
        Some(unseen.explained(self.agent_title()))
    }
}
