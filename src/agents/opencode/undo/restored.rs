//! Undo of the rows that come back from the archive or a backup while snapshots are off.

use std::collections::BTreeSet;

use anyhow::Result;

use super::sparing::Sparing;
use super::{spent_revert, turns};
use crate::agents::opencode::OpenCode;
use crate::agents::opencode::database::Db;
use crate::model::Problem;

impl OpenCode {
    /// Call it while snapshots are off. Returns a warning if a turn was armed.
    pub(in crate::agents::opencode) fn disarm_restored_session(&self, db: &Db, id: &str) -> Result<Option<Problem>> {
        for session in spent_revert::sessions(db, &self.data, Some(id))? {
            spent_revert::disarm(db, &session)?;
        }
        if turns::of_session(db, id)?.is_empty() || Sparing::new(self, db, false).spares(id)? {
            return Ok(None);
        }
        turns::disarm_restored(db, id, None)?;
        Ok(Some(self.restored_while_off()))
    }

    /// The same for every session of a backup.
    pub(in crate::agents::opencode) fn disarm_restored_database(&self, db: &Db) -> Result<Option<Problem>> {
        for session in spent_revert::sessions(db, &self.data, None)? {
            spent_revert::disarm(db, &session)?;
        }
        let armed: BTreeSet<String> = turns::by_session(db)?.into_keys().collect();
        let mut sparing = Sparing::new(self, db, false);
        let mut warning = None;
        for session in armed {
            if !sparing.spares(&session)? {
                turns::disarm_restored(db, &session, None)?;
                warning = Some(self.restored_while_off());
            }
        }
        Ok(warning)
    }

    fn restored_while_off(&self) -> Problem {
        let flag = self.edition.id.flag();
        Problem::new("snapshots are off, so Undo of a restored turn leaves the files as they are")
            .hint(format!("`clean{flag} --snapshots enable` gives it back, for as long as the snapshots are there"))
    }
}
