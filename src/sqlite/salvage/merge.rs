//! Adds to a salvaged copy the rows that only another state of the same database has, or has in a newer version.

use anyhow::Result;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, params_from_iter};

use super::Hints;
use super::indexes::{Traces, traces_of};
use crate::sqlite::rows::{Columns, Selection};
use crate::sqlite::{Schema, quoted};

/// Copies from `other` each row whose primary key `into` lacks, and each that was changed later than its namesake
/// there. Returns the rows that were added or changed, each with the name of its table.
pub fn merge(other: &Connection, into: &Connection, hints: &Hints) -> Result<Vec<(String, Traces)>> {
    let (source, target) = (Schema::read(other)?, Schema::read(into)?);
    let mut taken = Vec::new();
    for name in source.tables() {
        if !target.has_table(name) || name == hints.bulk || hints.schema_records.contains(&name) {
            continue;
        }
        let table = target.table(name)?;
        let key: Vec<&str> = table.columns.iter().filter(|it| it.is_key).map(|it| it.name.as_str()).collect();
        // Without a key, nothing tells whether two rows are the same.
        if key.is_empty() || !source.has_columns(name, &key)? {
            continue;
        }
        Selection::new(name, "true").each(&source, &[], "NULL", |_, columns, _| {
            let row: Vec<_> = columns.iter().copied().filter(|(column, _)| table.has(column)).collect();
            if insert(into, name, &row)? || update_if_newer(into, name, &row, &key, hints.clock)? {
                taken.push((name.to_owned(), traces_of(&row, hints.keys)));
            }
            Ok(())
        })?;
    }
    Ok(taken)
}

/// Inserts the row, and returns whether it did. It does not if the table has the row's key already.
fn insert(into: &Connection, table: &str, row: &Columns) -> Result<bool> {
    let names: Vec<String> = row.iter().map(|(name, _)| quoted(name)).collect();
    let placeholders = vec!["?"; names.len()].join(",");
    let sql = format!("INSERT OR IGNORE INTO {} ({}) VALUES ({placeholders})", quoted(table), names.join(","));
    execute(into, &sql, row)
}

/// Writes the row over the one with the same key, if its `clock` column is later. Returns whether it did.
fn update_if_newer(into: &Connection, table: &str, row: &Columns, key: &[&str], clock: &str) -> Result<bool> {
    if !row.iter().any(|(name, _)| *name == clock) {
        return Ok(false);
    }
    let mut assignments = Vec::new();
    let mut conditions = Vec::new();
    for (number, (name, value)) in (1..).zip(row) {
        let column = quoted(name);
        assignments.push(format!("{column} = ?{number}"));
        if key.contains(name) {
            conditions.push(format!("{column} = ?{number}"));
        } else if *name == clock {
            conditions.push(format!("{column} < ?{number}"));
        } else if matches!(value, ValueRef::Text(_)) {
            // The end of a long value may have come from a page of another time.
            conditions.push(format!("(json_valid(?{number}) OR json_valid({column}) IS NOT TRUE)"));
        }
    }
    let sql =
        format!("UPDATE OR IGNORE {} SET {} WHERE {}", quoted(table), assignments.join(","), conditions.join(" AND "));
    execute(into, &sql, row)
}

/// Runs a statement with the row's values, and returns whether it changed anything.
fn execute(into: &Connection, sql: &str, row: &Columns) -> Result<bool> {
    let values = row.iter().map(|(_, value)| *value);
    Ok(into.prepare_cached(sql)?.execute(params_from_iter(values))? > 0)
}
