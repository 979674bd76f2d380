//! Everything that lets a user get data back: the archive, the journal, backups, and the state kept between passes.
//!
//! The archive is a folder of volumes, and a volume is a list of entries, each of which is one change to one session.
//! `NAME.jsonl.zst` holds a volume's content and its own index. `NAME.json`, the catalogue, is written once the removal
//! has committed. It says what became of each entry, and it stays when the content expires.

pub mod backup;
mod cell;
mod compressor;
mod digest;
mod entry;
mod erasure;
mod facts;
mod file_head;
mod files;
pub mod journal;
mod json_file;
mod lineage;
mod listing;
mod ownership;
pub mod protected;
mod reader;
mod record;
mod sampling;
pub mod set_aside;
mod settling;
mod sink;
mod soundness;
mod state;
mod writer;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::model::Place;
use crate::model::names::{CATALOGUE_SUFFIX, VOLUME_SUFFIX, run_of_volume};
use crate::model::text::portable;
use crate::model::units::{self, DAY, Millis};
use crate::sys::Home;
use entry::Volume;
use json_file::is_damage;

pub use compressor::Window;
pub use digest::Digest;
pub use entry::{Archived, Entry, Portion, Spend, Status};
pub use erasure::Erasable;
pub use facts::ArchiveFact;
pub use file_head::{Beginning, FileHead};
pub use files::FileReturn;
pub use json_file::{read_versioned, write_private};
pub use lineage::Lineage;
pub use record::{Changed, Record, RowNote, StoredRow};
pub use sampling::{Gauge, SAMPLE_BYTES, packed_share, sample_of, spread};
pub use settling::Witness;
pub use sink::Sink;
pub use state::{Blocked, HomeState};
pub use writer::{Receipt, SealedVolume, VolumeWriter};

/// The version of every format in this module. A file of a later version is refused, never guessed at.
const VERSION: u32 = 2;
/// The archive's folder inside the janitor's folder, unless the user names another.
const DEFAULT_FOLDER: &str = "archive";

/// A folder of volumes, as one home sees it. Several homes may share the folder.
#[derive(Clone, Debug)]
pub struct Archive {
    folder: PathBuf,
    home: Option<PathBuf>,
    /// The janitor's folder in that home.
    janitor_folder: PathBuf,
}

impl Archive {
    /// The archive in `folder`, or in the home's default folder.
    pub fn at(folder: Option<PathBuf>, home: &Home) -> Self {
        let folder = folder.unwrap_or_else(|| home.own.join(DEFAULT_FOLDER));
        Self { folder, home: home.dir.clone(), janitor_folder: home.own.clone() }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Returns where the content of the volume `name` is, or would be.
    fn content_file(&self, name: &str) -> Place {
        Place::root(&self.folder).join(format!("{name}{VOLUME_SUFFIX}"))
    }

    /// Returns where the catalogue of the volume `name` is, or would be.
    fn catalogue_file(&self, name: &str) -> Place {
        Place::root(&self.folder).join(format!("{name}{CATALOGUE_SUFFIX}"))
    }

    /// Resolves a stored path, which is relative to the home if it is inside it.
    fn resolve(&self, stored_path: &str) -> PathBuf {
        match &self.home {
            Some(home) => home.join(stored_path),
            None => PathBuf::from(stored_path),
        }
    }

    /// Returns the names of the volumes that have a file with `suffix`, oldest first.
    fn names_with(&self, suffix: &str) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for file_name in Place::root(&self.folder).names()? {
            if let Some(name) = file_name.strip_suffix(suffix)
                && run_of_volume(name).is_some()
            {
                names.push(name.to_owned());
            }
        }
        names.sort_unstable();
        Ok(names)
    }

    /// Returns the names of the volumes that have content, a catalogue or both, oldest first.
    fn all_names(&self) -> Result<Vec<String>> {
        let mut names = self.names_with(CATALOGUE_SUFFIX)?;
        names.extend(self.names_with(VOLUME_SUFFIX)?);
        names.sort_unstable();
        names.dedup();
        Ok(names)
    }

    /// Returns the space that the volume's content takes on the disk, and then the space that its catalogue takes.
    pub fn size_of(&self, sealed: &SealedVolume) -> (u64, u64) {
        let content = size_on_disk(&self.content_file(&sealed.volume.name));
        let catalogue = size_on_disk(&self.catalogue_file(&sealed.volume.name));
        (content, catalogue)
    }

    /// Returns the other archives that this home's passes have written to, whether or not they can be reached.
    pub fn elsewhere(&self) -> Vec<Self> {
        let state = HomeState::load(&self.janitor_folder).unwrap_or_default();
        let mut folders: Vec<PathBuf> = state.archives.iter().map(|folder| self.resolve(folder)).collect();
        let default_folder = self.janitor_folder.join(DEFAULT_FOLDER);
        if default_folder.exists() {
            folders.push(default_folder);
        }
        folders.retain(|folder| *folder != self.folder);
        folders.into_iter().map(|folder| Self { folder, ..self.clone() }).collect()
    }

    /// Records this folder in the home's state, so that later commands find it. The default folder needs no record.
    fn remember(&self) -> Result<()> {
        if self.folder == self.janitor_folder.join(DEFAULT_FOLDER) {
            return Ok(());
        }
        let stored_path = self.stored_path();
        if HomeState::load(&self.janitor_folder)?.archives.contains(&stored_path) {
            return Ok(());
        }
        HomeState::update(&self.janitor_folder, |state| {
            state.archives.insert(stored_path);
        })
    }

    /// Returns the folder as it is stored. Inside the home it is relative, so that it stays right if the home moves.
    fn stored_path(&self) -> String {
        if let Some(home) = &self.home
            && let Ok(relative) = self.folder.strip_prefix(home)
        {
            return portable(&relative.to_string_lossy());
        }
        self.folder.to_string_lossy().into_owned()
    }

    /// Maps the name of each volume, here and elsewhere, to the archive that has it. The oldest volume comes first.
    fn volumes_everywhere(&self) -> Result<BTreeMap<String, Self>> {
        let mut volumes = BTreeMap::new();
        for other in self.elsewhere() {
            // Another archive may be on a disk that is not there now.
            for name in other.all_names().unwrap_or_default() {
                volumes.insert(name, other.clone());
            }
        }
        for name in self.all_names()? {
            volumes.insert(name, self.clone());
        }
        Ok(volumes)
    }

    /// Returns the id for a run that starts now. An id is a time, and ids give the order of changes, so the new one is
    /// later than that of every volume whatever the clock says.
    pub fn new_run(&self, now: Millis) -> String {
        let earliest = self.time_of_newest_volume().map_or(0, |newest| newest + 1);
        let mut time = now.max(earliest);
        // A run that archived nothing has used its id all the same. One that lies more than a day ahead is ignored.
        let last_run = journal::last_run(&self.janitor_folder);
        if let Some(last_time) = last_run.as_deref().and_then(units::from_stamp)
            && (time..time + DAY).contains(&last_time)
        {
            time = last_time + 1;
        }
        units::stamp(time)
    }

    fn time_of_newest_volume(&self) -> Option<Millis> {
        let volumes = self.volumes_everywhere().ok()?;
        let newest = volumes.keys().next_back()?;
        units::from_stamp(run_of_volume(newest)?)
    }
}

/// A file that is missing or out of reach counts as empty.
fn size_on_disk(place: &Place) -> u64 {
    match place.item() {
        Ok(Some(file)) => file.stat.disk,
        Ok(None) | Err(_) => 0,
    }
}
