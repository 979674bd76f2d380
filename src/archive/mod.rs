//! The way back: the archive, the journal, backups, and what we remember between passes.
//!
//! The archive is a folder of volumes. `NAME.jsonl.zst` holds the content and its own index. `NAME.json`, the
//! catalogue, is written once the removal has committed, says what became of each entry, and outlives the content.

pub mod backup;
mod compressor;
mod entry;
mod erasure;
mod files;
pub mod journal;
mod kinship;
mod lineage;
pub mod protected;
mod reader;
mod record;
mod settling;
mod soundness;
mod state;
mod writer;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;

use crate::model::names::{CATALOGUE_SUFFIX, VOLUME_SUFFIX, run_of_volume};
use crate::model::units::{self, DAY, Millis};
use crate::model::{ArchiveFiles, Change, Leftover, Place, Problem, SessionInfo, if_found};
use crate::sys::{self, Home};
use entry::Volume;
use kinship::Kinship;

pub use compressor::{SAMPLE_BYTES, Window, packed_share, sample_of, spread};
pub use entry::{Archived, Entry, Portion, Spend, Status};
pub use erasure::Erasable;
pub use files::FileReturn;
pub use lineage::Lineage;
pub use record::{Beginning, Changed, Digest, FileHead, Record, RowNote, Sink, StoredRow};
pub use settling::Witness;
pub use state::{Blocked, HomeState};
pub use writer::{Receipt, SealedVolume, VolumeWriter};

/// The version of every format in this module. A file of a later one is refused, never guessed at.
const VERSION: u32 = 2;
const USUAL_FOLDER: &str = "archive";
const MAX_INDEX_BYTES: u64 = 256_000_000;

/// A folder of volumes, as one home sees it.
#[derive(Clone, Debug)]
pub struct Archive {
    folder: PathBuf,
    home: Option<PathBuf>,
    /// The janitor's folder in that home.
    own: PathBuf,
}

