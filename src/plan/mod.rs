//! What to do: a pure function of the survey, the policy and the clock. No I/O happens here.

mod action;
mod approval;
mod budget;
mod database;
mod family;
mod files;
mod logs;
mod policy;
mod protection;
mod sessions;
mod transcripts;

pub use action::{Action, Change, Content, Outcome, Rebuild, Step, Work};
pub use approval::Approval;
pub use family::Families;
pub use files::archive_expiry;
pub use policy::{Area, Events, Policy, Snapshots, WayBack};
pub use protection::{Protection, UnmatchedKeeps, protections, was_just_restored};

use crate::survey::{Notice, Survey};
use crate::units::Millis;

#[derive(Debug, Default)]
pub struct Plan {
    /// In the order of work. What frees space without needing any comes first.
    pub actions: Vec<Action>,
    pub notices: Vec<Notice>,
}

impl Plan {
    pub fn freed_bytes(&self) -> u64 {
        self.actions.iter().filter(|action| action.counts()).map(|action| action.bytes).sum()
    }
}

/// The three things that every rule is given.
#[derive(Clone, Copy)]
struct Facts<'a> {
    survey: &'a Survey,
    policy: &'a Policy,
    now: Millis,
}

impl Facts<'_> {
    fn action(&self, category: &'static str, step: Step, bytes: u64, reason: impl Into<String>) -> Action {
        Action::new(self.survey.agent, category, step, bytes, reason)
    }

    /// The reason to wait, if the agent is running.
    fn while_running(&self) -> Option<String> {
        self.survey.is_running.then(|| format!("{} is running", self.survey.agent.title()))
    }
}

pub fn plan(survey: &Survey, policy: &Policy, now: Millis) -> Plan {
    let facts = Facts { survey, policy, now };
    let mut plan = Plan::default();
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
