//! Plans the work on a database's event log: pruning redundant events, blocking new ones, and removing orphans.

use super::{DatabasePlan, FileSize};
use crate::model::{Change, Content, EventBlock, Events, Rebuild, SessionInfo, Step, Work};
use crate::plan::facts::{DatabaseReason, PlanNotice};

impl DatabasePlan<'_> {
    /// Prunes the events that resuming a session never reads, and returns the size of the file afterwards.
    pub(super) fn prune_events(&mut self, size: FileSize) -> FileSize {
        let events = self.database.redundant_events;
        if !self.context.rules.events.prunes() || events.count == 0 {
            return size;
        }
        let gain = (events.bytes + size.free_bytes).min(size.total_bytes);
        let wants_rebuild = Rebuild::is_worth_it(gain, size.total_bytes);
        let rebuild = self.choose_rebuild(wants_rebuild, gain);
        let gives_space_back =
            matches!(rebuild, Rebuild::Yes | Rebuild::HolesInstead) || self.database.pages.is_incremental;
        let freed = if gives_space_back { gain } else { 0 };
        let reason = DatabaseReason::RedundantEvents { count: events.count };
        let packed_bytes = if rebuild == Rebuild::Yes { self.loose_bytes() } else { 0 };
        self.add(Work::PruneEvents { events, rebuild }, freed + packed_bytes, reason);
        FileSize { total_bytes: size.total_bytes - freed, free_bytes: gain - freed }
    }

    /// Removes the events of sessions that are gone. They may hold content, so that takes a content rule.
    pub(super) fn remove_orphan_events(&mut self) {
        if !self.context.rules.has_content_rule() {
            return;
        }
        for (session_id, rows) in &self.database.orphan_events {
            let session = SessionInfo { id: session_id.clone(), ..SessionInfo::default() };
            let mut content = Content::new(Change::RemoveOrphanEvents, self.database.path.as_path(), session);
            content.rows = rows.count;
            let step = Step::Content(Box::new(content));
            let reason = DatabaseReason::OrphanEvents { count: rows.count };
            self.actions.push(self.context.action("database", step, rows.bytes, reason));
        }
    }

    /// Installs, renews or removes the block that keeps redundant events from being stored.
    ///
    /// Once the user has asked for a block, it stays until `--events keep` ends it.
    pub(super) fn update_event_block(&mut self) {
        match (self.context.rules.events, self.database.event_block) {
            (Events::Untouched, _) => {}
            (Events::Block, _) | (Events::Prune, EventBlock::On | EventBlock::Lost) => self.block_events(),
            (Events::Keep, EventBlock::On | EventBlock::Lost) => {
                self.add(Work::UnblockEvents, 0, DatabaseReason::UnblockRequested);
            }
            // If the block were left on record, it would come back after the next migration.
            (Events::Prune | Events::Keep, EventBlock::Removed) => {
                self.add(Work::UnblockEvents, 0, DatabaseReason::BlockRemovedByHand);
            }
            (Events::Prune | Events::Keep, EventBlock::Needless | EventBlock::Off) => {}
        }
    }

    /// Makes sure that the block is in place, unless it is of no use or would do harm.
    fn block_events(&mut self) {
        let database = self.database;
        if database.is_synced && database.event_block != EventBlock::Needless {
            self.warn(PlanNotice::SyncPreventsBlock { database: self.file_name() });
            if matches!(database.event_block, EventBlock::On | EventBlock::Lost) {
                self.add(Work::UnblockEvents, 0, DatabaseReason::SyncNeedsEvents);
            }
            return;
        }
        let block = Work::BlockEvents { bytes_a_day: database.event_bytes_a_day };
        match database.event_block {
            EventBlock::Off | EventBlock::Removed => self.add(block, 0, DatabaseReason::BlockRequested),
            EventBlock::Lost => self.add(block, 0, DatabaseReason::BlockLostInUpgrade),
            EventBlock::On => {}
            EventBlock::Needless => {
                // Nothing is known about the release of a database that was not read.
                if database.was_read() {
                    self.note(PlanNotice::NoEventsToBlock { database: self.file_name() });
                }
            }
        }
    }
}
