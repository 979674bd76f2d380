//! Checks a whole database for damage, also while the agent uses it.

use std::path::Path;

use anyhow::{Result, ensure};
use rusqlite::Connection;

use super::errors::corrupt;
use super::header::{self, WAL_VERSION};
use super::integrity::CHECK_WHOLE_UP_TO;
use super::{Schema, check, collect, is_corruption, quoted, read};
use crate::model::Pages;
use crate::sys;

/// How thoroughly a large database is checked. A small one always gets the whole check.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Check that every page can be read. This goes a table at a time, so that no read holds up a checkpoint for long.
    Pages,
    /// Also check that each index agrees with its table, and that every page has exactly one use.
    Indexes,
}

/// Fails with an error for which [`is_corruption`] holds if it finds any damage.
pub fn examine(path: &Path, depth: Depth) -> Result<()> {
    if let Some(write_version) = header::write_version(&sys::real_path(path)?)? {
        // SQLite would read a file with a later version, but refuse every write.
        ensure!(write_version <= WAL_VERSION, corrupt("the header is not SQLite's"));
    }
    let unchecked_tables = read(path, |connection| check_at_once(connection, depth))?;
    for table in &unchecked_tables {
        read(path, |connection| check(connection, "quick_check", Some(table)))?;
    }
    Ok(())
}

/// Does the checks that belong in one read. Returns the tables that still need a check of their own.
fn check_at_once(connection: &Connection, depth: Depth) -> Result<Vec<String>> {
    query_each_index(connection)?;
    if depth == Depth::Indexes || Pages::read(connection)?.total_bytes() <= CHECK_WHOLE_UP_TO {
        check(connection, "integrity_check", None)?;
        return Ok(Vec::new());
    }
    let schema = Schema::read(connection)?;
    Ok(schema.tables().map(str::to_owned).collect())
}

struct Index {
    table: String,
    name: String,
    /// The WHERE clause of a partial index, without which no query can use it. It is empty for any other index.
    where_clause: String,
}

/// Reads the first entry of every index. SQLite's own checks pass an empty index whose page is marked as a table's,
/// although the first write to that index fails.
fn query_each_index(connection: &Connection) -> Result<()> {
    let sql =
        "SELECT tbl_name, name, iif(instr(upper(sql), ') WHERE '), substr(sql, instr(upper(sql), ') WHERE ') + 1), '')
               FROM sqlite_schema WHERE type = 'index'";
    let indexes: Vec<Index> = collect(connection, sql, [], |row| {
        Ok(Index { table: row.get(0)?, name: row.get(1)?, where_clause: row.get(2)? })
    })?;
    for index in &indexes {
        // Any other error only means that such a query cannot use the index, which is no damage.
        if let Err(error) = query_index(connection, index)
            && is_corruption(&error)
        {
            return Err(error);
        }
    }
    Ok(())
}

fn query_index(connection: &Connection, index: &Index) -> Result<()> {
    let sql =
        format!("SELECT 1 FROM {} INDEXED BY {} {}", quoted(&index.table), quoted(&index.name), index.where_clause);
    connection.prepare(&sql)?.exists([])?;
    Ok(())
}
