//! How large a database is, and where its pages go.

use std::path::Path;

use anyhow::Result;
use rusqlite::Connection;

use super::{Schema, Sweep, collect, count, quoted, unsigned, with_suffix};
use crate::model::{Pages, ROW_OVERHEAD, Stat, TableSize};

impl Pages {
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

/// Every table, largest first. `bulk` is not read: it has the pages that are left over.
pub fn table_sizes(schema: &Schema, bulk: &str) -> Result<Vec<TableSize>> {
    let connection = schema.connection;
    // A rebuilt index still has about a sixteenth to spare, and its last page. Here `pageno` counts the pages.
    let sql =
        "SELECT tbl_name, sum(pgsize), sum(iif(type = 'index', max(unused - pgsize / 16 - pgsize / pageno, 0), 0))
               FROM main.sqlite_schema tree CROSS JOIN dbstat('main', 1) ON dbstat.name = tree.name
               WHERE rootpage > 0 AND tbl_name <> ?1 GROUP BY 1";
    let mut sizes: Vec<TableSize> = collect(connection, sql, [bulk], |row| {
        Ok(TableSize { name: row.get(0)?, bytes: unsigned(row, 1)?, rows: 0, loose_bytes: unsigned(row, 2)? })
    })?;
    if schema.has_table(bulk) {
        let pages = Pages::read(connection)?;
        let pointer_maps = if pages.is_incremental { pages.total.div_ceil(pages.size / 5) * pages.size } else { 0 };
        let catalogue = count(connection, "SELECT pgsize FROM dbstat('main', 1) WHERE name = 'sqlite_schema'", [])?;
        let others = sizes.iter().map(|table| table.bytes).sum::<u64>() + pointer_maps + catalogue;
        let bytes = pages.used_bytes().saturating_sub(others);
        sizes.push(TableSize { name: bulk.into(), bytes, ..TableSize::default() });
    }
    for table in &mut sizes {
        table.rows = count(connection, &format!("SELECT count(*) FROM main.{}", quoted(&table.name)), [])?;
    }
    sizes.sort_by(|a, b| b.bytes.cmp(&a.bytes).then_with(|| a.name.cmp(&b.name)));
    Ok(sizes)
}

const SAMPLED_ROWS: u64 = 500;

impl Sweep {
    /// The rows that `rowids` selects, with their index entries.
    pub fn bytes_of(&self, schema: &Schema, rowids: &str) -> Result<u64> {
        let (size, table) = (&schema.table(self.table)?.row_size, quoted(self.table));
        Ok(count(
            schema.connection,
            &format!("SELECT sum({size} + {ROW_OVERHEAD}) FROM {table} WHERE rowid IN ({rowids})"),
            [],
        )?)
    }

    /// What goes: the table's measured pages, less the rows that stay.
    pub fn bytes_by_tables(&self, schema: &Schema, tables: &[TableSize]) -> Result<u64> {
        let whole = tables.iter().find(|table| table.name == self.table).map_or(0, |table| table.bytes);
        Ok(whole.saturating_sub(self.bytes_of(schema, &self.staying)?))
    }

    /// Roughly what stays of the whole database, from evenly spread rows of each table. It can miss a giant row.
    pub fn sampled_rest(&self, schema: &Schema) -> Result<u64> {
        let mut bytes = self.bytes_of(schema, &self.staying)?;
        for name in schema.tables().filter(|name| *name != self.table) {
            let table = quoted(name);
            let rows = count(schema.connection, &format!("SELECT count(*) FROM {table}"), [])?;
            let sample = match schema.table(name)?.rowid.filter(|_| rows > SAMPLED_ROWS) {
                // Steps of the golden ratio cannot fall in time with the regular pattern of a conversation.
                Some(rowid) => format!(
                    "WHERE {rowid} IN (
                         WITH RECURSIVE step(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM step LIMIT {SAMPLED_ROWS})
                         SELECT (SELECT min({rowid}) FROM {table} WHERE {rowid} >= low + (high - low) * (n * 0.618034 - CAST(n * 0.618034 AS INTEGER)))
                         FROM step, (SELECT min({rowid}) AS low FROM {table}), (SELECT max({rowid}) AS high FROM {table}))"
                ),
                None => String::new(),
            };
            let sql = format!("SELECT CAST(avg({}) AS INTEGER) FROM {table} {sample}", schema.table(name)?.row_size);
            bytes += rows * (count(schema.connection, &sql, [])? + ROW_OVERHEAD);
        }
        // Pages are about nine tenths full.
        Ok(bytes + bytes / 9)
    }
}

pub fn wal_len(database: &Path) -> u64 {
    Stat::of(&with_suffix(database, "-wal")).map_or(0, |wal| wal.len)
}

/// What the database takes on the disk, with its WAL.
pub fn files_on_disk(database: &Path) -> u64 {
    ["", "-wal"].iter().filter_map(|suffix| Stat::of(&with_suffix(database, suffix)).ok()).map(|file| file.disk).sum()
}
