//! The sessions that the user has protected for good. Nothing else knows them, so a damaged file is never made anew.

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

/// One copy is in the agent's data folder, because a sidecar may see nothing else of the home.
fn places(home: &Home) -> impl Iterator<Item = Place> {
    let in_data = home.data.iter().filter(|data| data.is_dir());
    let own = home.own_folders().map(|own| Place::root(own).join("protected.json"));
    own.chain(in_data.map(|data| Place::root(data).join("janitor-protected.json")))
}

fn read(place: &Place) -> Result<BTreeSet<String>> {
    Ok(read_versioned::<Protected>(place)?.unwrap_or_default().sessions)
}

pub fn load(home: &Home) -> Result<BTreeSet<String>> {
    places(home).try_fold(BTreeSet::new(), |all, place| Ok(&all | &read(&place)?))
}

pub fn set(home: &Home, session: &str, is_protected: bool) -> Result<()> {
    places(home).try_for_each(|place| set_in(&place, session, is_protected))
}

fn set_in(place: &Place, session: &str, is_protected: bool) -> Result<()> {
    let mut sessions = read(place)?;
    let has_changed = if is_protected { sessions.insert(session.into()) } else { sessions.remove(session) };
    if has_changed { write_private(place, &Protected { version: VERSION, sessions }) } else { Ok(()) }
}
