//! Opens and configures the SQLite connections that may write, and runs checkpoints on them.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use rusqlite::config::DbConfig;
use rusqlite::ffi::{SQLITE_IOERR_SHMMAP, SQLITE_IOERR_SHMOPEN, SQLITE_IOERR_SHMSIZE};
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::{SqliteFact, has_code};
use crate::model::busy;

/// How long a statement waits for a lock that another process holds.
pub(super) const BUSY_TIMEOUT: Duration = Duration::from_secs(10);
const CACHED_STATEMENTS: usize = 128;

/// Opens a connection that shares the database with other processes.
pub(super) fn connect(path: &Path) -> Result<Connection> {
    let connection = open(path)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    configure(&connection).map_err(busy_if_locked)?;
    // The first read maps the WAL's index, and so shows whether this disk allows that.
    data_version(&connection).map_err(busy_if_locked)?;
    Ok(connection)
}

/// Opens a connection that holds the exclusive lock, and so keeps the WAL's index in its own memory.
///
/// It is for a disk on which the `-shm` file cannot be made, such as a full one. No agent can start there, so the lock
/// keeps nobody out who would have got in.
pub(super) fn connect_exclusively(path: &Path) -> Result<Connection> {
    let connection = open(path)?;
    connection.busy_timeout(Duration::ZERO)?;
    let locked = connection.execute_batch("PRAGMA main.locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT");
    if let Err(error) = locked {
        return Err(busy_if_locked(error.into()));
    }
    configure(&connection)?;
    Ok(connection)
}

fn open(path: &Path) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    // SQLite's checkpoint on close takes the exclusive lock, and would also write to a file that we refused to change.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    Ok(connection)
}

fn configure(connection: &Connection) -> Result<()> {
    // Foreign keys are off so that no deletion cascades. Every row that goes is then one that we named and archived.
    connection.execute_batch(
        "PRAGMA foreign_keys = OFF; PRAGMA secure_delete = OFF; PRAGMA synchronous = FULL;
         PRAGMA temp_store = MEMORY; PRAGMA cache_size = -8000; PRAGMA wal_autocheckpoint = 0",
    )?;
    // On macOS a plain sync leaves the pages in the drive's cache.
    connection.execute_batch("PRAGMA fullfsync = ON; PRAGMA checkpoint_fullfsync = ON")?;
    Ok(())
}

/// Turns SQLite's "database is locked" into a reason to wait. Any other error stays as it is.
fn busy_if_locked(error: anyhow::Error) -> anyhow::Error {
    if has_code(&error, &[ErrorCode::DatabaseBusy]) { busy(SqliteFact::OpenedByAnotherProcess) } else { error }
}

/// Whether the error says that the `-shm` file could not be created, grown or mapped.
pub(super) fn lacks_shared_memory(error: &anyhow::Error) -> bool {
    let Some(failure) = error.downcast_ref::<rusqlite::Error>().and_then(rusqlite::Error::sqlite_error) else {
        return false;
    };
    [SQLITE_IOERR_SHMOPEN, SQLITE_IOERR_SHMSIZE, SQLITE_IOERR_SHMMAP].contains(&failure.extended_code.get())
}

#[derive(Clone, Copy)]
pub(super) enum CheckpointMode {
    /// Copy as much of the WAL into the database as is possible without holding anybody up.
    Passive,
    /// Keep writers out, copy all of the WAL, and empty it.
    Truncate,
}

/// Runs a checkpoint. Returns whether every frame of the WAL is in the database file afterwards.
pub(super) fn checkpoint(connection: &Connection, mode: CheckpointMode) -> Result<bool> {
    let sql = match mode {
        CheckpointMode::Passive => "PRAGMA main.wal_checkpoint(PASSIVE)",
        CheckpointMode::Truncate => "PRAGMA main.wal_checkpoint(TRUNCATE)",
    };
    let is_complete = connection.query_row(sql, [], |row| {
        let was_blocked: bool = row.get(0)?;
        let frames_in_wal: i64 = row.get(1)?;
        let frames_copied: i64 = row.get(2)?;
        Ok(!was_blocked && frames_copied == frames_in_wal)
    })?;
    Ok(is_complete)
}

/// Returns a number that changes whenever another connection has committed.
pub(super) fn data_version(connection: &Connection) -> Result<i64> {
    Ok(connection.query_row("PRAGMA main.data_version", [], |row| row.get(0))?)
}
