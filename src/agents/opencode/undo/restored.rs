//! Undo of the rows that come back from the archive or a backup while snapshots are off.

use std::collections::BTreeSet;

use anyhow::Result;

use super::sparing::Sparing;
use super::spent_revert;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::turns;
use crate::model::Problem;

/// Call it while snapshots are off. Returns a warning if a turn was armed.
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

/// The same for every session of a backup.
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
    let flag = install.edition.id.flag();
    Problem::new("snapshots are off, so Undo of a restored turn leaves the files as they are")
        .hint(format!("`clean{flag} --snapshots enable` gives it back, for as long as the snapshots are there"))
}
