//! Removing files that hold no conversation. Each is looked at again when its turn comes.

use anyhow::{Context, Result, ensure};

use crate::error::{busy, outdated};
use crate::fs::{self, Item};
use crate::progress::Progress;
use crate::survey::{Leftover, WaitsFor};

/// Goes on past one that fails, and returns the first such error. What the others freed then goes to `partly_freed`.
pub fn remove_all(leftovers: &[Leftover], waits_for: WaitsFor, partly_freed: &mut u64) -> Result<u64> {
    let mut progress = Progress::start("removing files", leftovers.len() as u64);
    let (mut freed, mut first_error) = (0, None);
    for (done, leftover) in (0..).zip(leftovers) {
        progress.reach(done);
        let remove = || -> Result<u64> {
            let Some(item) = leftover.place.item()? else { return Ok(0) };
            require_as_surveyed(&item, leftover, waits_for)?;
            Ok(leftover.place.remove()?)
        };
        match remove().with_context(|| format!("cannot remove {}", leftover.place)) {
            Ok(bytes) => freed += bytes,
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    first_error.map_or(Ok(freed), Err).inspect_err(|_| *partly_freed += freed)
}

/// Fails if `item` has been written since the survey saw it, or is in use.
pub fn require_as_surveyed(item: &Item, surveyed: &Leftover, waits_for: WaitsFor) -> Result<()> {
    let now = Leftover::from(item.clone());
    // Unlinking a file that is being written would free nothing, and hide its growth.
    let is_in_use = match waits_for {
        WaitsFor::Readers => item.place.files_below()?.iter().any(|file| fs::is_open(&file.place).may_be()),
        WaitsFor::Writers => item.place.files_below()?.iter().any(fs::may_be_written),
        // The agent is stopped, and a cache has too many files to ask about each.
        WaitsFor::Agent => item.is_file() && fs::may_be_written(item),
    };
    ensure!(!is_in_use, busy("it is still being written"));
    ensure!(now.modified == surveyed.modified, outdated("it has changed since the survey"));
    now.doubt.map_or(Ok(()), |why| Err(outdated(why)))
}
