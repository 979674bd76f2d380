//! Reads the head of the WAL's index, the `-shm` file. A process that was killed leaves it behind, and it then tells
//! how far that process had got.

use std::io::Read;
use std::ops::Range;
use std::path::Path;

use crate::model::Place;
use crate::sqlite::with_suffix;

/// The index starts with two copies of its header. Its numbers are in the byte order of the machine.
const HEADER_BYTES: usize = 48;
const COMMITTED_FRAMES: usize = 16;
const SALT: Range<usize> = 32..40;
const CHECKPOINTED_FRAMES: usize = 2 * HEADER_BYTES;

/// How far the last process that used a WAL had got.
#[derive(Clone, Copy)]
pub struct IndexHead {
    pub committed_frames: u64,
    /// How many frames it had copied into the database file.
    pub checkpointed_frames: u64,
}

impl IndexHead {
    /// Returns `None` unless there is an index that can be read, and it is that of the WAL with this salt.
    pub fn read(database: &Path, salt: &[u8]) -> Option<Self> {
        let mut head = [0; CHECKPOINTED_FRAMES + 4];
        Place::of_file(&with_suffix(database, "-shm")).open().ok()?.read_exact(&mut head).ok()?;
        let do_copies_agree = head[..HEADER_BYTES] == head[HEADER_BYTES..2 * HEADER_BYTES];
        if !do_copies_agree || head[SALT] != *salt {
            return None;
        }
        let number = |offset: usize| Some(u32::from_ne_bytes(*head[offset..].first_chunk()?).into());
        Some(Self { committed_frames: number(COMMITTED_FRAMES)?, checkpointed_frames: number(CHECKPOINTED_FRAMES)? })
    }
}
