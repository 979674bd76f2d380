//! The pages of a database and its WAL, read without SQLite and without trusting the header.

use std::collections::HashSet;
use std::fs::File;
use std::io;
use std::path::Path;

use super::btree::Node;
use crate::model::{Place, Stat, if_found};
use crate::sqlite::wal::{Committed, word};
use crate::sqlite::with_suffix;
use crate::sys::FileExt;

/// How much of the file is looked at to tell its page size.
const SAMPLE_BYTES: u64 = 8 << 20;
/// What the SQLite of macOS keeps back at the end of each page.
const RESERVED_BY_APPLE: usize = 12;
/// Where the page begins that SQLite leaves empty for its locks. On Windows those bar reading it.
const LOCK_PAGE: u64 = 1 << 30;

pub struct RawPages {
    file: File,
    wal: Option<Committed>,
    pub size: usize,
    /// The size without what is reserved.
    pub usable: usize,
    pub count: u32,
}

impl RawPages {
    /// Only while this process has no connection to the file: closing any descriptor drops its locks.
    pub fn open(database: &Path) -> io::Result<Self> {
        let file = Place::of_file(database).open()?;
        let wal = if_found(Place::of_file(&with_suffix(database, "-wal")).open())?;
        let (wal, len) = (wal.map(Committed::read).transpose()?.flatten(), Stat::of_open(&file)?.len);
        let mut sample = vec![0; len.min(SAMPLE_BYTES) as usize];
        file.read_exact_at(&mut sample, 0)?;
        let (size, usable) = geometry(&sample, wal.as_ref().map(|wal| wal.page_size));
        let in_file = u32::try_from(len.div_ceil(size as u64)).unwrap_or(u32::MAX);
        let count = wal.as_ref().map_or(in_file, |wal| wal.pages);
        Ok(Self { file, wal, size, usable, count })
    }

    /// The usable part of a page, unless there is no such page. What is cut off reads as zeros.
    pub fn read(&self, number: u32) -> io::Result<Option<Vec<u8>>> {
        if !(1..=self.count).contains(&number) || u64::from(number - 1) * self.size as u64 == LOCK_PAGE {
            return Ok(None);
        }
        let logged = self.wal.as_ref().and_then(|wal| Some((&wal.file, *wal.offsets.get(&number)?)));
        let (file, offset) = logged.unwrap_or((&self.file, u64::from(number - 1) * self.size as u64));
        let (mut page, mut filled) = (vec![0; self.usable], 0);
        while let read @ 1.. = file.read_at(&mut page[filled..], offset + filled as u64)? {
            filled += read;
            if filled == page.len() {
                break;
            }
        }
        Ok(Some(page).filter(|_| filled > 0))
    }

    /// The pages of the free list, which still hold deleted rows. Where the list is broken, its trunks are told by
    /// their looks.
    pub fn free(&self) -> io::Result<HashSet<u32>> {
        let header = self.read(1)?.filter(|header| header.starts_with(MAGIC));
        let (mut free, mut trunk) = (HashSet::new(), header.as_ref().map_or(0, |header| word(header, 32)));
        while let Some(page) = self.read(trunk)?.filter(|_| free.insert(trunk)) {
            free.extend(leaves_of(&page, u32::MAX).unwrap_or_default());
            trunk = word(&page, 0);
        }
        if header.is_some_and(|header| word(&header, 36) as usize == free.len()) {
            return Ok(free);
        }
        free.clear();
        for number in 2..=self.count {
            free.extend(self.read(number)?.and_then(|page| leaves_of(&page, self.count)).unwrap_or_default());
        }
        Ok(free)
    }
}

/// A trunk holds the next trunk, a count, and that many different pages, none above `last`.
fn leaves_of(trunk: &[u8], last: u32) -> Option<HashSet<u32>> {
    let count = Some(word(trunk, 4) as usize).filter(|count| *count < trunk.len() / 4)?;
    let leaves: HashSet<u32> = (0..count).map(|index| word(trunk, 8 + 4 * index)).collect();
    let are_pages = word(trunk, 0) <= last && leaves.iter().all(|leaf| (2..=last).contains(leaf));
    (are_pages && leaves.len() == count).then_some(leaves)
}

pub const MAGIC: &[u8] = b"SQLite format 3\0";

/// The page size and usable size by which most of the sample's pages add up.
fn geometry(sample: &[u8], of_wal: Option<usize>) -> (usize, usize) {
    let sizes = of_wal.map_or(vec![512, 1024, 2048, 8192, 16384, 32768, 65536, 4096], |size| vec![size]);
    let claimed = sample.get(20).filter(|_| sample.starts_with(MAGIC)).map_or(0, |reserved| usize::from(*reserved));
    // Of equals the last wins.
    let candidates = sizes.into_iter().flat_map(|size| [RESERVED_BY_APPLE, claimed, 0].map(|less| (size, size - less)));
    let sound_pages = |&(size, usable): &(usize, usize)| {
        let nodes =
            sample.chunks_exact(size).zip(1..).filter_map(|(page, number)| Node::parse(&page[..usable], number));
        nodes.filter(|node| node.is_whole && !node.cells.is_empty()).count()
    };
    candidates.filter(|(_, usable)| *usable >= 480).max_by_key(sound_pages).unwrap_or((4096, 4096))
}
