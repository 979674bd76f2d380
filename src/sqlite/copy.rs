//! Copies what stays of a database into a new one, without reading what goes.

use std::path::Path;

use anyhow::Result;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use super::writer::CHECK_WHOLE_UP_TO;
use super::{Schema, Sweep, check, collect, corrupt, count, quoted, strings};
use crate::model::Pages;
use crate::sys::AtomicFile;
use crate::sys::progress::Progress;

/// SQLite reports progress in instructions; this many copy about so much of a usual database.
const INSTRUCTIONS_A_TICK: i32 = 20_000;
const BYTES_A_TICK: u64 = 1_000_000;

/// What the copy has to hold, taken from the source.
#[derive(Debug, PartialEq, Eq)]
pub struct Inventory {
    objects: Vec<String>,
    rows: Vec<(String, u64)>,
}

impl Inventory {
    fn take(schema: &Schema, sweep: Option<&Sweep>) -> Result<Self> {
        let sql = "SELECT json_array(type, name, tbl_name, sql) FROM main.sqlite_schema ORDER BY 1";
        let mut rows = Vec::new();
        for table in schema.tables() {
            let mut stay = count(schema.connection, &format!("SELECT count(*) FROM main.{}", quoted(table)), [])?;
            if let Some(sweep) = sweep.filter(|sweep| sweep.table == table) {
                stay = stay.saturating_sub(sweep.count(schema.connection)?);
            }
            rows.push((table.to_owned(), stay));
        }
        Ok(Self { objects: strings(schema.connection, sql, [])?, rows })
    }

    /// The copy is sound, each index has an entry a row, and it has every object and every row. Where it is small,
    /// each index entry is looked up too.
    pub fn verify(&self, copy: &Connection) -> Result<()> {
        let is_small = Pages::read(copy)?.total_bytes() <= CHECK_WHOLE_UP_TO;
        check(copy, if is_small { "integrity_check" } else { "quick_check" }, None)?;
        let found = Self::take(&Schema::read(copy)?, None)?;
        if let Some(((table, expected), (_, copied))) = self.rows.iter().zip(&found.rows).find(|(a, b)| a != b) {
            return Err(corrupt(&format!("{table} should keep {expected} rows, but {copied} could be read")));
        }
        anyhow::ensure!(found == *self, "the working copy has a different schema");
        Ok(())
    }
}

/// A private database file. It holds tokens, so it is hidden where that is possible.
pub struct WorkingCopy {
    pub for_reading: Connection,
    pub for_checking: Connection,
    pub inventory: Inventory,
}

impl WorkingCopy {
    /// Copies `source` as it is at one moment, less the rows of `sweep`.
    pub fn make(
        source: &mut Connection,
        sweep: Option<&Sweep>,
        draft: &AtomicFile,
        path: &Path,
        kept_bytes: u64,
    ) -> Result<Self> {
        let open = || -> Result<Connection> {
            let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
            let connection = Connection::open_with_flags(path, flags)?;
            connection.execute_batch(
                "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY;
                 PRAGMA ignore_check_constraints = ON",
            )?;
            Ok(connection)
        };
        let (for_reading, for_checking) = (open()?, open()?);
        copy_header(source, &for_reading)?;
        source.execute("ATTACH CAST(?1 AS TEXT) AS copy", [path.as_os_str().as_encoded_bytes()])?;
        let filled = (|| {
            source.execute_batch(
                "PRAGMA copy.journal_mode = OFF; PRAGMA copy.synchronous = OFF; PRAGMA copy.cache_size = -8000",
            )?;
            draft.hide()?;
            create_tables_and_indexes(source, &for_reading)?;
            let mut progress = Progress::start(&"copying what stays", kept_bytes / BYTES_A_TICK);
            let mut ticks = 0;
            let report = move || {
                ticks += 1;
                progress.reach(ticks);
                false
            };
            source.progress_handler(INSTRUCTIONS_A_TICK, Some(report))?;
            fill(source, &for_reading, sweep)
        })();
        source.progress_handler(0, None::<fn() -> bool>)?;
        source.execute_batch("PRAGMA ignore_check_constraints = OFF; DETACH copy")?;
        Ok(Self { for_reading, for_checking, inventory: filled? })
    }
}

