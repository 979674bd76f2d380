//! Changing a database in place, in transactions so short that its owner hardly notices.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::{Access, Sweep, Writer, collect, count, quoted, unsigned};
use crate::model::units::Size;
use crate::model::{LARGEST_LIVE_WAL, Pages, busy};
use crate::sys;
use crate::sys::progress::Progress;

pub(super) const SLICE: Duration = Duration::from_millis(30);
/// A waiting SQLite writer retries at most 25 ms apart in its first 128 ms, so it gets in during this pause.
pub(super) const PAUSE: Duration = Duration::from_millis(30);
/// After that it retries up to 100 ms apart, and could miss one short pause after another.
const LONG_WAIT: Duration = Duration::from_millis(100);
const ROWS_A_STEP: u32 = 16;
const BYTES_A_STEP: u64 = 2_000_000;
/// Deleting a row walks all its pages, which for this size takes about 100 ms once they are cached.
const LARGEST_LIVE_ROW: u64 = 128_000_000;
const PAGES_A_STEP: u32 = 32;
/// Keeps a slice's WAL to a few megabytes on a fast machine, which a nearly full disk relies on.
pub(super) const STEPS_A_SLICE: u64 = 48;
pub(super) const WAL_A_STEP: u64 = 200_000;
pub(super) const READER_PATIENCE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    More,
    /// End the slice, and bring this value's pages from the disk while no lock is held.
    ReadAhead {
        table: &'static str,
        column: &'static str,
        rowid: i64,
    },
    Done,
}

impl Writer {
    /// Lets the owner write, and keeps the WAL small. Call it between transactions.
    pub fn let_others_write(&self) -> Result<()> {
        let pause = self.pause();
        self.checkpoint("PASSIVE")?;
        if self.is_open_elsewhere()? {
            std::thread::sleep(pause);
            // The WAL starts over only if all of it is folded in, also what the owner has just written.
            self.checkpoint("PASSIVE")?;
        }
        self.require_small_wal()
    }

    /// How long to leave the write lock alone, now that it has been given up.
    pub(super) fn pause(&self) -> Duration {
        if self.locked_at.take().is_some_and(|at| at.elapsed() > LONG_WAIT) { LONG_WAIT + PAUSE } else { PAUSE }
    }

    /// Empties a WAL that has grown large, and fails as busy if a reader does not let that happen. Each further
    /// transaction would then add to it.
    pub fn require_small_wal(&self) -> Result<()> {
        let (started, spare) = (Instant::now(), sys::spare_space(self.folder())?);
        let is_large = || super::wal_len(&self.path) > LARGEST_LIVE_WAL.min(spare / 2);
        // An owner that writes all the time always gets in between, and has to be held up for an instant.
        while self.access == Access::Shared && is_large() && !self.truncate_wal()? {
            let wal = Size(super::wal_len(&self.path));
            ensure!(
                started.elapsed() < READER_PATIENCE,
                busy(format!("a reader keeps {wal} of WAL from being folded in"))
            );
            std::thread::sleep(PAUSE);
        }
        Ok(())
    }

    /// Fails as busy if there is no room for a transaction beside the agent. Else the steps of a slice that there is room for.
    pub fn require_spare_space(&self) -> Result<u64> {
        let steps = match self.access {
            Access::Shared => (sys::spare_space(self.folder())? / 2 / WAL_A_STEP).min(STEPS_A_SLICE),
            Access::Alone => STEPS_A_SLICE,
        };
        ensure!(steps > 0, busy("the disk is too full to write beside the agent"));
        Ok(steps)
    }

