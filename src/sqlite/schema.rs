//! Describes the tables, columns and foreign keys of a database. They are read from the file and never assumed.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use anyhow::{Result, bail};
use rusqlite::Connection;

use super::{collect, strings};
use crate::model::Failure;

/// The names by which SQL can reach a rowid. A column of the same name hides one.
const ROWID_NAMES: [&str; 3] = ["rowid", "_rowid_", "oid"];

/// Quotes the name of a table, column or index for use in SQL.
pub fn quoted(identifier: &str) -> String {
    // This runs for every statement, and hardly any name has a quote, so the usual case allocates only once.
    let escaped = if identifier.contains('"') { &identifier.replace('"', "\"\"") } else { identifier };
    ["\"", escaped, "\""].concat()
}

/// A column as its table declares it.
#[derive(Debug)]
pub struct Column {
    pub name: String,
    pub declared_type: String,
    /// Whether an insert has to give a value, because the column is NOT NULL and has no default.
    pub is_required: bool,
    /// Whether it is part of the primary key.
    pub is_key: bool,
}

/// A table's columns, and the SQL that is needed to read them.
#[derive(Debug)]
pub struct Table {
    /// Generated columns are left out, because they cannot be written.
    pub columns: Vec<Column>,
    /// A name that reaches the rowid, if the table has one.
    pub rowid: Option<&'static str>,
    /// The quoted names of the columns, separated by commas.
    pub column_list: String,
    /// SQL for the bytes of one row. `octet_length` takes them from the row's header and loads no value.
    pub row_size: String,
}

impl Table {
    fn new(columns: Vec<Column>, rowid: Option<&'static str>) -> Self {
        let names: Vec<_> = columns.iter().map(|column| quoted(&column.name)).collect();
        let lengths: Vec<_> = names.iter().map(|name| format!("ifnull(octet_length({name}), 0)")).collect();
        Self { columns, rowid, column_list: names.join(", "), row_size: lengths.join(" + ") }
    }

    /// Whether the table has a column of this name.
    pub fn has(&self, column: &str) -> bool {
        self.columns.iter().any(|known| known.name == column)
    }
}

/// A foreign key from `child` to `parent`, with both column lists ready for SQL.
#[derive(Debug)]
pub struct Reference {
    pub child: String,
    /// The child's columns.
    pub from: String,
    pub parent: String,
    /// The parent's columns.
    pub to: String,
    /// Whether the key is declared ON DELETE CASCADE.
    pub cascades: bool,
}

/// The ordinary tables of the main database. Columns are read on first use, so that a pass with nothing to do
/// does not delay the agent's start.
pub struct Schema<'c> {
    pub connection: &'c Connection,
    tables: BTreeMap<String, OnceCell<Table>>,
    references: OnceCell<Vec<Reference>>,
}

impl<'c> Schema<'c> {
    pub fn read(connection: &'c Connection) -> Result<Self> {
        let sql = "SELECT name FROM main.sqlite_schema WHERE type = 'table' AND rootpage > 0";
        let names: Vec<String> = strings(connection, sql, [])?;
        let tables = names.into_iter().map(|name| (name, OnceCell::new())).collect();
        Ok(Self { connection, tables, references: OnceCell::new() })
    }

    /// Returns the names of the tables in alphabetical order.
    pub fn tables(&self) -> impl Iterator<Item = &str> {
        self.tables.keys().map(String::as_str)
    }

    pub fn has_table(&self, name: &str) -> bool {
        self.tables.contains_key(name)
    }

    /// Whether the table exists and has all of these columns.
    pub fn has_columns(&self, table: &str, columns: &[&str]) -> Result<bool> {
        if !self.has_table(table) {
            return Ok(false);
        }
        let table = self.table(table)?;
        Ok(columns.iter().all(|column| table.has(column)))
    }

    /// Returns SQL for a column that only some releases have: `column` if the table has it, and otherwise `NULL`.
    pub fn column_or_null(&self, table: &str, column: &'static str) -> Result<&'static str> {
        if self.has_columns(table, &[column])? { Ok(column) } else { Ok("NULL") }
    }

    /// Describes a table. Fails if the database does not have it.
    pub fn table(&self, name: &str) -> Result<&Table> {
        let Some(cached) = self.tables.get(name) else {
            bail!(Failure::NoSuchTable(name.to_string()));
        };
        if let Some(table) = cached.get() {
            return Ok(table);
        }
        let columns = self.read_columns(name)?;
        let rowid = self.rowid_name(name, &columns);
        Ok(cached.get_or_init(|| Table::new(columns, rowid)))
    }

    fn read_columns(&self, table: &str) -> rusqlite::Result<Vec<Column>> {
        let sql = "SELECT name, type, \"notnull\" AND dflt_value IS NULL, pk > 0 FROM pragma_table_info(?1, 'main')";
        collect(self.connection, sql, [table], |row| {
            Ok(Column { name: row.get(0)?, declared_type: row.get(1)?, is_required: row.get(2)?, is_key: row.get(3)? })
        })
    }

    /// Finds a name for the table's rowid that none of its columns hides.
    fn rowid_name(&self, table: &str, columns: &[Column]) -> Option<&'static str> {
        let is_column = |name: &str| columns.iter().any(|column| column.name.eq_ignore_ascii_case(name));
        let name = ROWID_NAMES.into_iter().find(|name| !is_column(name))?;
        // SQLite refuses this query for a table that was created WITHOUT ROWID.
        let sql = format!("SELECT {name} FROM main.{}", quoted(table));
        let has_rowid = self.connection.prepare(&sql).is_ok();
        if has_rowid { Some(name) } else { None }
    }

    /// Returns every foreign key whose parent table exists.
    pub fn references(&self) -> Result<&[Reference]> {
        if let Some(references) = self.references.get() {
            return Ok(references);
        }
        // A key that names no columns of its parent refers to the parent's primary key.
        let sql = r#"
            SELECT child.name, group_concat(printf('"%w"', key."from") ORDER BY key.seq), parent.name,
                   group_concat(printf('"%w"', coalesce(key."to",
                       (SELECT name FROM pragma_table_info(parent.name) WHERE pk = key.seq + 1))) ORDER BY key.seq),
                   key.on_delete = 'CASCADE'
            FROM main.sqlite_schema child, pragma_foreign_key_list(child.name) key
            JOIN main.sqlite_schema parent ON parent.type = 'table' AND parent.name = key."table" COLLATE NOCASE
            WHERE child.type = 'table' AND child.rootpage > 0
            GROUP BY child.name, key.id"#;
        let references = collect(self.connection, sql, [], |row| {
            Ok(Reference {
                child: row.get(0)?,
                from: row.get(1)?,
                parent: row.get(2)?,
                to: row.get(3)?,
                cascades: row.get(4)?,
            })
        })?;
        Ok(self.references.get_or_init(|| references))
    }
}
