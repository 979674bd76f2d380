//! Gives the free pages in the middle of a database to the file system, by punching holes into the file.
//!
//! SQLite's free list is a chain of trunk pages, each of which lists the numbers of free leaf pages. SQLite never
//! reads those leaves, so they may as well be holes.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::batches::{READER_TIMEOUT, SLICE};
use super::connection::{CheckpointMode, checkpoint};
use super::errors::corrupt;
use super::header::FIRST_TRUNK_OFFSET;
use super::{SqliteFact, Writer, check};
use crate::model::{Pages, Stat, busy};
use crate::sys::progress::Progress;
use crate::sys::{self, FileExt};

/// No file system gets space back from a smaller hole.
const BLOCK_BYTES: u64 = 4096;
/// A trunk page is a list of numbers of this many bytes.
const NUMBER_BYTES: u64 = 4;
/// The first two of those numbers are the next trunk and the count of leaves. The leaves follow.
const NUMBERS_BEFORE_LEAVES: u64 = 2;
/// Stands for the last punched leaf of a trunk that is finished.
const ALL_LEAVES: u32 = u32::MAX;
/// The trial hole lies at a round offset, far enough past the end of the file that it can touch no data.
const TRIAL_ALIGNMENT: u64 = 1 << 24;
const TRIAL_DISTANCE: u64 = 1 << 30;

/// Returns how many bytes of the free pages are holes already, or `None` if the file system has no holes.
pub fn hole_bytes(database: &Path, pages: &Pages) -> Option<u64> {
    let file = Stat::of(database).ok()?;
    if !sys::has_holes(database) {
        return None;
    }
    let unallocated = file.len.saturating_sub(file.disk);
    Some(unallocated.min(pages.free_bytes()))
}

/// What the rounds so far have done. The agent may change the free list between two rounds.
#[derive(Default)]
struct Punched {
    /// For each trunk page, the highest of its leaves that has been dealt with.
    last_leaf_by_trunk: HashMap<u32, u32>,
    pages: u64,
    has_made_a_hole: bool,
}

/// The start of a trunk page.
struct TrunkHeader {
    /// The next trunk page, or 0 at the end of the list.
    next_trunk: u32,
    leaf_count: u64,
}

impl Writer {
    /// Finds out whether the file system can punch holes, by trying it past the end of the file.
    pub fn can_punch_holes(&self) -> bool {
        match self.punch_trial_hole() {
            Ok(()) => true,
            // A file system that only lacks room for the trial does have holes.
            Err(error) => error.kind() == ErrorKind::StorageFull,
        }
    }

    fn punch_trial_hole(&self) -> std::io::Result<()> {
        let len = Stat::of_open(&self.file)?.len;
        let offset = len.next_multiple_of(TRIAL_ALIGNMENT) + TRIAL_DISTANCE;
        sys::punch_hole(&self.file, offset, BLOCK_BYTES)
    }

    /// Turns the free pages into holes, and returns whether it made any. It writes no page, so it needs no free space.
    ///
    /// It works in short rounds under the write lock, and lets the agent write between them.
    pub fn punch_free_pages(&self) -> Result<bool> {
        // A damaged free list could name a page that is in use. This check finds any page that is claimed twice.
        check(&self.connection, "quick_check", None)?;
        let mut progress = Progress::start(&SqliteFact::GivingPagesBack, Pages::read(&self.connection)?.free);
        let mut punched = Punched::default();
        let mut last_round = Instant::now();
        // A connection cannot checkpoint inside its own transaction, so a second one does that under the lock.
        let second_connection = self.second_connection()?;
        loop {
            // Syncing and checkpointing first leaves little for the checkpoint under the lock to write and wait for.
            self.file.sync_all()?;
            let mut is_checkpointed = self.checkpoint(CheckpointMode::Passive)?;
            let mut write_lock = None;
            if let Some(connection) = &second_connection {
                write_lock = Some(self.write_lock()?);
                is_checkpointed = checkpoint(connection, CheckpointMode::Passive)?;
            }

            // Once the whole WAL is in the file, the file's free list is the present one, and no reader has an older
            // view in which those pages are still in use.
            if is_checkpointed {
                let is_finished = self.punch_for_a_while(&mut punched)?;
                if is_finished {
                    drop(write_lock);
                    self.file.sync_all()?;
                    return Ok(punched.has_made_a_hole);
                }
                progress.reach(punched.pages);
                last_round = Instant::now();
            }
            drop(write_lock);

            ensure!(last_round.elapsed() < READER_TIMEOUT, busy(SqliteFact::ReaderMayNeedFreePages));
            let pause = self.next_pause();
            if !is_checkpointed || self.is_open_elsewhere()? {
                std::thread::sleep(pause);
            }
        }
    }

