//! Finding the rows of a database that Undo would act on, and changing one. `undo_rows.rs` explains armed and disarmed.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use anyhow::{Result, ensure};
use rusqlite::OptionalExtension;

use super::database::Db;
use super::undo_rows::{Taken, UndoRows};
use crate::model::Failure;
use crate::sqlite::{self, lossy, unsigned};

/// A row that Undo works from.
#[derive(Clone)]
pub struct Turn {
    pub rows: &'static UndoRows,
    pub id: String,
}

/// A turn that was armed when its row was read.
pub struct ArmedTurn {
    pub turn: Turn,
    pub session: String,
    pub rowid: i64,
    /// The size of the row's JSON.
    pub bytes: u64,
}

impl Turn {
    /// Reads the row's JSON, or returns `None` if the row is gone.
    pub fn data(&self, db: &Db) -> Result<Option<Vec<u8>>> {
        let sql = format!("SELECT CAST(data AS BLOB) FROM {} WHERE id = ?1", self.rows.table);
        let mut statement = db.connection.prepare_cached(&sql)?;
        let data = statement.query_row([&self.id], |row| row.get(0)).optional()?;
        Ok(data.flatten())
    }

    pub fn set_data(&self, db: &Db, data: &[u8]) -> Result<()> {
        let sql = format!("UPDATE {} SET data = CAST(?2 AS TEXT) WHERE id = ?1", self.rows.table);
        db.connection.prepare_cached(&sql)?.execute((&self.id, data))?;
        Ok(())
    }

    pub fn is_armed(&self, db: &Db) -> Result<bool> {
        let sql = format!("SELECT 1 FROM {} WHERE id = ?1 AND {}", self.rows.table, self.rows.is_armed());
        db.exists(&sql, &self.id)
    }

    /// Returns the row's JSON as it would be once disarmed, and what that takes out of it. Nothing is written. It
    /// returns `None` if the row is gone or is no longer armed.
    pub fn disarmed(&self, db: &Db) -> Result<Option<(Vec<u8>, Taken)>> {
        if !self.is_armed(db)? {
            return Ok(None);
        }
        let disarmed = self.data(db)?.and_then(|data| self.rows.disarm(&data));
        ensure!(
            disarmed.is_some(),
            Failure::UnreadableRow { id: self.id.to_string(), table: self.rows.table.to_string() }
        );
        Ok(disarmed)
    }

    /// Whether undoing this turn needs any of these git trees.
    pub fn needs_any(&self, db: &Db, trees: &BTreeSet<String>) -> Result<bool> {
        let data = self.data(db)?.unwrap_or_default();
        Ok(self.rows.trees_of(&data).iter().any(|tree| trees.contains(tree)))
    }
}

/// Visits the armed rows from the rowid `first` on, in order. It stops, and returns `Break`, as soon as `visit` does.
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
        let armed = read(rows, row)?;
        if visit(armed)?.is_break() {
            return Ok(ControlFlow::Break(()));
        }
    }
    Ok(ControlFlow::Continue(()))
}

/// Returns every armed row, by the id of its session. This reads the whole tables.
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

/// Returns the armed rows of one session.
pub fn of_session(db: &Db, session: &str) -> Result<Vec<ArmedTurn>> {
    let mut turns = Vec::new();
    for rows in db.undo_rows()? {
        let sql = format!("{} WHERE session_id = ?1 AND {}", select(rows), rows.is_armed());
        let found: Vec<ArmedTurn> = sqlite::collect(db.connection, &sql, [session], |row| read(rows, row))?;
        turns.extend(found);
    }
    Ok(turns)
}

/// Disarms every turn of the session or, if `trees` is given, the turns that need one of them. It returns whether it
/// disarmed any.
///
/// What is taken out is not saved, so this is only for rows that have just come back from the archive or a backup,
/// which still has them whole.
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

/// The start of a query whose rows [`read`] takes.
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
