//! A database that is open for writing. It takes only the locks of ordinary transactions, so an agent can start
//! beside it.

use std::cell::{Cell, OnceCell};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode};

use super::arrival::{AgentWatch, LogWatch};
use super::connection::{
    BUSY_TIMEOUT, CheckpointMode, checkpoint, connect, connect_exclusively, data_version, lacks_shared_memory,
};
use super::integrity::CHECK_WHOLE_UP_TO;
use super::transaction::TransactionTimer;
use super::{Schema, SqliteFact, check, probe, wal_len, with_suffix};
use crate::model::{Failure, Place, Stat, busy, if_found};
use crate::sys::{self, Open};

/// Whether we share the database with the agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// The agent is stopped. If it starts, the work gives way to it and the rest is left for later.
    Alone,
    /// The agent may be at work, so every transaction is short and leaves it room on the disk.
    Shared,
}

/// A connection that may write, with what it needs to notice the agent and to give way to it.
///
/// Closing any descriptor of a file drops all locks that this process has on that file, including SQLite's. So
/// `connection` has to be declared, and thereby closed, before every field that holds one of the database's files.
pub struct Writer {
    pub connection: Connection,
    pub access: Access,
    pub(super) path: PathBuf,
    /// The database file, for probing its locks, reading its free list and punching holes.
    pub(super) file: Arc<File>,
    /// The `-shm` file, once a transaction has needed it.
    pub(super) wal_index: OnceCell<Option<File>>,
    pub(super) agent_watch: Arc<AgentWatch>,
    pub(super) timer: TransactionTimer,
    /// When we first took the write lock since we last paused for the agent.
    pub(super) locked_at: Cell<Option<Instant>>,
    /// Whether the file has passed a check for damage, which then need not be repeated.
    pub(super) is_known_sound: bool,
    /// Whether we had to take the exclusive lock, which keeps every other connection out.
    pub(super) is_exclusive: bool,
    /// Whether the `-shm` and `-wal` files are removed when the connection closes.
    pub(super) removes_side_files: bool,
}

impl Writer {
    /// Opens the database at `path`, which must contain no symbolic link. An agent that writes into `log_folder`
    /// counts as having opened the database.
    pub(super) fn open(path: &Path, access: Access, log_folder: Option<PathBuf>) -> Result<Self> {
        // Side files that were there before us stay, except on a shared folder. There they would tell the next pass
        // that an agent may be running.
        let removes_side_files = access == Access::Alone && (!probe::has_side_files(path) || sys::may_be_shared(path));
        let file = Arc::new(Place::of_file(path).open_as(Open::ReadWrite)?);
        let log_watch = log_folder.map(LogWatch::begin);
        let agent_watch = Arc::new(AgentWatch::new(Arc::clone(&file), log_watch));

        let mut is_exclusive = false;
        let mut connection = match connect(path) {
            Ok(connection) => connection,
            Err(error) if access == Access::Alone && lacks_shared_memory(&error) => {
                is_exclusive = true;
                let connection = connect_exclusively(path)?;
                if removes_side_files {
                    // The first attempt has left a part of this file. Under our lock nobody else can be using it.
                    if_found(Place::of_file(&with_suffix(path, "-shm")).remove())?;
                }
                connection
            }
            Err(error) => return Err(error),
        };
        protect_wal(path, &file)?;
        let timer = TransactionTimer::default();
        timer.install(&mut connection, Arc::clone(&agent_watch))?;
        Ok(Self {
            connection,
            access,
            path: path.into(),
            file,
            wal_index: OnceCell::new(),
            agent_watch,
            timer,
            locked_at: Cell::new(None),
            is_known_sound: false,
            is_exclusive,
            removes_side_files,
        })
    }

