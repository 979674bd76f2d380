//! Reading a damaged database page by page, into a new one.
//!
//! Each table is walked from its root. Its indexes then say which rows are missing, and the leaves that no tree
//! reaches any more are searched for those. Free pages are not searched: what they hold was deleted.

mod btree;
mod catalogue;
mod pages;
mod shape;
mod witness;

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use anyhow::Result;
use rusqlite::Connection;
use rusqlite::types::ValueRef;

use self::btree::{Node, each_record, each_stray_leaf, walk};
use self::catalogue::{Catalogue, Object};
use self::pages::{MAGIC, RawPages};
use self::shape::Shape;
pub use self::shape::is_garbled;
use self::witness::Testimony;
pub use self::witness::Traces;
use super::wal::word;
use crate::sys::progress::Progress;

/// What only the database's owner knows.
pub struct Hints<'a> {
    /// Schemas that it may have, as SQL, for where its own is lost.
    pub schemas: &'a [&'a str],
    /// A table that may be huge, and whose lost rows need not be listed.
    pub bulk: &'a str,
    pub copies_bulk: bool,
}

/// What could not be copied.
#[derive(Default)]
pub struct Salvage {
    /// Each lost row that an index still knows, with its table.
    pub lost: Vec<(String, Traces)>,
    /// The tables that may have lost rows, or have wrong values in some.
    pub damaged: BTreeSet<String>,
    /// Those of them whose indexes are damaged too, so that `lost` may not be all.
    pub uncounted: BTreeSet<String>,
    /// The tables whose definition was lost, and comes from a known schema.
    pub borrowed: Vec<String>,
    /// The tables whose definition is damaged and in no known schema.
    pub undefined: Vec<String>,
    /// Rows from pages that no table leads to, and that no index confirms. They may be deleted ones.
    pub unconfirmed: u64,
    /// The known schema that has exactly the same tables and columns.
    pub same_as: Option<usize>,
    /// Rows that can be read, but of which it cannot be told which table they are from.
    pub homeless: u64,
    without_pages: Vec<Object>,
}

struct Table {
    shape: Shape,
    is_whole: bool,
    testimony: Testimony,
}

impl Salvage {
    /// Fills the empty database `into`. Call it only while this process has no connection to `database`.
    pub fn of(database: &Path, into: &Connection, hints: &Hints) -> Result<Self> {
        let pages = RawPages::open(&crate::sys::real_path(database)?)?;
        prepare(&pages, into)?;
        let (transaction, free) = (into.unchecked_transaction()?, pages.free()?);
        let Catalogue { roots, pages: mut reached, without_pages, borrowed, undefined, same_as, .. } =
            Catalogue::recover(&pages, &free, hints.schemas, into)?;
        let mut salvage = Self { borrowed, undefined, same_as, without_pages, ..Self::default() };
        let untried = |shape| Table { shape, is_whole: false, testimony: Testimony::default() };
        let mut tables: Vec<Table> = Shape::of_all(into)?.into_iter().map(untried).collect();
        // Filling the other tables moves the counters of AUTOINCREMENT.
        tables.sort_by_key(|table| table.shape.table == "sqlite_sequence");
        let mut progress = Progress::start("reading every page", pages.count.into());
        for index in 0..tables.len() {
            let shape = &tables[index].shape;
            let (root, is_bulk) = (roots.get(&shape.table).copied().unwrap_or(0), shape.table == hints.bulk);
            if shape.table == "sqlite_sequence" {
                into.execute_batch("DELETE FROM sqlite_sequence")?;
            }
            let copy = |number, node: &Node| {
                let (is_own, is_whole) = copy_page(&pages, node, shape, &tables, into)?;
                reached.extend(is_own.then_some(number));
                progress.reach(reached.len() as u64);
                Ok(is_whole)
            };
            let is_whole = (is_bulk && !hints.copies_bulk) || walk(&pages, root, shape.rowid.is_some(), copy)?;
            let testimony = if is_bulk { Testimony::default() } else { Testimony::hear(&pages, &roots, shape, into)? };
            (tables[index].is_whole, tables[index].testimony) = (is_whole, testimony);
        }
        drop(progress);
        salvage.adopt_strays(&pages, &mut tables, &reached.union(&free).copied().collect(), hints.bulk, into)?;
        for Table { shape, is_whole, testimony } in tables {
            // Between a table that looks whole and one index alone, only another index can decide.
            let is_disputed = !testimony.missing.is_empty() && !testimony.is_confirmed;
            let lost = testimony.missing.into_values().filter(|(_, witnesses)| !is_whole || *witnesses > 1);
            let before = salvage.lost.len();
            salvage.lost.extend(lost.map(|(traces, _)| (shape.table.clone(), traces)));
            let has_lost = salvage.lost.len() > before;
            if (!is_whole && !testimony.is_complete) || (is_disputed && !has_lost) {
                salvage.uncounted.insert(shape.table.clone());
            }
            if !is_whole || testimony.contradicts || is_disputed || has_lost {
                salvage.damaged.insert(shape.table);
            }
        }
        transaction.commit()?;
        Ok(salvage)
    }

