//! Reads and writes the write-ahead log (WAL) ourselves, for a database that SQLite will not open.
//!
//! A WAL is a header followed by frames. Each frame is a frame header followed by one page of the database.

use std::collections::HashMap;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::ops::{Range, RangeInclusive};

use super::header::{READ_VERSION_OFFSET, WAL_VERSION, WRITE_VERSION_OFFSET};
use crate::sys::{FileExt, progress};

/// The first number of a WAL whose checksums are computed over little-endian words.
const LITTLE_ENDIAN_MAGIC: u32 = 0x377f_0682;
const BIG_ENDIAN_MAGIC: u32 = 0x377f_0683;
const FORMAT_VERSION: u32 = 3_007_000;
const PAGE_SIZES: RangeInclusive<usize> = 512..=65536;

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

/// SQLite takes its locks on the bytes at this offset of the database, and stores nothing on their page.
const LOCK_BYTES_OFFSET: u32 = 1 << 30;
const BUFFER_BYTES: usize = 1 << 20;

/// Reads the big-endian number at `offset`. Past the end of `bytes` it is 0.
pub(super) fn word(bytes: &[u8], offset: usize) -> u32 {
    let rest = bytes.get(offset..).unwrap_or_default();
    match rest.first_chunk() {
        Some(word) => u32::from_be_bytes(*word),
        None => 0,
    }
}

/// The running checksum of a WAL. Each frame stores its value over everything up to the end of that frame.
struct Checksum {
    sums: [u32; 2],
    is_big_endian: bool,
}

impl Checksum {
    /// Starts the checksum of a WAL that begins with this magic number.
    fn for_magic(magic: u32) -> Self {
        Self { sums: [0; 2], is_big_endian: magic == BIG_ENDIAN_MAGIC }
    }

    fn add(&mut self, bytes: &[u8]) {
        let decode = if self.is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
        let (words, _) = bytes.as_chunks::<4>();
        let (pairs, _) = words.as_chunks::<2>();
        for [first, second] in pairs {
            self.sums[0] = self.sums[0].wrapping_add(decode(*first)).wrapping_add(self.sums[1]);
            self.sums[1] = self.sums[1].wrapping_add(decode(*second)).wrapping_add(self.sums[0]);
        }
    }

    /// Whether it equals the checksum that is stored at `offset` of `bytes`.
    fn matches(&self, bytes: &[u8], offset: usize) -> bool {
        self.sums == [word(bytes, offset), word(bytes, offset + 4)]
    }
}

/// The pages that the committed transactions of a WAL hold.
pub(super) struct Committed {
    pub file: File,
    pub page_size: usize,
    /// How many pages the database has after the last commit.
    pub pages: u32,
    /// For each page number, where the newest version of that page is in the WAL.
    pub offsets: HashMap<u32, u64>,
}

impl Committed {
    /// Reads up to the first invalid frame, as SQLite does. Returns `None` if the file is no WAL or has no commit.
    pub fn read(file: File) -> io::Result<Option<Self>> {
        let mut stream = BufReader::with_capacity(BUFFER_BYTES, file.try_clone()?);
        let mut header = [0; HEADER_BYTES];
        if !read_whole(&mut stream, &mut header)? {
            return Ok(None);
        }
        let magic = word(&header, HEADER_MAGIC);
        let page_size = word(&header, HEADER_PAGE_SIZE) as usize;
        let mut checksum = Checksum::for_magic(magic);
        checksum.add(&header[..HEADER_CHECKSUM]);
        let is_wal = magic == LITTLE_ENDIAN_MAGIC || magic == BIG_ENDIAN_MAGIC;
        let has_valid_page_size = page_size.is_power_of_two() && PAGE_SIZES.contains(&page_size);
        if !is_wal || !has_valid_page_size || !checksum.matches(&header, HEADER_CHECKSUM) {
            return Ok(None);
        }

        let mut committed = Self { file, page_size, pages: 0, offsets: HashMap::new() };
        let mut frame = vec![0; FRAME_HEADER_BYTES + page_size];
        let mut frame_offset = HEADER_BYTES as u64;
        let mut uncommitted = Vec::new();
        while read_whole(&mut stream, &mut frame)? {
            // A frame with another salt is left over from before the WAL last started over.
            if frame[FRAME_SALT] != header[HEADER_SALT] {
                break;
            }
            checksum.add(&frame[..FRAME_SALT.start]);
            checksum.add(&frame[FRAME_HEADER_BYTES..]);
            if !checksum.matches(&frame, FRAME_CHECKSUM) {
                break;
            }
            let page_number = word(&frame, FRAME_PAGE_NUMBER);
            let page_offset = frame_offset + FRAME_HEADER_BYTES as u64;
            uncommitted.push((page_number, page_offset));
            frame_offset += frame.len() as u64;

            let page_count = word(&frame, FRAME_PAGE_COUNT);
            if page_count > 0 {
                committed.pages = page_count;
                committed.offsets.extend(uncommitted.drain(..));
            }
        }
        if committed.pages == 0 {
            return Ok(None);
        }
        Ok(Some(committed))
    }
}

/// Fills `buffer`. Returns false if the stream ends before the buffer is full.
fn read_whole(stream: &mut impl Read, buffer: &mut [u8]) -> io::Result<bool> {
    match stream.read_exact(buffer) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(false),
        Err(error) => Err(error),
    }
}

/// Writes a WAL whose one transaction turns any database into `image`, which is a database of `pages` pages.
pub(super) fn write_whole(image: &File, page_size: u32, pages: u32, wal: &File) -> io::Result<()> {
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
