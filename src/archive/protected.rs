//! The sessions that the user has protected for good. Nothing else knows them, so a damaged file is never made anew.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{VERSION, read_versioned, write_private};
use crate::model::Place;

#[derive(Default, Serialize, Deserialize)]
struct Protected {
    version: u32,
    sessions: BTreeSet<String>,
}

fn place(own: &Path) -> Place {
    Place::root(own).join("protected.json")
}

pub fn load(own: &Path) -> Result<BTreeSet<String>> {
    Ok(read_versioned::<Protected>(&place(own))?.unwrap_or_default().sessions)
}

pub fn set(own: &Path, session: &str, is_protected: bool) -> Result<()> {
    let mut sessions = load(own)?;
    let has_changed = if is_protected { sessions.insert(session.into()) } else { sessions.remove(session) };
    if has_changed { write_private(&place(own), &Protected { version: VERSION, sessions }) } else { Ok(()) }
}
