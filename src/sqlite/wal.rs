//! The format of the write-ahead log, for a database that SQLite itself will not open.

use std::collections::HashMap;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufReader, BufWriter, Read, Write};

use crate::sys::FileExt;

/// Its lowest bit is set where the checksums are over big-endian words.
const MAGIC: u32 = 0x377f_0682;
const FORMAT: u32 = 3_007_000;
const HEADER: usize = 32;
const FRAME_HEADER: usize = 24;

/// The big-endian number at `offset`, or 0 past the end.
pub(super) fn word(bytes: &[u8], offset: usize) -> u32 {
    bytes.get(offset..).and_then(|rest| rest.first_chunk()).map_or(0, |word| u32::from_be_bytes(*word))
}

struct Checksum {
    sums: [u32; 2],
    is_big_endian: bool,
}

impl Checksum {
    fn add(&mut self, bytes: &[u8]) -> [u32; 2] {
        let read = if self.is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
        for [first, second] in bytes.as_chunks().0.as_chunks().0 {
            self.sums[0] = self.sums[0].wrapping_add(read(*first)).wrapping_add(self.sums[1]);
            self.sums[1] = self.sums[1].wrapping_add(read(*second)).wrapping_add(self.sums[0]);
        }
        self.sums
    }
}

/// What the committed transactions of a WAL hold.
pub(super) struct Committed {
    pub file: File,
    pub page_size: usize,
    /// How many pages the database has after the last of them.
    pub pages: u32,
    /// Where the newest version of each page is.
    pub offsets: HashMap<u32, u64>,
}

impl Committed {
    /// Like SQLite, it stops at the first frame that is not right.
    pub fn read(file: File) -> io::Result<Option<Self>> {
        let mut stream = BufReader::with_capacity(1 << 20, file.try_clone()?);
        let mut fill = |bytes: &mut [u8]| match stream.read_exact(bytes) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(false),
            other => other.map(|()| true),
        };
        let mut header = [0; HEADER];
        let is_wal = fill(&mut header)? && word(&header, 0) & !1 == MAGIC;
        let page_size = word(&header, 8) as usize;
        let mut checksum = Checksum { sums: [0; 2], is_big_endian: word(&header, 0) & 1 == 1 };
        let is_size = page_size.is_power_of_two() && (512..=65536).contains(&page_size);
        if !is_wal || !is_size || checksum.add(&header[..24]) != [word(&header, 24), word(&header, 28)] {
            return Ok(None);
        }
        let mut committed = Self { file, page_size, pages: 0, offsets: HashMap::new() };
        let (mut frame, mut open, mut offset) = (vec![0; FRAME_HEADER + page_size], Vec::new(), HEADER as u64);
        while fill(&mut frame)? && frame[8..16] == header[16..24] {
            checksum.add(&frame[..8]);
            if checksum.add(&frame[FRAME_HEADER..]) != [word(&frame, 16), word(&frame, 20)] {
                break;
            }
            open.push((word(&frame, 0), offset + FRAME_HEADER as u64));
            offset += frame.len() as u64;
            if word(&frame, 4) > 0 {
                committed.pages = word(&frame, 4);
                committed.offsets.extend(open.drain(..));
            }
        }
        Ok(Some(committed).filter(|committed| committed.pages > 0))
    }
}

/// Writes a WAL whose one transaction turns any database into `image`.
pub(super) fn write_whole(image: &File, page_size: u32, pages: u32, wal: &File) -> io::Result<()> {
    let bytes = |words: &[u32]| words.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<_>>();
    let salt = RandomState::new().hash_one(pages).to_be_bytes();
    let (mut out, mut checksum) =
        (BufWriter::with_capacity(1 << 20, wal), Checksum { sums: [0; 2], is_big_endian: false });
    let header = [&bytes(&[MAGIC, FORMAT, page_size, 0])[..], &salt].concat();
    out.write_all(&[&header[..], &bytes(&checksum.add(&header))].concat())?;
    let mut page = vec![0; page_size as usize];
    // SQLite's locks lie on the page at 1 GiB, which Windows would not let a checkpoint write.
    for number in (1..=pages).filter(|number| *number != (1 << 30) / page_size + 1) {
        image.read_exact_at(&mut page, u64::from(number - 1) * u64::from(page_size))?;
        if number == 1 {
            // The versions for writing and reading, which say that the file has a WAL.
            page[18..20].fill(2);
        }
        let head = bytes(&[number, if number == pages { pages } else { 0 }]);
        checksum.add(&head);
        out.write_all(&[&head[..], &salt, &bytes(&checksum.add(&page))].concat())?;
        out.write_all(&page)?;
        crate::sys::progress::tick();
    }
    out.flush()
}
