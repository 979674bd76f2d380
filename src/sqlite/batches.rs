//! Changing a database in place, in transactions so short that its owner hardly notices.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Access, Pages, Sweep, Writer, count, quoted};
use crate::progress::Progress;

const SLICE: Duration = Duration::from_millis(30);
/// A waiting SQLite writer retries at most 25 ms apart in its first 128 ms, so it gets in during this pause.
const PAUSE: Duration = Duration::from_millis(30);
const ROWS_A_STEP: u32 = 16;
const PAGES_A_STEP: u32 = 32;
/// Keeps a slice's WAL to a few megabytes on a fast machine, which a nearly full disk relies on.
const STEPS_A_SLICE: u32 = 48;

impl Writer {
    /// Lets the owner write, and keeps the WAL small. Call it between transactions.
    pub fn make_way(&self) -> Result<()> {
        self.checkpoint("PASSIVE")?;
        if self.has_company()? {
            std::thread::sleep(PAUSE);
            // The WAL starts over only if all of it is folded in, also what the owner has just written.
            self.checkpoint("PASSIVE")?;
        }
        Ok(())
    }

    /// Repeats `step` until it returns false. Only for work that a power cut may undo.
    fn in_slices(&self, mut step: impl FnMut() -> Result<bool>) -> Result<()> {
        // No fsync inside the lock; the checkpoint after it has one.
        self.connection.execute_batch("PRAGMA synchronous = NORMAL")?;
        let mut has_more = true;
        while has_more {
            let transaction = self.begin()?;
            let started = Instant::now();
            for _ in 0..STEPS_A_SLICE {
                has_more = step()?;
                if !has_more || (self.access == Access::Guest && started.elapsed() > SLICE) {
                    break;
                }
            }
            transaction.commit()?;
            self.make_way()?;
        }
        Ok(self.connection.execute_batch("PRAGMA synchronous = FULL")?)
    }

    /// Deletes the rows in place, and gives their pages back as it goes if the file allows that.
    ///
    /// It starts at the end of the file and keeps the free list short, because SQLite searches that whole
    /// list for each page that it gives back.
    pub fn sweep(&self, sweep: &Sweep, expected_rows: u64) -> Result<()> {
        let table = quoted(sweep.table);
        let window = format!(
            "SELECT min(rowid) FROM (SELECT rowid FROM {table} WHERE rowid <= ?1 ORDER BY rowid DESC LIMIT {ROWS_A_STEP})"
        );
        let delete = format!("DELETE FROM {table} WHERE rowid BETWEEN ?1 AND ?2 AND ({})", sweep.goes);
        let is_incremental = Pages::read(&self.connection)?.is_incremental;
        let mut progress = Progress::start("removing rows", expected_rows);
        let (mut highest, mut deleted) = (i64::MAX, 0);
        self.in_slices(|| {
            if is_incremental && self.give_back_some()? {
                return Ok(true);
            }
            let lowest: Option<i64> =
                self.connection.prepare_cached(&window)?.query_row([highest], |row| row.get(0))?;
            let Some(lowest) = lowest else { return Ok(false) };
            deleted += self.connection.prepare_cached(&delete)?.execute([lowest, highest])? as u64;
            progress.reach(deleted);
            highest = lowest.saturating_sub(1);
            Ok(lowest > i64::MIN)
        })
    }

    /// Shortens the file by its free pages. Needs incremental auto-vacuum.
    pub fn give_back_pages(&self) -> Result<()> {
        let free = || count(&self.connection, "PRAGMA main.freelist_count", []);
        let at_start = free()?;
        let mut progress = Progress::start("giving pages back", at_start);
        self.in_slices(|| {
            progress.reach(at_start.saturating_sub(free()?));
            self.give_back_some()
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
