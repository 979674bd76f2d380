//! A connection that may write. It takes only the locks of ordinary transactions, so an agent can start beside it.

use std::cell::{Cell, OnceCell};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::arrival::{LogWatch, Lookout};
use super::transaction::Stopwatch;
use super::{Schema, check, has_code, probe};
use crate::model::{Place, Stat, busy};
use crate::sys::{self, Open};

/// Up to this size every page is checked before a change; it takes a few hundredths of a second.
pub(super) const CHECK_WHOLE_UP_TO: u64 = 64_000_000;
const BUSY_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// The agent is stopped. If it starts, the work gives way to it and the rest is left for later.
    Alone,
    /// The agent may be at work, so every transaction is short and leaves it room on the disk.
    Shared,
}

pub struct Writer {
    pub connection: Connection,
    pub access: Access,
    pub(super) path: PathBuf,
    /// Declared after the connection so that it closes later: closing it drops SQLite's locks.
    pub(super) file: Arc<File>,
    /// The `-shm` file, once a transaction has needed it. The same goes for closing this.
    pub(super) wal_index: OnceCell<Option<File>>,
    pub(super) lookout: Arc<Lookout>,
    pub(super) stopwatch: Stopwatch,
    /// When it first took the write lock since its last pause.
    pub(super) locked_at: Cell<Option<Instant>>,
    pub(super) is_known_sound: bool,
    /// Whether it had to take the exclusive lock, which keeps every other connection out.
    pub(super) is_exclusive: bool,
    /// Whether the `-shm` and `-wal` files go when it closes.
    pub(super) removes_side_files: bool,
}

impl Writer {
    /// `path` has no links. An agent that writes into `log_folder` counts as having opened the database.
    pub(super) fn open(path: &Path, access: Access, log_folder: Option<PathBuf>) -> Result<Self> {
        // On a shared folder those files would tell the next pass that an agent may be running.
        let removes_side_files = access == Access::Alone && (!probe::has_side_files(path) || sys::may_be_shared(path));
        let file = Arc::new(Place::of_file(path).open_as(Open::ReadWrite)?);
        let lookout = Arc::new(Lookout::new(Arc::clone(&file), log_folder.map(LogWatch::begin)));
        let (mut connection, is_exclusive) = match connect(path) {
            Err(error) if access == Access::Alone && lacks_shared_memory(&error) => (connect_exclusively(path)?, true),
            connected => (connected?, false),
        };
        protect_wal(path, &file)?;
        let stopwatch = Stopwatch::default();
        stopwatch.watch(&mut connection, Arc::clone(&lookout))?;
        Ok(Self {
            connection,
            access,
            path: path.into(),
            file,
            wal_index: OnceCell::new(),
            lookout,
            stopwatch,
            locked_at: Cell::new(None),
            is_known_sound: false,
            is_exclusive,
            removes_side_files,
        })
    }

    /// With a rollback journal, each of our transactions would lock the agent out. It switches to a WAL itself
    /// whenever it opens the file.
    pub(super) fn switch_to_wal(&self) -> Result<()> {
        self.connection.busy_timeout(Duration::ZERO)?;
        let switched = self.connection.query_row("PRAGMA main.journal_mode = WAL", [], |row| row.get::<_, String>(0));
        self.connection.busy_timeout(BUSY_TIMEOUT)?;
        match switched {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => bail!(has_arrived()),
            switched => ensure!(switched? == "wal", "it cannot be given a WAL"),
        }
        // The first read makes the file.
        self.data_version()?;
        protect_wal(&self.path, &self.file)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether another process has the database open right now.
    pub fn is_open_elsewhere(&self) -> Result<bool> {
        Ok(!self.is_exclusive && self.lookout.sees_agent()?)
    }

    /// Fails if the work needs the agent stopped, and the agent has started.
    pub fn require_still_alone(&self) -> Result<()> {
        ensure!(self.access == Access::Shared || !self.is_open_elsewhere()?, has_arrived());
        Ok(())
    }

    /// Whether a transaction that has been going on for `slice` should end, so that the agent can write.
    pub(super) fn should_yield(&self, began: Instant, slice: Duration) -> bool {
        began.elapsed() > slice && (self.access == Access::Shared || self.lookout.has_just_seen_agent())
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
        // TRUNCATE holds up writers while it works and waits, so PASSIVE does the work and nothing waits.
        if !self.checkpoint("PASSIVE")? {
            return Ok(false);
        }
        self.connection.busy_timeout(Duration::ZERO)?;
        let folded = self.checkpoint("TRUNCATE");
        self.connection.busy_timeout(BUSY_TIMEOUT)?;
        folded
    }

    /// An agent on the other side of a shared folder would not notice our checkpoint, and would write over it.
    pub(super) fn require_no_unseen_arrival(&self) -> Result<()> {
        ensure!(!self.lookout.sees_new_log_lines(), has_arrived());
        Ok(())
    }

    pub(super) fn checkpoint(&self, mode: &str) -> Result<bool> {
        self.require_no_unseen_arrival()?;
        checkpoint(&self.connection, mode)
    }

    pub(super) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new("/"))
    }

    pub fn free_space(&self) -> Result<u64> {
        Ok(sys::free_space(self.folder())?)
    }
}

