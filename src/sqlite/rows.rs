//! Sets of rows that belong together: finding, reading, deleting and putting them back.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use rusqlite::types::ValueRef;
use rusqlite::{CachedStatement, params_from_iter};

use super::schema::Table;
use super::{Schema, quoted, unsigned};
use crate::model::Problem;
use crate::model::text::counted;

/// A row's columns by name.
pub type Columns<'a> = [(&'a str, ValueRef<'a>)];

/// The rows of `table` for which `condition` holds. The condition may use `?1`, `?2` and so on.
#[derive(Clone, Debug)]
pub struct Selection {
    pub table: String,
    pub condition: String,
}

impl Selection {
    pub fn new(table: &str, condition: impl Into<String>) -> Self {
        Self { table: table.into(), condition: condition.into() }
    }

    /// Prepares `head FROM table WHERE condition`, with as many of `values` as it uses. This happens dozens of times
    /// for each session, so the text is put together once.
    fn prepare<'c>(&self, schema: &Schema<'c>, head: &[&str], values: &[&str]) -> Result<CachedStatement<'c>> {
        let sql = [head, &[" FROM ", &quoted(&self.table), " WHERE ", &self.condition]].concat().concat();
        let mut statement = schema.connection.prepare_cached(&sql)?;
        for (index, value) in values.iter().enumerate().take(statement.parameter_count()) {
            statement.raw_bind_parameter(index + 1, value)?;
        }
        Ok(statement)
    }

    /// How many rows there are, and their bytes.
    pub fn measure(&self, schema: &Schema, values: &[&str]) -> Result<(u64, u64)> {
        let head = ["SELECT count(*), sum(", &schema.table(&self.table)?.row_size, ")"];
        let mut statement = self.prepare(schema, &head, values)?;
        let mut rows = statement.raw_query();
        Ok(rows.next()?.map_or(Ok((0, 0)), |row| Ok::<_, rusqlite::Error>((unsigned(row, 0)?, unsigned(row, 1)?)))?)
    }

    pub fn exists(&self, schema: &Schema, values: &[&str]) -> Result<bool> {
        Ok(self.prepare(schema, &["SELECT 1"], values)?.raw_query().next()?.is_some())
    }

    /// Calls `visit` with each row's rowid and columns, and the value of the SQL in `extra`.
    pub fn each(
        &self,
        schema: &Schema,
        values: &[&str],
        extra: &str,
        mut visit: impl FnMut(Option<i64>, &Columns, ValueRef) -> Result<()>,
    ) -> Result<()> {
        let table = schema.table(&self.table)?;
        let head = ["SELECT ", table.rowid.unwrap_or("NULL"), ", ", extra, ", ", &table.column_list];
        let mut statement = self.prepare(schema, &head, values)?;
        let mut rows = statement.raw_query();
        while let Some(row) = rows.next()? {
            let mut columns = Vec::with_capacity(table.columns.len());
            for (column, index) in table.columns.iter().zip(2..) {
                columns.push((column.name.as_str(), row.get_ref(index)?));
            }
            visit(row.get(0)?, &columns, row.get_ref(1)?)?;
        }
        Ok(())
    }

    pub fn delete(&self, schema: &Schema, values: &[&str]) -> Result<()> {
        self.prepare(schema, &["DELETE"], values)?.raw_execute()?;
        Ok(())
    }

    /// Sets `column` to the SQL in `expression`.
    pub fn update(&self, schema: &Schema, values: &[&str], column: &str, expression: &str) -> Result<()> {
        let sql = format!("UPDATE {} SET {column} = {expression} WHERE {}", quoted(&self.table), self.condition);
        let mut statement = schema.connection.prepare_cached(&sql)?;
        let used = statement.parameter_count();
        statement.execute(params_from_iter(values.iter().take(used)))?;
        Ok(())
    }
}

