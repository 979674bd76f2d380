//! What a database holds, read from the file and never assumed.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use anyhow::Result;
use rusqlite::Connection;

use super::{collect, strings};

pub fn quoted(identifier: &str) -> String {
    let escaped = if identifier.contains('"') { &identifier.replace('"', "\"\"") } else { identifier };
    ["\"", escaped, "\""].concat()
}

#[derive(Debug)]
pub struct Column {
    pub name: String,
    pub declared_type: String,
    /// NOT NULL and without a default: an insert has to name it.
    pub is_required: bool,
    pub is_key: bool,
}

#[derive(Debug)]
pub struct Table {
    /// Without generated columns, which cannot be written.
    pub columns: Vec<Column>,
    /// A name that reaches the rowid, if the table has one.
    pub rowid: Option<&'static str>,
    /// The columns, as SQL.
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

    pub fn has(&self, column: &str) -> bool {
        self.columns.iter().any(|known| known.name == column)
    }
}

/// A foreign key from `child` to `parent`, with both column lists ready for SQL.
#[derive(Debug)]
pub struct Reference {
    pub child: String,
    pub from: String,
    pub parent: String,
    pub to: String,
    pub cascades: bool,
}

/// The ordinary tables of the main database. Columns are read on first use, to keep a quiet start quick.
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

    pub fn tables(&self) -> impl Iterator<Item = &str> {
        self.tables.keys().map(String::as_str)
    }

    pub fn has_table(&self, name: &str) -> bool {
        self.tables.contains_key(name)
    }

    pub fn has_columns(&self, table: &str, columns: &[&str]) -> Result<bool> {
        Ok(self.has_table(table) && {
            let table = self.table(table)?;
            columns.iter().all(|column| table.has(column))
        })
    }

    /// `column` if the table has it, else `NULL`: for columns that only some releases have.
    pub fn column_or_null(&self, table: &str, column: &'static str) -> Result<&'static str> {
        Ok(if self.has_columns(table, &[column])? { column } else { "NULL" })
    }

    pub fn table(&self, name: &str) -> Result<&Table> {
        let cell = self.tables.get(name).ok_or_else(|| anyhow::anyhow!("the database has no table {name}"))?;
        if let Some(table) = cell.get() {
            return Ok(table);
        }
        let sql = "SELECT name, type, \"notnull\" AND dflt_value IS NULL, pk > 0 FROM pragma_table_info(?1, 'main')";
        let columns: Vec<Column> = collect(self.connection, sql, [name], |row| {
            Ok(Column { name: row.get(0)?, declared_type: row.get(1)?, is_required: row.get(2)?, is_key: row.get(3)? })
        })?;
        let is_free = |alias: &&str| !columns.iter().any(|column| column.name.eq_ignore_ascii_case(alias));
        let exists =
            |alias: &&str| self.connection.prepare(&format!("SELECT {alias} FROM main.{}", quoted(name))).is_ok();
        let rowid = ["rowid", "_rowid_", "oid"].into_iter().find(is_free).filter(exists);
        Ok(cell.get_or_init(|| Table::new(columns, rowid)))
    }

    pub fn references(&self) -> Result<&[Reference]> {
        if let Some(references) = self.references.get() {
            return Ok(references);
        }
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
