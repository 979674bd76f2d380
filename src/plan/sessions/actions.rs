//! Turns the decisions about sessions into actions, and defers those on sessions that may be in use.

use std::path::Path;

use super::{Cut, Decisions};
use crate::model::{Action, Change, Content, Forecast, QUIET_FOR_LIVE_PASS, Reason, Rows, Step, Wait};
use crate::plan::facts::{DeletionCause, SessionReason};

/// What a session's entry takes in the archive besides its content: its lines in the index and the catalogue.
const ARCHIVE_BYTES_PER_ENTRY: u64 = 600;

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
        let mut size = Rows::default();
        for &member in &family {
            size += self.session(member).size;
        }
        let cut = Cut {
            change: Change::DeleteSession,
            size,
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
        content.rows = cut.size.count;
        if cut.change == Change::DeleteSession {
            for &member in descendants.iter().chain([&index]) {
                content.forecast += self.forecast(member, cut.change, self.session(member).size.bytes);
            }
        } else {
            content.forecast = self.forecast(index, cut.change, cut.size.bytes);
        }
        let cost = content.forecast.archive_bytes;
        let step = Step::Content(Box::new(content));
        let action = Action { cost, ..self.context.action("database", step, cut.size.bytes, cut.reason) };
        action.deferred_if(self.reason_to_wait(index, cut.change, descendants))
    }

    /// What is expected if the change takes `bytes` from this one session.
    fn forecast(&self, index: usize, change: Change, bytes: u64) -> Forecast {
        let session = self.session(index);
        let archive_share = self.context.survey.archive_share_of_sessions();
        let of_change = session.forecasts.iter().filter(|(known, ..)| *known == change);
        let Some(&(_, own_bytes, forecast)) = of_change.min_by_key(|(_, own_bytes, _)| own_bytes.abs_diff(bytes))
        else {
            return Forecast { archive_bytes: (bytes as f64 * archive_share) as u64, ..Forecast::default() };
        };
        // An earlier cut may take some of the bytes that the forecast is for.
        let forecast = forecast.scaled(bytes, own_bytes);
        let is_archived_on_this_disk = archive_share > 0.0;
        let archive_bytes = if is_archived_on_this_disk { forecast.archive_bytes + ARCHIVE_BYTES_PER_ENTRY } else { 0 };
        Forecast { archive_bytes, ..forecast }
    }

    /// What a trim takes from the session. While that is in use, it is what lies before an old compaction, if any does.
    pub(super) fn size_of_trim(&self, index: usize) -> Rows {
        let session = self.session(index);
        if self.is_trimmed_in_use(index) { session.trimmable_live } else { session.trimmable }
    }

    fn is_trimmed_in_use(&self, index: usize) -> bool {
        self.may_be_in_use(index) && self.session(index).trimmable_live.bytes > 0
    }

    /// Whether this is a live pass, and the session or one of its subagents has not been quiet for long enough.
    fn may_be_in_use(&self, index: usize) -> bool {
        self.context.mode.live && !QUIET_FOR_LIVE_PASS.has_passed(self.families.last_active(index), self.context.now)
    }

    /// Why the session and these descendants of it cannot have this change now, if they cannot.
    fn reason_to_wait(&self, index: usize, change: Change, descendants: &[usize]) -> Option<Reason> {
        for &member in descendants.iter().chain([&index]) {
            if let Some(in_use) = self.session(member).in_use {
                return Some(in_use.into());
            }
        }
        // A parent that is in use may call on its subagent again.
        if self.families.ancestors(index).any(|ancestor| self.session(ancestor).in_use.is_some()) {
            return Some(Wait::ParentInUse.into());
        }
        let is_safe_in_use = change == Change::TrimSession && self.is_trimmed_in_use(index);
        if self.may_be_in_use(index) && !is_safe_in_use {
            return Some(Wait::RecentlyActive.into());
        }
        None
    }
}
