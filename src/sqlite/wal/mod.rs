//! Reads and writes the write-ahead log (WAL) ourselves, for a database that SQLite will not open or would misread.
//!
//! A WAL is a header followed by frames. Each frame is a frame header followed by one page of the database.
//!
//! SQLite stops at the first frame that fails its checksum, and reports nothing. It then lays the older pages before
//! that frame over the file, which may have newer ones, and its next checkpoint makes that final.

mod checksum;
mod condition;
mod frames;
mod index;
mod overlay;
mod writing;

use std::ops::Range;

pub(super) use self::condition::{Condition, require_undamaged};
pub use self::condition::{has_lost_its_end, wal_damage};
pub(super) use self::frames::Wal;
pub(super) use self::overlay::Overlay;
pub(super) use self::writing::write_whole;

/// The first number of a WAL whose checksums are computed over little-endian words.
const LITTLE_ENDIAN_MAGIC: u32 = 0x377f_0682;
const BIG_ENDIAN_MAGIC: u32 = 0x377f_0683;

// The layout of the WAL's header.
const HEADER_BYTES: usize = 32;
const HEADER_MAGIC: usize = 0;
const HEADER_PAGE_SIZE: usize = 8;
const HEADER_SALT: Range<usize> = 16..24;
const HEADER_CHECKSUM: usize = 24;

// The layout of a frame's header.
const FRAME_HEADER_BYTES: usize = 24;
const FRAME_PAGE_NUMBER: usize = 0;
/// The frame that commits a transaction has the database's page count here. Every other frame has 0.
const FRAME_PAGE_COUNT: usize = 4;
const FRAME_SALT: Range<usize> = 8..16;
const FRAME_CHECKSUM: usize = 16;

/// Reads the big-endian number at `offset`. Past the end of `bytes` it is 0.
pub(super) fn word(bytes: &[u8], offset: usize) -> u32 {
    let rest = bytes.get(offset..).unwrap_or_default();
    match rest.first_chunk() {
        Some(word) => u32::from_be_bytes(*word),
        None => 0,
    }
}
