//! Takes titles and other text out of the journal. The lines stay, because later runs go by them.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};

use super::{CURRENT_FILE, Line, PREVIOUS_FILE};
use crate::model::{Failure, Place, if_found};
use crate::sys;

/// Removes the title from each action whose target `is_erased`, and passes every other free text through `blank`.
pub fn erase(own: &Path, is_erased: impl Fn(&str) -> bool, blank: impl Fn(&str) -> String) -> Result<()> {
    for name in [PREVIOUS_FILE, CURRENT_FILE] {
        let place = Place::root(own).join(name);
        erase_from(&place, &is_erased, &blank).with_context(|| Failure::CannotWrite(place.to_string()))?;
    }
    Ok(())
}

fn erase_from(place: &Place, is_erased: &impl Fn(&str) -> bool, blank: &impl Fn(&str) -> String) -> Result<()> {
    let Some(mut file) = if_found(place.open())? else { return Ok(()) };
    let mut old = Vec::new();
    file.read_to_end(&mut old)?;
    drop(file);

    let mut new = Vec::with_capacity(old.len());
    for bytes in old.split_inclusive(|byte| *byte == b'\n') {
        let Ok(line) = serde_json::from_slice::<Line>(bytes) else {
            // A kill has cut this line off, or a later release has written it.
            new.extend_from_slice(blank(&String::from_utf8_lossy(bytes)).as_bytes());
            continue;
        };
        let before = serde_json::to_vec(&line)?;
        let after = serde_json::to_vec(&erased(line, is_erased, blank))?;
        // A line that needs no change keeps its bytes, and with them any field that this release does not know.
        if after != before {
            new.extend(after);
            new.push(b'\n');
        } else {
            new.extend_from_slice(bytes);
        }
    }
    if new != old {
        sys::replace(place, &new, 0o600)?;
    }
    Ok(())
}

/// The line without what is erased.
fn erased(mut line: Line, is_erased: &impl Fn(&str) -> bool, blank: &impl Fn(&str) -> String) -> Line {
    if let Some(action) = &mut line.action {
        action.title = action.title.as_deref().filter(|_| !is_erased(&action.target)).map(blank);
        action.reason = action.reason.map(blank);
        action.detail = action.detail.as_ref().map(|detail| detail.map(blank));
    }
    if let Some(verdict) = &mut line.verdict {
        verdict.errors = verdict.errors.iter().map(|error| blank(error)).collect();
    }
    line
}
