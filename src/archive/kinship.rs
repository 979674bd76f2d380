//! Which volumes of an archive are this home's. Homes share archives, and are cloned with their paths and sessions.

use std::cell::OnceCell;
use std::path::Path;

use super::entry::Origin;
use super::{Archive, Entry, Lineage, Volume};
use crate::sys;

pub(super) struct Kinship<'a> {
    archive: &'a Archive,
    here: Option<Origin>,
    lineage: OnceCell<Lineage>,
}

impl Archive {
    /// What a volume that is written now says of its home.
    pub(super) fn origin(&self) -> Option<Origin> {
        let is_inside = sys::is_inside(&self.folder, &self.own) && sys::is_inside(&self.own, self.own.parent()?);
        Some(Origin { home: sys::identity(&self.own)?, is_inside })
    }

    pub(super) fn kinship(&self) -> Kinship<'_> {
        Kinship { archive: self, here: self.origin(), lineage: OnceCell::new() }
    }
}

impl Kinship<'_> {
    pub fn lineage(&self) -> &Lineage {
        self.lineage.get_or_init(|| Lineage::read(&self.archive.own))
    }

    /// Whether the volume has come along with this home, however that was moved or cloned.
    fn has_travelled(&self, volume: &Volume) -> bool {
        self.here.as_ref().is_some_and(|here| here.is_inside) && volume.origin.as_ref().is_none_or(|it| it.is_inside)
    }

    /// Only then may this home's limits expire it.
    pub fn owns(&self, volume: &Volume) -> bool {
        self.has_travelled(volume)
            || match &volume.origin {
                Some(origin) if self.here.as_ref().is_some_and(|here| here.home == origin.home) => true,
                // The janitor's folder may have been made anew.
                Some(_) => volume.entries.first().is_some_and(|entry| {
                    is_same_file(&self.archive.home.clone().unwrap_or_default().join(&entry.source), entry)
                }),
                None => self.lineage().made(&volume.run),
            }
    }

    /// The home that wrote it, unless this one did or was cloned from that one afterwards. Format 1 has no name for it.
    pub fn stranger(&self, volume: &Volume) -> Option<String> {
        match &volume.origin {
            _ if self.owns(volume) => None,
            Some(Origin { home, .. }) => (!self.lineage().has_of(&volume.run, Some(home))).then(|| home.clone()),
            None => self.lineage().excludes(&volume.run).then(String::new),
        }
    }

    /// Whether `source` is the very database or folder that the entry was taken from.
    pub fn is_source(&self, source: &Path, entry: &Entry, volume: &Volume) -> bool {
        let is_in_home = Path::new(&entry.source).is_relative() && source.ends_with(&entry.source);
        is_same_file(source, entry) || (is_in_home && self.has_travelled(volume))
    }
}

fn is_same_file(source: &Path, entry: &Entry) -> bool {
    entry.source_identity.is_some() && entry.source_identity == sys::identity(source)
}
