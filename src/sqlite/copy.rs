//! Copies what stays of a database into a new one, without reading what goes.

use std::path::Path;

use anyhow::{Result, ensure};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use super::errors::corrupt;
use super::integrity::CHECK_WHOLE_UP_TO;
use super::{Schema, SqliteFact, Sweep, check, collect, count, quoted, strings};
use crate::model::{Failure, Pages, Place};
use crate::sys::progress::Progress;
use crate::sys::{self, AtomicFile};

/// SQLite reports progress in instructions. In a usual database, one tick's instructions copy about one tick's bytes.
const INSTRUCTIONS_PER_TICK: i32 = 20_000;
const BYTES_PER_TICK: u64 = 1_000_000;
/// The values of `PRAGMA auto_vacuum`.
const FULL_AUTO_VACUUM: i64 = 1;
const INCREMENTAL_AUTO_VACUUM: i64 = 2;
/// The table in which SQLite keeps the counters of AUTOINCREMENT.
const SEQUENCE_TABLE: &str = "sqlite_sequence";

/// Creates a private temporary file in `folder` for work on `database`. It is named after the database's identity,
/// which makes a name that every system accepts.
pub(super) fn working_file(purpose: &str, database: &Path, folder: &Path) -> std::io::Result<AtomicFile> {
    let name = format!("{purpose} of {}", sys::identity(database).unwrap_or_default());
    AtomicFile::new(&Place::root(folder).join(name), 0o600)
}

/// What the copy has to hold, according to the source.
#[derive(Debug, PartialEq, Eq)]
pub struct Inventory {
    /// The definition of every table, index, view and trigger.
    objects: Vec<String>,
    tables: Vec<RowCount>,
}

#[derive(Debug, PartialEq, Eq)]
struct RowCount {
    table: String,
    rows: u64,
}

impl Inventory {
    /// Lists all that the database holds.
    pub fn take(database: &Connection) -> Result<Self> {
        Self::of(&Schema::read(database)?, None)
    }

    /// Lists what the database holds, less the rows of `sweep`.
    fn of(schema: &Schema, sweep: Option<&Sweep>) -> Result<Self> {
        let mut tables = Vec::new();
        for table in schema.tables() {
            let mut rows = count(schema.connection, &format!("SELECT count(*) FROM main.{}", quoted(table)), [])?;
            if let Some(sweep) = sweep_of_table(sweep, table) {
                rows = rows.saturating_sub(sweep.count(schema.connection)?);
            }
            tables.push(RowCount { table: table.to_owned(), rows });
        }
        let sql = "SELECT json_array(type, name, tbl_name, sql) FROM main.sqlite_schema ORDER BY 1";
        let objects = strings(schema.connection, sql, [])?;
        Ok(Self { objects, tables })
    }

    /// Fails unless the copy is sound, has every object and every row, and has as many entries in each index as rows.
    /// In a small copy, each index entry is looked up too.
    pub fn verify(&self, copy: &Connection) -> Result<()> {
        let is_small = Pages::read(copy)?.total_bytes() <= CHECK_WHOLE_UP_TO;
        let pragma = if is_small { "integrity_check" } else { "quick_check" };
        check(copy, pragma, None)?;

        let found = Self::of(&Schema::read(copy)?, None)?;
        for (expected, copied) in self.tables.iter().zip(&found.tables) {
            if expected != copied {
                let finding =
                    format!("{} should keep {} rows, but {} could be read", expected.table, expected.rows, copied.rows);
                return Err(corrupt(&finding));
            }
        }
        ensure!(found == *self, Failure::CopyHasOtherSchema);
        Ok(())
    }
}

/// A private copy of a database. It has two connections, so that it can be checked while it is being written back.
pub struct WorkingCopy {
    pub for_reading: Connection,
    pub for_checking: Connection,
    pub inventory: Inventory,
}

