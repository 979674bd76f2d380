//! Keeps somebody else's database open for a long read, without changing a byte of it or of the files beside it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use rusqlite::Connection;

use super::{FileState, is_locked, reader};
use crate::sys;

/// A database in one read transaction. Unlike with [`super::read`], the caller cannot start over, and so has to ask
/// [`Self::has_changed`] before it relies on what it has read.
pub struct Untouched {
    pub connection: Connection,
    path: PathBuf,
    /// The state of the files if they are read without locks.
    idle_state: Option<FileState>,
}

impl Untouched {
    pub fn open(path: &Path) -> Result<Self> {
        let path = sys::real_path(path)?;
        let state = FileState::of(&path);
        reader::require_more_than_wal(&state)?;
        if is_locked(&path)? {
            // An ordinary reader notes its position in the `-shm` file. This one only takes a lock on a note that is there.
            let connection = reader::open(&path, "mode=ro&readonly_shm=1", "")?;
            return Ok(Self { connection, path, idle_state: None });
        }
        Ok(Self { connection: reader::open_idle(&path)?, path, idle_state: Some(state) })
    }

    /// Whether a writer has arrived, so that what was read may be of two states.
    pub fn has_changed(&self) -> bool {
        self.idle_state.is_some_and(|state| !FileState::of(&self.path).has_content_of(&state))
    }
}
