//! What a survey knows about one database.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::{Problem, Undo, UnseenAgent};

/// The bytes that a row takes besides its data: its header, and its entries in about three indexes.
pub const ROW_OVERHEAD: u64 = 150;
/// Beside a running agent, a larger WAL is truncated before any more is written.
pub const LARGEST_LIVE_WAL: u64 = 16_000_000;

/// One SQLite database of an agent.
#[derive(Debug, Default)]
pub struct Database {
    pub path: PathBuf,
    /// The name of the agent's schema that it has.
    pub generation: &'static str,
    pub is_in_use: bool,
    /// The kind of mount, if its locks cannot be trusted.
    pub untrusted_mount: Option<&'static str>,
    /// Why the agent may have it open although none of its locks is seen.
    pub unseen_agent: Option<UnseenAgent>,
    /// Set if the agent's WAL may be out of sight, so that only a pass in the agent's own container may change it.
    pub unseen_wal: Option<Problem>,
    pub pages: Pages,
    pub wal_bytes: u64,
    /// The bytes of the pages that only the WAL has so far, by which a checkpoint makes the file grow.
    pub bytes_beyond_file: u64,
    pub has_room_for_rebuild: bool,
    /// How many bytes of its free pages are holes already, or `None` if its file system has no holes.
    pub hole_bytes: Option<u64>,
    /// The events that resuming a session never reads.
    pub redundant_events: Rows,
    pub event_block: EventBlock,
    /// Whether workspaces or sync are in use, which need every event.
    pub is_synced: bool,
    /// What redundant events add in a day, or added before they were blocked.
    pub event_bytes_a_day: Option<u64>,
    pub undo: Undo,
    /// For each project's id, how many sessions have turns whose snapshots the agent itself has swept away.
    pub swept_sessions: BTreeMap<String, u64>,
    /// Whether the survey has only the sessions that have changed, without their sizes. None of them can be deleted.
    pub has_only_changes: bool,
    /// The events whose session is gone, by the id of that session.
    pub orphan_events: Vec<(String, Rows)>,
    pub tables: Vec<TableSize>,
    /// The bytes of the pages of the tables that sessions own, without the events that the policy prunes.
    pub conversation_bytes: u64,
    pub row_overhead: RowOverhead,
    /// The share of their size that its sessions take in the archive, from a sample.
    pub packs_to: f64,
}

impl Database {
    /// Of one that was locked during the survey, only the path is known.
    pub fn was_read(&self) -> bool {
        self.pages.total > 0
    }
}

/// Whether redundant events are dropped as they arrive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EventBlock {
    /// This release of the agent stores no redundant events.
    #[default]
    Needless,
    Off,
    /// The user has removed the block by hand, and we still have it on record.
    Removed,
    On,
    /// The block was on, and a migration has dropped or changed it.
    Lost,
}

/// The pages of a database's file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pages {
    /// The bytes in one page.
    pub size: u64,
    pub total: u64,
    pub free: u64,
    /// Whether free pages can be given back without a rebuild.
    pub is_incremental: bool,
}

impl Pages {
    pub fn total_bytes(&self) -> u64 {
        self.total * self.size
    }

    pub fn free_bytes(&self) -> u64 {
        self.free * self.size
    }

    pub fn used_bytes(&self) -> u64 {
        self.total.saturating_sub(self.free) * self.size
    }
}

/// The size of a table together with its indexes.
#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct TableSize {
    pub name: String,
    pub bytes: u64,
    pub rows: u64,
    /// The size without the indexes.
    #[serde(skip)]
    pub own_bytes: u64,
    /// The size of its indexes without their first pages, which stay when all rows go.
    #[serde(skip)]
    pub index_bytes: u64,
    /// The empty room that a rebuild would close in its indexes.
    #[serde(skip)]
    pub loose_index_bytes: u64,
    /// The same in the pages of its rows.
    #[serde(skip)]
    pub loose_row_bytes: u64,
}

/// What each row of a conversation takes in the file for its index entries, and for room that a rebuild would close.
#[derive(Clone, Copy, Debug)]
pub struct RowOverhead {
    pub now: u64,
    pub after_rebuild: u64,
}

impl Default for RowOverhead {
    fn default() -> Self {
        Self { now: ROW_OVERHEAD, after_rebuild: ROW_OVERHEAD }
    }
}

impl RowOverhead {
    /// The average over the rows of these tables, if they have any.
    pub fn of<'a>(tables: impl Iterator<Item = &'a TableSize>) -> Option<Self> {
        let (mut rows, mut now, mut after_rebuild) = (0, 0, 0);
        // The pages of the event log are not measured.
        for table in tables.filter(|table| table.own_bytes > 0) {
            rows += table.rows;
            now += table.index_bytes + table.loose_row_bytes;
            after_rebuild += table.index_bytes.saturating_sub(table.loose_index_bytes);
        }
        Some(Self { now: now.checked_div(rows)?, after_rebuild: after_rebuild / rows })
    }
}

/// A number of rows, and the bytes of their data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rows {
    pub count: u64,
    pub bytes: u64,
}

impl std::ops::AddAssign for Rows {
    fn add_assign(&mut self, other: Self) {
        self.count += other.count;
        self.bytes += other.bytes;
    }
}
