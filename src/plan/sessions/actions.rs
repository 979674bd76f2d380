//! Turns the decisions about sessions into actions, and defers those on sessions that may be in use.

use std::path::Path;

use super::{Cut, Decisions};
use crate::model::units::{Age, DAY};
use crate::model::{Action, Change, Content, Reason, Rows, Step, Wait};
use crate::plan::facts::{DeletionCause, SessionReason};

/// A live pass changes only the sessions that have been quiet for this long.
const QUIET_FOR_LIVE_PASS: Age = Age(DAY);

impl Decisions<'_> {
    /// The actions for the sessions in `source`, ordered by the kind of change and then from the oldest session on.
    pub fn actions(&self, source: &Path) -> Vec<Action> {
        let mut sessions = self.sessions_in(source);
        self.sort_oldest_first(&mut sessions);
        // Capacity that is never written takes no memory, whereas a list that has to grow is held twice for a moment.
        let mut actions = Vec::with_capacity(2 * sessions.len());
        for index in sessions {
            if let Some(cause) = self.deletions[index] {
                actions.push(self.deletion(index, cause));
            }
            for cut in self.cuts(index) {
                let is_chosen = cut.change == Change::TrimSession && self.is_trim_chosen(index);
                actions.push(self.action(index, cut, &[], is_chosen));
            }
        }
        // Unlike `sort_by_key`, this is stable without a second list of the actions, which are large.
        actions.sort_by_cached_key(|action| action.content().map(|content| content.change));
        actions
    }

    /// The action that deletes the session together with its subagents.
    fn deletion(&self, index: usize, cause: DeletionCause) -> Action {
        let family = self.families.family(index);
        let descendants = &family[1..];
        let bytes = family.iter().map(|&member| self.session(member).size.bytes).sum();
        let cut = Cut {
            change: Change::DeleteSession,
            size: Rows { count: 0, bytes },
            reason: SessionReason::Deleted { cause, subagents: descendants.len() },
        };
        let is_chosen = cause == DeletionCause::Chosen;
        self.action(index, cut, descendants, is_chosen)
    }

    /// `descendants` are the subagents that go with the session, each after its parent.
    fn action(&self, index: usize, cut: Cut, descendants: &[usize], is_chosen: bool) -> Action {
        let session = self.session(index);
        let mut content = Content::new(cut.change, session.source.clone(), session.info.clone());
        // The action lists children before their parents.
        content.descendants = descendants.iter().rev().map(|&member| self.session(member).info.clone()).collect();
        content.is_chosen = is_chosen;
        let step = Step::Content(Box::new(content));
        let action = self.context.action("database", step, cut.size.bytes, cut.reason);
        action.deferred_if(self.reason_to_wait(index, descendants))
    }

    /// Why the session and these descendants of it cannot be changed now, if they cannot.
    fn reason_to_wait(&self, index: usize, descendants: &[usize]) -> Option<Reason> {
        for &member in descendants.iter().chain([&index]) {
            if let Some(in_use) = self.session(member).in_use {
                return Some(in_use.into());
            }
        }
        // A parent that is in use may call on its subagent again.
        if self.families.ancestors(index).any(|ancestor| self.session(ancestor).in_use.is_some()) {
            return Some(Wait::ParentInUse.into());
        }
        let is_quiet = QUIET_FOR_LIVE_PASS.has_passed(self.families.last_active(index), self.context.now);
        if self.context.mode.live && !is_quiet {
            return Some(Wait::RecentlyActive.into());
        }
        None
    }
}
