//! Deals with the rollback journal that a killed writer leaves beside a database that is not in WAL mode.

use std::io::Read;
use std::path::Path;

use anyhow::{Result, bail};

use super::{Access, SqliteFact, Writer, is_locked, with_suffix};
use crate::model::{Pages, Place, Problem};
use crate::sys::{self, HomeLock};

/// Whether the database has a journal with an unfinished transaction, which SQLite calls a hot journal.
fn has_hot_journal(database: &Path) -> bool {
    let Ok(mut journal) = Place::of_file(&with_suffix(database, "-journal")).open() else {
        return false;
    };
    // SQLite zeroes the start of a journal that it keeps after a commit.
    let mut first_byte = [0];
    journal.read(&mut first_byte).is_ok() && first_byte != [0]
}

/// Fails if a transaction was interrupted. Call it before using an idle database without locks, because SQLite then
/// does not roll that transaction back.
pub(super) fn require_no_hot_journal(database: &Path) -> Result<()> {
    if has_hot_journal(database) {
        bail!(Problem::of(SqliteFact::InterruptedTransaction));
    }
    Ok(())
}

/// Rolls back an interrupted transaction, as the agent's next start would. It does nothing if its writer may be alive.
pub fn roll_back_interrupted(_lock: &HomeLock, database: &Path) -> Result<()> {
    let database = &sys::real_path(database)?;
    if has_hot_journal(database) && sys::untrusted_locks(database).is_none() && !is_locked(database)? {
        // SQLite rolls back when a connection that may write first reads the file.
        let writer = Writer::open(database, Access::Shared, None)?;
        Pages::read(&writer.connection)?;
    }
    Ok(())
}
