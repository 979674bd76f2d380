//! Which volumes of an archive are this home's. Homes share archives, and are cloned with their paths and sessions.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::Path;

use super::entry::Origin;
use super::{Archive, Entry, Volume, journal};
use crate::fs;

pub(super) struct Kinship<'a> {
    archive: &'a Archive,
    here: Option<Origin>,
    /// The runs in this home's journal, each with the home that it was made in.
    runs: OnceCell<HashMap<String, Option<String>>>,
}

impl Archive {
    /// What a volume that is written now says of its home.
    pub(super) fn origin(&self) -> Option<Origin> {
        Some(Origin { home: fs::identity(&self.own)?, is_inside: fs::is_inside(&self.folder, &self.own) })
    }

    pub(super) fn kinship(&self) -> Kinship<'_> {
        Kinship { archive: self, here: self.origin(), runs: OnceCell::new() }
    }
}

impl Kinship<'_> {
    pub fn has_on_record(&self, run: &str) -> bool {
        self.runs().contains_key(run)
    }

    fn runs(&self) -> &HashMap<String, Option<String>> {
        self.runs.get_or_init(|| journal::homes_by_run(&self.archive.own))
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
                None => self.has_on_record(&volume.run),
            }
    }

    /// The home that wrote it, unless this one did or was cloned from that one afterwards. Format 1 does not say.
    pub fn stranger(&self, volume: &Volume) -> Option<String> {
        let home = volume.origin.as_ref().map(|origin| origin.home.clone());
        home.clone().filter(|_| !self.owns(volume) && self.runs().get(&volume.run) != Some(&home))
    }

    /// Whether `source` is the very database or folder that the entry was taken from.
    pub fn is_source(&self, source: &Path, entry: &Entry, volume: &Volume) -> bool {
        let is_in_home = Path::new(&entry.source).is_relative() && source.ends_with(&entry.source);
        is_same_file(source, entry) || (is_in_home && self.has_travelled(volume))
    }
}

fn is_same_file(source: &Path, entry: &Entry) -> bool {
    entry.source_identity.is_some() && entry.source_identity == fs::identity(source)
}
