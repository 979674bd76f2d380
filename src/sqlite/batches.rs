//! Changes a database in place, in transactions so short that the agent hardly notices.
//!
//! The work is cut into small steps. A slice is one transaction, with as many steps as fit into a few milliseconds.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::connection::CheckpointMode;
use super::{Access, SqliteFact, Writer, count, wal_len};
use crate::model::units::Size;
use crate::model::{LARGEST_LIVE_WAL, busy};
use crate::sys;
use crate::sys::progress::Progress;

/// How long a slice may hold the write lock before it lets the agent write.
pub(super) const SLICE: Duration = Duration::from_millis(30);
/// A waiting SQLite writer retries at most 25 ms apart in its first 128 ms, so it gets in during a pause this long.
const PAUSE: Duration = Duration::from_millis(30);
/// A writer that has waited longer retries up to this far apart, and could miss one short pause after another.
const LONGEST_RETRY_INTERVAL: Duration = Duration::from_millis(100);
const PAGES_PER_STEP: u32 = 32;
/// This limit keeps a slice's WAL to a few megabytes on a fast machine, which a nearly full disk relies on.
pub(super) const STEPS_PER_SLICE: u64 = 48;
/// About how much one step adds to the WAL.
pub(super) const WAL_BYTES_PER_STEP: u64 = 200_000;
/// How long we wait for a reader that holds up a checkpoint.
pub(super) const READER_TIMEOUT: Duration = Duration::from_secs(3);

/// What should happen after a step.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Next {
    Step,
    /// End the slice, and bring this value's pages from the disk into the cache while no lock is held.
    ReadAhead {
        table: &'static str,
        column: &'static str,
        rowid: i64,
    },
    Done,
}

impl Writer {
    /// Lets the agent write, and keeps the WAL small. Call it between transactions.
    pub fn let_others_write(&self) -> Result<()> {
        let pause = self.next_pause();
        self.checkpoint(CheckpointMode::Passive)?;
        if self.is_open_elsewhere()? {
            std::thread::sleep(pause);
            // The WAL starts over only if all of it is checkpointed, including what the agent has just written.
            self.checkpoint(CheckpointMode::Passive)?;
        }
        self.require_small_wal()
    }

    /// Returns how long to leave the write lock free, so that a waiting agent gets it. Call it once after giving the
    /// lock up, because it resets the record of how long the lock was held.
    pub(super) fn next_pause(&self) -> Duration {
        let locked_at = self.locked_at.take();
        let was_held_long = locked_at.is_some_and(|locked_at| locked_at.elapsed() > LONGEST_RETRY_INTERVAL);
        if was_held_long { LONGEST_RETRY_INTERVAL + PAUSE } else { PAUSE }
    }

    /// Empties a WAL that has grown large beside the agent. Fails as busy if a reader prevents that, because each
    /// further transaction would then add to the WAL.
    pub fn require_small_wal(&self) -> Result<()> {
        let started = Instant::now();
        let spare = sys::spare_space(self.folder())?;
        if self.access == Access::Alone {
            return Ok(());
        }
        let limit = LARGEST_LIVE_WAL.min(spare / 2);
        while wal_len(&self.path) > limit {
            // An agent that writes all the time never lets the WAL start over by itself. Truncating the WAL holds
            // that agent up for an instant.
            if self.truncate_wal()? {
                break;
            }
            let wal = Size(wal_len(&self.path));
            ensure!(started.elapsed() < READER_TIMEOUT, busy(SqliteFact::ReaderBlocksCheckpoint { wal }));
            std::thread::sleep(PAUSE);
        }
        Ok(())
    }

    /// Returns how many steps of a slice the disk has room for. Fails as busy if, beside the agent, that is none.
    pub fn require_spare_space(&self) -> Result<u64> {
        if self.access == Access::Alone {
            return Ok(STEPS_PER_SLICE);
        }
        let room_for_wal = sys::spare_space(self.folder())? / 2;
        let steps = STEPS_PER_SLICE.min(room_for_wal / WAL_BYTES_PER_STEP);
        ensure!(steps > 0, busy(SqliteFact::DiskTooFullBesideAgent));
        Ok(steps)
    }

    /// Repeats `step` until it is done. A power cut may undo the last slices, so use this only where that is harmless.
    pub(super) fn in_slices(&self, mut step: impl FnMut() -> Result<Next>) -> Result<()> {
        // This avoids an fsync while we hold the lock. The checkpoint after each slice does one.
        self.connection.execute_batch("PRAGMA synchronous = NORMAL")?;
        let mut next = Next::Step;
        while next != Next::Done {
            self.require_small_wal()?;
            let steps = self.require_spare_space()?;
            let transaction = self.begin()?;
            let started = Instant::now();
            for _ in 0..steps {
                next = step()?;
                if next != Next::Step || self.should_yield(started, SLICE) {
                    break;
                }
            }
            transaction.commit()?;
            self.let_others_write()?;
            if let Next::ReadAhead { table, column, rowid } = next {
                self.read_ahead(table, column, rowid);
            }
        }
        self.connection.execute_batch("PRAGMA synchronous = FULL")?;
        Ok(())
    }

    /// Brings a value's pages into the system's cache. Errors do not matter, and the row may be gone by now.
    fn read_ahead(&self, table: &str, column: &str, rowid: i64) {
        let read_only = true;
        if let Ok(blob) = self.connection.blob_open("main", table, column, rowid, read_only) {
            // To reach the last byte, SQLite walks all the value's pages without keeping them in memory.
            let _ = blob.read_at(&mut [0], blob.len().saturating_sub(1));
        }
    }

    /// Shortens the file by its free pages. The database has to have incremental auto-vacuum.
    pub fn give_back_pages(&self) -> Result<()> {
        let free_at_start = self.free_page_count()?;
        let mut progress = Progress::start(&SqliteFact::GivingPagesBack, free_at_start);
        self.in_slices(|| {
            progress.reach(free_at_start.saturating_sub(self.free_page_count()?));
            let may_have_more = self.give_back_some_pages()?;
            Ok(if may_have_more { Next::Step } else { Next::Done })
        })
    }

    fn free_page_count(&self) -> rusqlite::Result<u64> {
        count(&self.connection, "PRAGMA main.freelist_count", [])
    }

    /// Shortens the file by one step's worth of free pages. Returns whether more may be left.
    pub(super) fn give_back_some_pages(&self) -> Result<bool> {
        let sql = format!("PRAGMA main.incremental_vacuum({PAGES_PER_STEP})");
        let mut statement = self.connection.prepare_cached(&sql)?;
        // The pragma returns one row for each page, and works only as far as its rows are read.
        let mut pages = statement.raw_query();
        let mut given_back = 0;
        while pages.next()?.is_some() {
            given_back += 1;
        }
        Ok(given_back == PAGES_PER_STEP)
    }
}
