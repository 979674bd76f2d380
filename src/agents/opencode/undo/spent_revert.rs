//! Pending reverts whose Redo has no file to bring back.
//!
//! With snapshots off, 2.x fails the Redo of every revert that names a snapshot, even of one that changed no file.
//! Without that name its Redo brings the messages back, which is all that it could have done.

use std::collections::HashSet;

use anyhow::Result;
use rusqlite::OptionalExtension;
use rusqlite::types::ValueRef;

use crate::agents::Removable;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::rewrite;
use crate::agents::opencode::snapshots::reverts;
use crate::archive::{Changed, Portion, Receipt, RowNote, Sink};
use crate::model::{Place, SessionInfo};
use crate::sqlite;

const NAMES_A_SNAPSHOT: &str = "CASE WHEN json_valid(revert) THEN revert ->> 'snapshot' IS NOT NULL END";

/// SQL for the session's revert once it is disarmed.
fn revert_without_snapshot() -> String {
    rewrite::without_member("revert", "snapshot")
}

/// The sessions that have such a revert. If `only` names a session, no other is looked at.
pub fn sessions(db: &Db, data: &Place, only: Option<&str>) -> Result<Vec<String>> {
    let generation = db.current();
    if !generation.redo_needs_snapshots {
        return Ok(Vec::new());
    }
    let scope = if only.is_some() { "id = ?1" } else { "?1 IS NULL" };
    let sql = format!("SELECT id FROM {} WHERE {scope} AND {NAMES_A_SNAPSHOT}", generation.sessions);
    let mut ids: Vec<String> = sqlite::strings(db.connection, &sql, [only])?;
    if !ids.is_empty() {
        let needed = reverts::needing_store(db, generation, data, None)?;
        let needed: HashSet<_> = needed.into_iter().map(|revert| revert.session).collect();
        ids.retain(|id| !needed.contains(id));
    }
    Ok(ids)
}

/// Takes the name of the snapshot out of a session's revert.
pub fn disarm(db: &Db, session: &str) -> Result<()> {
    let table = db.current().sessions;
    let disarmed = revert_without_snapshot();
    let sql = format!("UPDATE {table} SET revert = {disarmed} WHERE id = ?1 AND {NAMES_A_SNAPSHOT}");
    db.connection.prepare_cached(&sql)?.execute([session])?;
    Ok(())
}

/// The disarming of one session's revert, which goes through the archive like any other change.
pub struct SpentRevert<'a> {
    pub db: &'a Db<'a>,
    pub session: SessionInfo,
}

impl Removable for SpentRevert<'_> {
    fn portions(&self) -> Vec<Portion> {
        vec![Portion { session: self.session.clone(), layout: self.db.name(), ..Portion::default() }]
    }

    fn read(&self, _portion: usize, sink: &mut Sink) -> Result<()> {
        let table = self.db.current().sessions;
        let id = self.session.id.as_str();
        let sql = format!(
            "SELECT revert ->> 'snapshot', {} FROM {table} WHERE id = ?1 AND {NAMES_A_SNAPSHOT}",
            revert_without_snapshot()
        );
        let read = |row: &rusqlite::Row| Ok((sqlite::lossy(row, 0)?, sqlite::lossy(row, 1)?));
        let Some((Some(tree), Some(disarmed))) = self.db.connection.query_row(&sql, [id], read).optional()? else {
            return Ok(());
        };
        let note = RowNote { shared: false, changed: Some(Changed::new("revert", disarmed.as_str().into())) };
        sink.row(table, None, &[("id", id.into()), ("taken", ValueRef::from(tree.as_str()))], &note)
    }

    /// A revert that has changed meanwhile no longer reads as it was archived, which the caller checks.
    fn recheck(&mut self) -> Result<()> {
        Ok(())
    }

    fn remove_rows(&self, _archived: &Receipt) -> Result<()> {
        disarm(self.db, &self.session.id)
    }

    fn remove_files(&mut self, _receipt: &mut Receipt) -> Result<()> {
        Ok(())
    }
}
