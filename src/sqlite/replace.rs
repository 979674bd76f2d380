//! Replaces a database that SQLite may not be able to open, in one step and without swapping its file.
//!
//! The new pages go into a WAL, which appears by rename. From then on SQLite reads no page of the old file. All the
//! slow work comes first and takes no lock, so an agent that starts meanwhile comes up, and we give way to it.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use rusqlite::Connection;

use super::arrival::LogWatch;
use super::copy::working_file;
use super::header::Header;
use super::{Access, FileState, SqliteFact, Writer, journal, wal, with_suffix};
use crate::model::{Pages, Place, Stat, busy, if_found};
use crate::sys::{self, AtomicFile, Open, Permissions};

/// A replacement that is under way. Nobody had the database open when it began.
pub struct Replacing {
    path: PathBuf,
    /// The database and its WAL, as they were when the replacement began.
    files: FileState,
    logs: Option<LogWatch>,
}

/// A private database that is to take the place of another.
pub struct Successor {
    pub connection: Connection,
    temporary: AtomicFile,
}

impl Successor {
    /// Creates an empty database in `folder`.
    pub fn create(folder: &Path, replacing: &Replacing) -> Result<Self> {
        sys::create_dirs(folder, 0o700)?;
        sys::remove_temporary_files(&Place::root(folder));
        let temporary = working_file("repair", &replacing.path, folder)?;
        Self::open(temporary, folder)
    }

    /// Opens the database that is in `temporary`, which lies in `folder`.
    pub fn open(temporary: AtomicFile, folder: &Path) -> Result<Self> {
        let connection = Connection::open(sys::real_path(folder)?.join(temporary.name()))?;
        connection
            .execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
        temporary.hide()?;
        Ok(Self { connection, temporary })
    }
}

impl Replacing {
    pub(super) fn begin(path: &Path, log_folder: Option<PathBuf>) -> Result<Self> {
        let logs = log_folder.map(LogWatch::begin);
        let path = sys::resolved(path);
        journal::require_no_hot_journal(&path)?;
        Ok(Self { files: FileState::of(&path), path, logs })
    }

    /// Returns the database's path, with symbolic links resolved.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Replaces the database with the successor.
    ///
    /// An outer error means that the replacement failed. An inner error means that it succeeded, and says why the
    /// new WAL is not checkpointed yet.
    pub fn replace_with(self, successor: Successor) -> Result<Result<()>> {
        let pages = Pages::read(&successor.connection)?;
        let wal = self.wal_that_holds(successor, &pages)?;
        let locked = self.lock_unchanged()?;
        // SQLite deletes the WAL of an empty file, so the file gets at least one page.
        if Stat::of_open(&locked)?.len < pages.size {
            locked.set_len(pages.size)?;
            sys::sync(&locked)?;
        }
        wal.commit()?;
        drop(locked);
        Ok(self.checkpoint())
    }

    /// Writes a WAL, still under a temporary name, that turns any database into the successor.
    fn wal_that_holds(&self, successor: Successor, pages: &Pages) -> Result<AtomicFile> {
        if let Some(folder) = self.path.parent() {
            sys::create_dirs(folder, 0o755)?;
        }
        let place = Place::of_file(&with_suffix(&self.path, "-wal"));
        let mut change_counter = 0;
        let wal = match if_found(Place::of_file(&self.path).open())? {
            Some(database) => {
                change_counter = Header::read(&database)?.map_or(0, |header| header.change_counter);
                AtomicFile::like(&place, &Permissions::of(&database)?)?
            }
            None => AtomicFile::new(&place, 0o600)?,
        };
        // On Windows, the connection's lock would bar a page from being read.
        let Successor { connection, temporary } = successor;
        drop(connection);
        wal::write_whole(&temporary.file, pages.size.try_into()?, pages.total.try_into()?, change_counter, &wal.file)?;
        drop(temporary);
        // Syncing now leaves nothing to wait for while we hold the lock.
        sys::sync(&wal.file)?;
        Ok(wal)
    }

    /// Takes SQLite's locks, which keep every connection out until the returned file is closed. Fails if anyone has
    /// used the database since we began.
    fn lock_unchanged(&self) -> Result<File> {
        let agent_arrived = || busy(SqliteFact::OpenedDuringReplacement);
        ensure!(FileState::of(&self.path) == self.files, agent_arrived());
        let place = Place::of_file(&self.path);
        let file = match self.files.database {
            Some(_) => place.open_as(Open::ReadWrite)?,
            None => sys::create_private(&place, Open::ReadWrite)?,
        };
        let before_lock = FileState::of(&self.path);
        match sys::take_sqlite_locks(&file) {
            Ok(()) => {}
            Err(error) if error.kind() == std::io::ErrorKind::WouldBlock => bail!(agent_arrived()),
            Err(error) => return Err(error.into()),
        }
        ensure!(FileState::of(&self.path) == before_lock, agent_arrived());
        if let Some(logs) = &self.logs {
            ensure!(!logs.has_changed(), agent_arrived());
        }
        Ok(file)
    }

    /// Moves the new pages from the WAL into the database file.
    fn checkpoint(&self) -> Result<()> {
        let mut writer = Writer::open(&self.path, Access::Alone, None)?;
        // The WAL is ours even though it was there before the connection.
        writer.removes_side_files = true;
        writer.truncate_wal()?;
        Ok(())
    }
}
