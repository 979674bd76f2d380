//! Disarming turns through the archive.
//!
//! The archive gets only what is taken out of a row. A 2.x row also has the words of the turn, and a default pass must
//! not keep a second copy of those.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use rusqlite::types::ValueRef;

use super::bookmark::Bookmarks;
use super::sparing::Sparing;
use super::spent_revert::{self, SpentRevert};
use crate::agents::Removable;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::sessions;
use crate::agents::opencode::schema::turns::{self, ArmedTurn, Turn};
use crate::agents::opencode::schema::undo_rows::Taken;
use crate::agents::opencode::snapshots::swept;
use crate::archive::{Changed, Portion, Receipt, RowNote, Sink, StoredRow};
use crate::model::{SessionInfo, Turns};

/// One change rewrites at most this much, so that even the longest session fits into short transactions.
const BYTES_AT_ONCE: u64 = 1_000_000;

/// The disarming of some turns of one session.
struct Disarming<'a> {
    db: &'a Db<'a>,
    session: SessionInfo,
    turns: Vec<Turn>,
    /// The size of the rows that are written anew.
    bytes: u64,
}

impl Removable for Disarming<'_> {
    fn portions(&self) -> Vec<Portion> {
        vec![Portion { session: self.session.clone(), layout: self.db.name(), bytes: self.bytes, ..Portion::default() }]
    }

    fn read(&self, _portion: usize, sink: &mut Sink) -> Result<()> {
        for turn in &self.turns {
            let Some((disarmed, taken)) = turn.disarmed(self.db)? else { continue };
            let after = taken.after.as_deref().map_or(ValueRef::Null, ValueRef::from);
            let columns = [("id", turn.id.as_str().into()), ("taken", ValueRef::Text(&taken.text)), ("after", after)];
            let note = RowNote { shared: false, changed: Some(Changed::new("data", ValueRef::Text(&disarmed))) };
            sink.row(turn.rows.table, None, &columns, &note)?;
        }
        Ok(())
    }

    /// Turns that the session has taken since are the next pass's, and stand in the way of none of these.
    fn recheck(&mut self) -> Result<()> {
        Ok(())
    }

    fn remove_rows(&self, _archived: &Receipt) -> Result<()> {
        for turn in &self.turns {
            if let Some((disarmed, _)) = turn.disarmed(self.db)? {
                turn.set_data(self.db, &disarmed)?;
            }
        }
        Ok(())
    }

    fn remove_files(&mut self, _receipt: &mut Receipt) -> Result<()> {
        Ok(())
    }
}

/// What [`Disarming::read`] has archived of a row.
pub fn taken_from(row: &StoredRow) -> Option<Taken> {
    let after = row.get("after").and_then(|key| key.as_str().ok());
    let text = row.get("taken")?.as_bytes().ok()?.to_vec();
    Some(Taken { text, after: after.map(str::to_owned) })
}

/// The changes that disarm the turns that `which` means, and the spent reverts of the same projects.
pub fn disarmings<'a>(
    install: &Install,
    bookmarks: &Bookmarks,
    db: &'a Db<'a>,
    path: &Path,
    which: &Turns,
    precedes_start: bool,
) -> Result<Vec<Box<dyn Removable + 'a>>> {
    let armed = if *which == Turns::Swept { swept_turns(install, db)? } else { turns::by_session(db)? };
    let mut sparing = Sparing::new(install, db, precedes_start);
    let mut chosen = Vec::new();
    for (id, turns) in armed {
        // A row whose session is gone is disarmed too, since a repair may bring the session back.
        let session = sessions::info(db, &id)?.unwrap_or(SessionInfo { id, ..SessionInfo::default() });
        let is_meant = match which {
            Turns::WhileOff { losing_store } => {
                losing_store.contains(&session.project_id) || !sparing.spares(&session.id)?
            }
            _ => which.may_be_in(&session.project_id),
        };
        if is_meant {
            chosen.push((session, turns));
        }
    }
    record_witnesses(install, bookmarks, path, chosen.iter().flat_map(|(_, turns)| turns))?;
    let mut changes: Vec<Box<dyn Removable>> = Vec::new();
    for (session, turns) in chosen {
        for portion in in_portions(db, &session, turns) {
            changes.push(Box::new(portion));
        }
    }
    for id in spent_revert::sessions(db, &install.data, None)? {
        if let Some(session) = sessions::info(db, &id)?
            && *which != Turns::Swept
            && which.may_be_in(&session.project_id)
        {
            changes.push(Box::new(SpentRevert { db, session }));
        }
    }
    Ok(changes)
}

/// By session, the armed turns that need a snapshot which OpenCode has swept out of its store.
fn swept_turns(install: &Install, db: &Db) -> Result<BTreeMap<String, Vec<ArmedTurn>>> {
    let mut sessions: BTreeMap<String, Vec<ArmedTurn>> = BTreeMap::new();
    for (id, trees) in swept::find(db, &install.data, None, drop)?.into_values().flatten() {
        for armed in turns::of_session(db, &id)? {
            if armed.turn.needs_any(db, &trees)? {
                sessions.entry(id.clone()).or_default().push(armed);
            }
        }
    }
    Ok(sessions)
}

/// Adds the oldest of these turns in each table to the database's bookmark, before any of them is disarmed.
fn record_witnesses<'t>(
    install: &Install,
    bookmarks: &Bookmarks,
    path: &Path,
    turns: impl Iterator<Item = &'t ArmedTurn>,
) -> Result<()> {
    let mut oldest_by_table: BTreeMap<&str, &ArmedTurn> = BTreeMap::new();
    for armed in turns {
        let oldest = oldest_by_table.entry(armed.turn.rows.table).or_insert(armed);
        if armed.rowid < oldest.rowid {
            *oldest = armed;
        }
    }
    if oldest_by_table.is_empty() {
        return Ok(());
    }
    bookmarks.change(install, path, |bookmark| {
        for armed in oldest_by_table.values() {
            bookmark.add_witness(&armed.turn, &armed.session);
        }
    })
}

/// Splits a session's turns into changes of about [`BYTES_AT_ONCE`].
fn in_portions<'a>(db: &'a Db<'a>, session: &SessionInfo, turns: Vec<ArmedTurn>) -> Vec<Disarming<'a>> {
    let mut portions: Vec<Disarming> = Vec::new();
    for ArmedTurn { turn, bytes, .. } in turns {
        match portions.last_mut() {
            Some(last) if last.bytes + bytes <= BYTES_AT_ONCE => {
                last.turns.push(turn);
                last.bytes += bytes;
            }
            _ => portions.push(Disarming { db, session: session.clone(), turns: vec![turn], bytes }),
        }
    }
    portions
}
