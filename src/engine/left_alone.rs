//! Naming what takes much room in an agent's folders and is beyond every rule, so that no large thing goes unmentioned.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use super::facts::{PartLeftAlone, ScanFact};
use super::footprint::Footprint;
use super::{Janitor, Pass};
use crate::model::units::Size;
use crate::model::{Area, Notice, Problem, Remark};

/// The last word of each category that some rule covers, as in `codex-logs`.
const COVERED_CATEGORIES: [&str; 9] =
    ["database", "sessions", "snapshots", "logs", "output", "storage", "media", "caches", "releases"];
/// A part is large if it is a quarter of the agent's bytes. Below the first size none is, and above the second all are.
const NEVER_LARGE_BELOW: u64 = 50_000_000;
const ALWAYS_LARGE_FROM: u64 = 1_000_000_000;
const PARTS_NAMED: usize = 3;

/// Why a category is left alone, where its agent gives no better reason. `None` if a rule covers it.
pub(super) fn reason_for(category: &str) -> Option<Remark> {
    let is_covered = category.rsplit('-').next().is_some_and(|last_word| COVERED_CATEGORIES.contains(&last_word));
    if is_covered { None } else { Some(&ScanFact::NotKnownToBeSafe) }
}

/// What one agent has on the disk.
#[derive(Debug, Default)]
pub struct Holding {
    bytes: u64,
    cache_bytes: u64,
    bytes_left_alone: u64,
    /// The largest of the parts that are left alone, largest first.
    largest: Vec<Part>,
}

#[derive(Debug)]
struct Part {
    path: PathBuf,
    bytes: u64,
    reason: Remark,
}

impl Holding {
    /// Counts one file or folder. `left_alone` is the reason why no rule takes it, if none does.
    pub(super) fn add(&mut self, path: &Path, bytes: u64, category: &str, left_alone: Option<Remark>) {
        self.bytes += bytes;
        if category.ends_with("caches") {
            self.cache_bytes += bytes;
        }
        if let Some(reason) = left_alone {
            self.bytes_left_alone += bytes;
            self.largest.push(Part { path: path.into(), bytes, reason });
            self.largest.sort_by_key(|part| Reverse(part.bytes));
            self.largest.truncate(PARTS_NAMED);
        }
    }

    /// Whether a part of this size is worth a note. It is not if the pass has freed more than that.
    fn is_large(&self, part_bytes: u64, freed_bytes: u64) -> bool {
        let threshold = (self.bytes / 4).clamp(NEVER_LARGE_BELOW, ALWAYS_LARGE_FROM);
        part_bytes >= threshold.max(freed_bytes)
    }

    /// The largest parts, without those that are under a twentieth of the very largest.
    fn parts_to_name(&self, janitor: &Janitor) -> Vec<PartLeftAlone> {
        let least = self.largest.first().map_or(0, |part| part.bytes / 20);
        let mut named = Vec::new();
        for part in self.largest.iter().filter(|part| part.bytes >= least) {
            named.push(PartLeftAlone {
                name: janitor.home.shown(&part.path),
                bytes: Size(part.bytes),
                reason: part.reason,
            });
        }
        named
    }
}

impl Footprint {
    /// The notes that explain why a pass has freed little of what is there.
    pub fn remainders(&self, janitor: &Janitor, pass: &Pass) -> Vec<Notice> {
        let takes_caches = pass.actions.iter().any(|action| action.area == Some(Area::Caches));
        let mut notes = Vec::new();
        for (&agent, holding) in &self.holdings {
            if !takes_caches && holding.is_large(holding.cache_bytes, pass.freed_bytes) {
                notes.push(Notice::note(Problem::of(ScanFact::MuchInCaches {
                    agent,
                    bytes: Size(holding.cache_bytes),
                })));
            }
        }
        notes.extend(self.left_alone(janitor, pass.freed_bytes));
        notes
    }

    /// The bytes of all agents that no rule takes, and the paths that make up most of them.
    pub(super) fn beyond_rules(&self, janitor: &Janitor) -> (u64, Vec<(String, Size)>) {
        let bytes = self.holdings.values().map(|holding| holding.bytes_left_alone).sum();
        let parts = self.holdings.values().flat_map(|holding| holding.parts_to_name(janitor));
        let mut largest: Vec<_> = parts.map(|part| (part.name, part.bytes)).collect();
        largest.sort_by_key(|(_, size)| Reverse(*size));
        largest.truncate(PARTS_NAMED);
        (bytes, largest)
    }

    /// A note for each agent of which a large part is left alone.
    pub(super) fn left_alone(&self, janitor: &Janitor, freed_bytes: u64) -> Vec<Notice> {
        let mut notes = Vec::new();
        for (&agent, holding) in &self.holdings {
            if holding.is_large(holding.bytes_left_alone, freed_bytes) {
                notes.push(Notice::note(Problem::of(ScanFact::MuchIsLeftAlone {
                    agent,
                    left_alone: Size(holding.bytes_left_alone),
                    total: Size(holding.bytes),
                    largest: holding.parts_to_name(janitor),
                })));
            }
        }
        notes
    }
}

/// A note for each agent here that piles up files in the temp folder, unless `--tmp-dir` names that.
pub(super) fn unseen_temp_folder(janitor: &Janitor) -> Vec<Notice> {
    let mut notes = Vec::new();
    if janitor.home.tmp.is_some() {
        return notes;
    }
    for agent in janitor.every_agent() {
        if let Some(contents) = agent.in_temp_folder()
            && agent.is_present()
        {
            notes.push(Notice::note(Problem::of(ScanFact::TempFolderUnseen { agent: agent.id(), contents })));
        }
    }
    notes
}
