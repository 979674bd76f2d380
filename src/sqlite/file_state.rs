//! Tells whether anything has been written to a database, without opening it.

use std::path::Path;

use super::with_suffix;
use crate::model::Stat;

/// The metadata of a database and its WAL at one moment. A file that is missing or out of reach is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FileState {
    pub database: Option<Stat>,
    pub wal: Option<Stat>,
}

impl FileState {
    pub fn of(database: &Path) -> Self {
        Self { database: state_of(database), wal: state_of(&with_suffix(database, "-wal")) }
    }

    /// Whether the database exists, and has the same content in both states.
    pub fn has_content_of(&self, other: &Self) -> bool {
        self.database.is_some() && self.database == other.database && self.nonempty_wal() == other.nonempty_wal()
    }

    /// An empty WAL counts as none, because merely opening a database makes one.
    fn nonempty_wal(&self) -> Option<Stat> {
        self.wal.filter(|wal| wal.len > 0)
    }
}

fn state_of(file: &Path) -> Option<Stat> {
    let stat = Stat::of(file).ok()?;
    // The size on the disk is left out. It can change after the last write, when the system allocates the blocks.
    Some(Stat { disk: 0, ..stat })
}
