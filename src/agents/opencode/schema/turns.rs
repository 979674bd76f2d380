//! Finding the armed rows of a database, and changing one.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use anyhow::{Context, Result};
use rusqlite::OptionalExtension;

use super::database::Db;
use super::undo_rows::{Taken, UndoRows};
use crate::sqlite::{self, lossy, unsigned};

/// A row that Undo works from.
#[derive(Clone)]
pub struct Turn {
    pub rows: &'static UndoRows,
    pub id: String,
}

pub struct ArmedTurn {
    pub turn: Turn,
    pub session: String,
    pub rowid: i64,
    pub bytes: u64,
}

impl Turn {
    /// `None` if the row is gone.
    pub fn data(&self, db: &Db) -> Result<Option<Vec<u8>>> {
        let sql = format!("SELECT CAST(data AS BLOB) FROM {} WHERE id = ?1", self.rows.table);
        let data = db.connection.prepare_cached(&sql)?.query_row([&self.id], |row| row.get(0)).optional()?;
        Ok(data.flatten())
    }

    pub fn set_data(&self, db: &Db, data: &[u8]) -> Result<()> {
        let sql = format!("UPDATE {} SET data = CAST(?2 AS TEXT) WHERE id = ?1", self.rows.table);
        db.connection.prepare_cached(&sql)?.execute((&self.id, data))?;
        Ok(())
    }

    pub fn is_armed(&self, db: &Db) -> Result<bool> {
        db.exists(&format!("SELECT 1 FROM {} WHERE id = ?1 AND {}", self.rows.table, self.rows.is_armed()), &self.id)
    }

    /// What the row is once disarmed, and what that takes from it. `None` if it has gone or is harmless by now.
    pub fn disarmed(&self, db: &Db) -> Result<Option<(Vec<u8>, Taken)>> {
        if !self.is_armed(db)? {
            return Ok(None);
        }
        let disarmed = self.data(db)?.and_then(|data| self.rows.disarm(&data));
        disarmed.map(Some).with_context(|| format!("the row {} of {} cannot be read", self.id, self.rows.table))
    }

    /// Whether it needs any of these trees.
    pub fn needs_any(&self, db: &Db, trees: &BTreeSet<String>) -> Result<bool> {
        let data = self.data(db)?.unwrap_or_default();
        Ok(self.rows.trees_of(&data).iter().any(|tree| trees.contains(tree)))
    }
}

/// Visits the armed rows from the rowid `first` on, in order, until `visit` breaks off. Says whether it did.
pub fn each_from(
    db: &Db,
    rows: &'static UndoRows,
    first: i64,
    mut visit: impl FnMut(ArmedTurn) -> Result<ControlFlow<()>>,
) -> Result<ControlFlow<()>> {
    let sql = format!("{} NOT INDEXED WHERE rowid >= ?1 AND {}", select(rows), rows.is_armed());
    let mut statement = db.connection.prepare(&sql)?;
    let mut found = statement.query([first])?;
    while let Some(row) = found.next()? {
        if visit(read(rows, row)?)?.is_break() {
            return Ok(ControlFlow::Break(()));
        }
    }
    Ok(ControlFlow::Continue(()))
}

/// Every armed row, by session. It reads the tables whole.
pub fn by_session(db: &Db) -> Result<BTreeMap<String, Vec<ArmedTurn>>> {
    let mut sessions: BTreeMap<String, Vec<ArmedTurn>> = BTreeMap::new();
    for rows in db.undo_rows()? {
        let _never_broken_off = each_from(db, rows, i64::MIN, |armed| {
            sessions.entry(armed.session.clone()).or_default().push(armed);
            Ok(ControlFlow::Continue(()))
        })?;
    }
    Ok(sessions)
}

pub fn of_session(db: &Db, session: &str) -> Result<Vec<ArmedTurn>> {
    let mut turns = Vec::new();
    for rows in db.undo_rows()? {
        let sql = format!("{} WHERE session_id = ?1 AND {}", select(rows), rows.is_armed());
        turns.extend(sqlite::collect::<_, Vec<_>>(db.connection, &sql, [session], |row| read(rows, row))?);
    }
    Ok(turns)
}

/// For rows that have just come back from the archive or a backup, which still has them: disarms every turn of the
/// session, or those with one of these `trees`. Says whether any was armed.
pub fn disarm_restored(db: &Db, session: &str, trees: Option<&BTreeSet<String>>) -> Result<bool> {
    let mut was_armed = false;
    for ArmedTurn { turn, .. } in of_session(db, session)? {
        if let Some(trees) = trees
            && !turn.needs_any(db, trees)?
        {
            continue;
        }
        if let Some((disarmed, _)) = turn.disarmed(db)? {
            turn.set_data(db, &disarmed)?;
            was_armed = true;
        }
    }
    Ok(was_armed)
}

fn select(rows: &UndoRows) -> String {
    format!("SELECT id, session_id, rowid, octet_length(data) FROM {}", rows.table)
}

fn read(rows: &'static UndoRows, row: &rusqlite::Row) -> rusqlite::Result<ArmedTurn> {
    Ok(ArmedTurn {
        turn: Turn { rows, id: lossy(row, 0)?.unwrap_or_default() },
        session: lossy(row, 1)?.unwrap_or_default(),
        rowid: row.get(2)?,
        bytes: unsigned(row, 3)?,
    })
}