    fn adopt_strays(
        &mut self,
        pages: &RawPages,
        tables: &mut [Table],
        known: &HashSet<u32>,
        bulk: &str,
        into: &Connection,
    ) -> Result<()> {
        if tables.iter().all(|table| table.is_whole && table.testimony.missing.is_empty()) {
            return Ok(());
        }
        let adopt = |leaf: &Node| {
            // For each table: how many rows its indexes confirm, and how many fit it exactly and at all.
            let mut votes = vec![[0_u64; 3]; tables.len()];
            each_record(pages, leaf, |rowid, values| {
                for (table, votes) in tables.iter().zip(&mut votes).filter(|(table, _)| table.may_own(rowid, values)) {
                    votes[0] += u64::from(table.testimony.confirms(&table.shape, rowid, values));
                    votes[1] += u64::from(table.shape.fits_exactly(values));
                    votes[2] += 1;
                }
                Ok(())
            })?;
            let Some(best) = votes.iter().max().filter(|best| best[2] > 0) else { return Ok(()) };
            let mut winners = tables.iter_mut().zip(&votes).filter(|(_, votes)| *votes == best);
            let (Some((table, _)), None) = (winners.next(), winners.next()) else {
                self.homeless += best[2];
                return Ok(());
            };
            let insert = |rowid: Option<i64>, values: &[ValueRef]| {
                if table.may_own(rowid, values) && table.shape.insert(into, rowid, values)? {
                    let is_confirmed = rowid.and_then(|rowid| table.testimony.missing.remove(&rowid)).is_some();
                    self.unconfirmed += u64::from(!is_confirmed && table.shape.table != bulk);
                }
                Ok(())
            };
            each_record(pages, leaf, insert).map(drop)
        };
        each_stray_leaf(pages, |number| known.contains(&number), adopt)
    }

    /// Makes the triggers and views, so call it after the last row. Returns the names of those that are damaged.
    pub fn finish(&self, into: &Connection) -> Vec<String> {
        self.without_pages.iter().filter(|object| !object.create(into)).map(|object| object.name.clone()).collect()
    }
}

impl Table {
    fn may_own(&self, rowid: Option<i64>, values: &[ValueRef]) -> bool {
        let is_anything_possible = !self.is_whole && !self.testimony.is_complete && self.shape.rowid.is_some();
        self.testimony.confirms(&self.shape, rowid, values) || (is_anything_possible && self.shape.fits(values))
    }
}

fn prepare(pages: &RawPages, into: &Connection) -> Result<()> {
    into.set_prepared_statement_cache_capacity(128);
    into.pragma_update(None, "page_size", pages.size as i64)?;
    // As after a rebuild, incremental auto-vacuum lets later passes shrink the file beside a live agent.
    into.execute_batch("PRAGMA auto_vacuum = 2; PRAGMA foreign_keys = OFF; PRAGMA cache_size = -32000")?;
    if let Some(header) = pages.read(1)?.filter(|header| header.starts_with(MAGIC)) {
        into.pragma_update(None, "user_version", word(&header, 60).cast_signed())?;
        into.pragma_update(None, "application_id", word(&header, 68).cast_signed())?;
    }
    Ok(())
}

/// Says whether any row was the table's, and whether all were.
fn copy_page(pages: &RawPages, node: &Node, shape: &Shape, all: &[Table], into: &Connection) -> Result<(bool, bool)> {
    let mut copied = 0;
    each_record(pages, node, |rowid, values| {
        // SQLite lets any column hold any type. But a wrong pointer leads to another table's rows.
        let is_foreign = || all.iter().any(|other| other.shape.fits_exactly(values));
        let is_believable = match node.is_whole {
            true => shape.fits(values) || !is_foreign(),
            false => shape.fits(values) && !values.iter().any(is_garbled),
        };
        copied += usize::from(is_believable && shape.insert(into, rowid, values)?);
        Ok(())
    })?;
    Ok((copied > 0, copied == node.cells.len()))
}
