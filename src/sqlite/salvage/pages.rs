//! Reads the pages of a database and its WAL without SQLite. The header is not trusted, since it may be damaged too.

use std::fs::File;
use std::io;
use std::path::Path;

use super::btree::Node;
use crate::model::{Place, Stat, if_found};
use crate::sqlite::wal::Committed;
use crate::sqlite::with_suffix;
use crate::sys::FileExt;

/// Pages are numbered from 1. The first has the database header, and is the root of the schema table.
pub const FIRST_PAGE: u32 = 1;
/// The bytes that a database file starts with.
const MAGIC: &[u8] = b"SQLite format 3\0";
/// Where the header says how many bytes are reserved at the end of each page.
const RESERVED_BYTES_OFFSET: usize = 20;
/// How many bytes the SQLite of macOS reserves at the end of each page.
const RESERVED_BY_APPLE: usize = 12;
/// The file format allows no page with fewer usable bytes.
const MIN_USABLE_SIZE: usize = 480;
const DEFAULT_PAGE_SIZE: usize = 4096;
/// All possible page sizes. The default comes last, because the last of equally good guesses is taken.
const PAGE_SIZES: [usize; 8] = [512, 1024, 2048, 8192, 16384, 32768, 65536, DEFAULT_PAGE_SIZE];
/// How much of the file is looked at to work out its page size.
const SAMPLE_BYTES: u64 = 8 << 20;
/// The offset of the page that SQLite leaves empty for its locks. On Windows, those locks prevent reading it.
const LOCK_PAGE_OFFSET: u64 = 1 << 30;

/// The pages of a database as of the last commit in its WAL.
pub struct RawPages {
    file: File,
    wal: Option<Committed>,
    /// The size of a page in bytes.
    pub size: usize,
    /// The size of a page without the reserved bytes at its end.
    usable_size: usize,
    pub count: u32,
}

impl RawPages {
    /// Call this only while the process has no connection to the database. Closing any descriptor of a file releases
    /// all locks that the process has on it.
    pub fn open(database: &Path) -> io::Result<Self> {
        let file = Place::of_file(database).open()?;
        let wal = match if_found(Place::of_file(&with_suffix(database, "-wal")).open())? {
            Some(wal_file) => Committed::read(wal_file)?,
            None => None,
        };
        let file_size = Stat::of_open(&file)?.len;
        let mut sample = vec![0; file_size.min(SAMPLE_BYTES) as usize];
        file.read_exact_at(&mut sample, 0)?;
        let layout = PageLayout::guess(&sample, wal.as_ref().map(|wal| wal.page_size));
        let count = match &wal {
            Some(wal) => wal.pages,
            None => u32::try_from(file_size.div_ceil(layout.size as u64)).unwrap_or(u32::MAX),
        };
        Ok(Self { file, wal, size: layout.size, usable_size: layout.usable_size, count })
    }

    /// The usable part of a page, or `None` if there is no such page. If the file ends inside it, the rest is zeros.
    pub fn read(&self, number: u32) -> io::Result<Option<Vec<u8>>> {
        if number < FIRST_PAGE || number > self.count {
            return Ok(None);
        }
        let offset = u64::from(number - 1) * self.size as u64;
        if offset == LOCK_PAGE_OFFSET {
            return Ok(None);
        }
        // If the WAL has the page, its version is newer than the one in the database file.
        if let Some(wal) = &self.wal
            && let Some(wal_offset) = wal.offsets.get(&number)
        {
            return self.read_page_at(&wal.file, *wal_offset);
        }
        self.read_page_at(&self.file, offset)
    }

    fn read_page_at(&self, file: &File, offset: u64) -> io::Result<Option<Vec<u8>>> {
        let mut page = vec![0; self.usable_size];
        let mut filled = 0;
        while filled < page.len() {
            let received = file.read_at(&mut page[filled..], offset + filled as u64)?;
            if received == 0 {
                break;
            }
            filled += received;
        }
        if filled == 0 { Ok(None) } else { Ok(Some(page)) }
    }

    /// The first page, if it still starts like a database header.
    pub fn header(&self) -> io::Result<Option<Vec<u8>>> {
        let first_page = self.read(FIRST_PAGE)?;
        Ok(first_page.filter(|page| page.starts_with(MAGIC)))
    }
}

/// How a file is divided into pages.
#[derive(Clone, Copy)]
struct PageLayout {
    size: usize,
    usable_size: usize,
}

impl PageLayout {
    /// Tries each possible layout on the start of the file, and picks the one that yields the most intact pages.
    fn guess(sample: &[u8], wal_page_size: Option<usize>) -> Self {
        let sizes = match wal_page_size {
            Some(size) => vec![size],
            None => PAGE_SIZES.to_vec(),
        };
        let reserved_by_header = match sample.get(RESERVED_BYTES_OFFSET) {
            Some(reserved) if sample.starts_with(MAGIC) => usize::from(*reserved),
            _ => 0,
        };
        let mut candidates = Vec::new();
        for size in sizes {
            // The last of equally good candidates wins, so the likeliest comes last.
            for reserved in [RESERVED_BY_APPLE, reserved_by_header, 0] {
                let usable_size = size - reserved;
                if usable_size >= MIN_USABLE_SIZE {
                    candidates.push(Self { size, usable_size });
                }
            }
        }
        let best = candidates.into_iter().max_by_key(|layout| layout.count_intact_pages(sample));
        best.unwrap_or(Self { size: DEFAULT_PAGE_SIZE, usable_size: DEFAULT_PAGE_SIZE })
    }

    /// How many pages of the sample are intact b-tree pages with at least one cell, if it is divided this way.
    fn count_intact_pages(self, sample: &[u8]) -> usize {
        let pages = sample.chunks_exact(self.size).zip(FIRST_PAGE..);
        let nodes = pages.filter_map(|(page, number)| Node::parse(&page[..self.usable_size], number));
        nodes.filter(|node| node.is_intact && !node.cells.is_empty()).count()
    }
}
