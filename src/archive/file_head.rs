//! The record that describes an archived file. The records with the file's bytes follow it.

use std::fs::File;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use crate::model::text::portable;
use crate::model::units::Millis;
use crate::model::{Failure, Place, Stat};
use crate::sys::{AtomicFile, Permissions};

/// What a restore needs to know about a file, apart from its bytes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileHead {
    /// The file's path, relative to the agent's folder.
    pub file: String,
    pub size: u64,
    pub mode: u32,
    pub modified: Millis,
    /// Whether the file was compressed, and the archive has the bytes that it unpacks to.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unpacked: bool,
    /// Set if the file was trimmed, and the archive has only the lines that were taken out. It is the checksum of how
    /// the trimmed file begins, so that a restore does not put those lines into a file that has been rewritten since.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rest: Option<Beginning>,
    /// Who could use the file. Early archives have only the mode.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    permissions: Option<Box<Permissions>>,
    /// Who could use each folder in the file's path, outermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    folders: Vec<Permissions>,
}

/// The checksum of a file's first `size` bytes. A restore knows by it that the file has only been appended to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Beginning {
    pub size: u64,
    pub xxh3: String,
}

impl FileHead {
    /// Describes `file`, which has been opened at `place`.
    pub fn of(place: &Place, file: &File) -> Result<Self> {
        let Some(name) = place.relative().to_str() else {
            bail!(Failure::NameIsNotUtf8(place.to_string()));
        };
        let stat = Stat::of_open(file)?;
        Ok(Self {
            file: portable(name),
            size: stat.len,
            mode: stat.mode,
            modified: stat.modified,
            unpacked: false,
            rest: None,
            permissions: Some(Box::new(Permissions::of(file)?)),
            folders: place.permissions_of_parents()?,
        })
    }

    /// Creates an empty temporary file that becomes `place` when it is committed, and the folders that it needs.
    /// Nobody can read any of them who could not read the original.
    pub fn draft_at(&self, place: &Place) -> std::io::Result<AtomicFile> {
        place.restore_parents(&self.folders)?;
        AtomicFile::restored(place, self.permissions.as_deref(), self.mode)
    }
}