impl Archive {
    pub fn at(folder: Option<PathBuf>, home: &Home) -> Self {
        let folder = folder.unwrap_or_else(|| home.own.join(USUAL_FOLDER));
        Self { folder, home: home.dir.clone(), own: home.own.clone() }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    fn place(&self, name: &str, suffix: &str) -> Place {
        Place::root(&self.folder).join(format!("{name}{suffix}"))
    }

    /// The names of the volumes that have a file with `suffix`, oldest first.
    fn names(&self, suffix: &str) -> Result<Vec<String>> {
        let files = Place::root(&self.folder).names()?;
        let names = files.iter().filter_map(|file| file.strip_suffix(suffix));
        let mut names: Vec<String> = names.filter(|name| run_of_volume(name).is_some()).map(Into::into).collect();
        names.sort_unstable();
        Ok(names)
    }

    fn all_names(&self) -> Result<Vec<String>> {
        let mut names = [self.names(CATALOGUE_SUFFIX)?, self.names(VOLUME_SUFFIX)?].concat();
        names.sort_unstable();
        names.dedup();
        Ok(names)
    }

    /// What the volume's content and its catalogue take on the disk.
    pub fn size_of(&self, SealedVolume(volume): &SealedVolume) -> (u64, u64) {
        let size = |suffix| self.place(&volume.name, suffix).item().ok().flatten().map_or(0, |file| file.stat.disk);
        (size(VOLUME_SUFFIX), size(CATALOGUE_SUFFIX))
    }

    /// The other folders that this home's passes have archived to, whether or not they can be reached from here.
    pub fn elsewhere(&self) -> Vec<Self> {
        let named = HomeState::load(&self.own).unwrap_or_default().archives;
        let named = named.iter().map(|folder| self.home.clone().unwrap_or_default().join(folder));
        let usual = Some(self.own.join(USUAL_FOLDER)).filter(|folder| folder.exists());
        let others = named.chain(usual).filter(|folder| *folder != self.folder);
        others.map(|folder| Self { folder, ..self.clone() }).collect()
    }

    /// Lets later commands find a folder that is not the usual one.
    fn remember(&self) -> Result<()> {
        let inside = self.home.as_ref().and_then(|home| self.folder.strip_prefix(home).ok());
        let name = inside.unwrap_or(&self.folder).to_string_lossy();
        let name = if inside.is_some() { crate::model::text::portable(&name) } else { name.into_owned() };
        if self.folder == self.own.join(USUAL_FOLDER) || HomeState::load(&self.own)?.archives.contains(&name) {
            return Ok(());
        }
        HomeState::update(&self.own, |memory| _ = memory.archives.insert(name))
    }

    /// Each volume here and elsewhere, oldest first, with the archive that has it.
    fn everywhere(&self) -> Result<BTreeMap<String, Self>> {
        let mut all = BTreeMap::new();
        for archive in self.elsewhere() {
            all.extend(archive.all_names().unwrap_or_default().into_iter().map(|name| (name, archive.clone())));
        }
        all.extend(self.all_names()?.into_iter().map(|name| (name, self.clone())));
        Ok(all)
    }

    /// The id of a run that starts now. Ids give the order of changes, so one is later than every volume's
    /// whatever the clock says.
    pub fn new_run(&self, now: Millis) -> String {
        let newest = self.everywhere().unwrap_or_default().into_keys().next_back();
        let newest = newest.as_deref().and_then(run_of_volume).and_then(units::from_stamp);
        let time = now.max(newest.map_or(0, |newest| newest + 1));
        // A run that archived nothing has taken its id all the same.
        let last = journal::last_run(&self.own).as_deref().and_then(units::from_stamp);
        units::stamp(last.filter(|last| (time..time + DAY).contains(last)).map_or(time, |last| last + 1))
    }

    /// Like [`Self::removed`], but only what was part of a conversation.
    pub fn standing(&self) -> Result<(Vec<Archived>, Vec<anyhow::Error>)> {
        self.standing_of(|_| true)
    }

    /// Like [`Self::standing`], without holding those of the sessions that are not wanted.
    pub fn standing_of(&self, is_wanted: impl Fn(&SessionInfo) -> bool) -> Result<(Vec<Archived>, Vec<anyhow::Error>)> {
        let (mut entries, errors) = self.entries_of(is_wanted)?;
        entries.retain(|entry| {
            let is_conversation = !matches!(entry.change, Change::RemoveMedia | Change::Relocate | Change::DisarmUndo);
            entry.status == Status::Removed && is_conversation
        });
        Ok((entries, errors))
    }

    /// The entries whose content is out of the agent's hands, oldest first, and what could not be read.
    pub fn removed(&self) -> Result<(Vec<Archived>, Vec<anyhow::Error>)> {
        let (mut entries, errors) = self.entries()?;
        entries.retain(|entry| entry.status == Status::Removed);
        Ok((entries, errors))
    }

    /// Every entry that concerns this home, oldest first. A volume that cannot be read does not hide the others.
    pub fn entries(&self) -> Result<(Vec<Archived>, Vec<anyhow::Error>)> {
        self.entries_of(|_| true)
    }

    fn entries_of(&self, is_wanted: impl Fn(&SessionInfo) -> bool) -> Result<(Vec<Archived>, Vec<anyhow::Error>)> {
        let (names, mut entries, mut errors) = (self.everywhere()?, Vec::new(), Vec::new());
        if names.is_empty() {
            return Ok((entries, errors));
        }
        let mut kinships = HashMap::new();
        for (name, archive) in &names {
            let kinship = kinships.entry(&archive.folder).or_insert_with(|| archive.kinship());
            match archive.volume(name) {
                Ok(volume) => {
                    let stranger = kinship.stranger(&volume);
                    entries.extend(volume.into_entries(stranger).filter(|entry| is_wanted(&entry.session)));
                }
                Err(error) => errors.push(error),
            }
        }
        let memory = HomeState::load(&self.own).map_err(|error| errors.push(error)).unwrap_or_default();
        entries.retain(|entry| !entry.is_erased());
        for archived in &mut entries {
            archived.entry.status = memory.status_of(archived).unwrap_or(archived.status);
        }
        entries.retain(|entry| entry.status != Status::NotRemoved);
        Ok((of_one_home_each(entries), errors))
    }

    /// A damaged catalogue hides nothing: the volume has its own index.
    fn volume(&self, name: &str) -> Result<Volume> {
        let (content, catalogue) = (self.place(name, VOLUME_SUFFIX), self.place(name, CATALOGUE_SUFFIX));
        let has_content = content.item()?.is_some();
        let volume: Volume = match read_versioned(&catalogue) {
            Ok(Some(volume)) => volume,
            Err(error) if !has_content || !is_damage(&error) => return Err(error),
            _ => reader::index(&content).with_context(|| format!("cannot read {content}"))?,
        };
        Ok(Volume { name: name.into(), content: has_content.then_some(content), ..volume })
    }

    /// The volumes that may expire: this home's, of a format that we know, with a catalogue to outlive them.
    pub fn expirable(&self) -> Result<ArchiveFiles> {
        let (kinship, mut found) = (self.kinship(), ArchiveFiles::default());
        for name in self.names(CATALOGUE_SUFFIX)? {
            let Some(file) = self.place(&name, VOLUME_SUFFIX).item()?.filter(crate::model::Item::is_file) else {
                continue;
            };
            let catalogue = read_versioned::<Volume>(&self.place(&name, CATALOGUE_SUFFIX));
            match reader::require_known_format(&file.place).and(catalogue) {
                Ok(Some(volume)) if kinship.owns(&volume) => found.own.push(Leftover::from(file)),
                Ok(_) => found.of_other_homes += 1,
                Err(error) => found.unreadable.push(Problem::from(&error)),
            }
        }
        Ok(found)
    }
}

/// Clones have the same session ids and go their own ways, so a session's entries are never mixed from two homes.
/// This home's count, or else those of the home that archived it last.
fn of_one_home_each(mut entries: Vec<Archived>) -> Vec<Archived> {
    if entries.iter().any(|entry| entry.stranger.is_some()) {
        let mut homes: HashMap<String, Option<String>> = HashMap::new();
        for entry in entries.iter().rev() {
            let home = homes.entry(entry.session.id.clone()).or_insert_with(|| entry.stranger.clone());
            home.take_if(|_| entry.stranger.is_none());
        }
        entries.retain(|entry| homes[&entry.session.id] == entry.stranger);
    }
    entries
}

/// Whether the file is no longer the JSON that we wrote, rather than out of reach or of a later format.
fn is_damage(error: impl std::borrow::Borrow<anyhow::Error>) -> bool {
    error.borrow().is::<serde_json::Error>()
}

/// One of our JSON files, if it exists.
pub fn read_versioned<T: DeserializeOwned>(place: &Place) -> Result<Option<T>> {
    let read = || if_found(place.open())?.map(|file| parse_versioned(&read_limited(file)?)).transpose();
    read().with_context(|| format!("cannot read {place}"))
}

pub fn write_private(place: &Place, value: &impl serde::Serialize) -> Result<()> {
    let write = || -> Result<()> {
        sys::create_dirs(&place.folder_above().path(), 0o700)?;
        Ok(sys::replace(place, &serde_json::to_vec(value)?, 0o600)?)
    };
    write().with_context(|| format!("cannot write {place}"))
}

fn read_limited(source: impl std::io::Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::io::Read::read_to_end(&mut source.take(MAX_INDEX_BYTES + 1), &mut bytes)?;
    anyhow::ensure!(
        bytes.len() as u64 <= MAX_INDEX_BYTES,
        "it is larger than {}",
        crate::model::units::Size(MAX_INDEX_BYTES)
    );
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
