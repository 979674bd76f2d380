//! The fields of a database file's header that we read or write without SQLite.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::wal::word;
use crate::model::Place;
use crate::sys::FileExt;

/// The bytes that a database file starts with.
pub const MAGIC: &[u8] = b"SQLite format 3\0";
const HEADER_BYTES: usize = 100;
const PAGE_SIZE_OFFSET: usize = 16;
pub(super) const CHANGE_COUNTER_OFFSET: usize = 24;
const PAGE_COUNT_OFFSET: usize = 28;
const FREE_PAGES_OFFSET: usize = 36;
const SCHEMA_COOKIE_OFFSET: usize = 40;
/// The number here is 0 unless the file has auto-vacuum.
const LARGEST_ROOT_OFFSET: usize = 52;
const INCREMENTAL_VACUUM_OFFSET: usize = 64;
/// The page count is valid only while the number here equals the change counter.
pub(super) const VALID_FOR_OFFSET: usize = 92;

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

/// What the first page says about one state of a database.
#[derive(Clone, Copy, Debug)]
pub(super) struct Header {
    pub page_size: usize,
    /// It never falls. In WAL mode it rises only once for each connection that changes the first page.
    pub change_counter: u32,
    /// It rises with each change of the schema, and with each `VACUUM`.
    pub schema_cookie: u32,
    pub pages: u32,
    pub free_pages: u32,
    pub auto_vacuum: AutoVacuum,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum AutoVacuum {
    Off,
    Incremental,
    Full,
}

impl Header {
    /// Reads the header that the file itself has, whatever its WAL says.
    pub fn read(database: &File) -> io::Result<Option<Self>> {
        let mut bytes = [0; HEADER_BYTES];
        let length = database.read_at(&mut bytes, 0)?;
        Ok(Self::parse(&bytes[..length]))
    }

    /// Returns `None` if the page does not start like a database.
    pub fn parse(page: &[u8]) -> Option<Self> {
        if page.len() < HEADER_BYTES || !page.starts_with(MAGIC) {
            return None;
        }
        let page_size = match u16::from_be_bytes([page[PAGE_SIZE_OFFSET], page[PAGE_SIZE_OFFSET + 1]]) {
            // Two bytes cannot hold the largest size.
            1 => 65536,
            size => usize::from(size),
        };
        let auto_vacuum = match (word(page, LARGEST_ROOT_OFFSET), word(page, INCREMENTAL_VACUUM_OFFSET)) {
            (0, _) => AutoVacuum::Off,
            (_, 0) => AutoVacuum::Full,
            _ => AutoVacuum::Incremental,
        };
        Some(Self {
            page_size,
            change_counter: word(page, CHANGE_COUNTER_OFFSET),
            schema_cookie: word(page, SCHEMA_COOKIE_OFFSET),
            pages: word(page, PAGE_COUNT_OFFSET),
            free_pages: word(page, FREE_PAGES_OFFSET),
            auto_vacuum,
        })
    }
}
