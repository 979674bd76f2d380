//! Reads and writes the janitor's own JSON files, each of which says what format version it has.

use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{ArchiveFact, VERSION};
use crate::model::units::Size;
use crate::model::{Failure, Place, Problem, if_found};
use crate::sys;

/// The largest JSON document that we read, so that a damaged or foreign file cannot use up the memory.
const MAX_DOCUMENT_BYTES: u64 = 256_000_000;

/// Reads one of our JSON files. Returns `None` if it does not exist, and fails if a later release wrote it.
pub fn read_versioned<T: DeserializeOwned>(place: &Place) -> Result<Option<T>> {
    read_if_found(place).with_context(|| Failure::to_read(place))
}

fn read_if_found<T: DeserializeOwned>(place: &Place) -> Result<Option<T>> {
    let Some(file) = if_found(place.open())? else {
        return Ok(None);
    };
    Ok(Some(parse_versioned(file)?))
}

/// Reads `source` to its end and parses it, unless it has a format version that we do not know.
pub(super) fn parse_versioned<T: DeserializeOwned>(source: impl Read) -> Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }

    let json = read_limited(source)?;
    // The version is read by itself first, because a later format may not parse as `T` and would then look damaged.
    let Versioned { version } = serde_json::from_slice(&json)?;
    if version > VERSION {
        bail!(Problem::of(ArchiveFact::NewerFormat { version, newest_known: VERSION }));
    }
    Ok(serde_json::from_slice(&json)?)
}

fn read_limited(source: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(MAX_DOCUMENT_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_DOCUMENT_BYTES, Failure::TooLarge(Size(MAX_DOCUMENT_BYTES).to_string()));
    Ok(bytes)
}

/// Whether the error says that a file is no longer the JSON that we wrote. A file that is out of reach, or of a later
/// format, is not damaged.
pub(super) fn is_damage(error: &anyhow::Error) -> bool {
    error.is::<serde_json::Error>()
}

/// Replaces the file with `value` as JSON in one step. Only the owner can read the file, and any folder made for it.
pub fn write_private(place: &Place, value: &impl Serialize) -> Result<()> {
    write_with_folder(place, value).with_context(|| Failure::to_write(place))
}

fn write_with_folder(place: &Place, value: &impl Serialize) -> Result<()> {
    sys::create_dirs(&place.folder_above().path(), 0o700)?;
    let json = serde_json::to_vec(value)?;
    sys::replace(place, &json, 0o600)?;
    Ok(())
}
