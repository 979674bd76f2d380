//! What the records of a table look like, and putting one into the new database.

use anyhow::Result;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, params_from_iter};

use crate::sqlite::{Schema, collect, quoted};

struct Stored {
    name: String,
    declared_type: String,
    is_not_null: bool,
    has_default: bool,
    is_key: bool,
    is_generated: bool,
}

pub struct Shape {
    pub table: String,
    /// A name that reaches the rowid, if the table has one.
    pub rowid: Option<&'static str>,
    /// In the order of a record.
    columns: Vec<Stored>,
    /// The column that is the rowid by another name, and so is NULL in a record.
    alias: Option<usize>,
}

impl Shape {
    pub fn of_all(connection: &Connection) -> Result<Vec<Self>> {
        let schema = Schema::read(connection)?;
        schema.tables().map(|table| Self::of(&schema, table)).collect()
    }

    fn of(schema: &Schema, table: &str) -> Result<Self> {
        let rowid = schema.table(table)?.rowid;
        // A table without rowids stores its key first. A virtual column is not stored.
        let sql = "SELECT name, lower(type), \"notnull\", dflt_value IS NOT NULL, pk > 0, hidden > 0
                   FROM pragma_table_xinfo(?1) WHERE hidden <> 2 ORDER BY iif(?2 AND pk, pk - 10000, cid)";
        let columns: Vec<Stored> = collect(schema.connection, sql, (table, rowid.is_none()), |row| {
            Ok(Stored {
                name: row.get(0)?,
                declared_type: row.get(1)?,
                is_not_null: row.get(2)?,
                has_default: row.get(3)?,
                is_key: row.get(4)?,
                is_generated: row.get(5)?,
            })
        })?;
        let has_one_key = rowid.is_some() && columns.iter().filter(|column| column.is_key).count() == 1;
        let alias = columns.iter().position(|column| has_one_key && column.is_key && column.declared_type == "integer");
        Ok(Self { table: table.into(), rowid, columns, alias })
    }

    pub fn column_names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }

    /// Whether each value has its column's type. A record from before a column was added is shorter.
    pub fn fits(&self, values: &[ValueRef]) -> bool {
        let suits = |(index, column): (usize, &Stored)| {
            let is = |kind| column.declared_type.contains(kind);
            match values.get(index) {
                None => !column.is_not_null || column.has_default,
                Some(ValueRef::Null) => !column.is_not_null || self.alias == Some(index),
                Some(ValueRef::Integer(_) | ValueRef::Real(_)) => !is("text"),
                Some(ValueRef::Text(_)) => !is("int") && !is("real") && !is("blob"),
                Some(ValueRef::Blob(_)) => !is("int") && !is("real") && !is("text"),
            }
        };
        values.len() <= self.columns.len() && self.columns.iter().enumerate().all(suits)
    }

    pub fn fits_exactly(&self, values: &[ValueRef]) -> bool {
        values.len() == self.columns.len() && self.fits(values)
    }

    /// False if it is no row of this table, or the table has it already.
    pub fn insert(&self, into: &Connection, rowid: Option<i64>, values: &[ValueRef]) -> Result<bool> {
        let has_garbled_key = self.columns.iter().zip(values).any(|(column, value)| column.is_key && is_garbled(value));
        if values.len() > self.columns.len() || has_garbled_key {
            return Ok(false);
        }
        let own = self.columns.iter().zip(values).enumerate();
        let own = own.filter(|(index, (column, _))| !column.is_generated && self.alias != Some(*index));
        let own = own.map(|(_, (column, value))| (quoted(&column.name), *value));
        let rowid = self.rowid.zip(rowid).map(|(name, rowid)| (name.to_owned(), ValueRef::Integer(rowid)));
        let (names, values): (Vec<_>, Vec<_>) = own.chain(rowid).unzip();
        let marks = vec!["?"; names.len()].join(",");
        let sql = format!("INSERT OR IGNORE INTO {} ({}) VALUES ({marks})", quoted(&self.table), names.join(","));
        Ok(into.prepare_cached(&sql)?.execute(params_from_iter(values))? > 0)
    }
}

/// Text that zeros or noise have run over.
pub fn is_garbled(value: &ValueRef) -> bool {
    matches!(value, ValueRef::Text(text) if text.contains(&0) || str::from_utf8(text).is_err())
}
