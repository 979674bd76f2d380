//! Giving the file system the free pages in the middle of the file. SQLite never reads the leaves of its free list,
//! so they may as well be holes.

use std::collections::HashMap;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::batches::{READER_PATIENCE, SLICE};
use super::writer::{checkpoint, connect};
use super::{Writer, corrupt};
use crate::model::{Pages, Stat, busy};
use crate::sys::progress::Progress;
use crate::sys::{self, FileExt};

const FIRST_TRUNK_OFFSET: u64 = 32;
/// A smaller hole gives no file system anything back.
const BLOCK: u64 = 4096;

/// How much of the free pages is holes already, if the file system has holes.
pub fn hole_bytes(database: &Path, pages: &Pages) -> Option<u64> {
    let file = Stat::of(database).ok().filter(|_| sys::has_holes(database))?;
    Some(file.len.saturating_sub(file.disk).min(pages.free_bytes()))
}

/// What the rounds so far have done. The owner changes the free list between them.
#[derive(Default)]
struct Punched {
    /// For each trunk page, the leaf that the work on it has come to.
    up_to: HashMap<u32, u32>,
    pages: u64,
    has_made_a_hole: bool,
}

impl Writer {
    pub fn can_punch_holes(&self) -> bool {
        let past_the_end = Stat::of_open(&self.file).map(|file| file.len.next_multiple_of(1 << 24) + (1 << 30));
        // A file system that only lacks room for this trial does have holes.
        let refusal = past_the_end.and_then(|end| sys::punch_hole(&self.file, end, BLOCK)).err();
        refusal.is_none_or(|error| error.kind() == std::io::ErrorKind::StorageFull)
    }

    /// Says whether there was anything to punch. It writes no page, so it needs no room.
    pub fn punch_free_pages(&self) -> Result<bool> {
        // A damaged free list could name a page that is in use; this finds any page that is claimed twice.
        super::check(&self.connection, "quick_check", None)?;
        let mut progress = Progress::start(&"giving pages back", Pages::read(&self.connection)?.free);
        let (mut punched, mut last_round) = (Punched::default(), Instant::now());
        let second = if self.is_exclusive { None } else { Some(connect(&self.path)?) };
        loop {
            // What the checkpoint under the lock would otherwise have to write and wait for.
            self.file.sync_all()?;
            let is_folded_in = self.checkpoint("PASSIVE")?;
            let lock = second.as_ref().map(|_| self.write_lock()).transpose()?;
            // Once every frame is in the file, its free list is the present one, and no reader has an older view.
            let is_current = second.as_ref().map_or(Ok(is_folded_in), |second| checkpoint(second, "PASSIVE"))?;
            if is_current {
                if self.punch_for_a_while(&mut punched)? {
                    drop(lock);
                    self.file.sync_all()?;
                    return Ok(punched.has_made_a_hole);
                }
                progress.reach(punched.pages);
                last_round = Instant::now();
            }
            drop(lock);
            ensure!(last_round.elapsed() < READER_PATIENCE, busy("a reader may still need the free pages"));
            let pause = self.pause();
            if !is_current || self.is_open_elsewhere()? {
                std::thread::sleep(pause);
            }
        }
    }

    /// Says whether it has come to the end. Each trunk page holds the next trunk, a count, and that many leaves.
    fn punch_for_a_while(&self, punched: &mut Punched) -> Result<bool> {
        let (pages, mut started) = (Pages::read(&self.connection)?, None);
        let offset = |page: u32| (u64::from(page) - 1) * pages.size;
        let is_in_file = |page: &u32| (2..=pages.total).contains(&u64::from(*page));
        let (mut next, mut listed) = (self.page_numbers(FIRST_TRUNK_OFFSET, 1)?[0], 0);
        while let trunk @ 1.. = next {
            let head = self.page_numbers(offset(trunk), 2)?;
            (next, listed) = (head[0], listed + 1 + u64::from(head[1]));
            let is_sound = is_in_file(&trunk) && listed <= pages.free && u64::from(head[1]) + 2 <= pages.size / 4;
            ensure!(is_sound, corrupt("the free list does not match the header"));
            let up_to = punched.up_to.entry(trunk).or_default();
            if *up_to == u32::MAX {
                continue;
            }
            let mut leaves = self.page_numbers(offset(trunk) + 8, head[1] as usize)?;
            ensure!(leaves.iter().all(is_in_file), corrupt("the free list names a page outside the file"));
            leaves.retain(|leaf| leaf > up_to);
            leaves.sort_unstable();
            for run in leaves.chunk_by(|page, next| page + 1 == *next) {
                if started.is_some_and(|at| self.should_yield(at, SLICE)) {
                    return Ok(false);
                }
                started.get_or_insert_with(Instant::now);
                *up_to = run[run.len() - 1];
                let hole = offset(run[0]).next_multiple_of(BLOCK)..(offset(*up_to) + pages.size) / BLOCK * BLOCK;
                if !hole.is_empty() && !sys::is_hole(&self.file, &hole) {
                    sys::punch_hole(&self.file, hole.start, hole.end - hole.start)?;
                    punched.has_made_a_hole = true;
                }
                punched.pages += run.len() as u64;
            }
            *up_to = u32::MAX;
        }
        Ok(true)
    }

    fn page_numbers(&self, offset: u64, count: usize) -> Result<Vec<u32>> {
        let mut bytes = vec![0; 4 * count];
        self.file.read_exact_at(&mut bytes, offset)?;
        Ok(bytes.as_chunks().0.iter().copied().map(u32::from_be_bytes).collect())
    }
}
