//! The rollback journal of a database that is not in WAL mode, left by a killed writer.

use std::io::Read;
use std::path::Path;

use anyhow::{Result, bail};

use super::{Access, Writer, is_locked, with_suffix};
use crate::model::{Pages, Place, Problem};
use crate::sys;

/// SQLite zeroes the start of a journal that it keeps after a commit.
fn is_hot(database: &Path) -> bool {
    let mut first = [0];
    let read = Place::of_file(&with_suffix(database, "-journal")).open().and_then(|mut file| file.read(&mut first));
    read.is_ok() && first != [0]
}

/// For an idle database that is about to be read without locks, and so without recovery.
pub(super) fn require_none(database: &Path) -> Result<()> {
    if is_hot(database) {
        let problem = Problem::new("a transaction was interrupted, and its -journal file has the way back");
        bail!(problem.hint("keep that file; `clean`, or the agent's next start, rolls the transaction back"));
    }
    Ok(())
}

/// Does what the owner's next start would do.
pub fn roll_back_interrupted(_lock: &sys::HomeLock, database: &Path) -> Result<()> {
    let database = &sys::real_path(database)?;
    if is_hot(database) && sys::untrusted_locks(database).is_none() && !is_locked(database)? {
        Pages::read(&Writer::open(database, Access::Shared, None)?.connection)?;
    }
    Ok(())
}
