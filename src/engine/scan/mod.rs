//! What `scan` finds: where the space is, what `clean` would free, and what each further option would add.

mod details;
mod savings;

use std::cmp::Reverse;

use serde::Serialize;

use super::facts::ScanFact;
use super::footprint::Footprint;
use super::warn_size::{self, Stage};
use super::{Janitor, left_alone, pass};
use crate::model::units::{self, Millis};
use crate::model::{Action, Depth, Mode, Notice, Policy, Problem, Survey};
use crate::plan;

pub use self::details::Details;
pub use self::savings::Saving;

/// One kind of file, such as logs or the database.
#[derive(Debug, Serialize)]
pub struct Category {
    pub name: &'static str,
    pub bytes: u64,
    pub files: u64,
    pub reclaimable_bytes: u64,
}

pub struct Scan {
    pub footprint: Footprint,
    /// One for each selected agent.
    pub surveys: Vec<Survey>,
    /// What `clean` would do to the selected agents once they are stopped.
    pub actions: Vec<Action>,
    /// What `clean --live` would free as things are.
    pub live_bytes: u64,
    pub savings: Vec<Saving>,
    /// The titles of the agents that are running.
    pub running: Vec<&'static str>,
    pub notices: Vec<Notice>,
}

impl Scan {
    /// Surveys the home and plans with several policies. It writes nothing.
    pub fn take(janitor: &Janitor, policy: &Policy) -> Self {
        let now = units::now();
        let mut surveys = janitor.survey(policy, Depth::Everything);
        let running = surveys.iter().filter(|survey| survey.is_running).map(|survey| survey.agent.title).collect();
        let live_policy = Policy { mode: Mode { live: true, ..policy.mode }, ..policy.clone() };
        let live_bytes = freed_by(&surveys, &live_policy, now);

        let mut actions = Vec::new();
        let mut notices = Vec::new();
        for (agent, survey) in janitor.agents.iter().zip(&mut surveys) {
            // From here on, every figure is for a stopped agent.
            survey.set_running(false);
            let plan = plan::plan(survey, policy, now);
            notices.extend(survey.notices.iter().cloned());
            notices.extend(plan.notices);
            notices.extend(why_no_content_rule_is_offered(survey, policy));
            notices.extend(warn_size::check(janitor, agent.as_ref(), survey, policy, &plan.actions, Stage::Planned));
            notices.extend(pass::note_on_snapshots(survey, &plan.actions));
            actions.extend(plan.actions);
        }

        let mut savings = savings::of_further_flags(&surveys, policy, now);
        for agent in janitor.bystanders.iter().filter(|agent| agent.is_present()) {
            savings.extend(savings::of_unselected_agent(janitor, agent.as_ref(), policy, &mut notices));
        }
        savings.retain(|saving| saving.bytes > 0);

        let footprint = Footprint::of_home(janitor);
        notices.extend(footprint.left_alone(janitor, 0));
        notices.extend(left_alone::unseen_temp_folder(janitor));
        Self { footprint, surveys, actions, live_bytes, savings, running, notices }
    }

    pub fn reclaimable_bytes(&self) -> u64 {
        self.categories().iter().map(|category| category.reclaimable_bytes).sum()
    }

    /// The categories, largest first.
    pub fn categories(&self) -> Vec<Category> {
        let mut categories = Vec::new();
        for (&name, usage) in &self.footprint.categories {
            let its_actions = self.actions.iter().filter(|action| action.category == name && action.counts());
            let planned_bytes: u64 = its_actions.map(Action::gain).sum();
            let reclaimable_bytes = planned_bytes.min(usage.bytes);
            categories.push(Category { name, bytes: usage.bytes, files: usage.files, reclaimable_bytes });
        }
        categories.sort_by_key(|category| Reverse(category.bytes));
        categories
    }
}

/// What a pass with this policy would free in all.
fn freed_by(surveys: &[Survey], policy: &Policy, now: Millis) -> u64 {
    surveys.iter().map(|survey| plan::plan(survey, policy, now).freed_bytes()).sum()
}

/// A content rule that is held back would free nothing, and so is missing from the options. This says why.
/// If such a rule is given, the plan reports an error instead.
fn why_no_content_rule_is_offered(survey: &Survey, policy: &Policy) -> Option<Notice> {
    if survey.sessions.is_empty() || policy.rules.has_content_rule() {
        return None;
    }
    let doubt = survey.doubts.first()?.clone();
    Some(Notice::note(Problem::of(ScanFact::NoContentRuleOffered { agent: survey.agent, doubt })))
}