fn copy_header(source: &Connection, copy: &Connection) -> Result<()> {
    let encoding: String = source.query_row("PRAGMA main.encoding", [], |row| row.get(0))?;
    copy.pragma_update(None, "encoding", encoding)?;
    let setting = |name: &str| source.query_row(&format!("PRAGMA main.{name}"), [], |row| row.get::<_, i64>(0));
    copy.pragma_update(None, "page_size", setting("page_size")?)?;
    // Incremental auto-vacuum lets later passes shrink the file beside a live agent. Full stays full.
    copy.pragma_update(None, "auto_vacuum", if setting("auto_vacuum")? == 1 { 1 } else { 2 })?;
    for name in ["user_version", "application_id"] {
        copy.pragma_update(None, name, setting(name)?)?;
    }
    Ok(())
}

fn fill(source: &Connection, copy: &Connection, sweep: Option<&Sweep>) -> Result<Inventory> {
    let schema = Schema::read(source)?;

    source.execute_batch("PRAGMA ignore_check_constraints = ON")?;
    let transaction = source.unchecked_transaction()?;
    // The counters of AUTOINCREMENT go last, because filling the other tables moves them.
    for table in schema.tables().filter(|table| *table != "sqlite_sequence") {
        copy_rows(&schema, table, sweep.filter(|sweep| sweep.table == table))?;
    }
    if schema.has_table("sqlite_sequence") {
        source.execute_batch("DELETE FROM copy.sqlite_sequence")?;
        copy_rows(&schema, "sqlite_sequence", None)?;
    }
    let inventory = Inventory::take(&schema, sweep)?;
    transaction.commit()?;
    add_objects_without_pages(source, copy)?;
    Ok(inventory)
}

fn create_tables_and_indexes(source: &Connection, copy: &Connection) -> Result<()> {
    let sql =
        "SELECT sql FROM main.sqlite_schema WHERE rootpage > 0 AND sql IS NOT NULL ORDER BY type = 'index', rowid";
    let statements: Vec<String> = collect(source, sql, [], |row| row.get(0))?;
    // This allows SQLite's own table names, such as sqlite_stat1.
    copy.set_db_config(DbConfig::SQLITE_DBCONFIG_WRITABLE_SCHEMA, true)?;
    let transaction = copy.unchecked_transaction()?;
    for statement in statements {
        let is_made_already = statement.starts_with("CREATE TABLE sqlite_sequence")
            && count(copy, "SELECT count(*) FROM sqlite_schema WHERE name = 'sqlite_sequence'", [])? > 0;
        if !is_made_already {
            copy.execute(&statement, [])?;
        }
    }
    Ok(transaction.commit()?)
}

fn copy_rows(schema: &Schema, name: &str, sweep: Option<&Sweep>) -> Result<()> {
    let (connection, table, from) = (schema.connection, schema.table(name)?, quoted(name));
    let mut sql = format!("INSERT INTO copy.{from} SELECT * FROM main.{from}");
    // SQLite moves whole records and indexes for that plain form, which is the fast way and holds one row at a
    // time. But it keeps rowids only in a table with an index, and has no such way for generated columns.
    let has_index = count(connection, "SELECT count(*) FROM pragma_index_list(?1, 'main')", [name])? > 0;
    let has_generated =
        count(connection, "SELECT count(*) FROM pragma_table_xinfo(?1, 'main') WHERE hidden", [name])? > 0;
    if sweep.is_some() || !has_index || has_generated {
        let columns = table.rowid.iter().map(|rowid| format!("{rowid}, ")).collect::<String>() + &table.column_list;
        sql = format!("INSERT INTO copy.{from} ({columns}) SELECT {columns} FROM main.{from}");
    }
    if let Some(sweep) = sweep {
        sql += &format!(" WHERE rowid IN ({})", sweep.staying);
    }
    connection.execute(&sql, [])?;
    Ok(())
}

/// Views, triggers and virtual tables are copied as text, so no trigger fires and no module is needed.
fn add_objects_without_pages(source: &Connection, copy: &Connection) -> Result<()> {
    let sql = "SELECT type, name, tbl_name, sql FROM main.sqlite_schema WHERE rootpage = 0 ORDER BY rowid";
    let objects: Vec<[String; 4]> =
        collect(source, sql, [], |row| Ok([row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?]))?;
    for object in objects {
        copy.execute("INSERT INTO sqlite_schema VALUES (?1, ?2, ?3, 0, ?4)", object)?;
    }
    Ok(())
}
