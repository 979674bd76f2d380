//! Tells which volumes of an archive belong to this home.
//!
//! That takes care, because homes can share an archive, and a clone of a home has the same paths and sessions.

use std::cell::OnceCell;
use std::path::Path;

use super::entry::Origin;
use super::{Archive, Entry, Lineage, Volume};
use crate::sys;

impl Archive {
    /// Describes this home for a volume that is written now. Returns `None` if the home's identity cannot be read.
    pub(super) fn origin(&self) -> Option<Origin> {
        // The second test is for a janitor's folder that is itself a link or a mount, which other homes may have too.
        let is_inside = sys::is_inside(&self.folder, &self.janitor_folder)
            && sys::is_inside(&self.janitor_folder, self.janitor_folder.parent()?);
        let home = sys::identity(&self.janitor_folder)?;
        Some(Origin { home, is_inside })
    }
}

/// Compares the origin of an archive's volumes with this home.
pub(super) struct Ownership<'a> {
    archive: &'a Archive,
    this_home: Option<Origin>,
    /// It is read on first use, because that takes the whole journal.
    lineage: OnceCell<Lineage>,
}

impl<'a> Ownership<'a> {
    pub fn of(archive: &'a Archive) -> Self {
        Self { archive, this_home: archive.origin(), lineage: OnceCell::new() }
    }

    pub fn lineage(&self) -> &Lineage {
        self.lineage.get_or_init(|| Lineage::read(&self.archive.janitor_folder))
    }

    /// Whether the volume was written inside a janitor's folder and is inside ours now. It has then come along with
    /// this home, however that was moved or cloned.
    fn came_with_home(&self, volume: &Volume) -> bool {
        let is_inside_now = self.this_home.as_ref().is_some_and(|origin| origin.is_inside);
        let was_written_inside = volume.origin.as_ref().is_none_or(|origin| origin.is_inside);
        is_inside_now && was_written_inside
    }

    /// Whether the volume is this home's. Only then may this home's limits expire it.
    pub fn owns(&self, volume: &Volume) -> bool {
        if self.came_with_home(volume) {
            return true;
        }
        let Some(origin) = &volume.origin else {
            // A volume of format 1 does not name its home.
            return self.lineage().made(&volume.run);
        };
        if self.this_home.as_ref().is_some_and(|this_home| this_home.home == origin.home) {
            return true;
        }
        // The janitor's folder may have been made anew, and so have another identity. The agent's files keep theirs.
        let Some(entry) = volume.entries.first() else {
            return false;
        };
        is_same_file(&self.archive.resolve(&entry.source), entry)
    }

    /// Returns the identity of the home that wrote the volume. Returns `None` if this home wrote it, or was cloned
    /// from that home afterwards. A volume of format 1 does not name its home, so its identity is empty.
    pub fn foreign_home(&self, volume: &Volume) -> Option<String> {
        if self.owns(volume) {
            return None;
        }
        match &volume.origin {
            Some(origin) if self.lineage().has_run_of(&volume.run, &origin.home) => None,
            Some(origin) => Some(origin.home.clone()),
            None if self.lineage().excludes(&volume.run) => Some(String::new()),
            None => None,
        }
    }

    /// Whether `source` is the very database or folder that the entry was taken from.
    pub fn is_source(&self, source: &Path, entry: &Entry, volume: &Volume) -> bool {
        let has_same_path_in_home = Path::new(&entry.source).is_relative() && source.ends_with(&entry.source);
        is_same_file(source, entry) || (has_same_path_in_home && self.came_with_home(volume))
    }
}

/// Whether `source` has the identity that the entry records for its source.
fn is_same_file(source: &Path, entry: &Entry) -> bool {
    entry.source_identity.is_some() && entry.source_identity == sys::identity(source)
}
