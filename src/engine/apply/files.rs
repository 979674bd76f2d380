//! Removing files that hold no conversation. Each is looked at again just before it goes.

use anyhow::{Context, Result};

use crate::engine::facts::PassFact;
use crate::model::{Backlog, Failure, Leftover, WaitsFor};
use crate::sys;
use crate::sys::progress::Progress;

/// What came of removing several files. One that fails does not stop the others.
#[derive(Default)]
pub struct Removed {
    count: u64,
    pub freed_bytes: u64,
    pub first_error: Option<anyhow::Error>,
}

pub fn remove_all(leftovers: &[Leftover], waits_for: WaitsFor) -> Removed {
    let mut progress = Progress::start(&PassFact::RemovingFiles, leftovers.len() as u64);
    let mut removed = Removed::default();
    for leftover in leftovers {
        progress.reach(removed.count);
        removed.add(leftover, waits_for);
    }
    removed
}

/// Removes the old files of a folder that has too many to list.
pub fn remove_backlog(backlog: &Backlog) -> Removed {
    let mut progress = Progress::start(&PassFact::RemovingFiles, backlog.count);
    let mut removed = Removed::default();
    // Some file systems skip names in a folder that changes while it is read, so it is read until nothing more goes.
    loop {
        let count_before = removed.count;
        let listed = backlog.folder.each_file(backlog.is_named, |file| {
            let file = Leftover::from(file);
            if backlog.covers(&file) {
                progress.reach(removed.count);
                removed.add(&file, WaitsFor::Writers);
            }
        });
        if let Err(error) = listed {
            removed.first_error.get_or_insert(error.into());
        }
        if removed.count == count_before {
            return removed;
        }
    }
}

impl Removed {
    /// Removes one more, and counts the result.
    fn add(&mut self, leftover: &Leftover, waits_for: WaitsFor) {
        match remove(leftover, waits_for).with_context(|| Failure::to_remove(&leftover.place)) {
            Ok(bytes) => {
                self.count += 1;
                self.freed_bytes += bytes;
            }
            Err(error) => {
                self.first_error.get_or_insert(error);
            }
        }
    }
}

/// Returns the bytes freed. It fails if the file has changed since the survey, or is in use.
fn remove(leftover: &Leftover, waits_for: WaitsFor) -> Result<u64> {
    let Some(item) = leftover.place.item()? else { return Ok(0) };
    sys::require_as_surveyed(&item, leftover, waits_for)?;
    Ok(leftover.place.remove()?)
}
