//! What the user has marked and ticked, and the plan that follows from it.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::chores::{self, Chore};
use super::inventory::Inventory;
use crate::model::{Action, Approval, Change, Outcome, Policy, Step};
use crate::plan::Plan;

/// What the user wants done with a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Delete,
    Trim,
    Restore,
}

impl Mark {
    /// Whether the mark also applies to the session's subagents.
    pub fn includes_subagents(self) -> bool {
        self != Self::Trim
    }
}

/// The marks by session id. Unlike an index, an id stays valid after a new survey.
pub type Marks = HashMap<String, Mark>;

/// A mark for each session that the plan would delete or trim.
pub fn marks_for(plan: &Plan) -> Marks {
    let mut marks = Marks::new();
    for content in plan.actions.iter().filter_map(Action::content) {
        let mark = match content.change {
            Change::DeleteSession => Mark::Delete,
            Change::TrimSession => Mark::Trim,
            _ => continue,
        };
        marks.insert(content.session.id.clone(), mark);
    }
    marks
}

/// The plan for the current marks and ticks.
pub struct Proposal {
    policy: Policy,
    pub plan: Plan,
    /// Why a marked session has to wait, by session id.
    pub waits: HashMap<String, String>,
    /// How many bytes the plan frees in each database or folder of sessions.
    pub freed_by_source: HashMap<PathBuf, u64>,
}

impl Proposal {
    pub fn new(inventory: &Inventory, flags: &Policy, marks: &Marks, ticks: &HashSet<Chore>) -> Self {
        let ids_marked = |wanted: Mark| {
            let marked = marks.iter().filter(|(_, mark)| **mark == wanted);
            marked.map(|(id, _)| id.clone()).collect()
        };
        let mut policy = chores::policy_for(ticks.iter().copied(), flags);
        policy.choice.delete = ids_marked(Mark::Delete);
        policy.choice.trim = ids_marked(Mark::Trim);
        let plan = inventory.plan(&policy);

        let mut waits = HashMap::new();
        let mut freed_by_source = HashMap::new();
        for action in &plan.actions {
            match (&action.outcome, &action.step) {
                (Outcome::Deferred(reason), Step::Content(content)) => {
                    waits.insert(content.session.id.clone(), reason.text().message.local().to_owned());
                }
                (Outcome::Planned, Step::Content(_) | Step::Database(..)) => {
                    *freed_by_source.entry(action.step.path()).or_default() += chores::room_made(action);
                }
                _ => {}
            }
        }
        Self { policy, plan, waits, freed_by_source }
    }

    /// The actions that can be carried out now, as opposed to those that have to wait.
    pub fn planned(&self) -> impl Iterator<Item = &Action> {
        self.plan.actions.iter().filter(|action| action.is_planned())
    }

    /// How many bytes the planned actions free.
    pub fn bytes(&self) -> u64 {
        self.planned().map(chores::room_made).sum()
    }

    /// The planned actions that make this change to a session.
    pub fn changes(&self, change: Change) -> impl Iterator<Item = &Action> {
        self.planned().filter(move |action| action.content().is_some_and(|content| content.change == change))
    }

    /// The policy for a pass that carries out this plan and nothing more, even if the home has changed since.
    pub fn approved(&self) -> Policy {
        let mut policy = self.policy.clone();
        policy.choice.approval = Some(Approval::of(&self.plan.actions));
        policy
    }
}