    /// Punches leaves until it is time to let the agent write. Returns whether it reached the end of the free list.
    fn punch_for_a_while(&self, punched: &mut Punched) -> Result<bool> {
        let pages = Pages::read(&self.connection)?;
        // The clock starts at the first run of leaves, so that every round gets something done.
        let mut started = None;
        let mut listed_pages = 0;
        let mut next_trunk = self.read_numbers(FIRST_TRUNK_OFFSET, 1)?[0];
        while next_trunk != 0 {
            let trunk = next_trunk;
            let header = self.read_trunk_header(trunk, &pages)?;
            next_trunk = header.next_trunk;
            listed_pages += 1 + header.leaf_count;
            let leaves_fit = NUMBERS_BEFORE_LEAVES + header.leaf_count <= pages.size / NUMBER_BYTES;
            let is_sound = can_be_free(trunk, &pages) && listed_pages <= pages.free && leaves_fit;
            ensure!(is_sound, corrupt("the free list does not match the header"));

            let last_leaf = punched.last_leaf_by_trunk.entry(trunk).or_default();
            if *last_leaf == ALL_LEAVES {
                continue;
            }
            let mut leaves = self.read_leaves(trunk, &header, &pages)?;
            leaves.retain(|leaf| *leaf > *last_leaf);
            leaves.sort_unstable();
            // Leaves with consecutive numbers become one hole.
            for run in leaves.chunk_by(|page, next| page + 1 == *next) {
                match started {
                    Some(started) if self.should_yield(started, SLICE) => return Ok(false),
                    Some(_) => {}
                    None => started = Some(Instant::now()),
                }
                *last_leaf = run[run.len() - 1];
                if self.punch_pages(run[0], *last_leaf, &pages)? {
                    punched.has_made_a_hole = true;
                }
                punched.pages += run.len() as u64;
            }
            *last_leaf = ALL_LEAVES;
        }
        Ok(true)
    }

    /// Punches the whole blocks within the pages from `first` to `last`. Returns whether that made a new hole.
    fn punch_pages(&self, first: u32, last: u32, pages: &Pages) -> Result<bool> {
        let start = offset_of(first, pages).next_multiple_of(BLOCK_BYTES);
        let end_of_last = offset_of(last, pages) + pages.size;
        let end = end_of_last - end_of_last % BLOCK_BYTES;
        let hole = start..end;
        if hole.is_empty() || sys::is_hole(&self.file, &hole) {
            return Ok(false);
        }
        sys::punch_hole(&self.file, start, end - start)?;
        Ok(true)
    }

    fn read_trunk_header(&self, trunk: u32, pages: &Pages) -> Result<TrunkHeader> {
        let numbers = self.read_numbers(offset_of(trunk, pages), NUMBERS_BEFORE_LEAVES)?;
        Ok(TrunkHeader { next_trunk: numbers[0], leaf_count: numbers[1].into() })
    }

    fn read_leaves(&self, trunk: u32, header: &TrunkHeader, pages: &Pages) -> Result<Vec<u32>> {
        let offset = offset_of(trunk, pages) + NUMBERS_BEFORE_LEAVES * NUMBER_BYTES;
        let leaves = self.read_numbers(offset, header.leaf_count)?;
        let are_in_file = leaves.iter().all(|leaf| can_be_free(*leaf, pages));
        ensure!(are_in_file, corrupt("the free list names a page outside the file"));
        Ok(leaves)
    }

    /// Reads `count` big-endian numbers straight from the database file.
    fn read_numbers(&self, offset: u64, count: u64) -> Result<Vec<u32>> {
        let mut bytes = vec![0; (count * NUMBER_BYTES) as usize];
        self.file.read_exact_at(&mut bytes, offset)?;
        let (numbers, _) = bytes.as_chunks();
        Ok(numbers.iter().copied().map(u32::from_be_bytes).collect())
    }
}

/// Returns where a page starts in the file. Pages are numbered from 1.
fn offset_of(page: u32, pages: &Pages) -> u64 {
    (u64::from(page) - 1) * pages.size
}

/// Whether the page is in the file and is not the first one, which holds the header.
fn can_be_free(page: u32, pages: &Pages) -> bool {
    (2..=pages.total).contains(&u64::from(page))
}
