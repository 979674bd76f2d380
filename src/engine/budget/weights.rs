//! What counts against the budget, part by part.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use super::facts::BudgetFact;
use crate::archive::Archive;
use crate::engine::Janitor;
use crate::engine::footprint::Footprint;
use crate::model::units::Size;
use crate::model::{Action, Place};
use crate::sys::{self, Meter};

/// A part of the home that has a limit or a rule of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Database,
    /// The archive, with the janitor's records and the databases that it has set aside.
    Archive,
    Snapshots,
    Logs,
    Output,
    Caches,
    Other,
}

impl Part {
    /// The part for a category of `scan`, such as `logs` or `kilo-logs`.
    pub(super) fn of(category: &str) -> Self {
        match category.rsplit('-').next() {
            Some("database") => Self::Database,
            Some("archive" | "janitor") => Self::Archive,
            Some("snapshots") => Self::Snapshots,
            Some("logs") => Self::Logs,
            Some("output") => Self::Output,
            Some("caches") => Self::Caches,
            _ => Self::Other,
        }
    }
}

/// What the files of the selected agents and of the janitor take on the disk.
#[derive(Clone, Debug)]
pub struct Weights {
    bytes_by_part: BTreeMap<Part, u64>,
    holds_archive: bool,
    /// The bytes of the files that hold sessions outside the databases. They are among those of [`Part::Other`].
    pub(super) storage_bytes: u64,
    /// The bytes that no rule takes.
    pub(super) left_alone_bytes: u64,
    largest_left_alone: Vec<(String, Size)>,
    /// The default folder of the archive with its size, if that has files although the archive is elsewhere now.
    earlier_archive: Option<(PathBuf, Size)>,
}

/// Whether the archive is a part of the home. One that the user has put outside it or on another disk is not.
pub fn holds_archive(janitor: &Janitor) -> bool {
    let home = &janitor.home;
    let folder = janitor.archive.folder();
    let real_folder = sys::resolved(folder);
    let is_inside = home.dir.iter().chain([&home.own]).any(|outer| real_folder.starts_with(sys::resolved(outer)));
    is_inside && home.shares_disk_with(folder)
}

fn earlier_archive(janitor: &Janitor) -> Option<(PathBuf, Size)> {
    let folder = Archive::at(None, &janitor.home).folder().to_owned();
    if sys::resolved(janitor.archive.folder()).starts_with(sys::resolved(&folder)) {
        return None;
    }
    let item = Place::of_file(&folder).if_filled().ok()??;
    Some((folder, Size(Meter::default().measure(&item).bytes)))
}

impl Weights {
    pub(super) fn of(janitor: &Janitor) -> Self {
        let footprint = Footprint::of_agents(janitor);
        let holds_archive = holds_archive(janitor);
        let mut bytes_by_part = BTreeMap::new();
        let mut storage_bytes = 0;
        for (&category, usage) in &footprint.categories {
            let part = match category {
                "archive" if !holds_archive => continue,
                "janitor" if !holds_archive => Part::Other,
                _ => Part::of(category),
            };
            *bytes_by_part.entry(part).or_default() += usage.bytes;
            if category.ends_with("storage") {
                storage_bytes += usage.bytes;
            }
        }
        let (left_alone_bytes, largest_left_alone) = footprint.beyond_rules(janitor);
        let earlier_archive = earlier_archive(janitor);
        let earlier_bytes = earlier_archive.as_ref().map_or(0, |(_, size)| size.0);
        let mut weights =
            Self { bytes_by_part, holds_archive, storage_bytes, left_alone_bytes, largest_left_alone, earlier_archive };
        if !holds_archive {
            // Among the other files it would shrink the database's share, and so cost sessions.
            weights.take(Part::Other, earlier_bytes);
            *weights.bytes_by_part.entry(Part::Archive).or_default() += earlier_bytes;
        }
        weights
    }

    /// The weights that are expected once these actions are done.
    pub(super) fn after(&self, planned: &[Action]) -> Self {
        let mut after = self.clone();
        for action in planned.iter().filter(|action| action.is_planned()) {
            let part = Part::of(action.category);
            let unaccounted = after.take(part, action.bytes);
            if action.content().is_some() {
                // A session's files go with its rows.
                after.take(Part::Other, unaccounted);
            }
            if self.holds_archive {
                *after.bytes_by_part.entry(Part::Archive).or_default() += action.cost;
            }
        }
        after
    }

    /// Takes bytes off a part, and returns those that it did not have.
    fn take(&mut self, part: Part, bytes: u64) -> u64 {
        let held = self.bytes_by_part.entry(part).or_default();
        let taken = bytes.min(*held);
        *held -= taken;
        bytes - taken
    }

    pub fn bytes(&self, part: Part) -> u64 {
        self.bytes_by_part.get(&part).copied().unwrap_or(0)
    }

    pub fn total(&self) -> u64 {
        self.bytes_by_part.values().sum()
    }

    pub(super) fn parts(&self) -> impl Iterator<Item = (Part, Size)> {
        self.bytes_by_part.iter().map(|(&part, &bytes)| (part, Size(bytes)))
    }

    pub(super) fn what_was_archived_earlier(&self, janitor: &Janitor) -> Option<BudgetFact> {
        let (folder, size) = self.earlier_archive.clone()?;
        Some(BudgetFact::EarlierArchive { folder, size, archive: janitor.archive.folder().into() })
    }

    pub(super) fn what_is_left_alone(&self) -> BudgetFact {
        BudgetFact::NotOurs { size: Size(self.left_alone_bytes), largest: self.largest_left_alone.clone() }
    }
}
