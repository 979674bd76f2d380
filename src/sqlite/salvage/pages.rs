//! Reads the pages of a database and its WAL without SQLite. The header is not trusted, since it may be damaged too.

use std::fs::File;
use std::io;
use std::path::Path;
use std::rc::Rc;

use super::btree::Node;
use crate::model::{Place, Stat};
use crate::sqlite::header::MAGIC;
use crate::sqlite::wal::{Overlay, Wal};
use crate::sys::{FileExt, progress};

/// Pages are numbered from 1. The first has the database header, and is the root of the schema table.
pub const FIRST_PAGE: u32 = 1;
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

/// The pages of one state of a database.
pub struct RawPages {
    file: File,
    wal: Option<Rc<Wal>>,
    /// The pages of the WAL that belong to this state. Without any, the state is that of the file alone.
    overlay: Option<Overlay>,
    /// The size of a page in bytes.
    pub size: usize,
    /// The size of a page without the reserved bytes at its end.
    usable_size: usize,
    pub count: u32,
}

impl RawPages {
    /// Call this only while the process has no connection to the database. Closing any descriptor of a file releases
    /// all locks that the process has on it.
    pub fn open(database: &Path, wal: Option<Rc<Wal>>, overlay: Option<Overlay>) -> io::Result<Self> {
        let file = Place::of_file(database).open()?;
        let file_size = Stat::of_open(&file)?.len;
        let mut sample = vec![0; file_size.min(SAMPLE_BYTES) as usize];
        file.read_exact_at(&mut sample, 0)?;
        let wal_page_size = wal.as_ref().filter(|_| overlay.is_some()).map(|wal| wal.page_size);
        let layout = PageLayout::guess(&sample, wal_page_size);
        let count = match &overlay {
            Some(overlay) => overlay.pages,
            None => u32::try_from(file_size.div_ceil(layout.size as u64)).unwrap_or(u32::MAX),
        };
        Ok(Self { file, wal, overlay, size: layout.size, usable_size: layout.usable_size, count })
    }

    /// The usable part of a page, or `None` if there is no such page. If the file ends inside it, the rest is zeros.
    pub fn read(&self, number: u32) -> io::Result<Option<Vec<u8>>> {
        if number < FIRST_PAGE || number > self.count {
            return Ok(None);
        }
        // If the WAL has the page, its version is newer than the one in the database file.
        if let (Some(wal), Some(overlay)) = (&self.wal, &self.overlay)
            && let Some(mut page) = overlay.page(wal, number)?
        {
            page.truncate(self.usable_size);
            return Ok(Some(page));
        }
        self.read_from_file(number)
    }

    /// Calls `visit` with each page of the WAL, starting at its end, and then with each that it hides in the file.
    pub fn each_spare(&self, mut visit: impl FnMut(&[u8]) -> anyhow::Result<()>) -> anyhow::Result<()> {
        let Some(wal) = self.wal.as_ref().filter(|wal| wal.page_size == self.size) else { return Ok(()) };
        // The frames behind the last commit are left over from before the WAL started over, and so are older.
        let committed_frames = self.overlay.as_ref().map_or(0, |overlay| overlay.frames);
        let newest_first = (0..committed_frames).rev().chain((committed_frames..wal.frame_count).rev());
        for position in newest_first {
            visit(&wal.page(position)?[..self.usable_size])?;
            progress::tick();
        }
        let Some(overlay) = &self.overlay else { return Ok(()) };
        for number in (FIRST_PAGE..=self.count).filter(|number| overlay.has(*number)) {
            if let Some(page) = self.read_from_file(number)? {
                visit(&page)?;
            }
        }
        Ok(())
    }

    fn read_from_file(&self, number: u32) -> io::Result<Option<Vec<u8>>> {
        let offset = u64::from(number - 1) * self.size as u64;
        if offset == LOCK_PAGE_OFFSET {
            return Ok(None);
        }
        let mut page = vec![0; self.usable_size];
        let mut filled = 0;
        while filled < page.len() {
            let received = self.file.read_at(&mut page[filled..], offset + filled as u64)?;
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
