//! Plans how a database gives its free pages back to the disk, and estimates how much each action frees.
//!
//! There are three ways. A rebuild writes the whole database anew. A database with incremental auto-vacuum can be
//! shortened in place. Beside a running agent, any other database can only have holes punched into its free pages.

use super::{DatabasePlan, FileSize};
use crate::model::{Action, Outcome, Rebuild, Step, Wait, Work};
use crate::plan::facts::DatabaseReason;

/// Less removed content than this is left as free pages, which the agent soon fills again.
const CONTENT_WORTH_GIVING_BACK: u64 = 500_000;

/// What becomes of the pages that the content rules empty.
#[derive(Clone, Copy, PartialEq, Eq)]
enum EmptiedPages {
    /// A rebuild gives them back, together with the room that is left in the other pages.
    Rebuilt,
    GivenBackInPlace,
    KeptInFile,
}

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
        let budget = self.context.rules.max_size.filter(|_| !self.may_exceed_max_size);
        let is_over_budget = budget.is_some_and(|budget| size.total_bytes > budget.0);
        let is_rebuilt_already = self.actions.iter().any(is_pruning_with_rebuild);
        // A rebuild turns incremental auto-vacuum on, so after one the file can be shortened in place.
        let is_incremental = self.database.pages.is_incremental || is_rebuilt_already;
        let wants_rebuild = Rebuild::is_worth_it(gain, size.total_bytes)
            || (is_over_budget && gain > 0)
            || (!is_incremental && self.deserves_first_rebuild(removed_bytes));
        let rebuild = self.choose_rebuild(wants_rebuild, gain);
        let works_in_place = (is_incremental && gain > 0) || rebuild == Rebuild::HolesInstead;

        // The shrinking counts only the free pages. What the content rules free is counted on their own actions.
        let work = Work::Shrink { rebuild };
        let mut emptied_pages = EmptiedPages::KeptInFile;
        if rebuild == Rebuild::Yes {
            let packed_bytes = if is_rebuilt_already { 0 } else { self.loose_bytes() };
            self.add(work, size.free_bytes + packed_bytes, DatabaseReason::FreePages);
            emptied_pages = EmptiedPages::Rebuilt;
        } else if works_in_place {
            self.add(work, size.free_bytes, DatabaseReason::FreePages);
            emptied_pages = EmptiedPages::GivenBackInPlace;
        } else if rebuild == Rebuild::IfWorthIt && removed_bytes > 0 {
            self.add(work, size.free_bytes, DatabaseReason::FreePages);
        } else if wants_rebuild && !self.can_only_punch_holes() {
            let mut action = self.action(work, gain, DatabaseReason::FreePages);
            let wait = Wait::CannotShrinkBesideAgent { agent: self.context.agent_title() };
            action.outcome = Outcome::Deferred(wait.into());
            self.actions.push(action);
        }
        let is_packed = is_rebuilt_already || rebuild == Rebuild::Yes;
        self.estimate_content_in_pages(emptied_pages, is_packed, removed_bytes);
    }

    /// Without one rebuild, a file never gives back what the content rules take a little at a time, and the archive
    /// only adds to the home. It is not worth making an agent wait, or filling its disk.
    fn deserves_first_rebuild(&self, removed_bytes: u64) -> bool {
        let may_take_time = !self.context.mode.precedes_start && !self.is_beside_agent();
        removed_bytes >= CONTENT_WORTH_GIVING_BACK && may_take_time && self.database.has_room_for_rebuild
    }

    /// The bytes of the rows that the content rules take in this pass.
    fn removed_content_bytes(&self) -> u64 {
        let removals = self.actions.iter().filter(|action| action.is_planned() && action.content().is_some());
        removals.map(|action| action.bytes).sum()
    }

    /// What a rebuild gains by packing rows and index entries more tightly.
    pub(super) fn loose_bytes(&self) -> u64 {
        self.database.tables.iter().map(|table| table.loose_index_bytes + table.loose_row_bytes).sum()
    }

    /// Corrects the estimate of each content action from the bytes of its rows to what the disk gets back.
    fn estimate_content_in_pages(&mut self, emptied_pages: EmptiedPages, is_packed: bool, removed_bytes: u64) {
        let overhead = self.database.row_overhead;
        let row_overhead = if is_packed { overhead.after_rebuild } else { overhead.now };
        let page_size = self.database.pages.size;
        for action in &mut self.actions {
            let Some(content) = action.content() else { continue };
            let (rows, forecast) = (content.rows, content.forecast);
            let page_bytes = action.bytes + rows * row_overhead + forecast.slack_bytes;
            match emptied_pages {
                EmptiedPages::Rebuilt => action.bytes = page_bytes.saturating_add_signed(forecast.repacking_bytes),
                EmptiedPages::GivenBackInPlace => {
                    // The first and the last page of a session's rows are shared with its neighbours, and stay.
                    let shared_bytes = if rows > 0 { page_size.min(page_bytes / 2) } else { 0 };
                    action.bytes = page_bytes - shared_bytes;
                    action.kept_in_file = forecast.stranded_bytes;
                }
                EmptiedPages::KeptInFile if removed_bytes < CONTENT_WORTH_GIVING_BACK => {}
                EmptiedPages::KeptInFile => action.kept_in_file = action.bytes,
            }
            action.bytes += forecast.file_bytes;
        }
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
