//! What the records of a table look like, and how one is inserted into the new database.

use anyhow::Result;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, params_from_iter};

use crate::sqlite::{Schema, collect, quoted};

/// The layout of one table's records.
#[derive(Clone)]
pub struct Shape {
    pub table: String,
    /// A name by which SQL can refer to the rowid, if the table has one.
    pub rowid: Option<&'static str>,
    /// The columns in the order in which a record has their values.
    columns: Vec<Column>,
    /// The position of the INTEGER PRIMARY KEY. That column is the rowid by another name, so a record has NULL for it.
    rowid_alias: Option<usize>,
}

/// A column whose value is stored in the record.
#[derive(Clone)]
struct Column {
    name: String,
    /// The type from the table's definition, in lower case.
    declared_type: String,
    is_not_null: bool,
    has_default: bool,
    is_key: bool,
    is_generated: bool,
}

impl Shape {
    /// The shape of each table of a database.
    pub fn of_all(connection: &Connection) -> Result<Vec<Self>> {
        let schema = Schema::read(connection)?;
        schema.tables().map(|table| Self::of(&schema, table)).collect()
    }

    fn of(schema: &Schema, table: &str) -> Result<Self> {
        let rowid = schema.table(table)?.rowid;
        // A virtual generated column (hidden = 2) is not stored. A table without rowids stores its key first, and
        // subtracting 10000 sorts the key's columns before all others.
        let sql = "SELECT name, lower(type), \"notnull\", dflt_value IS NOT NULL, pk > 0, hidden > 0
                   FROM pragma_table_xinfo(?1) WHERE hidden <> 2 ORDER BY iif(?2 AND pk, pk - 10000, cid)";
        let columns: Vec<Column> = collect(schema.connection, sql, (table, rowid.is_none()), |row| {
            Ok(Column {
                name: row.get(0)?,
                declared_type: row.get(1)?,
                is_not_null: row.get(2)?,
                has_default: row.get(3)?,
                is_key: row.get(4)?,
                is_generated: row.get(5)?,
            })
        })?;
        let key_columns = columns.iter().filter(|column| column.is_key).count();
        let rowid_alias = if rowid.is_some() && key_columns == 1 {
            columns.iter().position(|column| column.is_key && column.declared_type == "integer")
        } else {
            None
        };
        Ok(Self { table: table.to_owned(), rowid, columns, rowid_alias })
    }

    pub fn column_names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }

    /// Whether each value suits its column. There may be fewer values than columns, as in a record that was written
    /// before a column was added.
    pub fn fits(&self, values: &[ValueRef]) -> bool {
        values.len() <= self.columns.len()
            && (0..self.columns.len()).all(|position| self.suits_column(position, values.get(position)))
    }

    /// Whether each column has a value, and each value suits its column.
    pub fn fits_exactly(&self, values: &[ValueRef]) -> bool {
        values.len() == self.columns.len() && self.fits(values)
    }

    /// Whether the column at `position` would normally hold this value. `None` means that the record ends before it.
    fn suits_column(&self, position: usize, value: Option<&ValueRef>) -> bool {
        let column = &self.columns[position];
        let is_declared = |type_name| column.declared_type.contains(type_name);
        match value {
            None => !column.is_not_null || column.has_default,
            Some(ValueRef::Null) => !column.is_not_null || self.rowid_alias == Some(position),
            Some(ValueRef::Integer(_) | ValueRef::Real(_)) => !is_declared("text"),
            Some(ValueRef::Text(_)) => !is_declared("int") && !is_declared("real") && !is_declared("blob"),
            Some(ValueRef::Blob(_)) => !is_declared("int") && !is_declared("real") && !is_declared("text"),
        }
    }

    /// Inserts a record as a row. Returns false if it cannot be a row of this table, or the table has it already.
    pub fn insert(&self, into: &Connection, rowid: Option<i64>, values: &[ValueRef]) -> Result<bool> {
        let has_garbled_key = self.columns.iter().zip(values).any(|(column, value)| column.is_key && is_garbled(value));
        if values.len() > self.columns.len() || has_garbled_key {
            return Ok(false);
        }
        let mut names = Vec::new();
        let mut parameters = Vec::new();
        for (position, (column, value)) in self.columns.iter().zip(values).enumerate() {
            // SQLite computes a generated column itself, and the alias gets its value from the rowid.
            if !column.is_generated && self.rowid_alias != Some(position) {
                names.push(quoted(&column.name));
                parameters.push(*value);
            }
        }
        if let Some(rowid_name) = self.rowid
            && let Some(rowid) = rowid
        {
            names.push(rowid_name.to_owned());
            parameters.push(ValueRef::Integer(rowid));
        }
        let placeholders = vec!["?"; names.len()].join(",");
        let sql =
            format!("INSERT OR IGNORE INTO {} ({}) VALUES ({placeholders})", quoted(&self.table), names.join(","));
        let inserted_rows = into.prepare_cached(&sql)?.execute(params_from_iter(parameters))?;
        Ok(inserted_rows > 0)
    }

    /// Inserts a record under a new rowid, if the table has a key by which a second copy of a row would be refused.
    pub fn insert_anew(&self, into: &Connection, values: &[ValueRef]) -> Result<bool> {
        let has_own_key = self.rowid_alias.is_none() && self.columns.iter().any(|column| column.is_key);
        Ok(has_own_key && self.insert(into, None, values)?)
    }
}

/// Whether the value is a text that has been partly overwritten, which shows as zero bytes or invalid UTF-8.
pub fn is_garbled(value: &ValueRef) -> bool {
    match value {
        ValueRef::Text(text) => text.contains(&0) || str::from_utf8(text).is_err(),
        _ => false,
    }
}
