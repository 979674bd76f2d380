//! Copies what can still be read from a damaged database into a new one. SQLite does not read the damaged file: this
//! code parses its pages itself, as <https://www.sqlite.org/fileformat2.html> describes them.
//!
//! 1. The schema is recovered (`catalogue`).
//! 2. Each table is walked from its root page and copied (`tables`). Its indexes tell which rows are missing (`indexes`).
//! 3. The leaf pages that no tree leads to any more are searched for those rows (`orphans`).
//!
//! Free pages are not searched, because the rows in them were deleted.

mod btree;
mod catalogue;
mod free_list;
mod indexes;
mod known_schemas;
mod orphans;
mod pages;
mod record;
mod shape;
mod tables;
mod walk;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use rusqlite::Connection;

use self::catalogue::{Catalogue, SchemaObject};
pub use self::indexes::Traces;
use self::pages::RawPages;
pub use self::shape::is_garbled;
use self::tables::Table;
use super::wal::word;

/// Where the database header has the two numbers that an application can set.
const USER_VERSION_OFFSET: usize = 60;
const APPLICATION_ID_OFFSET: usize = 68;
/// Rows are inserted with a cached statement for each table and each number of columns.
const CACHED_STATEMENTS: usize = 128;

/// What the caller knows about the database, and the damaged file may no longer tell.
pub struct Hints<'a> {
    /// The schemas that the database may have, as SQL. They replace table definitions that are lost.
    pub schemas: &'a [&'a str],
    /// The name of a table that may be huge, and whose lost rows need not be listed.
    pub bulk: &'a str,
    /// Whether the rows of that table are copied at all.
    pub copies_bulk: bool,
}

/// The result of a salvage: what could not be copied, and what was copied with doubt.
#[derive(Default)]
pub struct Salvage {
    /// Each lost row that an index still knows, with the name of its table.
    pub lost: Vec<(String, Traces)>,
    /// The tables that may have lost rows, or have wrong values in some.
    pub damaged: BTreeSet<String>,
    /// The damaged tables whose indexes are damaged too, so that `lost` may not list all of their lost rows.
    pub uncounted: BTreeSet<String>,
    /// The tables whose definition was lost, and was taken from a known schema.
    pub borrowed: Vec<String>,
    /// The tables whose definition is damaged and is in no known schema.
    pub undefined: Vec<String>,
    /// How many rows were copied from orphaned pages although no index confirms them. They may be deleted rows.
    pub unconfirmed: u64,
    /// The position in [`Hints::schemas`] of the schema that has exactly the same tables and columns.
    pub same_as: Option<usize>,
    /// How many readable rows were left out because they fit several tables equally well.
    pub homeless: u64,
    /// The triggers, views and virtual tables that [`Self::finish`] creates.
    deferred_objects: Vec<SchemaObject>,
}

impl Salvage {
    /// Fills the empty database `into`. Call it only while this process has no connection to `database`, because
    /// closing the file here would release that connection's locks.
    pub fn of(database: &Path, into: &Connection, hints: &Hints) -> Result<Self> {
        let pages = RawPages::open(&crate::sys::real_path(database)?)?;
        configure_new_database(&pages, into)?;
        let transaction = into.unchecked_transaction()?;
        let free_pages = free_list::free_pages(&pages)?;
        let catalogue = Catalogue::recover(&pages, &free_pages, hints.schemas, into)?;

        // Any page that does not end up in this set may be an orphan.
        let mut accounted_pages = catalogue.pages;
        let mut tables = tables::copy_all(&pages, &catalogue.roots, hints, &mut accounted_pages, into)?;
        accounted_pages.extend(free_pages);
        let orphans = orphans::recover(&pages, &accounted_pages, &mut tables, hints.bulk, into)?;

        let mut salvage = Self {
            borrowed: catalogue.borrowed,
            undefined: catalogue.undefined,
            same_as: catalogue.same_as,
            deferred_objects: catalogue.deferred_objects,
            unconfirmed: orphans.unconfirmed,
            homeless: orphans.ambiguous,
            ..Self::default()
        };
        for table in tables {
            salvage.record_losses(table);
        }
        transaction.commit()?;
        Ok(salvage)
    }

    /// Decides what a table has lost, from the state of its tree and from what its indexes say.
    fn record_losses(&mut self, table: Table) {
        let name = table.shape.table;
        let indexes = table.indexes;
        // An index lists rows that the copy lacks, and no intact index shows that the copy has every row.
        let is_disputed = !indexes.missing.is_empty() && !indexes.confirms_no_loss;

        let mut has_lost_rows = false;
        for row in indexes.missing.into_values() {
            // If the table looks intact and only one index lists the row, that index may be the damaged one.
            if !table.is_intact || row.index_count > 1 {
                self.lost.push((name.clone(), row.traces));
                has_lost_rows = true;
            }
        }

        let may_have_unlisted_losses = !table.is_intact && !indexes.lists_every_row;
        let is_undecided = is_disputed && !has_lost_rows;
        if may_have_unlisted_losses || is_undecided {
            self.uncounted.insert(name.clone());
        }
        if !table.is_intact || indexes.contradicts_a_row || is_disputed || has_lost_rows {
            self.damaged.insert(name);
        }
    }

    /// Creates the triggers, views and virtual tables, and returns the names of those that are too damaged for that.
    /// Call it after the last row has been inserted, so that no trigger fires.
    pub fn finish(&self, into: &Connection) -> Vec<String> {
        let mut damaged = Vec::new();
        for object in &self.deferred_objects {
            if !object.try_create(into) {
                damaged.push(object.name.clone());
            }
        }
        damaged
    }
}

/// Gives the new database the page size and header values of the damaged one, and tunes it for many inserts.
fn configure_new_database(pages: &RawPages, into: &Connection) -> Result<()> {
    into.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    into.pragma_update(None, "page_size", pages.size as i64)?;
    // As after a rebuild, incremental auto-vacuum lets later passes shrink the file while an agent is running.
    into.execute_batch("PRAGMA auto_vacuum = 2; PRAGMA foreign_keys = OFF; PRAGMA cache_size = -32000")?;
    if let Some(header) = pages.header()? {
        into.pragma_update(None, "user_version", word(&header, USER_VERSION_OFFSET).cast_signed())?;
        into.pragma_update(None, "application_id", word(&header, APPLICATION_ID_OFFSET).cast_signed())?;
    }
    Ok(())
}
