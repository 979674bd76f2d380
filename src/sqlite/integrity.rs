//! Runs SQLite's own checks for damage on an open connection.

use anyhow::Result;
use rusqlite::Connection;

use super::errors::corrupt;
use super::{Schema, quoted};

/// A database of up to this many bytes is checked as a whole, which takes a few hundredths of a second.
pub(super) const CHECK_WHOLE_UP_TO: u64 = 64_000_000;

/// Runs `integrity_check` or `quick_check`, on one table or on all, and reports a finding as corruption.
pub fn check(connection: &Connection, pragma: &str, table: Option<&str>) -> Result<()> {
    let sql = match table {
        Some(table) => format!("PRAGMA main.{pragma}({})", quoted(table)),
        // A number tells SQLite to stop after that many findings.
        None => format!("PRAGMA main.{pragma}(1)"),
    };
    let verdict: String = connection.query_row(&sql, [], |row| row.get(0))?;
    if verdict == "ok" {
        return Ok(());
    }
    let finding = verdict.lines().last().unwrap_or_default();
    Err(corrupt(finding))
}

/// Checks that the indexes of these tables have an entry for every row. A table that does not exist is skipped.
pub fn check_indexes(schema: &Schema, tables: &[&str]) -> Result<()> {
    for table in tables {
        if schema.has_table(table) {
            check(schema.connection, "integrity_check", Some(table))?;
        }
    }
    Ok(())
}
