//! The way back: the archive, the journal, backups, and what we remember between passes.
//!
//! The archive is a folder of volumes. `NAME.jsonl.zst` holds the content and its own index. `NAME.json`, the
//! catalogue, is written once the removal has committed, says what became of each entry, and outlives the content.

pub mod backup;
mod compressor;
mod entry;
pub mod journal;
mod memory;
mod reader;
mod record;
mod writer;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;

pub use entry::{Archived, Entry, Spend, Status, Volume};
pub use memory::Memory;
pub use record::{Beginning, Changed, Digest, FileHead, Record, RowNote, Sink, StoredRow};
pub use writer::VolumeWriter;

use crate::error::{Problem, if_found};
use crate::fs::{self, Place};
use crate::plan::Change;
use crate::survey::Leftover;

/// The version of every format in this module. A file of a later one is refused, never guessed at.
const VERSION: u32 = 1;
const CONTENT_SUFFIX: &str = ".jsonl.zst";
const CATALOGUE_SUFFIX: &str = ".json";
const MAX_INDEX_BYTES: u64 = 256_000_000;

#[derive(Clone, Debug)]
pub struct Archive {
    folder: PathBuf,
}

impl Archive {
    pub fn at(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    fn place(&self, name: &str, suffix: &str) -> Place {
        Place::root(&self.folder).join(format!("{name}{suffix}"))
    }

    /// The names of the volumes that have a file with `suffix`, oldest first.
    fn names(&self, suffix: &str) -> Result<Vec<String>> {
        let files = Place::root(&self.folder).files(|name| name.strip_suffix(suffix).is_some_and(is_volume_name))?;
        Ok(files.iter().map(|file| file.place.name().trim_end_matches(suffix).to_owned()).collect())
    }

    /// Every volume, oldest first. One that cannot be read does not hide the others.
    pub fn volumes(&self) -> Result<Vec<Result<Volume>>> {
        let mut names = self.names(CATALOGUE_SUFFIX)?;
        names.extend(self.names(CONTENT_SUFFIX)?);
        names.sort_unstable();
        names.dedup();
        Ok(names.iter().map(|name| self.volume(name)).collect())
    }

    /// Like [`Self::removed`], but only what was part of a session.
    pub fn standing(&self) -> Result<(Vec<Archived>, Vec<anyhow::Error>)> {
        let (mut entries, errors) = self.removed()?;
        entries.retain(|entry| entry.change != Change::RemoveMedia);
        Ok((entries, errors))
    }

    /// The entries whose content is out of the agent's hands, oldest first, and what could not be read.
    pub fn removed(&self) -> Result<(Vec<Archived>, Vec<anyhow::Error>)> {
        let (mut entries, mut errors) = (Vec::new(), Vec::new());
        for volume in self.volumes()? {
            match volume {
                Ok(volume) => entries.extend(volume.into_entries().filter(|entry| entry.status == Status::Removed)),
                Err(error) => errors.push(error),
            }
        }
        Ok((entries, errors))
    }

    pub fn volume(&self, name: &str) -> Result<Volume> {
        let (content, catalogue) = (self.place(name, CONTENT_SUFFIX), self.place(name, CATALOGUE_SUFFIX));
        let mut volume: Volume = match read_versioned(&catalogue)? {
            Some(volume) => volume,
            None => reader::index(&content).with_context(|| format!("cannot read {content}"))?,
        };
        volume.name = name.into();
        volume.content = content.item()?.map(|item| item.place);
        Ok(volume)
    }

    /// Volumes without a catalogue: a pass was killed around its commit, or they were copied here alone.
    pub fn unsettled(&self) -> Result<Vec<String>> {
        let mut names = self.names(CONTENT_SUFFIX)?;
        if !names.is_empty() {
            let settled = self.names(CATALOGUE_SUFFIX)?;
            names.retain(|name| settled.binary_search(name).is_err());
        }
        Ok(names)
    }

    /// Writes the catalogue. A volume of which nothing was removed is a leftover, and goes instead.
    pub fn settle(&self, volume: &Volume) -> Result<()> {
        if volume.entries.iter().all(|entry| entry.status == Status::NotRemoved) {
            self.place(&volume.name, CONTENT_SUFFIX).remove()?;
            return Ok(());
        }
        write_private(&self.place(&volume.name, CATALOGUE_SUFFIX), volume)
    }

    /// The content files that may expire: those with a catalogue to outlive them.
    pub fn expirable(&self) -> Result<Vec<Leftover>> {
        let mut files = Vec::new();
        for name in self.names(CATALOGUE_SUFFIX)? {
            files.extend(self.place(&name, CONTENT_SUFFIX).item()?.map(Leftover::from));
        }
        Ok(files)
    }
}

/// `20260301-093000-125.0001`: the run, and the volume's number in it. Other files in the folder are not ours.
fn is_volume_name(name: &str) -> bool {
    name.split_once('.').is_some_and(|(run, number)| is_stamp(run) && number.parse::<u32>().is_ok())
}

fn is_stamp(text: &str) -> bool {
    text.split('-')
        .map(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()).then_some(digits.len()))
        .eq([8, 6, 3].map(Some))
}

/// One of our JSON files, if it exists.
pub fn read_versioned<T: DeserializeOwned>(place: &Place) -> Result<Option<T>> {
    let read = || if_found(place.open())?.map(|file| parse_versioned(&read_limited(file)?)).transpose();
    read().with_context(|| format!("cannot read {place}"))
}

pub fn write_private(place: &Place, value: &impl serde::Serialize) -> Result<()> {
    let write = || -> Result<()> {
        fs::create_dirs(&place.folder_above().path(), 0o700)?;
        Ok(fs::replace(place, &serde_json::to_vec(value)?, 0o600)?)
    };
    write().with_context(|| format!("cannot write {place}"))
}

fn read_limited(source: impl std::io::Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::io::Read::read_to_end(&mut source.take(MAX_INDEX_BYTES + 1), &mut bytes)?;
    anyhow::ensure!(bytes.len() as u64 <= MAX_INDEX_BYTES, "it is larger than {}", crate::units::Size(MAX_INDEX_BYTES));
    Ok(bytes)
}

fn parse_versioned<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        version: u32,
    }
    let Versioned { version } = serde_json::from_slice(json)?;
    if version > VERSION {
        let problem = Problem::new(format!("it has format version {version}, and this release reads up to {VERSION}"));
        anyhow::bail!(problem.hint("use a newer opencode-janitor"));
    }
    Ok(serde_json::from_slice(json)?)
}
