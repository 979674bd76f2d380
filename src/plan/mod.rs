//! What to do: a pure function of the survey, the policy and the clock. No I/O happens here.

mod action;
mod approval;
mod budget;
mod database;
mod expiry;
mod family;
mod files;
mod keep;
mod logs;
mod policy;
mod protection;
mod sessions;
mod transcripts;

pub use action::{Action, Change, Content, Outcome, Rebuild, Step, Work};
pub use approval::Approval;
pub use expiry::archive_expiry;
pub use family::Families;
pub use files::STORE_IS_ABANDONED;
pub use keep::KeepList;
pub use policy::{Area, Events, Policy, Snapshots, WayBack};
pub use protection::{Protection, protections, was_just_restored};

use crate::error::Problem;
use crate::model::clock;
use crate::survey::{Notice, Survey};
use crate::units::{self, Millis};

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
    policy: &'a Policy,
    now: Millis,
    /// The time that ages are counted up to: `now`, or the last activity if the clock is far ahead of that.
    proven: Millis,
}

impl Facts<'_> {
    fn action(&self, category: &'static str, step: Step, bytes: u64, reason: impl Into<String>) -> Action {
        let share = match step {
            Step::Content(_) => self.survey.archive_shares[0],
            Step::RemoveMedia { .. } => self.survey.archive_shares[1],
            _ => 0.0,
        };
        Action { cost: (bytes as f64 * share) as u64, ..Action::new(self.survey.agent, category, step, bytes, reason) }
    }

    /// The reason to wait, if the agent is running.
    fn while_running(&self) -> Option<String> {
        self.survey.is_running.then(|| format!("{} is running", self.survey.agent.title()))
    }
}

pub fn plan(survey: &Survey, policy: &Policy, now: Millis) -> Plan {
    let silent_since = clock::silent_since(survey.last_activity, now);
    let facts = Facts { survey, policy, now, proven: silent_since.unwrap_or(now) };
    let mut plan = Plan::default();
    if let Some(last) = silent_since.map(units::day) {
        let what = format!(
            "the clock is a year or more ahead of the last activity here, on {last}, so no rule deletes a session and files age only up to then"
        );
        let hint = "check the clock; if it is right, use the agent once, or `delete` sessions by name";
        plan.notices.push(Notice::warning(Problem::new(what).hint(hint)));
    }
    files::piles(facts, &mut plan);
    files::unused_stores(facts, &mut plan);
    logs::rotation(facts, &mut plan);
    files::config(facts, &mut plan);
    let mut decisions = policy.removes_content().then(|| sessions::Decisions::by_name_and_age(facts));
    database::all(facts, decisions.as_mut(), &mut plan);
    transcripts::all(facts, decisions.as_ref(), &mut plan);
    plan.notices.extend(decisions.iter().flat_map(sessions::Decisions::notices));
    files::purged_stores(facts, &mut plan);
    plan
}
