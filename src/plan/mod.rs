//! What to do: a pure function of the survey, the policy and the clock. No I/O happens here.

mod budget;
mod database;
mod expiry;
mod family;
mod files;
mod keep;
mod last_day;
mod logs;
mod protection;
mod reasons;
mod sessions;
mod sharing;
mod snapshots;
mod transcripts;
mod undo;

#[cfg(test)]
#[path = "../../tests/plan/policies.rs"]
mod tests;

pub use expiry::archive_expiry;
pub use family::Families;
pub use keep::KeepList;
pub use protection::{Protection, protections, was_just_restored};
pub use reasons::reasons_to_stay;
pub use sharing::lost_share_keys;

use crate::model::units::{self, Millis};
use crate::model::{Action, Choice, Mode, Notice, Policy, Problem, Reason, Rules, Step, Survey, Wait, clock};

#[derive(Debug, Default)]
pub struct Plan {
    /// In the order of work. What frees space without needing any comes first.
    pub actions: Vec<Action>,
    pub notices: Vec<Notice>,
}

impl Plan {
    pub fn freed_bytes(&self) -> u64 {
        self.actions.iter().filter(|action| action.counts()).map(Action::gain).sum()
    }
}

/// What every rule is given.
#[derive(Clone, Copy)]
struct Facts<'a> {
    survey: &'a Survey,
    rules: &'a Rules,
    mode: Mode,
    choice: &'a Choice,
    now: Millis,
    /// The time that ages are counted up to: `now`, or the last activity if the clock is far ahead of that.
    proven: Millis,
}

impl<'a> Facts<'a> {
    fn new(survey: &'a Survey, Policy { rules, mode, choice, .. }: &'a Policy, now: Millis) -> Self {
        let proven = clock::silent_since(survey.last_activity, now).unwrap_or(now);
        Self { survey, rules, mode: *mode, choice, now, proven }
    }
    fn action(
        &self,
        category: &'static str,
        step: Step,
        bytes: u64,
        reason: impl Into<crate::model::Reason>,
    ) -> Action {
        let share = match step {
            Step::Content(_) => self.survey.archive_shares[0],
            Step::RemoveMedia { .. } => self.survey.archive_shares[1],
            _ => 0.0,
        };
        let category = self.survey.category(category);
        Action { cost: (bytes as f64 * share) as u64, ..Action::new(self.survey.agent, category, step, bytes, reason) }
    }

    /// The reason to wait, if the agent is running or may be.
    fn while_running(&self) -> Option<Reason> {
        let agent = self.survey.agent.title;
        if self.survey.is_running {
            return Some(Wait::AgentRunning(agent).into());
        }
        self.survey.unseen_agent.as_ref().map(|unseen| unseen.explained(agent))
    }
}

pub fn plan(survey: &Survey, policy: &Policy, now: Millis) -> Plan {
    let (facts, mut plan) = (Facts::new(survey, policy, now), Plan::default());
    if facts.proven < now {
        let last = units::day(facts.proven);
        let what = format!(
            "the clock is a year or more ahead of the last activity here, on {last}, so no rule deletes a session and files age only up to then"
        );
        let hint = "check the clock; if it is right, use the agent once, or `delete` sessions by name";
        plan.notices.push(Notice::warning(Problem::new(what).hint(hint)));
    }
    files::file_sets(facts, &mut plan);
    snapshots::unused_stores(facts, &mut plan);
    logs::rotation(facts, &mut plan);
    undo::turn_snapshots_on(facts, &mut plan);
    let purge = snapshots::Purge::choose(facts, &mut plan);
    let mut decisions = policy.removes_content().then(|| sessions::Decisions::by_name_and_age(facts));
    database::all(facts, decisions.as_mut(), &purge, &mut plan);
    transcripts::all(facts, decisions.as_ref(), &mut plan);
    plan.notices.extend(decisions.iter().flat_map(sessions::Decisions::notices));
    undo::turn_snapshots_off(facts, &mut plan);
    undo::expired_stores(facts, &mut plan);
    plan.actions.extend(purge.actions(facts));
    plan
}
