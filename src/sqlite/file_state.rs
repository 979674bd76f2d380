//! Telling from outside whether anything has been written to a database.

use std::path::Path;

use super::with_suffix;
use crate::model::Stat;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FileState {
    pub database: Option<Stat>,
    pub wal: Option<Stat>,
}

impl FileState {
    pub fn of(database: &Path) -> Self {
        Self { database: state_of(database), wal: state_of(&with_suffix(database, "-wal")) }
    }

    /// Whether both have the same content. Merely opening a database makes an empty WAL.
    pub fn has_content_of(&self, other: &Self) -> bool {
        let filled = |wal: Option<Stat>| wal.filter(|wal| wal.len > 0);
        self.database.is_some() && self.database == other.database && filled(self.wal) == filled(other.wal)
    }
}

fn state_of(file: &Path) -> Option<Stat> {
    // The blocks of a file can change after its last write, when the system gets round to placing them.
    Some(Stat { disk: 0, ..Stat::of(file).ok()? })
}
