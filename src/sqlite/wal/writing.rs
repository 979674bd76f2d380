//! Writes a WAL that replaces a whole database.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufWriter, Write};

use super::checksum::Checksum;
use super::{FRAME_HEADER_BYTES, HEADER_BYTES, LITTLE_ENDIAN_MAGIC};
use crate::sqlite::header::{
    CHANGE_COUNTER_OFFSET, READ_VERSION_OFFSET, VALID_FOR_OFFSET, WAL_VERSION, WRITE_VERSION_OFFSET,
};
use crate::sys::{FileExt, progress};

const FORMAT_VERSION: u32 = 3_007_000;
/// SQLite takes its locks on the bytes at this offset of the database, and stores nothing on their page.
const LOCK_BYTES_OFFSET: u32 = 1 << 30;
const BUFFER_BYTES: usize = 1 << 20;

/// Writes a WAL whose one transaction turns any database into `image`, which is a database of `pages` pages.
///
/// `change_counter` is that of the file which it replaces.
pub fn write_whole(image: &File, page_size: u32, pages: u32, change_counter: u32, wal: &File) -> io::Result<()> {
    let salt = RandomState::new().hash_one(pages).to_be_bytes();
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, wal);
    let mut checksum = Checksum::for_magic(LITTLE_ENDIAN_MAGIC);

    let checkpoints_so_far = 0;
    let mut header = Vec::with_capacity(HEADER_BYTES);
    push_words(&mut header, &[LITTLE_ENDIAN_MAGIC, FORMAT_VERSION, page_size, checkpoints_so_far]);
    header.extend_from_slice(&salt);
    checksum.add(&header);
    push_words(&mut header, &checksum.sums);
    out.write_all(&header)?;

    let mut page = vec![0; page_size as usize];
    let mut frame_header = Vec::with_capacity(FRAME_HEADER_BYTES);
    for page_number in 1..=pages {
        // Windows would not let a checkpoint write the page that has SQLite's locks.
        if page_number == LOCK_BYTES_OFFSET / page_size + 1 {
            continue;
        }
        image.read_exact_at(&mut page, u64::from(page_number - 1) * u64::from(page_size))?;
        if page_number == 1 {
            // The database's header has to say that the file has a WAL.
            page[WRITE_VERSION_OFFSET] = WAL_VERSION;
            page[READ_VERSION_OFFSET] = WAL_VERSION;
            // With a counter that is not higher than the file's, this WAL would look like a stale one.
            for offset in [CHANGE_COUNTER_OFFSET, VALID_FOR_OFFSET] {
                page[offset..offset + 4].copy_from_slice(&change_counter.wrapping_add(1).to_be_bytes());
            }
        }
        // The last frame commits the transaction.
        let page_count = if page_number == pages { pages } else { 0 };

        frame_header.clear();
        push_words(&mut frame_header, &[page_number, page_count]);
        checksum.add(&frame_header);
        checksum.add(&page);
        frame_header.extend_from_slice(&salt);
        push_words(&mut frame_header, &checksum.sums);
        out.write_all(&frame_header)?;
        out.write_all(&page)?;
        progress::tick();
    }
    out.flush()
}

/// Appends the numbers in big-endian order.
fn push_words(bytes: &mut Vec<u8>, words: &[u32]) {
    for word in words {
        bytes.extend_from_slice(&word.to_be_bytes());
    }
}
