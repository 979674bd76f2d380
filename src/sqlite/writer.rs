//! A connection that may write: alone under the exclusive lock, or as a guest beside the owner.

use std::cell::{Cell, OnceCell};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::transaction::Stopwatch;
use super::{Schema, check, has_code, probe};
use crate::model::{Place, Stat, busy};
use crate::sys::{self, Open};

/// Up to this size every page is checked before a change; it takes a few hundredths of a second.
pub(super) const CHECK_WHOLE_UP_TO: u64 = 64_000_000;
const GUEST_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Nobody else can open the file meanwhile. An OpenCode that tries exits at once.
    Exclusive,
    /// Only ordinary transactions, which others wait for.
    Guest,
}

pub struct Writer {
    pub connection: Connection,
    pub access: Access,
    pub(super) path: PathBuf,
    /// Declared after the connection so that it closes later: closing it drops SQLite's locks.
    pub(super) file: Arc<File>,
    /// The `-shm` file, once a guest has needed it. The same goes for closing this.
    pub(super) wal_index: OnceCell<Option<File>>,
    pub(super) stopwatch: Stopwatch,
    /// When it first took the write lock since its last pause.
    pub(super) locked_at: Cell<Option<Instant>>,
    pub(super) is_known_sound: bool,
}

impl Writer {
    pub fn open(path: &Path, access: Access) -> Result<Self> {
        let is_starting = || sys::is_agent_starting(path);
        ensure!(access == Access::Guest || !is_starting(), busy("`run` has just started the agent"));
        let path = sys::real_path(path)?;
        let is_out_of_reach = probe::is_used_without_locks(&path);
        ensure!(!is_out_of_reach, busy("a container or WSL has the database open, and its locks do not reach here"));
        let file = Place::of_file(&path).open_as(Open::ReadWrite)?;
        let mut connection =
            connect(&path, access).map_err(|error| match has_code(&error, &[ErrorCode::DatabaseBusy]) {
                true => busy("another process has opened the database"),
                false => error,
            })?;
        let (file, stopwatch) = (Arc::new(file), Stopwatch::default());
        if access == Access::Guest {
            stopwatch.watch(&mut connection, Arc::clone(&file))?;
        }
        let (wal_index, locked_at) = Default::default();
        Ok(Self { connection, access, path, file, stopwatch, wal_index, locked_at, is_known_sound: false })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether another process has the database open right now.
    pub fn is_open_elsewhere(&self) -> Result<bool> {
        Ok(self.access == Access::Guest && probe::is_locked_by_another(&self.file)?)
    }

    /// Changes whenever another connection has committed.
    pub fn data_version(&self) -> Result<i64> {
        data_version(&self.connection)
    }

    /// Fails on a damaged file, so that nothing is written to one. A large `bulk` table is not read for this.
    pub fn require_sound(&mut self, bulk: Option<&str>) -> Result<()> {
        if self.is_known_sound {
            return Ok(());
        }
        if bulk.is_none() || self.is_small()? {
            check(&self.connection, "quick_check", None)?;
        } else {
            for table in Schema::read(&self.connection)?.tables().filter(|table| Some(*table) != bulk) {
                check(&self.connection, "quick_check", Some(table))?;
            }
        }
        self.is_known_sound = true;
        Ok(())
    }

    pub fn is_small(&self) -> Result<bool> {
        Ok(Stat::of_open(&self.file)?.len <= CHECK_WHOLE_UP_TO)
    }

    /// Moves the WAL into the file and empties it. False if a reader still needs it.
    pub fn truncate_wal(&self) -> Result<bool> {
        if self.access == Access::Exclusive {
            return self.checkpoint("TRUNCATE");
        }
        // TRUNCATE holds up writers while it works and waits, so PASSIVE does the work and nothing waits.
        if !self.checkpoint("PASSIVE")? {
            return Ok(false);
        }
        self.connection.busy_timeout(Duration::ZERO)?;
        let folded = self.checkpoint("TRUNCATE");
        self.connection.busy_timeout(GUEST_PATIENCE)?;
        folded
    }

    pub(super) fn checkpoint(&self, mode: &str) -> Result<bool> {
        checkpoint(&self.connection, mode)
    }

    pub(super) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new("/"))
    }

    pub fn free_space(&self) -> Result<u64> {
        Ok(sys::free_space(self.folder())?)
    }
}

/// Says whether every frame of the WAL is in the file.
pub(super) fn checkpoint(connection: &Connection, mode: &str) -> Result<bool> {
    let sql = format!("PRAGMA main.wal_checkpoint({mode})");
    let (blocked, frames, moved): (i64, i64, i64) =
        connection.query_row(&sql, [], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?;
    Ok(blocked == 0 && frames == moved)
}

pub(super) fn data_version(connection: &Connection) -> Result<i64> {
    Ok(connection.query_row("PRAGMA main.data_version", [], |row| row.get(0))?)
}

pub(super) fn connect(path: &Path, access: Access) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    // The checkpoint on close takes the exclusive lock, and would also write to a file that we refused.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    connection.set_prepared_statement_cache_capacity(128);
    match access {
        Access::Guest => connection.busy_timeout(GUEST_PATIENCE)?,
        Access::Exclusive => {
            connection.busy_timeout(Duration::ZERO)?;
            connection.execute_batch("PRAGMA main.locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")?;
        }
    }
    // No cascades: every row that goes is named, and so was archived.
    connection.execute_batch(
        "PRAGMA foreign_keys = OFF; PRAGMA secure_delete = OFF; PRAGMA synchronous = FULL;
         PRAGMA temp_store = MEMORY; PRAGMA cache_size = -8000; PRAGMA wal_autocheckpoint = 0",
    )?;
    // On macOS a plain sync leaves the pages in the drive's cache.
    connection.execute_batch("PRAGMA fullfsync = ON; PRAGMA checkpoint_fullfsync = ON")?;
    Ok(connection)
}

impl Drop for Writer {
    /// Leaves no empty WAL behind, as SQLite would; a guest must not take the lock that this needs.
    fn drop(&mut self) {
        if self.access == Access::Exclusive && super::wal_len(&self.path) == 0 {
            let _ = self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false);
        }
    }
}
