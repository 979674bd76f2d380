//! No silent miss: naming what takes much room in an agent's folders, and is beyond every rule.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use super::footprint::Footprint;
use super::{Janitor, Pass};
use crate::model::units::Size;
use crate::model::{Area, Notice, Problem};

/// How the categories end that some rule covers.
const RULED: [&str; 9] =
    ["database", "sessions", "snapshots", "logs", "output", "storage", "media", "caches", "releases"];
/// A quarter of an agent's bytes is a large part, within these bounds.
const LARGE: (u64, u64) = (50_000_000, 1_000_000_000);
const NAMED: usize = 3;

/// Why a category is left alone, where its agent has no better reason. None if a rule covers it.
pub(super) fn reason_for(category: &str) -> Option<crate::model::Remark> {
    let is_ruled = category.rsplit('-').next().is_some_and(|kind| RULED.contains(&kind));
    (!is_ruled).then_some(&"this release does not know to be safe to remove")
}

/// What one agent has on the disk.
#[derive(Debug, Default)]
pub struct Holding {
    bytes: u64,
    caches: u64,
    left_alone: u64,
    /// The largest parts of that, each with the reason.
    largest: Vec<(u64, PathBuf, crate::model::Remark)>,
}

impl Holding {
    pub(super) fn add(&mut self, path: &Path, bytes: u64, category: &str, left_alone: Option<crate::model::Remark>) {
        self.bytes += bytes;
        self.caches += if category.ends_with("caches") { bytes } else { 0 };
        if let Some(why) = left_alone {
            self.left_alone += bytes;
            self.largest.push((bytes, path.into(), why));
            self.largest.sort_by_key(|(bytes, ..)| Reverse(*bytes));
            self.largest.truncate(NAMED);
        }
    }

    fn is_large(&self, part: u64, freed: u64) -> bool {
        part >= (self.bytes / 4).clamp(LARGE.0, LARGE.1).max(freed)
    }
}

impl Footprint {
    /// What explains that a pass has freed little.
    pub fn remainders(&self, janitor: &Janitor, pass: &Pass) -> Vec<Notice> {
        let takes_caches = pass.actions.iter().any(|action| action.area == Some(Area::Caches));
        let with_caches =
            self.holdings.iter().filter(|(_, it)| !takes_caches && it.is_large(it.caches, pass.freed_bytes));
        let note = |(title, holding): (&&str, &Holding)| {
            let what = format!("{title} has {} of caches and abandoned work", Size(holding.caches));
            Notice::note(Problem::new(what).hint("--caches takes what is not in use; try it with --dry-run"))
        };
        with_caches.map(note).chain(self.left_alone(janitor, pass.freed_bytes)).collect()
    }

    /// A note for each agent of which a large part is left alone, and more than a pass has `freed`.
    pub(super) fn left_alone(&self, janitor: &Janitor, freed: u64) -> Vec<Notice> {
        let note = |(title, Holding { bytes, left_alone, largest, .. }): (&&str, &Holding)| {
            let matters = |(part, ..): &&(u64, _, _)| *part >= largest[0].0 / 20;
            let named = largest
                .iter()
                .filter(matters)
                .map(|(bytes, path, why)| format!("{} ({}), which {why}", janitor.home.shown(path), Size(*bytes)));
            let (part, whole, named) = (Size(*left_alone), Size(*bytes), Vec::from_iter(named).join("; "));
            let what = format!("{part} of {title}'s {whole} is beyond every rule, and is left alone. Largest: {named}");
            Notice::note(Problem::new(what))
        };
        self.holdings.iter().filter(|(_, it)| it.is_large(it.left_alone, freed)).map(note).collect()
    }
}

/// For each agent here that piles up files in the temp folder, unless that is in sight.
pub(super) fn unseen_temp_folder(janitor: &Janitor) -> impl Iterator<Item = Notice> {
    janitor.every_agent().filter(|_| janitor.home.tmp.is_none()).filter_map(|agent| {
        let (what, title) = (agent.in_temp_folder().filter(|_| agent.is_present())?, agent.id().title);
        let problem = Problem::new(format!("the temp folder was not looked at, where {title} keeps {what}"));
        Some(Notice::note(problem.hint("name it with --tmp-dir")))
    })
}
