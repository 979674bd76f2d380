//! Measures, reads, changes and deletes the rows of one table that meet a condition.

use anyhow::Result;
use rusqlite::types::ValueRef;
use rusqlite::{CachedStatement, params_from_iter};

use super::Columns;
use crate::sqlite::{Schema, quoted, unsigned};

/// The rows of `table` for which the SQL in `condition` holds.
///
/// The condition may use `?1`, `?2` and so on. Each method takes their `values`, and ignores any that are left over.
#[derive(Clone, Debug)]
pub struct Selection {
    pub table: String,
    pub condition: String,
}

impl Selection {
    pub fn new(table: &str, condition: impl Into<String>) -> Self {
        Self { table: table.into(), condition: condition.into() }
    }

    /// Prepares `head FROM table WHERE condition`, and binds its parameters.
    ///
    /// This happens dozens of times for each session, so `head` comes in pieces and the text is joined only once.
    fn prepare<'c>(&self, schema: &Schema<'c>, head: &[&str], values: &[&str]) -> Result<CachedStatement<'c>> {
        let table = quoted(&self.table);
        let tail = [" FROM ", &table, " WHERE ", &self.condition];
        let pieces = [head, &tail].concat();
        let mut statement = schema.connection.prepare_cached(&pieces.concat())?;
        let used_values = values.iter().take(statement.parameter_count());
        for (index, value) in used_values.enumerate() {
            statement.raw_bind_parameter(index + 1, value)?;
        }
        Ok(statement)
    }

    /// Returns the number of rows, and then their size in bytes.
    pub fn measure(&self, schema: &Schema, values: &[&str]) -> Result<(u64, u64)> {
        let head = ["SELECT count(*), sum(", &schema.table(&self.table)?.row_size, ")"];
        let mut statement = self.prepare(schema, &head, values)?;
        let mut rows = statement.raw_query();
        let Some(totals) = rows.next()? else {
            return Ok((0, 0));
        };
        let count = unsigned(totals, 0)?;
        let bytes = unsigned(totals, 1)?;
        Ok((count, bytes))
    }

    pub fn exists(&self, schema: &Schema, values: &[&str]) -> Result<bool> {
        let mut statement = self.prepare(schema, &["SELECT 1"], values)?;
        let mut rows = statement.raw_query();
        Ok(rows.next()?.is_some())
    }

    /// Calls `visit` for each row with its rowid, its columns, and the value of the SQL expression `extra`.
    pub fn each(
        &self,
        schema: &Schema,
        values: &[&str],
        extra: &str,
        mut visit: impl FnMut(Option<i64>, &Columns, ValueRef) -> Result<()>,
    ) -> Result<()> {
        const ROWID: usize = 0;
        const EXTRA: usize = 1;
        const FIRST_COLUMN: usize = 2;

        let table = schema.table(&self.table)?;
        let head = ["SELECT ", table.rowid.unwrap_or("NULL"), ", ", extra, ", ", &table.column_list];
        let mut statement = self.prepare(schema, &head, values)?;
        let mut rows = statement.raw_query();
        while let Some(row) = rows.next()? {
            let mut columns = Vec::with_capacity(table.columns.len());
            for (index, column) in table.columns.iter().enumerate() {
                columns.push((column.name.as_str(), row.get_ref(FIRST_COLUMN + index)?));
            }
            visit(row.get(ROWID)?, &columns, row.get_ref(EXTRA)?)?;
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
        let used_values = values.iter().take(statement.parameter_count());
        statement.execute(params_from_iter(used_values))?;
        Ok(())
    }
}
