//! Stores the list of sessions that the user has protected for good.
//!
//! Nothing else records these sessions, so a damaged list is an error and is never replaced by a new one.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{VERSION, read_versioned, write_private};
use crate::model::Place;
use crate::sys::Home;

#[derive(Default, Serialize, Deserialize)]
struct Protected {
    version: u32,
    sessions: BTreeSet<String>,
}

/// Returns the ids of the sessions that any copy of the list protects.
pub fn load(home: &Home) -> Result<BTreeSet<String>> {
    let mut sessions = BTreeSet::new();
    for place in copies(home) {
        sessions.extend(read(&place)?);
    }
    Ok(sessions)
}

/// Adds the session to every copy of the list, or removes it from every copy.
pub fn set(home: &Home, session: &str, is_protected: bool) -> Result<()> {
    for place in copies(home) {
        let mut sessions = read(&place)?;
        let has_changed = if is_protected { sessions.insert(session.into()) } else { sessions.remove(session) };
        if has_changed {
            write_private(&place, &Protected { version: VERSION, sessions })?;
        }
    }
    Ok(())
}

/// Returns where the copies of the list are kept. One is in the agent's data folder, because a janitor in a sidecar
/// container may see nothing else of the home.
fn copies(home: &Home) -> impl Iterator<Item = Place> {
    let in_janitor_folders = home.own_folders().map(|folder| Place::root(folder).join("protected.json"));
    let data_folder = home.data.iter().filter(|folder| folder.is_dir());
    let in_data_folder = data_folder.map(|folder| Place::root(folder).join("janitor-protected.json"));
    in_janitor_folders.chain(in_data_folder)
}

/// Reads one copy of the list. A copy that does not exist is empty.
fn read(place: &Place) -> Result<BTreeSet<String>> {
    let list: Option<Protected> = read_versioned(place)?;
    Ok(list.unwrap_or_default().sessions)
}
