//! Undo of the rows that come back from the archive or a backup while snapshots are off.

use std::collections::BTreeSet;

use anyhow::Result;

use super::facts::UndoFact;
use super::sparing::Sparing;
use super::spent_revert;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::turns::{self, ArmedTurn};
use crate::model::Problem;

/// The turns of a session that were armed before rows came back into it.
///
/// A restore leaves them as they are. They have snapshots of their own, and the archive has no copy of what arms them.
pub struct ArmedBefore<'a> {
    session: &'a str,
    /// The table and the id of each row.
    turns: BTreeSet<(&'static str, String)>,
}

impl<'a> ArmedBefore<'a> {
    pub fn find(db: &Db, session: &'a str) -> Result<Self> {
        let armed = turns::of_session(db, session)?;
        Ok(Self { session, turns: armed.into_iter().map(|armed| (armed.turn.rows.table, armed.turn.id)).collect() })
    }

    /// The turns that have been armed since.
    fn others(&self, db: &Db) -> Result<Vec<ArmedTurn>> {
        let mut armed = turns::of_session(db, self.session)?;
        armed.retain(|armed| !self.turns.contains(&(armed.turn.rows.table, armed.turn.id.clone())));
        Ok(armed)
    }

    /// Disarms the turns that have come back armed. Returns whether there were any.
    pub fn disarm_others(&self, db: &Db) -> Result<bool> {
        let others = self.others(db)?;
        for ArmedTurn { turn, .. } in &others {
            if let Some((disarmed, _)) = turn.disarmed(db)? {
                turn.set_data(db, &disarmed)?;
            }
        }
        Ok(!others.is_empty())
    }
}

/// Disarms what has come back into a session while snapshots are off. Returns a warning if that had an armed turn.
pub fn disarm_restored_session(install: &Install, db: &Db, armed_before: &ArmedBefore) -> Result<Option<Problem>> {
    let id = armed_before.session;
    for session in spent_revert::sessions(db, &install.data, Some(id))? {
        spent_revert::disarm(db, &session)?;
    }
    if armed_before.others(db)?.is_empty() || Sparing::new(install, db, false).spares(id)? {
        return Ok(None);
    }
    armed_before.disarm_others(db)?;
    Ok(Some(restored_while_off(install)))
}

/// Disarms every session of a backup that was put back while snapshots are off. Returns a warning if any had an armed
/// turn.
pub fn disarm_restored_database(install: &Install, db: &Db) -> Result<Option<Problem>> {
    for session in spent_revert::sessions(db, &install.data, None)? {
        spent_revert::disarm(db, &session)?;
    }
    let armed: BTreeSet<String> = turns::by_session(db)?.into_keys().collect();
    let mut sparing = Sparing::new(install, db, false);
    let mut warning = None;
    for session in armed {
        if !sparing.spares(&session)? {
            turns::disarm_restored(db, &session, None)?;
            warning = Some(restored_while_off(install));
        }
    }
    Ok(warning)
}

fn restored_while_off(install: &Install) -> Problem {
    Problem::of(UndoFact::RestoredWhileSnapshotsAreOff { agent: install.edition.id })
}
