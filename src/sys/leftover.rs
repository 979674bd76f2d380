//! Describing a file or folder that may be removed, and checking just before its removal that nothing has changed.

use std::io;

use anyhow::Result;

use super::facts::FileFact;
use super::{Meter, Usage};
use crate::model::{Item, Leftover, Remark, WaitsFor, busy, outdated};

impl From<Item> for Leftover {
    fn from(item: Item) -> Self {
        if !item.is_folder() {
            return Self::of_file(item);
        }
        let usage = Meter::default().measure(&item);
        Self { place: item.place, bytes: usage.freeable, modified: usage.newest, doubt: reason_to_keep(&usage) }
    }
}

/// Why a folder with this content must not be removed, whatever the rules say.
fn reason_to_keep(usage: &Usage) -> Option<Remark> {
    if usage.holds_archive_or_backup {
        Some(&FileFact::HoldsArchiveOrBackup)
    } else if usage.unreadable > 0 {
        Some(&FileFact::PartlyUnreadable)
    } else {
        None
    }
}

/// Fails if `item` is in use, has been written since the survey saw it, or now has to be kept for another reason.
pub fn require_as_surveyed(item: &Item, surveyed: &Leftover, waits_for: WaitsFor) -> Result<()> {
    let current = Leftover::from(item.clone());
    // Unlinking a file that is being written would free nothing, and would hide its further growth.
    if is_in_use(item, waits_for)? {
        return Err(busy(FileFact::StillBeingWritten));
    }
    if current.modified != surveyed.modified {
        return Err(outdated(FileFact::ChangedSinceSurvey));
    }
    if let Some(doubt) = current.doubt {
        return Err(outdated(doubt));
    }
    Ok(())
}

/// Whether any of the processes that the removal `waits_for` may be using the item.
fn is_in_use(item: &Item, waits_for: WaitsFor) -> io::Result<bool> {
    match waits_for {
        WaitsFor::Readers => {
            let files = item.place.files_below()?;
            Ok(files.iter().any(|file| super::is_open(&file.place).may_be()))
        }
        WaitsFor::Writers => {
            let files = item.place.files_below()?;
            Ok(files.iter().any(super::may_be_written))
        }
        // The agent is known to be stopped. A cache folder has too many files to check each, so only a single file is.
        WaitsFor::Agent => Ok(item.is_file() && super::may_be_written(item)),
    }
}
