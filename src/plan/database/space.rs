//! Plans how a database gives its free pages back to the disk, and estimates how much each action frees.
//!
//! There are three ways. A rebuild writes the whole database anew. A database with incremental auto-vacuum can be
//! shortened in place. Beside a running agent, any other database can only have holes punched into its free pages.

use super::{DatabasePlan, FileSize};
use crate::model::{Action, Outcome, Rebuild, Step, Wait, Work};
use crate::plan::budget::MAX_PAGE_FACTOR;
use crate::plan::facts::DatabaseReason;

/// What conversations take in the file for each byte of their rows, where a survey has not measured it.
const USUAL_PAGE_FACTOR: f64 = 1.2;
/// What even an empty session takes in the archive: its lines in the index and the catalogue, its own row, and the
/// row of its project.
const ARCHIVE_BYTES_PER_SESSION: u64 = 1000;

impl DatabasePlan<'_> {
    /// The size of the file before any work. If this pass can only punch holes, the existing ones do not count.
    pub(super) fn current_size(&self) -> FileSize {
        let pages = self.database.pages;
        let total_bytes = pages.total_bytes();
        let free_bytes = pages.free_bytes().min(total_bytes);
        let hole_bytes = if self.can_only_punch_holes() { self.hole_bytes() } else { 0 };
        FileSize {
            total_bytes: total_bytes.saturating_sub(hole_bytes),
            free_bytes: free_bytes.saturating_sub(hole_bytes),
        }
    }

    fn hole_bytes(&self) -> u64 {
        self.database.hole_bytes.unwrap_or(0)
    }

    fn is_beside_agent(&self) -> bool {
        self.database.is_in_use && self.context.mode.live
    }

    /// Whether holes are possible here, and are the only way in which this pass can give space back.
    fn can_only_punch_holes(&self) -> bool {
        let supports_holes = self.database.hole_bytes.is_some();
        supports_holes && self.is_beside_agent() && !self.database.pages.is_incremental
    }

    /// Chooses how `gain` bytes are given back.
    pub(super) fn choose_rebuild(&self, wants_rebuild: bool, gain: u64) -> Rebuild {
        if self.can_only_punch_holes() && Rebuild::are_holes_worth_it(gain, self.database.pages.total_bytes()) {
            Rebuild::HolesInstead
        } else if self.is_beside_agent() {
            // A rebuild holds the write lock for too long to do it beside the agent.
            Rebuild::No
        } else if wants_rebuild {
            Rebuild::Yes
        } else {
            Rebuild::IfWorthIt
        }
    }

    /// Gives back the free pages and those that the content rules free. `size` is that of the file once the events
    /// are pruned.
    pub(super) fn shrink(&mut self, size: FileSize) {
        let removed_bytes = self.removed_content_bytes();
        let gain = size.free_bytes + removed_bytes;
        let is_over_budget = self.context.rules.max_size.is_some_and(|budget| size.total_bytes > budget.0);
        let wants_rebuild = Rebuild::is_worth_it(gain, size.total_bytes) || (is_over_budget && gain > 0);
        let rebuild = self.choose_rebuild(wants_rebuild, gain);

        // A rebuild turns incremental auto-vacuum on, so after one the file can be shortened in place.
        let is_rebuilt_already = self.actions.iter().any(is_pruning_with_rebuild);
        let is_incremental = self.database.pages.is_incremental || is_rebuilt_already;
        let works_in_place = (is_incremental && gain > 0) || rebuild == Rebuild::HolesInstead;

        // The shrinking counts only the free pages. What the content rules free is counted on their own actions.
        let work = Work::Shrink { rebuild };
        if rebuild == Rebuild::Yes {
            let packed_bytes = if is_rebuilt_already { 0 } else { self.gain_by_packing_indexes(removed_bytes) };
            self.add(work, size.free_bytes + packed_bytes, DatabaseReason::FreePages);
            self.estimate_content_in_pages(0);
        } else if works_in_place {
            self.add(work, size.free_bytes, DatabaseReason::FreePages);
            // The first and the last page of a session's rows are shared with its neighbours, and stay.
            self.estimate_content_in_pages(self.database.pages.size);
        } else if rebuild == Rebuild::IfWorthIt && removed_bytes > 0 {
            self.add(work, size.free_bytes, DatabaseReason::FreePages);
        } else if wants_rebuild && !self.can_only_punch_holes() {
            let mut action = self.action(work, gain, DatabaseReason::FreePages);
            let wait = Wait::CannotShrinkBesideAgent { agent: self.context.agent_title() };
            action.outcome = Outcome::Deferred(wait.into());
            self.actions.push(action);
        }
    }

    /// The bytes of the rows that the content rules take in this pass.
    fn removed_content_bytes(&self) -> u64 {
        let removals = self.actions.iter().filter(|action| action.is_planned() && action.content().is_some());
        removals.map(|action| action.bytes).sum()
    }

    /// The bytes of all rows that a content rule could take. It is at least 1, so that it can be divided by.
    fn all_content_bytes(&self) -> u64 {
        let sessions = self.context.survey.sessions.iter().filter(|session| *session.source == *self.database.path);
        let session_bytes: u64 = sessions.map(|session| session.size.bytes).sum();
        let orphan_bytes: u64 = self.database.orphan_events.iter().map(|(_, rows)| rows.bytes).sum();
        (session_bytes + orphan_bytes).max(1)
    }

    /// What a rebuild gains by packing the indexes of the rows that stay, when `removed_bytes` of rows go.
    fn gain_by_packing_indexes(&self, removed_bytes: u64) -> u64 {
        let loose_bytes: u64 = self.database.tables.iter().map(|table| table.loose_bytes).sum();
        let removed_share = removed_bytes as f64 / self.all_content_bytes() as f64;
        let staying_share = (1.0 - removed_share).max(0.0);
        (loose_bytes as f64 * staying_share) as u64
    }

    /// Corrects the estimate of each content action from the bytes of its rows to those of the pages that it frees.
    ///
    /// The index entries and the unused room around the rows come back too, in the measured proportion. Of each
    /// action's pages, up to `staying_bytes` are not freed.
    fn estimate_content_in_pages(&mut self, staying_bytes: u64) {
        let page_factor = self.page_factor();
        let is_archived_on_this_disk = self.context.survey.archive_share_of_sessions() > 0.0;
        for action in &mut self.actions {
            let Some(content) = action.content() else { continue };
            if is_archived_on_this_disk {
                let sessions = content.family().count() as u64;
                action.cost += sessions * ARCHIVE_BYTES_PER_SESSION;
            }
            let page_bytes = (action.bytes as f64 * page_factor) as u64;
            action.bytes = page_bytes - staying_bytes.min(page_bytes / 2);
        }
    }

    /// What conversations take in the file for each byte of their rows.
    fn page_factor(&self) -> f64 {
        if self.database.conversation_bytes == 0 {
            return USUAL_PAGE_FACTOR;
        }
        let measured = self.database.conversation_bytes as f64 / self.all_content_bytes() as f64;
        measured.clamp(1.0, MAX_PAGE_FACTOR)
    }

    /// Takes the existing holes off the estimate. A rebuild shortens the file by them too, but the disk has that
    /// space already.
    pub(super) fn discount_holes(&mut self) {
        if self.can_only_punch_holes() {
            // `current_size` has left the holes out from the start.
            return;
        }
        let hole_bytes = self.hole_bytes();
        let frees_pages = |action: &&mut Action| action.content().is_none() && action.bytes > 0;
        if let Some(first) = self.actions.iter_mut().find(frees_pages) {
            first.bytes = first.bytes.saturating_sub(hole_bytes);
        }
    }
}

fn is_pruning_with_rebuild(action: &Action) -> bool {
    matches!(action.step, Step::Database(_, Work::PruneEvents { rebuild: Rebuild::Yes, .. }))
}