    /// Repeats `step` until it is done. Only for work that a power cut may undo.
    fn in_slices(&self, mut step: impl FnMut() -> Result<Flow>) -> Result<()> {
        // No fsync inside the lock; the checkpoint after it has one.
        self.connection.execute_batch("PRAGMA synchronous = NORMAL")?;
        let mut flow = Flow::More;
        while flow != Flow::Done {
            self.require_small_wal()?;
            let steps = self.require_spare_space()?;
            let transaction = self.begin()?;
            let started = Instant::now();
            for _ in 0..steps {
                flow = step()?;
                if flow != Flow::More || self.should_yield(started, SLICE) {
                    break;
                }
            }
            transaction.commit()?;
            self.let_others_write()?;
            if let Flow::ReadAhead { table, column, rowid } = flow {
                // Reading the last byte walks the row's pages without holding them. The row may be gone by now.
                let blob = self.connection.blob_open("main", table, column, rowid, true);
                let _ = blob.and_then(|blob| blob.read_at(&mut [0], blob.len().saturating_sub(1)));
            }
        }
        Ok(self.connection.execute_batch("PRAGMA synchronous = FULL")?)
    }

    /// Deletes the rows in place, and gives their pages back as it goes if the file allows that. Returns how many
    /// it left because they are too large to delete beside the owner.
    ///
    /// It starts at the end of the file and keeps the free list short, because SQLite searches that whole
    /// list for each page that it gives back.
    pub fn sweep(&self, sweep: &Sweep, expected_rows: u64) -> Result<u64> {
        let (table, goes) = (quoted(sweep.table), &sweep.goes);
        let next_rows = format!(
            "SELECT rowid, iif({goes}, octet_length({}), 0) FROM {table} WHERE rowid <= ?1 ORDER BY rowid DESC LIMIT {ROWS_A_STEP}",
            sweep.payload
        );
        let delete = format!("DELETE FROM {table} WHERE rowid BETWEEN ?1 AND ?2 AND ({goes})");
        let is_incremental = Pages::read(&self.connection)?.is_incremental;
        let mut progress = Progress::start(&"removing rows", expected_rows);
        let (mut next, mut read_ahead, mut deleted, mut left) = (Some(i64::MAX), None, 0, 0);
        self.in_slices(|| {
            if is_incremental && self.give_back_some()? {
                return Ok(Flow::More);
            }
            let rows: Vec<(i64, u64)> =
                collect(&self.connection, &next_rows, [next], |row| Ok((row.get(0)?, unsigned(row, 1)?)))?;
            let Some(&(highest, bytes)) = rows.first() else { return Ok(Flow::Done) };
            // One row's deletion cannot be cut short, and the owner may arrive at any moment.
            if bytes > BYTES_A_STEP && self.access == Access::Shared {
                if bytes > LARGEST_LIVE_ROW {
                    (next, left) = (highest.checked_sub(1), left + 1);
                    return Ok(Flow::More);
                } else if read_ahead.replace(highest) != Some(highest) {
                    return Ok(Flow::ReadAhead { table: sweep.table, column: sweep.payload, rowid: highest });
                }
            }
            let mut total = 0;
            let fits = |(_, bytes): &&(i64, u64)| {
                total += bytes;
                total <= BYTES_A_STEP
            };
            let lowest = rows.iter().take_while(fits).last().map_or(highest, |(rowid, _)| *rowid);
            deleted += self.connection.prepare_cached(&delete)?.execute([lowest, highest])? as u64;
            progress.reach(deleted);
            next = lowest.checked_sub(1);
            Ok(Flow::More)
        })?;
        Ok(left)
    }

    /// Shortens the file by its free pages. Needs incremental auto-vacuum.
    pub fn give_back_pages(&self) -> Result<()> {
        let free = || count(&self.connection, "PRAGMA main.freelist_count", []);
        let at_start = free()?;
        let mut progress = Progress::start(&"giving pages back", at_start);
        self.in_slices(|| {
            progress.reach(at_start.saturating_sub(free()?));
            Ok(if self.give_back_some()? { Flow::More } else { Flow::Done })
        })
    }

    /// Whether more may be left.
    fn give_back_some(&self) -> Result<bool> {
        let mut statement =
            self.connection.prepare_cached(&format!("PRAGMA main.incremental_vacuum({PAGES_A_STEP})"))?;
        // The pragma yields one row for each page, and stops where its reader does.
        let mut pages = statement.raw_query();
        let mut given = 0;
        while pages.next()?.is_some() {
            given += 1;
        }
        Ok(given == PAGES_A_STEP)
    }
}
