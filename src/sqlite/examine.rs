//! Checking a whole database for damage, also beside its owner.

use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};

use super::writer::CHECK_WHOLE_UP_TO;
use super::{Schema, check, corrupt, read};
use crate::model::{Pages, Place};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// A large file is read a table at a time, so that no read holds up a checkpoint for long.
    Pages,
    /// Also that each index agrees with its table, and that no page has two owners or none.
    Indexes,
}

/// Fails with corruption if it finds any.
pub fn examine(path: &Path, depth: Depth) -> Result<()> {
    let mut header = Vec::new();
    Place::of_file(&crate::sys::real_path(path)?).open()?.take(19).read_to_end(&mut header)?;
    // SQLite would read such a file, and refuse every write.
    ensure!(header.get(18).is_none_or(|version| *version <= 2), corrupt("the header is not SQLite's"));
    let unchecked = read(path, |connection| {
        if depth == Depth::Indexes || Pages::read(connection)?.total_bytes() <= CHECK_WHOLE_UP_TO {
            return check(connection, "integrity_check", None).map(|()| Vec::new());
        }
        Ok(Schema::read(connection)?.tables().map(str::to_owned).collect())
    })?;
    unchecked.iter().try_for_each(|table| read(path, |connection| check(connection, "quick_check", Some(table))))
}
