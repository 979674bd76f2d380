//! Writes a volume's catalogue, which settles which of its removals happened.
//!
//! A pass does that right after its removals. If it is killed before then, a later pass finds out from the agent's files.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::ownership::Ownership;
use super::{Archive, Archived, HomeState, SealedVolume, Status, Volume};
use super::{is_damage, read_versioned, reader, write_private};
use crate::model::names::{CATALOGUE_SUFFIX, VOLUME_SUFFIX, run_of_volume};
use crate::model::{Failure, Place};
use crate::sys::FileExt;

/// The last bytes of every whole catalogue, which ends with its list of entries.
const CATALOGUE_END: [u8; 2] = *b"]}";

/// What only an agent's own module can say about an entry.
pub trait Witness {
    /// Returns the database or folder of this home that the entry seems to be from.
    fn source(&self, entry: &Archived) -> Option<PathBuf>;

    /// Returns, for each entry, whether the agent's files still have all of it.
    fn still_holds(&self, entries: &[Archived]) -> Vec<Result<bool>>;
}

impl Archive {
    /// Writes the catalogue. If none of the removals happened, the volume is not needed and is removed instead.
    pub fn settle(&self, sealed: &SealedVolume) -> Result<()> {
        let volume = &sealed.volume;
        if volume.entries.iter().all(|entry| entry.status == Status::NotRemoved) {
            self.content_file(&volume.name).remove()?;
            return Ok(());
        }
        write_private(&self.catalogue_file(&volume.name), volume)
    }

    /// Settles each volume of this home's passes that has no catalogue, and repairs each catalogue that is cut off.
    /// Returns the errors of the volumes for which that failed.
    pub fn settle_interrupted(&self, witness: &dyn Witness) -> Result<Vec<anyhow::Error>> {
        let with_content = self.names_with(VOLUME_SUFFIX)?;
        let with_catalogue = self.names_with(CATALOGUE_SUFFIX)?;
        let ownership = Ownership::of(self);
        let mut errors = Vec::new();
        for name in &with_content {
            let result = if with_catalogue.binary_search(name).is_ok() {
                self.repair_catalogue(name)
            } else if run_of_volume(name).is_some_and(|run| ownership.lineage().has(run)) {
                self.settle_by_evidence(name, witness, &ownership)
            } else {
                // Another home's pass wrote it, and may be about to commit. Until then all of it counts as removed.
                continue;
            };
            if let Err(error) = result {
                errors.push(error);
            }
        }
        Ok(errors)
    }

    /// Settles a volume by looking at which of its entries the agent still has. It leaves the volume alone unless the
    /// very files that it was taken from are here.
    fn settle_by_evidence(&self, name: &str, witness: &dyn Witness, ownership: &Ownership) -> Result<()> {
        let mut volume = self.volume(name)?;
        let state = HomeState::load(&self.janitor_folder)?;
        let mut entries: Vec<_> = volume.clone().into_entries(None).filter(|entry| !entry.is_erased()).collect();

        for same_source in entries.chunk_by(|a, b| a.has_source_of(b)) {
            let entry = &same_source[0];
            let is_from_here = witness.source(entry).is_some_and(|source| ownership.is_source(&source, entry, &volume));
            if !is_from_here {
                return Ok(());
            }
        }

        // An entry that has been restored was removed, although the agent has it now.
        entries.retain(|entry| !may_have_been_restored(entry, &state));
        let answers = witness.still_holds(&entries);
        for (entry, is_still_there) in entries.iter().zip(answers) {
            if is_still_there? {
                volume.entries[entry.position].status = Status::NotRemoved;
            }
        }
        self.settle(&SealedVolume { volume })
    }

    /// Replaces a damaged catalogue with the index that the volume's content has.
    fn repair_catalogue(&self, name: &str) -> Result<()> {
        let catalogue = self.catalogue_file(name);
        // Every start of the agent comes through here, so a catalogue is parsed only if its end looks wrong.
        let has_wrong_end = last_bytes(&catalogue).is_ok_and(|end| end != CATALOGUE_END);
        if !has_wrong_end {
            return Ok(());
        }
        let is_damaged = read_versioned::<Volume>(&catalogue).is_err_and(|error| is_damage(&error));
        if !is_damaged {
            return Ok(());
        }
        let content = self.content_file(name);
        let index = reader::index(&content).with_context(|| Failure::to_read(&content))?;
        write_private(&catalogue, &index)
    }
}

/// Whether this home has recorded a status for the entry, or has restored its session since it was archived.
fn may_have_been_restored(entry: &Archived, state: &HomeState) -> bool {
    let restored_at = state.restored.get(&entry.session.id);
    state.status_of(entry).is_some() || restored_at.is_some_and(|time| *time >= entry.time)
}

/// Reads the end of a catalogue. What a shorter file lacks is left as zeros.
fn last_bytes(catalogue: &Place) -> std::io::Result<[u8; CATALOGUE_END.len()]> {
    let file = catalogue.open()?;
    let mut end = [0; CATALOGUE_END.len()];
    let offset = file.metadata()?.len().saturating_sub(end.len() as u64);
    file.read_at(&mut end, offset)?;
    Ok(end)
}
