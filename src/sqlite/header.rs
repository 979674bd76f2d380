//! The fields of a database file's header that we read or write without SQLite.

use std::io::{self, Read};
use std::path::Path;

use crate::model::Place;

/// The offsets of the two bytes that say which kind of journal the file is written and read with.
pub(super) const WRITE_VERSION_OFFSET: usize = 18;
pub(super) const READ_VERSION_OFFSET: usize = 19;
/// The values that SQLite knows for those two bytes.
pub(super) const ROLLBACK_JOURNAL_VERSION: u8 = 1;
pub(super) const WAL_VERSION: u8 = 2;

/// The offset of the number of the free list's first trunk page.
pub(super) const FIRST_TRUNK_OFFSET: u64 = 32;

/// Reads the file's write version. Returns `None` if the file is too short to have one.
pub(super) fn write_version(database: &Path) -> io::Result<Option<u8>> {
    let file = Place::of_file(database).open()?;
    let mut header = Vec::new();
    file.take(WRITE_VERSION_OFFSET as u64 + 1).read_to_end(&mut header)?;
    Ok(header.get(WRITE_VERSION_OFFSET).copied())
}
