//! Puts archived rows back into a database whose schema may have changed since.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail, ensure};
use rusqlite::params_from_iter;
use rusqlite::types::ValueRef;

use super::{Columns, value_of};
use crate::model::{Failure, Problem};
use crate::sqlite::schema::{Column, Table};
use crate::sqlite::{Schema, SqliteFact, quoted};

/// Collects what could not be put back, because the database has changed since the rows were taken out.
#[derive(Debug, Default)]
pub struct Misfits {
    /// For each table that no longer exists, how many rows belonged in it.
    missing_tables: BTreeMap<String, u64>,
    /// The columns that no longer exist although a row had a value in them, as `table.column`.
    missing_columns: BTreeSet<String>,
    /// Names for the rows that still lack what was taken out of them, because the agent has written them since.
    pub rewritten: BTreeSet<String>,
}

impl Misfits {
    /// Fails if whole rows could not be put back. Returns a warning if only the values of some columns could not.
    pub fn verdict(self) -> Result<Option<Problem>> {
        let columns = self.into_missing_columns()?;
        if columns.is_empty() {
            return Ok(None);
        }
        Ok(Some(Problem::of(SqliteFact::ColumnsAreGone { columns })))
    }

    /// Fails as [`Self::verdict`] does, and returns those columns.
    pub fn into_missing_columns(self) -> Result<BTreeSet<String>> {
        if !self.missing_tables.is_empty() {
            bail!(Problem::of(SqliteFact::TablesAreGone { rows_by_table: self.missing_tables }));
        }
        if !self.rewritten.is_empty() {
            bail!(Problem::of(SqliteFact::RowsWereRewritten { rows: self.rewritten.len() as u64 }));
        }
        Ok(self.missing_columns)
    }
}

/// Inserts the row into the table `name`, unless a row with the same key is there. Fails if another row conflicts.
///
/// The row is fitted to the table as it is today. A new column gets its default, and what has no place any more is
/// noted in `misfits`.
pub fn insert_missing(
    schema: &Schema,
    name: &str,
    rowid: Option<i64>,
    row: &Columns,
    misfits: &mut Misfits,
) -> Result<()> {
    if !schema.has_table(name) {
        *misfits.missing_tables.entry(name.into()).or_default() += 1;
        return Ok(());
    }
    let table = schema.table(name)?;
    if Twin::of(name, table, row).exists(schema)? {
        return Ok(());
    }
    for (column, value) in row {
        if *value != ValueRef::Null && !table.has(column) {
            misfits.missing_columns.insert(format!("{name}.{column}"));
        }
    }

    let mut column_names = Vec::new();
    let mut values = Vec::new();
    // The old rowid puts the row back in its old order, unless a newer row has taken that rowid.
    if let Some(rowid_name) = table.rowid
        && let Some(rowid) = rowid
        && !is_rowid_taken(schema, name, rowid_name, rowid)?
    {
        column_names.push(rowid_name.to_owned());
        values.push(ValueRef::Integer(rowid));
    }
    for column in &table.columns {
        if let Some(value) = value_to_insert(row, column) {
            column_names.push(quoted(&column.name));
            values.push(value);
        }
    }

    let placeholders = vec!["?"; column_names.len()].join(", ");
    let sql = format!("INSERT OR ABORT INTO {} ({}) VALUES ({placeholders})", quoted(name), column_names.join(", "));
    let inserted = schema.connection.prepare_cached(&sql)?.execute(params_from_iter(values))?;
    ensure!(inserted > 0, Failure::DroppedByTrigger);
    Ok(())
}

fn is_rowid_taken(schema: &Schema, table: &str, rowid_name: &str, rowid: i64) -> Result<bool> {
    let sql = format!("SELECT 1 FROM {} WHERE {rowid_name} = ?1", quoted(table));
    Ok(schema.connection.prepare_cached(&sql)?.exists([rowid])?)
}

/// Returns the row's value for the column. A new column is left to its default, or gets a blank value if it needs one.
fn value_to_insert<'a>(row: &Columns<'a>, column: &Column) -> Option<ValueRef<'a>> {
    if let Some(value) = value_of(row, &column.name) {
        return Some(value);
    }
    if !column.is_required {
        return None;
    }
    let is_text = column.declared_type.to_lowercase().contains("text");
    Some(if is_text { ValueRef::Text(b"") } else { ValueRef::Integer(0) })
}

/// The row in the database that has the same key as an archived row. It need not exist.
pub struct Twin<'a> {
    quoted_table: String,
    /// The SQL that selects the row, with a parameter for each value of `key`.
    condition: String,
    key: Vec<ValueRef<'a>>,
}

impl<'a> Twin<'a> {
    /// Describes the twin of `row` in the table `name`. Without a primary key, all columns together are the key.
    pub fn of(name: &str, table: &Table, row: &Columns<'a>) -> Self {
        let has_primary_key = table.columns.iter().any(|column| column.is_key);
        let mut comparisons = Vec::new();
        let mut key = Vec::new();
        for column in &table.columns {
            if has_primary_key && !column.is_key {
                continue;
            }
            if let Some(value) = value_of(row, &column.name) {
                comparisons.push(format!("{} IS ?", quoted(&column.name)));
                key.push(value);
            }
        }
        let condition = if comparisons.is_empty() { "false".into() } else { comparisons.join(" AND ") };
        Self { quoted_table: quoted(name), condition, key }
    }

    pub fn exists(&self, schema: &Schema) -> Result<bool> {
        Ok(self.get(schema, "1", |_| ())?.is_some())
    }

    /// Evaluates the SQL `expression` on the twin, and passes the value to `read`. Returns `None` if there is no twin.
    pub fn get<T>(&self, schema: &Schema, expression: &str, read: impl FnOnce(ValueRef) -> T) -> Result<Option<T>> {
        let sql = format!("SELECT {expression} FROM {} WHERE {}", self.quoted_table, self.condition);
        let mut statement = schema.connection.prepare_cached(&sql)?;
        let mut rows = statement.query(params_from_iter(&self.key))?;
        let Some(row) = rows.next()? else {
            return Ok(None);
        };
        Ok(Some(read(row.get_ref(0)?)))
    }

    /// Sets one column of the twin.
    pub fn set(&self, schema: &Schema, column: &str, value: ValueRef) -> Result<()> {
        let sql = format!("UPDATE {} SET {} = ? WHERE {}", self.quoted_table, quoted(column), self.condition);
        let parameters = std::iter::once(&value).chain(&self.key);
        schema.connection.prepare_cached(&sql)?.execute(params_from_iter(parameters))?;
        Ok(())
    }
}
