//! Many changes that each stand or fall alone, several to a transaction: a commit costs more than a small change.

use std::ops::Range;
use std::time::Instant;

use anyhow::Result;
use rusqlite::ErrorCode;

use super::batches::{SLICE, STEPS_A_SLICE, WAL_A_STEP};
use super::transaction::Transaction;
use super::{Access, Writer, has_code, is_corruption};
use crate::sys;

/// Even the smallest change writes a page of each table and index that it touches.
const WAL_A_CHANGE: u64 = 64_000;
const WAL_WHEN_ALONE: u64 = 256_000_000;

pub struct Groups<'a> {
    writer: &'a Writer,
    /// The bytes of each change.
    sizes: Vec<u64>,
    next: usize,
    /// The changes before this one were in a group that failed as a whole, and each gets a transaction of its own.
    singly_until: usize,
}

impl<'a> Groups<'a> {
    pub fn of(writer: &'a Writer, sizes: impl IntoIterator<Item = u64>) -> Self {
        Self { writer, sizes: sizes.into_iter().collect(), next: 0, singly_until: 0 }
    }

    /// Makes the next changes, by their indexes, and then `last`, in a transaction for the caller to commit. A change
    /// may be rolled back and made again, if another of its group fails.
    pub fn next(
        &mut self,
        mut change: impl FnMut(usize) -> Result<()>,
        last: impl Fn() -> Result<()>,
    ) -> Option<(Range<usize>, Result<Transaction<'a>>)> {
        let mut most = self.end_by_size()?;
        loop {
            let (mut group, mut is_made) = (self.next..self.next + 1, false);
            let tried = self.writer.transaction(|| {
                let started = Instant::now();
                change(group.start)?;
                while group.end < most && !self.writer.should_yield(started, SLICE) {
                    group.end += 1;
                    change(group.end - 1)?;
                }
                is_made = true;
                last()
            });
            let is_of_the_file = |error| is_corruption(error) || has_code(error, &[ErrorCode::SystemIoFailure]);
            let has_lost_its_turn = tried.is_err() && self.writer.require_still_alone().is_err();
            if group.len() == 1 || has_lost_its_turn || tried.as_ref().err().is_none_or(is_of_the_file) {
                self.next = group.end;
                return Some((group, tried));
            }
            // A change that has failed starts the next group, and so fails alone.
            most = if is_made { group.start + 1 } else { group.end - 1 };
            if is_made {
                self.singly_until = group.end;
            }
            // If the WAL is stuck, the caller finds that after the next transaction.
            let _ = self.writer.let_others_write();
        }
    }

    /// Where the next group has to end for its WAL to stay small, and to fit on the disk.
    fn end_by_size(&self) -> Option<usize> {
        let rest = self.sizes.get(self.next..).filter(|rest| !rest.is_empty())?;
        let most = match self.writer.access {
            _ if self.next < self.singly_until => 0,
            Access::Shared => STEPS_A_SLICE * WAL_A_STEP,
            Access::Alone => WAL_WHEN_ALONE,
        };
        let (room, mut wal) = (most.min(sys::spare_space(self.writer.folder()).unwrap_or(0) / 2), 0_u64);
        let fits = |bytes: &&u64| {
            wal = wal.saturating_add(**bytes).saturating_add(WAL_A_CHANGE);
            wal <= room
        };
        Some(self.next + rest.iter().take_while(fits).count().max(1))
    }
}
