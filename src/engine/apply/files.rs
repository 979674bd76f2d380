//! Removing files that hold no conversation. Each is looked at again when its turn comes.

use anyhow::{Context, Result};

use crate::model::{Leftover, WaitsFor};
use crate::sys;
use crate::sys::progress::Progress;

/// Goes on past one that fails, and returns the first such error. What the others freed then goes to `partly_freed`.
pub fn remove_all(leftovers: &[Leftover], waits_for: WaitsFor, partly_freed: &mut u64) -> Result<u64> {
    let mut progress = Progress::start("removing files", leftovers.len() as u64);
    let (mut freed, mut first_error) = (0, None);
    for (done, leftover) in (0..).zip(leftovers) {
        progress.reach(done);
        let remove = || -> Result<u64> {
            let Some(item) = leftover.place.item()? else { return Ok(0) };
            sys::require_as_surveyed(&item, leftover, waits_for)?;
            Ok(leftover.place.remove()?)
        };
        match remove().with_context(|| format!("cannot remove {}", leftover.place)) {
            Ok(bytes) => freed += bytes,
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    first_error.map_or(Ok(freed), Err).inspect_err(|_| *partly_freed += freed)
}
