//! Finding out, after a kill, which of a volume's removals happened.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::{Archive, Archived, CATALOGUE_SUFFIX, HomeState, SealedVolume, Status, Volume, reader, write_private};
use crate::model::names::{VOLUME_SUFFIX, run_of_volume};
use crate::sys::FileExt;

/// What only the agent can say about an entry.
pub trait Witness {
    /// The database or folder here that it seems to be from.
    fn source(&self, entry: &Archived) -> Option<PathBuf>;
    /// For each entry, whether all of it is still there.
    fn still_holds(&self, entries: &[Archived]) -> Vec<Result<bool>>;
}

impl Archive {
    /// Writes the catalogue. A volume of which nothing was removed is a leftover, and goes instead.
    pub fn settle(&self, SealedVolume(volume): &SealedVolume) -> Result<()> {
        if volume.entries.iter().all(|entry| entry.status == Status::NotRemoved) {
            self.place(&volume.name, VOLUME_SUFFIX).remove()?;
            return Ok(());
        }
        write_private(&self.place(&volume.name, CATALOGUE_SUFFIX), volume)
    }

    /// Gives a catalogue to each volume of this home's passes that lacks one, and returns what went wrong.
    pub fn settle_interrupted(&self, witness: &dyn Witness) -> Result<Vec<anyhow::Error>> {
        let (volumes, catalogues) = (self.names(VOLUME_SUFFIX)?, self.names(CATALOGUE_SUFFIX)?);
        let (kinship, mut errors) = (self.kinship(), Vec::new());
        for name in &volumes {
            let settled = if catalogues.binary_search(name).is_ok() {
                self.mend_catalogue(name)
            } else if run_of_volume(name).is_some_and(|run| kinship.lineage().has(run)) {
                self.settle_by_evidence(name, witness, &kinship)
            } else {
                // Its own pass may be about to commit. Until then all of it counts as removed.
                Ok(())
            };
            errors.extend(settled.err());
        }
        Ok(errors)
    }

    fn settle_by_evidence(&self, name: &str, witness: &dyn Witness, kinship: &super::Kinship) -> Result<()> {
        let (mut volume, memory) = (self.volume(name)?, HomeState::load(&self.own)?);
        let mut entries: Vec<_> = volume.clone().into_entries(None).filter(|entry| !entry.is_erased()).collect();
        let is_from_here =
            |one: &Archived| witness.source(one).is_some_and(|source| kinship.is_source(&source, one, &volume));
        if !entries.chunk_by(|a, b| a.has_source_of(b)).all(|alike| is_from_here(&alike[0])) {
            return Ok(());
        }
        // What has been restored was removed, although it is there.
        entries.retain(|one| {
            memory.status_of(one).is_none() && memory.restored.get(&one.session.id).is_none_or(|time| *time < one.time)
        });
        for (archived, is_held) in entries.iter().zip(witness.still_holds(&entries)) {
            if is_held? {
                volume.entries[archived.position].status = Status::NotRemoved;
            }
        }
        self.settle(&SealedVolume(volume))
    }

    /// Every start comes through here, so a catalogue is read only if it does not end as one does.
    fn mend_catalogue(&self, name: &str) -> Result<()> {
        let (catalogue, mut end) = (self.place(name, CATALOGUE_SUFFIX), [0; 2]);
        let read = catalogue.open().and_then(|file| file.read_at(&mut end, file.metadata()?.len().saturating_sub(2)));
        if read.is_err() || end == *b"]}" || !super::read_versioned::<Volume>(&catalogue).is_err_and(super::is_damage) {
            return Ok(());
        }
        let content = self.place(name, VOLUME_SUFFIX);
        write_private(&catalogue, &reader::index(&content).with_context(|| format!("cannot read {content}"))?)
    }
}