/// Rows, with everything that the schema's foreign keys tie to them.
#[derive(Debug, Default)]
pub struct Closure {
    /// One selection a table, parents before children.
    pub members: Vec<Selection>,
    /// Rows that refer to a member but would not go with it.
    outsiders: Vec<Selection>,
}

impl Closure {
    /// Follows cascades from `roots`, also into tables that we have never heard of. Missing tables are skipped.
    pub fn of(schema: &Schema, roots: impl IntoIterator<Item = Selection>) -> Result<Self> {
        let mut closure = Self::default();
        for root in roots.into_iter().filter(|root| schema.has_table(&root.table)) {
            closure.follow(schema, root, &mut Vec::new())?;
        }
        Ok(closure)
    }

    fn follow(&mut self, schema: &Schema, rows: Selection, trail: &mut Vec<String>) -> Result<()> {
        // A table that is reached again moves to the end, so that it stays behind all its parents.
        let mut merged = rows.clone();
        if let Some(index) = self.members.iter().position(|member| member.table == rows.table) {
            merged.condition = format!("({}) OR ({})", self.members.remove(index).condition, rows.condition);
        }
        self.members.push(merged);
        trail.push(rows.table.clone());
        for key in schema.references()?.iter().filter(|key| key.parent == rows.table) {
            let parents = format!("SELECT {} FROM {} WHERE {}", key.to, quoted(&rows.table), rows.condition);
            let children = Selection::new(&key.child, format!("({}) IN ({parents})", key.from));
            if key.cascades && !trail.contains(&key.child) {
                self.follow(schema, children, trail)?;
            } else {
                self.outsiders.push(children);
            }
        }
        trail.pop();
        Ok(())
    }

    /// Fails if deleting the members would leave a row of another table pointing at nothing.
    pub fn require_self_contained(&self, schema: &Schema, values: &[&str]) -> Result<()> {
        for outsider in &self.outsiders {
            let mut strangers = outsider.clone();
            if let Some(member) = self.members.iter().find(|member| member.table == outsider.table) {
                strangers.condition = format!("{} AND ({}) IS NOT TRUE", outsider.condition, member.condition);
            }
            if strangers.exists(schema, values)? {
                bail!("rows of the table {} refer to it and would not go with it", outsider.table);
            }
        }
        Ok(())
    }

    pub fn delete(&self, schema: &Schema, values: &[&str]) -> Result<()> {
        self.members.iter().rev().try_for_each(|member| member.delete(schema, values))
    }
}

/// What rows had that found no place, because the schema has changed since they were taken out.
#[derive(Debug, Default)]
pub struct Misfits {
    /// How many rows each table that is gone had.
    tables: BTreeMap<String, u64>,
    /// As `table.column`, of those that held a value.
    columns: BTreeSet<String>,
    /// Rows that still lack what was taken out of them, and that their owner has written since.
    pub rewritten: u64,
}

impl Misfits {
    /// Fails if whole rows were left out. Else a warning, if values were.
    pub fn verdict(self) -> Result<Option<Problem>> {
        let rows: Vec<_> =
            self.tables.iter().map(|(table, rows)| format!("{} of {table}", counted(*rows, "row"))).collect();
        if !rows.is_empty() {
            let problem = format!("it is back without {}, for which the database has no table", rows.join(" and "));
            bail!(Problem::new(problem).hint("the archive keeps them, and the session stays listed there"));
        }
        if self.rewritten > 0 {
            let problem =
                format!("{} changed since, and cannot take back what was removed", counted(self.rewritten, "row"));
            bail!(Problem::new(problem).hint("the archive keeps it, and the session stays listed there"));
        }
        let columns = Vec::from_iter(self.columns).join(", ");
        let problem =
            Problem::new(format!("the database no longer has {columns}, so only the archive has those values"));
        Ok((!columns.is_empty()).then_some(problem))
    }
}

