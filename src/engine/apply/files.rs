//! Removing files that hold no conversation. Each is looked at again when its turn comes.

use anyhow::{Context, Result};

use crate::model::{Backlog, Leftover, WaitsFor};
use crate::sys;
use crate::sys::progress::Progress;

/// Goes on past one that fails, and returns the first such error. What the others freed then goes to `partly_freed`.
pub fn remove_all(leftovers: &[Leftover], waits_for: WaitsFor, partly_freed: &mut u64) -> Result<u64> {
    let mut removal = Removal::of(leftovers.len() as u64);
    leftovers.iter().for_each(|leftover| removal.remove(leftover, waits_for));
    removal.finish(partly_freed)
}

/// Like [`remove_all`].
pub fn remove_backlog(backlog: &Backlog, partly_freed: &mut u64) -> Result<u64> {
    let (mut removal, mut before) = (Removal::of(backlog.count), None);
    // Some file systems pass over names in a folder that changes while it is read.
    while before.replace(removal.gone) != Some(removal.gone) {
        let listed = backlog.folder.each_file(backlog.is_named, |file| {
            if let Some(file) = Some(Leftover::from(file)).filter(|file| backlog.covers(file)) {
                removal.remove(&file, WaitsFor::Writers);
            }
        });
        removal.first_error = removal.first_error.or(listed.err().map(Into::into));
    }
    removal.finish(partly_freed)
}

struct Removal {
    progress: Progress,
    gone: u64,
    freed: u64,
    first_error: Option<anyhow::Error>,
}

impl Removal {
    fn of(count: u64) -> Self {
        Self { progress: Progress::start(&"removing files", count), gone: 0, freed: 0, first_error: None }
    }

    fn remove(&mut self, leftover: &Leftover, waits_for: WaitsFor) {
        self.progress.reach(self.gone);
        let remove = || -> Result<u64> {
            let Some(item) = leftover.place.item()? else { return Ok(0) };
            sys::require_as_surveyed(&item, leftover, waits_for)?;
            Ok(leftover.place.remove()?)
        };
        match remove().with_context(|| format!("cannot remove {}", leftover.place)) {
            Ok(bytes) => (self.gone, self.freed) = (self.gone + 1, self.freed + bytes),
            Err(error) => _ = self.first_error.get_or_insert(error),
        }
    }

    fn finish(self, partly_freed: &mut u64) -> Result<u64> {
        self.first_error.map_or(Ok(self.freed), Err).inspect_err(|_| *partly_freed += self.freed)
    }
}
