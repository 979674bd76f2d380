//! What the user has marked and ticked, and what the plan makes of it.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::chores::{self, Chore};
use super::inventory::Inventory;
use crate::model::{Action, Approval, Change, Outcome, Policy, Step};
use crate::plan::Plan;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Delete,
    Trim,
    Restore,
}

/// By session id, so that they outlast a new survey.
pub type Marks = HashMap<String, Mark>;

/// The sessions that the content rules among `flags` would take, and what those rules have to say.
pub fn preselect(inventory: &Inventory, flags: &Policy) -> (Marks, Plan) {
    let plan = inventory.plan(flags);
    let marks = plan.actions.iter().filter_map(Action::content).filter_map(|content| match content.change {
        Change::DeleteSession => Some((content.session.id.clone(), Mark::Delete)),
        Change::TrimSession => Some((content.session.id.clone(), Mark::Trim)),
        _ => None,
    });
    (marks.collect(), plan)
}

/// The plan for the present choice.
pub struct Proposal {
    policy: Policy,
    pub plan: Plan,
    /// Why a marked session has to wait, by its id.
    pub waits: HashMap<String, String>,
    /// The room made in each database, or folder of sessions.
    pub room_in: HashMap<PathBuf, u64>,
}

impl Proposal {
    pub fn new(inventory: &Inventory, flags: &Policy, marks: &Marks, ticks: &HashSet<Chore>) -> Self {
        let mut policy = chores::policy_for(ticks.iter().copied(), flags);
        let marked = |wanted| marks.iter().filter(|(_, mark)| **mark == wanted).map(|(id, _)| id.clone()).collect();
        (policy.choice.delete, policy.choice.trim) = (marked(Mark::Delete), marked(Mark::Trim));
        let plan = inventory.plan(&policy);
        let (mut waits, mut room_in) = (HashMap::new(), HashMap::new());
        for action in &plan.actions {
            match (&action.outcome, &action.step) {
                (Outcome::Deferred(why), Step::Content(content)) => {
                    waits.insert(content.session.id.clone(), why.clone());
                }
                (Outcome::Planned, Step::Content(_) | Step::Database(..)) => {
                    *room_in.entry(action.step.path()).or_default() += chores::room_made(action);
                }
                _ => {}
            }
        }
        Self { policy, plan, waits, room_in }
    }

    pub fn planned(&self) -> impl Iterator<Item = &Action> {
        self.plan.actions.iter().filter(|action| action.is_planned())
    }

    pub fn bytes(&self) -> u64 {
        self.planned().map(chores::room_made).sum()
    }

    pub fn changes(&self, change: Change) -> impl Iterator<Item = &Action> {
        self.planned().filter(move |action| action.content().is_some_and(|content| content.change == change))
    }

    /// The policy for a pass that does this, and no more even if the home has changed since.
    pub fn approved(&self) -> Policy {
        let mut policy = self.policy.clone();
        policy.choice.approval = Some(Approval::of(&self.plan.actions));
        policy
    }
}
