//! Measures how large a database is, and which tables its pages belong to.

mod packing;

use std::path::Path;

use anyhow::Result;
use rusqlite::Connection;

use super::{Schema, Sweep, collect, count, quoted, unsigned, with_suffix};
use crate::model::{Pages, ROW_OVERHEAD, Stat, TableSize};

/// How many rows of a table are measured to estimate its size.
const SAMPLED_ROWS: u64 = 500;
/// A file with auto-vacuum has pointer map pages, which hold an entry of this size for every page.
const POINTER_MAP_ENTRY_BYTES: u64 = 5;

impl Pages {
    /// Asks SQLite how many pages the database has, and of what size.
    pub fn read(connection: &Connection) -> Result<Self> {
        let pragma = |name: &str| count(connection, &format!("PRAGMA main.{name}"), []);
        Ok(Self {
            size: pragma("page_size")?,
            total: pragma("page_count")?,
            free: pragma("freelist_count")?,
            is_incremental: pragma("auto_vacuum")? != 0,
        })
    }
}

/// Measures every table with its indexes, and returns the largest first.
///
/// The table `bulk` is too large to read. Its size is that of the used pages that belong to nothing else.
pub fn table_sizes(schema: &Schema, bulk: &str) -> Result<Vec<TableSize>> {
    let connection = schema.connection;
    let mut sizes = measure_all_but(connection, bulk)?;
    if schema.has_table(bulk) {
        let bytes = bytes_outside(connection, &sizes)?;
        sizes.push(TableSize { name: bulk.into(), bytes, ..TableSize::default() });
    }
    for table in &mut sizes {
        table.rows = count(connection, &format!("SELECT count(*) FROM main.{}", quoted(&table.name)), [])?;
    }
    sizes.sort_by(|a, b| b.bytes.cmp(&a.bytes).then_with(|| a.name.cmp(&b.name)));
    Ok(sizes)
}

/// Measures the pages of every table but one. It does not count rows.
fn measure_all_but(connection: &Connection, skipped_table: &str) -> rusqlite::Result<Vec<TableSize>> {
    // The third column is the unused space that a rebuild would win from the indexes. A rebuilt index still has about
    // a sixteenth to spare, and its last page. In this form of `dbstat`, `pageno` is the number of pages.
    let sql =
        "SELECT tbl_name, sum(pgsize), sum(iif(type = 'index', max(unused - pgsize / 16 - pgsize / pageno, 0), 0)),
                sum(iif(type = 'table', pgsize, 0)), sum(iif(type = 'index', pgsize - pgsize / pageno, 0))
               FROM main.sqlite_schema tree CROSS JOIN dbstat('main', 1) ON dbstat.name = tree.name
               WHERE rootpage > 0 AND tbl_name <> ?1 GROUP BY 1";
    collect(connection, sql, [skipped_table], |row| {
        Ok(TableSize {
            name: row.get(0)?,
            bytes: unsigned(row, 1)?,
            rows: 0,
            loose_index_bytes: unsigned(row, 2)?,
            own_bytes: unsigned(row, 3)?,
            index_bytes: unsigned(row, 4)?,
            loose_row_bytes: 0,
        })
    })
}

/// Returns the size of the used pages that belong neither to these tables nor to SQLite itself.
fn bytes_outside(connection: &Connection, tables: &[TableSize]) -> Result<u64> {
    let pages = Pages::read(connection)?;
    let mut known_bytes: u64 = tables.iter().map(|table| table.bytes).sum();
    if pages.is_incremental {
        let pointer_map_pages = pages.total.div_ceil(pages.size / POINTER_MAP_ENTRY_BYTES);
        known_bytes += pointer_map_pages * pages.size;
    }
    known_bytes += count(connection, "SELECT pgsize FROM dbstat('main', 1) WHERE name = 'sqlite_schema'", [])?;
    Ok(pages.used_bytes().saturating_sub(known_bytes))
}

impl Sweep {
    /// Returns the size of the rows that the query `rowids` selects, with their index entries.
    pub fn bytes_of(&self, schema: &Schema, rowids: &str) -> Result<u64> {
        let row_size = &schema.table(self.table)?.row_size;
        let table = quoted(self.table);
        let sql = format!("SELECT sum({row_size} + {ROW_OVERHEAD}) FROM {table} WHERE rowid IN ({rowids})");
        Ok(count(schema.connection, &sql, [])?)
    }

    /// Returns the size of the rows that go, as the table's measured size less the rows that stay.
    pub fn bytes_by_tables(&self, schema: &Schema, tables: &[TableSize]) -> Result<u64> {
        let table = tables.iter().find(|table| table.name == self.table);
        let table_bytes = table.map_or(0, |table| table.bytes);
        let staying_bytes = self.bytes_of(schema, &self.staying)?;
        Ok(table_bytes.saturating_sub(staying_bytes))
    }

    /// Estimates the size of the whole database after the sweep. It samples the other tables, so it can miss a
    /// giant row.
    pub fn sampled_rest(&self, schema: &Schema) -> Result<u64> {
        let mut bytes = self.bytes_of(schema, &self.staying)?;
        for name in schema.tables() {
            if name != self.table {
                bytes += estimate_table_bytes(schema, name)?;
            }
        }
        // Pages are about nine tenths full.
        Ok(bytes + bytes / 9)
    }
}

/// Estimates the size of a table's rows from their number and the average size of a sample.
fn estimate_table_bytes(schema: &Schema, name: &str) -> Result<u64> {
    let quoted_name = quoted(name);
    let rows = count(schema.connection, &format!("SELECT count(*) FROM {quoted_name}"), [])?;
    let table = schema.table(name)?;
    let sample = match table.rowid {
        Some(rowid) if rows > SAMPLED_ROWS => sample_clause(&quoted_name, rowid),
        _ => String::new(),
    };
    let sql = format!("SELECT CAST(avg({}) AS INTEGER) FROM {quoted_name} {sample}", table.row_size);
    let average_bytes = count(schema.connection, &sql, [])?;
    Ok(rows * (average_bytes + ROW_OVERHEAD))
}

/// Returns a WHERE clause that selects rows from all over the table.
///
/// The rows are picked in steps of the golden ratio. Equal steps could match the regular pattern of a conversation,
/// and hit the same kind of row every time.
fn sample_clause(table: &str, rowid: &str) -> String {
    format!(
        "WHERE {rowid} IN (
             WITH RECURSIVE step(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM step LIMIT {SAMPLED_ROWS})
             SELECT (SELECT min({rowid}) FROM {table}
                     WHERE {rowid} >= low + (high - low) * (n * 0.618034 - CAST(n * 0.618034 AS INTEGER)))
             FROM step, (SELECT min({rowid}) AS low FROM {table}), (SELECT max({rowid}) AS high FROM {table}))"
    )
}

/// Returns the length of the database's WAL, or 0 if it has none.
pub fn wal_len(database: &Path) -> u64 {
    Stat::of(&with_suffix(database, "-wal")).map_or(0, |wal| wal.len)
}

/// Returns the space that the database and its WAL take on the disk.
pub fn files_on_disk(database: &Path) -> u64 {
    let on_disk = |path: &Path| Stat::of(path).map_or(0, |file| file.disk);
    on_disk(database) + on_disk(&with_suffix(database, "-wal"))
}