/// SQLite gives a new WAL the database's mode, but not its group or access list, and a rebuild puts every page there.
fn protect_wal(path: &Path, database: &File) -> Result<()> {
    Ok(sys::match_readers(&Place::of_file(&super::with_suffix(path, "-wal")), database)?)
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

fn has_arrived() -> anyhow::Error {
    busy("another process has opened the database")
}

pub(super) fn connect(path: &Path) -> Result<Connection> {
    let connection = open_connection(path)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    configure(&connection).map_err(busy_if_locked)?;
    // The first read maps the WAL's index, and so shows whether this disk allows that.
    data_version(&connection).map_err(busy_if_locked)?;
    Ok(connection)
}

/// The WAL's index then stays in our own memory. No agent can start where the `-shm` file cannot be made, as on a full
/// disk, so this lock keeps nobody out who would have got in.
fn connect_exclusively(path: &Path) -> Result<Connection> {
    let connection = open_connection(path)?;
    connection.busy_timeout(Duration::ZERO)?;
    let locked = connection.execute_batch("PRAGMA main.locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT");
    locked.map_err(anyhow::Error::from).map_err(busy_if_locked)?;
    configure(&connection)?;
    Ok(connection)
}

fn open_connection(path: &Path) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    // The checkpoint on close takes the exclusive lock, and would also write to a file that we refused.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    connection.set_prepared_statement_cache_capacity(128);
    Ok(connection)
}

fn configure(connection: &Connection) -> Result<()> {
    // No cascades: every row that goes is named, and so was archived.
    connection.execute_batch(
        "PRAGMA foreign_keys = OFF; PRAGMA secure_delete = OFF; PRAGMA synchronous = FULL;
         PRAGMA temp_store = MEMORY; PRAGMA cache_size = -8000; PRAGMA wal_autocheckpoint = 0",
    )?;
    // On macOS a plain sync leaves the pages in the drive's cache.
    connection.execute_batch("PRAGMA fullfsync = ON; PRAGMA checkpoint_fullfsync = ON")?;
    Ok(())
}

fn busy_if_locked(error: anyhow::Error) -> anyhow::Error {
    if has_code(&error, &[ErrorCode::DatabaseBusy]) { has_arrived() } else { error }
}

fn lacks_shared_memory(error: &anyhow::Error) -> bool {
    use rusqlite::ffi::{SQLITE_IOERR_SHMMAP, SQLITE_IOERR_SHMOPEN, SQLITE_IOERR_SHMSIZE};
    let failure = error.downcast_ref::<rusqlite::Error>().and_then(rusqlite::Error::sqlite_error);
    failure.is_some_and(|failure| {
        [SQLITE_IOERR_SHMOPEN, SQLITE_IOERR_SHMSIZE, SQLITE_IOERR_SHMMAP].contains(&failure.extended_code.get())
    })
}

impl Drop for Writer {
    /// SQLite removes the side files under the exclusive lock. With an empty WAL that takes only an instant.
    fn drop(&mut self) {
        let is_alone = matches!(self.is_open_elsewhere(), Ok(false));
        if (self.removes_side_files || self.is_exclusive) && is_alone && super::wal_len(&self.path) == 0 {
            let _ = self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false);
        }
    }
}