impl WorkingCopy {
    /// Copies `source` as it is at one moment, less the rows of `sweep`, into the empty file `temporary` at `path`.
    pub fn make(
        source: &mut Connection,
        sweep: Option<&Sweep>,
        temporary: &AtomicFile,
        path: &Path,
        kept_bytes: u64,
    ) -> Result<Self> {
        let for_reading = open_copy(path)?;
        let for_checking = open_copy(path)?;
        copy_header(source, &for_reading)?;
        source.execute("ATTACH CAST(?1 AS TEXT) AS copy", [path.as_os_str().as_encoded_bytes()])?;
        let inventory = fill_attached_copy(source, &for_reading, sweep, temporary, kept_bytes);
        // The source's connection is put back as it was, also after a failure.
        source.progress_handler(0, None::<fn() -> bool>)?;
        source.execute_batch("PRAGMA ignore_check_constraints = OFF; DETACH copy")?;
        Ok(Self { for_reading, for_checking, inventory: inventory? })
    }
}

/// Opens the copy without a journal or syncs, because it is thrown away after any failure.
fn open_copy(path: &Path) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.execute_batch(
        "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY;
         PRAGMA ignore_check_constraints = ON",
    )?;
    Ok(connection)
}

/// Gives the copy the settings that the source has in its header.
fn copy_header(source: &Connection, copy: &Connection) -> Result<()> {
    let encoding: String = source.query_row("PRAGMA main.encoding", [], |row| row.get(0))?;
    copy.pragma_update(None, "encoding", encoding)?;
    let setting = |name: &str| source.query_row(&format!("PRAGMA main.{name}"), [], |row| row.get::<_, i64>(0));
    copy.pragma_update(None, "page_size", setting("page_size")?)?;
    // Incremental auto-vacuum lets later passes shrink the file beside a live agent. Full auto-vacuum is kept.
    let has_full_auto_vacuum = setting("auto_vacuum")? == FULL_AUTO_VACUUM;
    let auto_vacuum = if has_full_auto_vacuum { FULL_AUTO_VACUUM } else { INCREMENTAL_AUTO_VACUUM };
    copy.pragma_update(None, "auto_vacuum", auto_vacuum)?;
    copy.pragma_update(None, "user_version", setting("user_version")?)?;
    copy.pragma_update(None, "application_id", setting("application_id")?)?;
    Ok(())
}

/// Fills the copy, which is attached to `source` under the name `copy`. Returns what it should then hold.
fn fill_attached_copy(
    source: &mut Connection,
    copy: &Connection,
    sweep: Option<&Sweep>,
    temporary: &AtomicFile,
    kept_bytes: u64,
) -> Result<Inventory> {
    source.execute_batch(
        "PRAGMA copy.journal_mode = OFF; PRAGMA copy.synchronous = OFF; PRAGMA copy.cache_size = -4000",
    )?;
    // The copy will hold the user's tokens. Every connection has it open by now, so it needs its name no longer.
    temporary.hide()?;
    create_tables_and_indexes(source, copy)?;
    report_progress(source, kept_bytes)?;
    let inventory = copy_all_rows(source, sweep)?;
    add_objects_without_pages(source, copy)?;
    Ok(inventory)
}

/// Shows a progress bar that advances while the connection works.
fn report_progress(source: &mut Connection, kept_bytes: u64) -> Result<()> {
    let mut progress = Progress::start(&SqliteFact::CopyingWhatStays, kept_bytes / BYTES_PER_TICK);
    let mut ticks = 0;
    let on_tick = move || {
        ticks += 1;
        progress.reach(ticks);
        // Returning true would interrupt the statement.
        false
    };
    source.progress_handler(INSTRUCTIONS_PER_TICK, Some(on_tick))?;
    Ok(())
}

fn create_tables_and_indexes(source: &Connection, copy: &Connection) -> Result<()> {
    let sql =
        "SELECT sql FROM main.sqlite_schema WHERE rootpage > 0 AND sql IS NOT NULL ORDER BY type = 'index', rowid";
    let statements: Vec<String> = collect(source, sql, [], |row| row.get(0))?;
    // This allows SQLite's own table names, such as sqlite_stat1.
    copy.set_db_config(DbConfig::SQLITE_DBCONFIG_WRITABLE_SCHEMA, true)?;
    let transaction = copy.unchecked_transaction()?;
    for statement in statements {
        // SQLite creates this table by itself, along with the first table that has AUTOINCREMENT.
        let exists_already = statement.starts_with("CREATE TABLE sqlite_sequence")
            && count(copy, "SELECT count(*) FROM sqlite_schema WHERE name = 'sqlite_sequence'", [])? > 0;
        if !exists_already {
            copy.execute(&statement, [])?;
        }
    }
    transaction.commit()?;
    Ok(())
}

