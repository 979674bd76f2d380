//! What later passes must know about earlier ones.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{VERSION, read_versioned, write_private};
use crate::fs::Place;
use crate::units::Millis;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    version: u32,
    /// When each session was last restored, so that the next pass does not take it again.
    pub restored: BTreeMap<String, Millis>,
    /// When each project's snapshot store was last removed, so that a restore brings back no harmful Undo.
    pub removed_stores: BTreeMap<String, Millis>,
    /// When each large database was last found sound.
    pub checked: BTreeMap<String, Millis>,
}

impl Memory {
    fn place(own: &Path) -> Place {
        Place::root(own).join("memory.json")
    }

    pub fn load(own: &Path) -> Result<Self> {
        Ok(read_versioned(&Self::place(own))?.unwrap_or_default())
    }

    /// Changes it on the disk. Call it before doing what it records.
    pub fn update(own: &Path, change: impl FnOnce(&mut Self)) -> Result<()> {
        let mut memory = Self { version: VERSION, ..Self::load(own)? };
        change(&mut memory);
        write_private(&Self::place(own), &memory)
    }
}