    /// Puts the database into WAL mode. With a rollback journal, each of our transactions would lock the agent out.
    /// The agent makes the same switch whenever it opens the file.
    pub(super) fn switch_to_wal(&self) -> Result<()> {
        self.connection.busy_timeout(Duration::ZERO)?;
        let new_mode = self.connection.query_row("PRAGMA main.journal_mode = WAL", [], |row| row.get::<_, String>(0));
        self.connection.busy_timeout(BUSY_TIMEOUT)?;
        match new_mode {
            Ok(mode) => ensure!(mode == "wal", Failure::CannotUseWal),
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => {
                bail!(busy(SqliteFact::OpenedByAnotherProcess))
            }
            Err(error) => return Err(error.into()),
        }
        // SQLite creates the WAL at the first read.
        self.data_version()?;
        protect_wal(&self.path, &self.file)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether another process has the database open right now.
    pub fn is_open_elsewhere(&self) -> Result<bool> {
        if self.is_exclusive {
            return Ok(false);
        }
        Ok(self.agent_watch.sees_agent()?)
    }

    /// Fails as busy if the work needs the agent stopped, and the agent has started.
    pub fn require_still_alone(&self) -> Result<()> {
        if self.access == Access::Alone && self.is_open_elsewhere()? {
            bail!(busy(SqliteFact::OpenedByAnotherProcess));
        }
        Ok(())
    }

    /// Whether a transaction should end now, because it has lasted longer than `slice` and the agent may be waiting.
    pub(super) fn should_yield(&self, started: Instant, slice: Duration) -> bool {
        started.elapsed() > slice && (self.access == Access::Shared || self.agent_watch.has_just_seen_agent())
    }

    /// Returns a number that changes whenever another connection has committed.
    pub fn data_version(&self) -> Result<i64> {
        data_version(&self.connection)
    }

    /// Fails on a damaged file, so that nothing is written to one. In a large file the table `bulk` is not checked,
    /// because reading it would take too long.
    pub fn require_sound(&mut self, bulk: Option<&str>) -> Result<()> {
        if self.is_known_sound {
            return Ok(());
        }
        if bulk.is_none() || self.is_small()? {
            check(&self.connection, "quick_check", None)?;
        } else {
            let schema = Schema::read(&self.connection)?;
            for table in schema.tables() {
                if Some(table) != bulk {
                    check(&self.connection, "quick_check", Some(table))?;
                }
            }
        }
        self.is_known_sound = true;
        Ok(())
    }

    /// Whether the file is small enough to check all of it before a change.
    pub fn is_small(&self) -> Result<bool> {
        Ok(Stat::of_open(&self.file)?.len <= CHECK_WHOLE_UP_TO)
    }

    /// Checkpoints the WAL and empties it. Returns false if another process still needs it.
    pub fn truncate_wal(&self) -> Result<bool> {
        // A truncating checkpoint holds up writers while it copies and while it waits. So a passive one does the
        // copying, and the truncating one is not allowed to wait.
        if !self.checkpoint(CheckpointMode::Passive)? {
            return Ok(false);
        }
        self.connection.busy_timeout(Duration::ZERO)?;
        let result = self.checkpoint(CheckpointMode::Truncate);
        self.connection.busy_timeout(BUSY_TIMEOUT)?;
        result
    }

    /// Runs a checkpoint. Returns whether every frame of the WAL is in the database file afterwards.
    pub(super) fn checkpoint(&self, mode: CheckpointMode) -> Result<bool> {
        // An agent on the other side of a shared folder would not notice our checkpoint, and would write over it.
        ensure!(!self.agent_watch.sees_new_log_lines(), busy(SqliteFact::OpenedByAnotherProcess));
        checkpoint(&self.connection, mode)
    }

    /// Returns the folder that the database is in.
    pub(super) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new("/"))
    }

    /// Returns the free bytes of the disk that the database is on.
    pub fn free_space(&self) -> Result<u64> {
        Ok(sys::free_space(self.folder())?)
    }
}

/// Lets nobody read the WAL who cannot read the database, because a rebuild puts every page there. SQLite gives a new
/// WAL the database's mode, but not its group or access list.
fn protect_wal(path: &Path, database: &File) -> Result<()> {
    let wal = Place::of_file(&with_suffix(path, "-wal"));
    Ok(sys::match_readers(&wal, database)?)
}

impl Drop for Writer {
    /// Turns SQLite's checkpoint on close back on, if the side files should go. SQLite removes them under the
    /// exclusive lock, which with an empty WAL it holds for only an instant.
    fn drop(&mut self) {
        let is_alone = matches!(self.is_open_elsewhere(), Ok(false));
        let should_remove = self.removes_side_files || self.is_exclusive;
        if should_remove && is_alone && wal_len(&self.path) == 0 {
            let _ = self.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false);
        }
    }
}