/// Copies the rows of every table and counts them in one transaction, so that both see the same state of the source.
fn copy_all_rows(source: &Connection, sweep: Option<&Sweep>) -> Result<Inventory> {
    let schema = Schema::read(source)?;
    source.execute_batch("PRAGMA ignore_check_constraints = ON")?;
    let transaction = source.unchecked_transaction()?;
    for table in schema.tables() {
        if table != SEQUENCE_TABLE {
            copy_rows(&schema, table, sweep_of_table(sweep, table))?;
        }
    }
    // The counters of AUTOINCREMENT go last, because filling the other tables moves them.
    if schema.has_table(SEQUENCE_TABLE) {
        source.execute_batch("DELETE FROM copy.sqlite_sequence")?;
        copy_rows(&schema, SEQUENCE_TABLE, None)?;
    }
    let inventory = Inventory::of(&schema, sweep)?;
    transaction.commit()?;
    Ok(inventory)
}

/// Returns the sweep if it removes rows from this table.
fn sweep_of_table<'a>(sweep: Option<&'a Sweep>, table: &str) -> Option<&'a Sweep> {
    sweep.filter(|sweep| sweep.table == table)
}

/// Copies one table's rows with their rowids, less the rows of `sweep`.
fn copy_rows(schema: &Schema, name: &str, sweep: Option<&Sweep>) -> Result<()> {
    let connection = schema.connection;
    let table = schema.table(name)?;
    let quoted_name = quoted(name);
    let has_index = count(connection, "SELECT count(*) FROM pragma_index_list(?1, 'main')", [name])? > 0;
    let has_generated_columns =
        count(connection, "SELECT count(*) FROM pragma_table_xinfo(?1, 'main') WHERE hidden", [name])? > 0;

    // For a plain `SELECT *`, SQLite moves whole records and indexes, which is fast and holds one row at a time. But
    // it then keeps the rowids only in a table with an index, and it cannot do that with generated columns.
    let can_move_whole_records = sweep.is_none() && has_index && !has_generated_columns;
    let mut sql = if can_move_whole_records {
        format!("INSERT INTO copy.{quoted_name} SELECT * FROM main.{quoted_name}")
    } else {
        let columns = match table.rowid {
            Some(rowid) => format!("{rowid}, {}", table.column_list),
            None => table.column_list.clone(),
        };
        format!("INSERT INTO copy.{quoted_name} ({columns}) SELECT {columns} FROM main.{quoted_name}")
    };
    if let Some(sweep) = sweep {
        sql += &format!(" WHERE rowid IN ({})", sweep.staying);
    }
    connection.execute(&sql, [])?;
    Ok(())
}

/// A row of `sqlite_schema` that has no root page.
struct SchemaObject {
    kind: String,
    name: String,
    table: String,
    sql: String,
}

/// Copies views, triggers and virtual tables. Only their text is copied, so no trigger fires and no module is needed.
fn add_objects_without_pages(source: &Connection, copy: &Connection) -> Result<()> {
    let sql = "SELECT type, name, tbl_name, sql FROM main.sqlite_schema WHERE rootpage = 0 ORDER BY rowid";
    let objects: Vec<SchemaObject> = collect(source, sql, [], |row| {
        Ok(SchemaObject { kind: row.get(0)?, name: row.get(1)?, table: row.get(2)?, sql: row.get(3)? })
    })?;
    for object in objects {
        let values = [object.kind, object.name, object.table, object.sql];
        copy.execute("INSERT INTO sqlite_schema VALUES (?1, ?2, ?3, 0, ?4)", values)?;
    }
    Ok(())
}
