//! The list that the user confirmed. A pass plans afresh under its lock, and this keeps it within that list.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::units::Millis;
use super::{Action, Content, Outcome, Step, Work};

const NOT_LISTED: &str = "it was not on the confirmed list";
const HAS_CHANGED: &str = "it has been used since the list was made";

/// The kind of step, its file, and its session if it has one.
type Key = (&'static str, PathBuf, Option<String>);

#[derive(Clone, Debug, Default)]
pub struct Approval {
    steps: HashMap<Key, Option<Content>>,
    /// Kept singly, because a later plan may group them otherwise.
    files: HashSet<PathBuf>,
    /// By folder, the time up to which its backlog was shown.
    backlogs: HashMap<PathBuf, Millis>,
}

impl Approval {
    /// What has to wait was shown as staying, and so is not approved.
    pub fn of(actions: &[Action]) -> Self {
        let mut approval = Self::default();
        for action in actions.iter().filter(|action| action.is_planned()) {
            match &action.step {
                Step::Remove { leftovers, .. } | Step::RemoveMedia { media: leftovers, .. } => {
                    approval.files.extend(leftovers.iter().map(|one| one.place.path()));
                }
                Step::RemoveBacklog(backlog) => _ = approval.backlogs.insert(backlog.folder.path(), backlog.newest),
                _ => _ = approval.steps.insert(key(action), action.content().cloned()),
            }
        }
        approval
    }

    /// Skips every planned action that would take more than was approved.
    pub fn confine(&self, actions: &mut [Action]) {
        for action in actions.iter_mut().filter(|action| action.is_planned()) {
            if let Some(why) = self.objection(action) {
                action.outcome = Outcome::Skipped(why.into());
            }
        }
    }

    fn objection(&self, action: &mut Action) -> Option<&'static str> {
        match &mut action.step {
            // These take nothing away.
            Step::Database(_, Work::Backup | Work::Shrink { .. } | Work::Checkpoint) => None,
            Step::Remove { leftovers, .. } | Step::RemoveMedia { media: leftovers, .. } => {
                leftovers.retain(|one| self.files.contains(&one.place.path()));
                leftovers.is_empty().then_some(NOT_LISTED)
            }
            Step::RemoveBacklog(backlog) => {
                let Some(&shown) = self.backlogs.get(&backlog.folder.path()) else { return Some(NOT_LISTED) };
                backlog.newest = backlog.newest.min(shown);
                None
            }
            _ => match (self.steps.get(&key(action)), action.content()) {
                (None, _) => Some(NOT_LISTED),
                (Some(Some(seen)), Some(now)) => {
                    (seen.session != now.session || seen.descendants != now.descendants).then_some(HAS_CHANGED)
                }
                _ => None,
            },
        }
    }
}

fn key(action: &Action) -> Key {
    (action.step.kind(), action.step.path(), action.content().map(|content| content.session.id.clone()))
}
