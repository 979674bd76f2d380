//! Replacing a database that SQLite may not be able to open, in one step and without swapping its file.
//!
//! The new pages go into a WAL, which appears by rename. From then on SQLite reads no page of the old file.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rusqlite::Connection;

use super::{Access, Writer, journal, probe, wal, with_suffix};
use crate::model::{Pages, Place, Stat, busy};
use crate::sys::{self, Draft, Open};

/// A database that no SQLite can open for as long as this lives, not even this process's.
pub struct Seized {
    path: PathBuf,
    file: File,
}

/// An empty, private database that is to take the place of another.
pub struct Successor {
    pub connection: Connection,
    draft: Draft,
}

impl Successor {
    pub fn create(folder: &Path, of: &Seized) -> Result<Self> {
        sys::create_dirs(folder, 0o700)?;
        sys::remove_drafts(&Place::root(folder));
        let draft = super::rebuild::working_draft("repair", &of.path, folder)?;
        let connection = Connection::open(folder.join(draft.name()))?;
        connection
            .execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
        draft.hide()?;
        Ok(Self { connection, draft })
    }
}

impl Seized {
    pub fn take(path: &Path) -> Result<Self> {
        ensure!(!sys::is_agent_starting(path), busy("`run` has just started the agent"));
        let path = sys::real_path(path)?;
        ensure!(!probe::is_used_without_locks(&path), busy("the database is in use"));
        let file = Place::of_file(&path).open_as(Open::ReadWrite)?;
        match sys::take_sqlite_locks(&file) {
            Err(error) if error.kind() == std::io::ErrorKind::WouldBlock => return Err(busy("the database is in use")),
            other => other?,
        }
        journal::require_none(&path)?;
        Ok(Self { path, file })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// On Windows no other handle can read all of it.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// When this returns, the database is the successor. An inner error says why its WAL is not folded in yet.
    pub fn replace_with(self, successor: Successor) -> Result<Result<()>> {
        let (pages, old) = (Pages::read(&successor.connection)?, Stat::of_open(&self.file)?);
        let wal = Draft::new(&Place::of_file(&with_suffix(&self.path, "-wal")), old.mode)?;
        wal.set_owner_and_mode(old.owner, old.mode)?;
        // On Windows, the connection's lock would bar a page from being read.
        let Successor { connection, draft } = successor;
        drop(connection);
        wal::write_whole(&draft.file, pages.size.try_into()?, pages.total.try_into()?, &wal.file)?;
        drop(draft);
        // SQLite deletes the WAL of an empty file.
        if old.len < pages.size {
            self.file.set_len(pages.size)?;
            sys::sync(&self.file)?;
        }
        wal.commit()?;
        drop(self.file);
        Ok(Writer::open(&self.path, Access::Exclusive).and_then(|writer| writer.truncate_wal().map(drop)))
    }
}
