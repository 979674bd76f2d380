//! Undo of the rows that come back from the archive or a backup while snapshots are off.

use std::collections::BTreeSet;

use anyhow::Result;

use super::facts::UndoFact;
use super::sparing::Sparing;
use super::spent_revert;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::turns;
use crate::model::Problem;

/// Disarms a session that was restored while snapshots are off. Returns a warning if it had an armed turn.
pub fn disarm_restored_session(install: &Install, db: &Db, id: &str) -> Result<Option<Problem>> {
    for session in spent_revert::sessions(db, &install.data, Some(id))? {
        spent_revert::disarm(db, &session)?;
    }
    if turns::of_session(db, id)?.is_empty() || Sparing::new(install, db, false).spares(id)? {
        return Ok(None);
    }
    turns::disarm_restored(db, id, None)?;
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