/// Inserts the row unless one with the same key is there, and fails if another stands in its way. It fits the table
/// as it is today: a new column gets its default.
pub fn insert_missing(
    schema: &Schema,
    name: &str,
    rowid: Option<i64>,
    row: &Columns,
    misfits: &mut Misfits,
) -> Result<()> {
    if !schema.has_table(name) {
        *misfits.tables.entry(name.into()).or_default() += 1;
        return Ok(());
    }
    let table = schema.table(name)?;
    if Twin::of(name, table, row).get(schema, "1", |_| ())?.is_some() {
        return Ok(());
    }
    let dropped = row.iter().filter(|(column, value)| *value != ValueRef::Null && !table.has(column));
    misfits.columns.extend(dropped.map(|(column, _)| format!("{name}.{column}")));
    let (mut names, mut values) = (Vec::new(), Vec::new());
    // The old rowid keeps the old order, where no newer row has taken it.
    if let Some((alias, rowid)) = table.rowid.zip(rowid) {
        let taken = format!("SELECT 1 FROM {} WHERE {alias} = ?1", quoted(name));
        if !schema.connection.prepare_cached(&taken)?.exists([rowid])? {
            names.push(alias.to_owned());
            values.push(ValueRef::Integer(rowid));
        }
    }
    for column in &table.columns {
        let is_text = column.declared_type.to_lowercase().contains("text");
        let blank = column.is_required.then_some(if is_text { ValueRef::Text(b"") } else { ValueRef::Integer(0) });
        if let Some(value) = value_of(row, &column.name).or(blank) {
            names.push(quoted(&column.name));
            values.push(value);
        }
    }
    let marks = vec!["?"; names.len()].join(", ");
    let sql = format!("INSERT OR ABORT INTO {} ({}) VALUES ({marks})", quoted(name), names.join(", "));
    let inserted = schema.connection.prepare_cached(&sql)?.execute(params_from_iter(values))?;
    anyhow::ensure!(inserted > 0, "a trigger dropped it");
    Ok(())
}

pub fn value_of<'a>(row: &Columns<'a>, column: &str) -> Option<ValueRef<'a>> {
    row.iter().find(|(name, _)| *name == column).map(|(_, value)| *value)
}

/// The row of `name` that has the same key as `row`.
pub struct Twin<'a> {
    table: String,
    condition: String,
    key: Vec<ValueRef<'a>>,
}

impl<'a> Twin<'a> {
    pub fn of(name: &str, table: &Table, row: &Columns<'a>) -> Self {
        let has_key = table.columns.iter().any(|column| column.is_key);
        let key_columns = table.columns.iter().filter(|column| column.is_key || !has_key);
        let (tests, key): (Vec<_>, Vec<_>) = key_columns
            .filter_map(|column| Some((format!("{} IS ?", quoted(&column.name)), value_of(row, &column.name)?)))
            .unzip();
        let condition = if tests.is_empty() { "false".into() } else { tests.join(" AND ") };
        Self { table: quoted(name), condition, key }
    }

    /// `read` applied to the twin's `expression`, if there is a twin.
    pub fn get<T>(&self, schema: &Schema, expression: &str, read: impl FnOnce(ValueRef) -> T) -> Result<Option<T>> {
        let sql = format!("SELECT {expression} FROM {} WHERE {}", self.table, self.condition);
        let mut statement = schema.connection.prepare_cached(&sql)?;
        let mut rows = statement.query(params_from_iter(&self.key))?;
        Ok(rows.next()?.map(|row| row.get_ref(0).map(read)).transpose()?)
    }

    pub fn set(&self, schema: &Schema, column: &str, value: ValueRef) -> Result<()> {
        let sql = format!("UPDATE {} SET {} = ? WHERE {}", self.table, quoted(column), self.condition);
        schema.connection.prepare_cached(&sql)?.execute(params_from_iter([&value].into_iter().chain(&self.key)))?;
        Ok(())
    }
}
