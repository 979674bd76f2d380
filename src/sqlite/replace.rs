//! Replacing a database that SQLite may not be able to open, in one step and without swapping its file.
//!
//! The new pages go into a WAL, which appears by rename. From then on SQLite reads no page of the old file. All the
//! slow work comes first and takes no lock, so an agent that starts meanwhile comes up, and we give way to it.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use rusqlite::Connection;

use super::arrival::LogWatch;
use super::{Access, FileState, Writer, journal, wal, with_suffix};
use crate::model::{Pages, Place, Stat, busy, if_found};
use crate::sys::{self, AtomicFile, Open, Permissions};

/// A database that nobody had open when this began.
pub struct Replacing {
    path: PathBuf,
    /// The database and its WAL, as they were then.
    files: FileState,
    logs: Option<LogWatch>,
}

/// A private database that is to take the place of another.
pub struct Successor {
    pub connection: Connection,
    draft: AtomicFile,
}

impl Successor {
    /// An empty one.
    pub fn create(folder: &Path, of: &Replacing) -> Result<Self> {
        sys::create_dirs(folder, 0o700)?;
        sys::remove_temporary_files(&Place::root(folder));
        Self::open(super::rebuild::working_draft("repair", &of.path, folder)?, folder)
    }

    /// The database that is in `draft`, which lies in `folder`.
    pub fn open(draft: AtomicFile, folder: &Path) -> Result<Self> {
        let connection = Connection::open(sys::real_path(folder)?.join(draft.name()))?;
        connection
            .execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
        draft.hide()?;
        Ok(Self { connection, draft })
    }
}

impl Replacing {
    pub(super) fn begin(path: &Path, log_folder: Option<PathBuf>) -> Result<Self> {
        let logs = log_folder.map(LogWatch::begin);
        let path = sys::resolved(path);
        journal::require_none(&path)?;
        Ok(Self { files: FileState::of(&path), path, logs })
    }

    /// Without links.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// When this returns, the database is the successor. An inner error says why its WAL is not checkpointed yet.
    pub fn replace_with(self, successor: Successor) -> Result<Result<()>> {
        let pages = Pages::read(&successor.connection)?;
        let wal = self.wal_that_holds(successor, &pages)?;
        let locked = self.lock_unchanged()?;
        // SQLite deletes the WAL of an empty file.
        if Stat::of_open(&locked)?.len < pages.size {
            locked.set_len(pages.size)?;
            sys::sync(&locked)?;
        }
        wal.commit()?;
        drop(locked);
        Ok(self.checkpoint())
    }

    /// A WAL, still under a temporary name, that turns any database into the successor.
    fn wal_that_holds(&self, successor: Successor, pages: &Pages) -> Result<AtomicFile> {
        if let Some(folder) = self.path.parent() {
            sys::create_dirs(folder, 0o755)?;
        }
        let place = Place::of_file(&with_suffix(&self.path, "-wal"));
        let wal = match if_found(Place::of_file(&self.path).open())? {
            Some(database) => AtomicFile::like(&place, &Permissions::of(&database)?)?,
            None => AtomicFile::new(&place, 0o600)?,
        };
        // On Windows, the connection's lock would bar a page from being read.
        let Successor { connection, draft } = successor;
        drop(connection);
        wal::write_whole(&draft.file, pages.size.try_into()?, pages.total.try_into()?, &wal.file)?;
        drop(draft);
        // Under the lock there is then nothing left to wait for.
        sys::sync(&wal.file)?;
        Ok(wal)
    }

    /// Keeps every SQLite out until the file is closed. Fails if anyone has used the database since we began.
    fn lock_unchanged(&self) -> Result<File> {
        let has_started = || busy("the agent has opened the database meanwhile");
        ensure!(FileState::of(&self.path) == self.files, has_started());
        let place = Place::of_file(&self.path);
        let file = match self.files.database {
            Some(_) => place.open_as(Open::ReadWrite)?,
            None => sys::create_private(&place, Open::ReadWrite)?,
        };
        let before_lock = FileState::of(&self.path);
        match sys::take_sqlite_locks(&file) {
            Err(error) if error.kind() == std::io::ErrorKind::WouldBlock => bail!(has_started()),
            other => other?,
        }
        ensure!(FileState::of(&self.path) == before_lock, has_started());
        ensure!(!self.logs.as_ref().is_some_and(LogWatch::has_changed), has_started());
        Ok(file)
    }

    fn checkpoint(&self) -> Result<()> {
        let mut writer = Writer::open(&self.path, Access::Alone, None)?;
        // The WAL is ours even though it was there before the connection.
        writer.removes_side_files = true;
        writer.truncate_wal()?;
        Ok(())
    }
}
