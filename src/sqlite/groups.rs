//! Makes many independent changes, several to a transaction, because a commit costs more than a small change.
//!
//! A change that fails does not take the others of its group with it. They are made again without it.

use std::ops::Range;
use std::time::Instant;

use anyhow::Result;
use rusqlite::ErrorCode;

use super::batches::{SLICE, STEPS_PER_SLICE, WAL_BYTES_PER_STEP};
use super::transaction::Transaction;
use super::{Access, Writer, has_code, is_corruption};
use crate::sys;

/// What a change adds to the WAL beside its own bytes. Even the smallest writes a page of each table and index.
const WAL_BYTES_PER_CHANGE: u64 = 64_000;
/// How much one group may add to the WAL while the agent is stopped.
const WAL_LIMIT_WHEN_ALONE: u64 = 256_000_000;

/// Divides a list of changes into transactions. The caller knows each change by its index in that list.
pub struct Groups<'a> {
    writer: &'a Writer,
    /// The size of each change in bytes.
    sizes: Vec<u64>,
    /// The first change that has not been returned in a group yet.
    next: usize,
    /// The changes before this one were in a group that failed as a whole, and each gets a transaction of its own.
    singly_until: usize,
}

/// One try at a group of changes.
struct Attempt<'a> {
    /// The changes that were begun. If one of them failed, it is the last.
    group: Range<usize>,
    were_all_changes_made: bool,
    transaction: Result<Transaction<'a>>,
}

impl<'a> Groups<'a> {
    /// Prepares for changes of these sizes in bytes.
    pub fn of(writer: &'a Writer, sizes: impl IntoIterator<Item = u64>) -> Self {
        Self { writer, sizes: sizes.into_iter().collect(), next: 0, singly_until: 0 }
    }

    /// Calls `change` with the index of each change of the next group, and then `before_commit`, in one transaction.
    /// Returns those indexes with the transaction, for the caller to commit, or `None` if no change is left.
    ///
    /// A change may be rolled back and made again, if another of its group fails.
    pub fn next(
        &mut self,
        mut change: impl FnMut(usize) -> Result<()>,
        before_commit: impl Fn() -> Result<()>,
    ) -> Option<(Range<usize>, Result<Transaction<'a>>)> {
        let mut latest_end = self.end_by_size()?;
        loop {
            let attempt = self.attempt(latest_end, &mut change, &before_commit);
            if !self.should_retry_with_fewer(&attempt) {
                self.next = attempt.group.end;
                return Some((attempt.group, attempt.transaction));
            }
            if attempt.were_all_changes_made {
                // Nothing shows which change is to blame, so each is tried by itself.
                latest_end = attempt.group.start + 1;
                self.singly_until = attempt.group.end;
            } else {
                // The change that failed is left to start the next group, where it fails alone.
                latest_end = attempt.group.end - 1;
            }
            // If the WAL cannot be emptied, the caller finds that out after the next transaction.
            let _ = self.writer.let_others_write();
        }
    }

    /// Makes at least one change, and more until `latest_end` is reached or it is time to let the agent write.
    fn attempt(
        &self,
        latest_end: usize,
        change: &mut impl FnMut(usize) -> Result<()>,
        before_commit: &impl Fn() -> Result<()>,
    ) -> Attempt<'a> {
        let mut group = self.next..self.next + 1;
        let mut were_all_changes_made = false;
        let transaction = self.writer.transaction(|| {
            let started = Instant::now();
            change(group.start)?;
            while group.end < latest_end && !self.writer.should_yield(started, SLICE) {
                let index = group.end;
                group.end += 1;
                change(index)?;
            }
            were_all_changes_made = true;
            before_commit()
        });
        Attempt { group, were_all_changes_made, transaction }
    }

    /// Whether the attempt failed in a way that a smaller group might avoid.
    fn should_retry_with_fewer(&self, attempt: &Attempt) -> bool {
        let Err(error) = &attempt.transaction else {
            return false;
        };
        let has_agent_arrived = self.writer.require_still_alone().is_err();
        if has_agent_arrived || attempt.group.len() == 1 {
            return false;
        }
        let is_file_at_fault = is_corruption(error) || has_code(error, &[ErrorCode::SystemIoFailure]);
        !is_file_at_fault
    }

    /// Returns the index at which the next group has to end for its WAL to stay small, and to fit on the disk. The
    /// group has at least one change. Returns `None` if no change is left.
    fn end_by_size(&self) -> Option<usize> {
        if self.next >= self.sizes.len() {
            return None;
        }
        let spare_space = sys::spare_space(self.writer.folder()).unwrap_or(0);
        let room = self.wal_limit().min(spare_space / 2);
        let mut wal_bytes: u64 = 0;
        let mut fitting = 0;
        for bytes in &self.sizes[self.next..] {
            wal_bytes = wal_bytes.saturating_add(*bytes).saturating_add(WAL_BYTES_PER_CHANGE);
            if wal_bytes > room {
                break;
            }
            fitting += 1;
        }
        Some(self.next + fitting.max(1))
    }

    /// Returns how many bytes the next group may add to the WAL. A limit of 0 gives a group of one change.
    fn wal_limit(&self) -> u64 {
        if self.next < self.singly_until {
            return 0;
        }
        match self.writer.access {
            Access::Shared => STEPS_PER_SLICE * WAL_BYTES_PER_STEP,
            Access::Alone => WAL_LIMIT_WHEN_ALONE,
        }
    }
}
