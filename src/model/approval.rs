//! The list that the user confirmed. A pass plans afresh under its lock, and this keeps it within that list.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::units::Millis;
use super::{Action, ActionKind, Backlog, Content, Leftover, Outcome, Step, Work};

/// The actions that the user has seen and agreed to.
#[derive(Clone, Debug, Default)]
pub struct Approval {
    /// The approved steps, other than removals of files, each with the sessions that it was shown to change.
    steps: HashMap<StepKey, Option<Content>>,
    /// The files that may be removed. They are kept singly, because a later plan may group them otherwise.
    files: HashSet<PathBuf>,
    /// For each folder, the time up to which its backlog was shown.
    backlogs: HashMap<PathBuf, Millis>,
}

/// Why a planned action goes beyond what the user has confirmed.
#[derive(Debug)]
pub enum NotApproved {
    NotListed,
    /// The session or one of its subagents has changed since the list was shown.
    UsedSinceListed,
}

/// What identifies a step from one plan to the next.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct StepKey {
    kind: ActionKind,
    path: PathBuf,
    session_id: Option<String>,
}

impl StepKey {
    fn of(action: &Action) -> Self {
        let session_id = action.content().map(|content| content.session.id.clone());
        Self { kind: action.step.kind(), path: action.step.path(), session_id }
    }
}

impl Approval {
    /// Approves the planned ones among `actions`. One that has to wait was shown as staying, so it is not approved.
    pub fn of(actions: &[Action]) -> Self {
        let mut approval = Self::default();
        for action in actions.iter().filter(|action| action.is_planned()) {
            match &action.step {
                Step::Remove { leftovers, .. } | Step::RemoveMedia { media: leftovers, .. } => {
                    approval.files.extend(leftovers.iter().map(|leftover| leftover.place.path()));
                }
                Step::RemoveBacklog(backlog) => {
                    approval.backlogs.insert(backlog.folder.path(), backlog.newest);
                }
                _ => {
                    approval.steps.insert(StepKey::of(action), action.content().cloned());
                }
            }
        }
        approval
    }

    /// Narrows each planned action to what was approved, and skips it where that is not possible.
    pub fn confine(&self, actions: &mut [Action]) {
        for action in actions.iter_mut().filter(|action| action.is_planned()) {
            if let Err(why) = self.confine_action(action) {
                action.outcome = Outcome::Skipped(why.into());
            }
        }
    }

    fn confine_action(&self, action: &mut Action) -> Result<(), NotApproved> {
        match &mut action.step {
            // These steps take nothing away, so they need no approval.
            Step::Database(_, Work::Backup | Work::Shrink { .. } | Work::Checkpoint) => Ok(()),
            Step::Remove { leftovers, .. } | Step::RemoveMedia { media: leftovers, .. } => {
                self.confine_files(leftovers)
            }
            Step::RemoveBacklog(backlog) => self.confine_backlog(backlog),
            _ => self.check_step(action),
        }
    }

    /// Takes the files that were not approved out of the list, and fails if none is left.
    fn confine_files(&self, leftovers: &mut Vec<Leftover>) -> Result<(), NotApproved> {
        leftovers.retain(|leftover| self.files.contains(&leftover.place.path()));
        if leftovers.is_empty() { Err(NotApproved::NotListed) } else { Ok(()) }
    }

    /// Keeps the backlog from reaching files that are newer than those that were shown.
    fn confine_backlog(&self, backlog: &mut Backlog) -> Result<(), NotApproved> {
        let Some(&shown_until) = self.backlogs.get(&backlog.folder.path()) else {
            return Err(NotApproved::NotListed);
        };
        backlog.newest = backlog.newest.min(shown_until);
        Ok(())
    }

    /// Checks that the step was shown, and that the sessions which it changes are still as they were then.
    fn check_step(&self, action: &Action) -> Result<(), NotApproved> {
        let Some(shown_content) = self.steps.get(&StepKey::of(action)) else {
            return Err(NotApproved::NotListed);
        };
        if let Some(shown) = shown_content
            && let Some(current) = action.content()
            && (shown.session != current.session || shown.descendants != current.descendants)
        {
            return Err(NotApproved::UsedSinceListed);
        }
        Ok(())
    }
}
