//! Making room on a full disk, by giving the file system the free pages in the middle of the file.

use anyhow::{Result, ensure};

use super::{Access, Writer, corrupt};
use crate::model::{Pages, Stat};
use crate::sys::{FileExt, punch_hole};

const FIRST_TRUNK_OFFSET: u64 = 32;

impl Writer {
    pub(super) fn can_punch_holes(&self) -> bool {
        let past_the_end = Stat::of_open(&self.file).map(|file| file.len.next_multiple_of(1 << 16));
        self.access == Access::Exclusive && past_the_end.and_then(|end| punch_hole(&self.file, end, 4096)).is_ok()
    }

    /// SQLite never reads the leaves of its free list, so they may as well be holes.
    pub(super) fn punch_free_pages(&self) -> Result<()> {
        ensure!(self.truncate_wal()?, "the WAL could not be folded in");
        // A damaged free list could name a page that is in use; this finds any page that is claimed twice.
        super::check(&self.connection, "quick_check", None)?;
        let pages = Pages::read(&self.connection)?;
        let mut leaves = self.free_leaves(&pages)?;
        leaves.sort_unstable();
        for run in leaves.chunk_by(|page, next| page + 1 == *next) {
            punch_hole(&self.file, u64::from(run[0] - 1) * pages.size, run.len() as u64 * pages.size)?;
        }
        Ok(self.file.sync_all()?)
    }

    /// Each trunk page holds the next trunk, a count, and that many leaves, as big-endian page numbers.
    fn free_leaves(&self, pages: &Pages) -> Result<Vec<u32>> {
        let numbers = |offset: u64, len: u64| -> Result<Vec<u32>> {
            let mut bytes = vec![0; usize::try_from(len)?];
            self.file.read_exact_at(&mut bytes, offset)?;
            Ok(bytes.as_chunks().0.iter().copied().map(u32::from_be_bytes).collect())
        };
        let (mut leaves, mut trunks) = (Vec::new(), 0);
        let mut trunk = numbers(FIRST_TRUNK_OFFSET, 4)?[0];
        while trunk != 0 && trunks < pages.free {
            let page = numbers(u64::from(trunk - 1) * pages.size, pages.size)?;
            leaves.extend(page[2..].iter().take(page[1] as usize));
            (trunk, trunks) = (page[0], trunks + 1);
        }
        let in_file = |page: &u32| (2..=pages.total).contains(&u64::from(*page));
        if trunks + leaves.len() as u64 != pages.free || !leaves.iter().all(in_file) {
            return Err(corrupt("the free list does not match the header"));
        }
        Ok(leaves)
    }
}
