//! Describes which rows of one large table go, and deletes them in place.

use anyhow::Result;
use rusqlite::Connection;

use super::batches::Next;
use super::{Access, SqliteFact, Writer, collect, count, quoted, unsigned};
use crate::model::Pages;
use crate::sys::progress::Progress;

const ROWS_PER_STEP: u32 = 16;
const BYTES_PER_STEP: u64 = 2_000_000;
/// Deleting a row walks all its pages, which for this size takes about 100 ms once they are cached.
const LARGEST_LIVE_ROW: u64 = 128_000_000;

/// The rows to remove from one table. The table has to have rowids.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sweep {
    pub table: &'static str,
    /// The column that holds nearly all of a row's bytes.
    pub payload: &'static str,
    /// An SQL condition that is true for a row that goes.
    pub goes: String,
    /// A query for the rowids of all rows that go, as quick as the indexes allow.
    pub going: String,
    /// A query for the rowids of all rows that stay, as quick as the indexes allow.
    pub staying: String,
}

impl Sweep {
    /// Counts the rows that go.
    pub fn count(&self, connection: &Connection) -> rusqlite::Result<u64> {
        count(connection, &format!("SELECT count(*) FROM ({})", self.going), [])
    }
}

impl Writer {
    /// Deletes the rows in place, and gives their pages back as it goes if the file allows that. Returns how many
    /// rows it left because they are too large to delete beside the agent.
    ///
    /// It starts at the end of the file and keeps the free list short, because SQLite searches that whole
    /// list for each page that it gives back.
    pub fn sweep(&self, sweep: &Sweep, expected_rows: u64) -> Result<u64> {
        let mut sweeper = Sweeper::start(self, sweep, expected_rows)?;
        self.in_slices(|| sweeper.step())?;
        Ok(sweeper.rows_left)
    }
}

/// A sweep that is under way. It goes through the table from the highest rowid to the lowest.
struct Sweeper<'a> {
    writer: &'a Writer,
    sweep: &'a Sweep,
    select_next_rows: String,
    delete_range: String,
    can_give_back_pages: bool,
    progress: Progress,
    /// The highest rowid that has not been dealt with. `None` is bound as NULL, which selects no more rows.
    next_rowid: Option<i64>,
    /// The large row whose pages were last brought into the cache.
    cached_rowid: Option<i64>,
    rows_deleted: u64,
    rows_left: u64,
}

/// A row that a step looks at.
struct Candidate {
    rowid: i64,
    /// The size of its payload if the row goes, and 0 if it stays.
    bytes: u64,
}

impl<'a> Sweeper<'a> {
    fn start(writer: &'a Writer, sweep: &'a Sweep, expected_rows: u64) -> Result<Self> {
        let table = quoted(sweep.table);
        let goes = &sweep.goes;
        let payload = sweep.payload;
        let select_next_rows = format!(
            "SELECT rowid, iif({goes}, octet_length({payload}), 0) FROM {table} \
             WHERE rowid <= ?1 ORDER BY rowid DESC LIMIT {ROWS_PER_STEP}"
        );
        let delete_range = format!("DELETE FROM {table} WHERE rowid BETWEEN ?1 AND ?2 AND ({goes})");
        let can_give_back_pages = Pages::read(&writer.connection)?.is_incremental;
        Ok(Self {
            writer,
            sweep,
            select_next_rows,
            delete_range,
            can_give_back_pages,
            progress: Progress::start(&SqliteFact::RemovingRows, expected_rows),
            next_rowid: Some(i64::MAX),
            cached_rowid: None,
            rows_deleted: 0,
            rows_left: 0,
        })
    }

    /// Gives back some free pages if there are many, and otherwise deletes the next few rows.
    fn step(&mut self) -> Result<Next> {
        if self.can_give_back_pages && self.writer.give_back_some_pages()? {
            return Ok(Next::Step);
        }
        let rows = self.next_rows()?;
        let Some(highest) = rows.first() else {
            return Ok(Next::Done);
        };

        // The deletion of one row cannot be cut short, and the agent may want to write at any moment.
        if highest.bytes > BYTES_PER_STEP && self.writer.access == Access::Shared {
            if highest.bytes > LARGEST_LIVE_ROW {
                self.next_rowid = highest.rowid.checked_sub(1);
                self.rows_left += 1;
                return Ok(Next::Step);
            }
            if self.cached_rowid != Some(highest.rowid) {
                self.cached_rowid = Some(highest.rowid);
                return Ok(Next::ReadAhead {
                    table: self.sweep.table,
                    column: self.sweep.payload,
                    rowid: highest.rowid,
                });
            }
        }

        // A row that is larger than a whole step is deleted by itself.
        let lowest = last_within_step(&rows).unwrap_or(highest);
        let connection = &self.writer.connection;
        let deleted = connection.prepare_cached(&self.delete_range)?.execute([lowest.rowid, highest.rowid])?;
        self.rows_deleted += deleted as u64;
        self.progress.reach(self.rows_deleted);
        self.next_rowid = lowest.rowid.checked_sub(1);
        Ok(Next::Step)
    }

    fn next_rows(&self) -> rusqlite::Result<Vec<Candidate>> {
        collect(&self.writer.connection, &self.select_next_rows, [self.next_rowid], |row| {
            Ok(Candidate { rowid: row.get(0)?, bytes: unsigned(row, 1)? })
        })
    }
}

/// Returns the last row up to which the bytes fit into one step, or `None` if even the first row is too large.
fn last_within_step(rows: &[Candidate]) -> Option<&Candidate> {
    let mut last = None;
    let mut total_bytes = 0;
    for row in rows {
        total_bytes += row.bytes;
        if total_bytes > BYTES_PER_STEP {
            break;
        }
        last = Some(row);
    }
    last
}
