//! A row by which a later pass can tell which rows of its table have been added since.

use anyhow::Result;
use rusqlite::OptionalExtension;
use serde::{Deserialize, Serialize};

use super::database::Db;
use crate::sqlite::lossy;

/// SQLite gives a new row a rowid above all that are there. So while this row has this rowid, no new row is below it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Anchor {
    pub rowid: i64,
    id: String,
}

impl Anchor {
    /// The row that has `later_rows` after it, if the table is that long.
    pub fn near_end(db: &Db, table: &str, later_rows: i64) -> Result<Option<Self>> {
        let sql = format!("SELECT rowid, id FROM {table} ORDER BY rowid DESC LIMIT 1 OFFSET ?1");
        let read = |row: &rusqlite::Row| Ok(Self { rowid: row.get(0)?, id: lossy(row, 1)?.unwrap_or_default() });
        Ok(db.connection.query_row(&sql, [later_rows], read).optional()?)
    }

    /// Whether the table still has this row under this rowid.
    pub fn holds(&self, db: &Db, table: &str) -> Result<bool> {
        let sql = format!("SELECT 1 FROM {table} WHERE rowid = ?1 AND id = ?2");
        Ok(db.connection.prepare_cached(&sql)?.exists((self.rowid, &self.id))?)
    }
}
