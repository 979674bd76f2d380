//! Lists the entries and the volumes of an archive.
//!
//! A volume that cannot be read does not hide the others. Each list of entries comes with the errors of such volumes.

use std::collections::HashMap;

use anyhow::{Context, Result};

use super::ownership::Ownership;
use super::{Archive, Archived, HomeState, Status, Volume, is_damage, read_versioned, reader, size_on_disk};
use crate::model::names::CATALOGUE_SUFFIX;
use crate::model::{ArchiveFiles, Change, Failure, Leftover, Problem, SessionInfo};

impl Archive {
    /// Returns the entries that took something out of a conversation and have not been restored, oldest first.
    pub fn standing(&self) -> Result<(Vec<Archived>, Vec<anyhow::Error>)> {
        self.standing_of(|_| true)
    }

    /// Returns the entries of [`Self::standing`] for the wanted sessions. The others are not kept in memory meanwhile.
    pub fn standing_of(&self, is_wanted: impl Fn(&SessionInfo) -> bool) -> Result<(Vec<Archived>, Vec<anyhow::Error>)> {
        let (mut entries, errors) = self.entries_of(is_wanted)?;
        entries.retain(|entry| {
            let is_conversation = !matches!(entry.change, Change::RemoveMedia | Change::Relocate | Change::DisarmUndo);
            entry.status == Status::Removed && is_conversation
        });
        Ok((entries, errors))
    }

    /// Returns the entries of any kind that have not been restored, oldest first.
    pub fn removed(&self) -> Result<(Vec<Archived>, Vec<anyhow::Error>)> {
        let (mut entries, errors) = self.entries()?;
        entries.retain(|entry| entry.status == Status::Removed);
        Ok((entries, errors))
    }

    /// Returns every entry whose removal went ahead, also if it has been restored since, oldest first.
    pub fn entries(&self) -> Result<(Vec<Archived>, Vec<anyhow::Error>)> {
        self.entries_of(|_| true)
    }

    fn entries_of(&self, is_wanted: impl Fn(&SessionInfo) -> bool) -> Result<(Vec<Archived>, Vec<anyhow::Error>)> {
        let volumes = self.volumes_everywhere()?;
        let mut entries = Vec::new();
        let mut errors = Vec::new();
        if volumes.is_empty() {
            return Ok((entries, errors));
        }

        let mut ownership_by_folder = HashMap::new();
        for (name, archive) in &volumes {
            let ownership = ownership_by_folder.entry(&archive.folder).or_insert_with(|| Ownership::of(archive));
            match archive.volume(name) {
                Ok(volume) => {
                    let foreign_home = ownership.foreign_home(&volume);
                    entries.extend(volume.into_entries(foreign_home).filter(|entry| is_wanted(&entry.session)));
                }
                Err(error) => errors.push(error),
            }
        }

        let state = match HomeState::load(&self.janitor_folder) {
            Ok(state) => state,
            Err(error) => {
                errors.push(error);
                HomeState::default()
            }
        };
        entries.retain(|entry| !entry.is_erased());
        // What this home has done with an entry since overrides what the catalogue says.
        for archived in &mut entries {
            if let Some(status) = state.status_of(archived) {
                archived.entry.status = status;
            }
        }
        entries.retain(|entry| entry.status != Status::NotRemoved);
        keep_one_home_per_session(&mut entries);
        Ok((entries, errors))
    }

    /// Reads the volume's list of entries from its catalogue. If that is missing or damaged, it reads the index that
    /// the content has.
    pub(super) fn volume(&self, name: &str) -> Result<Volume> {
        let content = self.content_file(name);
        let has_content = content.item()?.is_some();
        let catalogue = match read_versioned::<Volume>(&self.catalogue_file(name)) {
            Ok(catalogue) => catalogue,
            Err(error) if has_content && is_damage(&error) => None,
            Err(error) => return Err(error),
        };
        let mut volume = match catalogue {
            Some(volume) => volume,
            None => reader::index(&content).with_context(|| Failure::to_read(&content))?,
        };
        volume.name = name.into();
        if has_content {
            volume.content = Some(content);
        }
        Ok(volume)
    }

    /// Returns the space that all catalogues in the folder take, as far as they can be listed.
    pub fn catalogue_bytes(&self) -> u64 {
        let names = self.names_with(CATALOGUE_SUFFIX).unwrap_or_default();
        names.iter().map(|name| size_on_disk(&self.catalogue_file(name))).sum()
    }

    /// Finds the volumes whose content may expire. They are this home's, are of a format that we know, and have a
    /// catalogue that will stay.
    pub fn expirable(&self) -> Result<ArchiveFiles> {
        let ownership = Ownership::of(self);
        let mut found = ArchiveFiles::default();
        for name in self.names_with(CATALOGUE_SUFFIX)? {
            let Some(content) = self.content_file(&name).item()? else {
                continue;
            };
            if !content.is_file() {
                continue;
            }
            let catalogue = read_versioned::<Volume>(&self.catalogue_file(&name));
            if let Err(error) = reader::require_known_format(&content.place) {
                found.unreadable.push(Problem::from(&error));
                continue;
            }
            match catalogue {
                Ok(Some(volume)) if ownership.owns(&volume) => found.own.push(Leftover::from(content)),
                Ok(_) => found.of_other_homes += 1,
                Err(error) => found.unreadable.push(Problem::from(&error)),
            }
        }
        Ok(found)
    }
}

/// Keeps, for each session, the entries of only one home. That is this home if it has any, and otherwise the home that
/// archived the session last.
///
/// Clones of a home have the same session ids but go their own ways, so their entries must never be mixed.
fn keep_one_home_per_session(entries: &mut Vec<Archived>) {
    if entries.iter().all(|entry| entry.stranger.is_none()) {
        return;
    }
    // As in `Archived::stranger`, `None` stands for this home.
    let mut home_by_session: HashMap<String, Option<String>> = HashMap::new();
    for entry in entries.iter().rev() {
        let home = home_by_session.entry(entry.session.id.clone()).or_insert_with(|| entry.stranger.clone());
        if entry.stranger.is_none() {
            *home = None;
        }
    }
    entries.retain(|entry| home_by_session[&entry.session.id] == entry.stranger);
}
