//! Copies what can still be read from a damaged database into a new one. SQLite does not read the damaged file: this
//! code parses its pages itself, as <https://www.sqlite.org/fileformat2.html> describes them.
//!
//! 1. It is decided which frames of the WAL count (`views`).
//! 2. The schema is recovered (`catalogue`).
//! 3. Each table is walked from its root page and copied (`tables`). Its indexes tell which rows are missing (`indexes`).
//! 4. The leaf pages that no tree leads to any more are searched for those rows (`orphans`).
//! 5. When the caller has tried its own sources, rows are taken from other states of the database (`merge`, `spares`).
//!
//! Free pages are not searched, because the rows in them were deleted.

mod btree;
mod catalogue;
mod free_list;
mod indexes;
mod known_schemas;
mod merge;
mod orphans;
mod pages;
mod record;
mod shape;
mod spares;
mod tables;
mod views;
mod walk;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use rusqlite::Connection;

use self::catalogue::{Catalogue, SchemaObject};
pub use self::indexes::Traces;
use self::indexes::traces_of;
use self::pages::RawPages;
pub use self::shape::is_garbled;
use self::tables::Table;
use self::views::Views;
pub use self::views::WalReport;
use super::rows::Selection;
use super::wal::word;
use super::{Schema, has_code};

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
    /// The tables that say which schema the database has. They are never mixed from two states.
    pub schema_records: &'a [&'a str],
    /// The columns by which the caller recognises a row.
    pub keys: &'a [&'a str],
    /// The column that says when a row was last changed.
    pub clock: &'a str,
}

/// The result of a salvage: what could not be copied, and what was copied with doubt.
#[derive(Default)]
pub struct Salvage {
    /// Each lost row that an index still knows, with the name of its table.
    pub lost: Vec<(String, Traces)>,
    /// Each copied row that its table's indexes do not list. It may have been deleted or changed since.
    pub unlisted: Vec<(String, Traces)>,
    pub wal: WalReport,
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

/// The other states of a salvaged database, in which rows may be found that its copy lacks.
pub struct Reserve {
    pages: RawPages,
    tables: Vec<Table>,
    other_view: Option<RawPages>,
}

impl Reserve {
    /// Adds rows to the copy `into`, and returns them, each with the name of its table. Such a row may be outdated or
    /// deleted, so this comes after every better source.
    pub fn draw_on(mut self, into: &Connection, hints: &Hints) -> Result<Vec<(String, Traces)>> {
        let mut found = Vec::new();
        if let Some(pages) = &self.other_view {
            found = merge::merge(&private_copy(pages, hints)?, into, hints)?;
        }
        found.extend(spares::recover(&self.pages, &mut self.tables, into)?);
        Ok(found)
    }
}

/// Copies a state without its bulk table into a temporary file, or into memory if no file can be made.
fn private_copy(pages: &RawPages, hints: &Hints) -> Result<Connection> {
    let copy_to = |name| {
        let copy = Connection::open(name)?;
        copy.execute_batch("PRAGMA journal_mode = OFF")?;
        Salvage::of_pages(pages, &copy, &Hints { copies_bulk: false, ..*hints })?;
        Ok(copy)
    };
    // SQLite takes the empty name for a temporary file that is gone once it is closed.
    match copy_to("") {
        Err(error) if has_code(&error, &[rusqlite::ErrorCode::CannotOpen]) => copy_to(":memory:"),
        result => result,
    }
}

impl Salvage {
    /// Fills the empty database `into`. This process must have no connection to `database` until the reserve is
    /// dropped, because closing the file would release that connection's locks.
    pub fn of(database: &Path, into: &Connection, hints: &Hints) -> Result<(Self, Reserve)> {
        let Views { main, other, report } = Views::of(&crate::sys::real_path(database)?)?;
        let (salvage, tables) = Self::of_pages(&main, into, hints)?;
        Ok((Self { wal: report, ..salvage }, Reserve { pages: main, tables, other_view: other }))
    }

    fn of_pages(pages: &RawPages, into: &Connection, hints: &Hints) -> Result<(Self, Vec<Table>)> {
        configure_new_database(pages, into)?;
        let transaction = into.unchecked_transaction()?;
        let free_pages = free_list::free_pages(pages)?;
        let catalogue = Catalogue::recover(pages, &free_pages, hints.schemas, into)?;

        // Any page that does not end up in this set may be an orphan.
        let mut accounted_pages = catalogue.pages;
        let mut tables = tables::copy_all(pages, &catalogue.roots, hints, &mut accounted_pages, into)?;
        accounted_pages.extend(free_pages);
        let orphans = orphans::recover(pages, &accounted_pages, &mut tables, hints.bulk, into)?;

        let mut salvage = Self {
            borrowed: catalogue.borrowed,
            undefined: catalogue.undefined,
            same_as: catalogue.same_as,
            deferred_objects: catalogue.deferred_objects,
            unconfirmed: orphans.unconfirmed,
            homeless: orphans.ambiguous,
            ..Self::default()
        };
        let schema = Schema::read(into)?;
        for table in &tables {
            salvage.record_losses(table);
            salvage.record_unlisted_rows(table, &schema, hints.keys)?;
        }
        transaction.commit()?;
        Ok((salvage, tables))
    }

    fn record_unlisted_rows(&mut self, table: &Table, schema: &Schema, keys: &[&str]) -> Result<()> {
        let Some(rowid_name) = table.shape.rowid else { return Ok(()) };
        let name = &table.shape.table;
        let row = Selection::new(name, format!("{rowid_name} = CAST(?1 AS INTEGER)"));
        for rowid in table.indexes.unlisted_rows() {
            row.each(schema, &[&rowid.to_string()], "NULL", |_, columns, _| {
                self.unlisted.push((name.clone(), traces_of(columns, keys)));
                Ok(())
            })?;
            // The same page may lack rows whose place the outdated ones have.
            if table.indexes.contradicts_a_row {
                self.uncounted.insert(name.clone());
            }
        }
        Ok(())
    }

    /// Decides what a table has lost, from the state of its tree and from what its indexes say.
    fn record_losses(&mut self, table: &Table) {
        let name = table.shape.table.clone();
        let indexes = &table.indexes;
        // An index lists rows that the copy lacks, and no intact index shows that the copy has every row.
        let is_disputed = !indexes.missing.is_empty() && !indexes.confirms_no_loss;

        let mut has_lost_rows = false;
        for row in indexes.missing.values() {
            // If the table looks intact and only one index lists the row, that index may be the damaged one.
            if !table.is_intact || row.index_count > 1 {
                self.lost.push((name.clone(), row.traces.clone()));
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
