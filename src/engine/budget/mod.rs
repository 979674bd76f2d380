//! `--budget`: one size for the agents' files and the archive together.
//!
//! No rule goes by it. `init` divides it among the limits that the rules have, and a pass says when it is exceeded.

pub mod facts;
mod proposal;
mod weights;

use std::cmp::Reverse;

use self::facts::BudgetFact;
use self::weights::holds_archive;
use super::Janitor;
use crate::model::units::Size;
use crate::model::{Action, ArchiveFiles, Notice, Problem, Rules};
use crate::plan::BudgetPressure;

pub use self::proposal::{Proposal, Sacrifice, Study};
pub use self::weights::{Part, Weights};

const PARTS_NAMED: usize = 3;

/// An archive outside the home is under no pressure, because nothing that leaves it would help the budget.
pub(super) fn pressure_on_archive(janitor: &Janitor, rules: &Rules, files: &ArchiveFiles) -> BudgetPressure {
    let Some(budget) = rules.budget.filter(|_| holds_archive(janitor)) else { return BudgetPressure::default() };
    let catalogue_bytes = janitor.archive.catalogue_bytes();
    let file_bytes: u64 = files.own.iter().chain(&files.replaced).map(|file| file.bytes).sum();
    // Weighing the home means walking through all of it, which changes nothing for an archive within its limit.
    let is_over_limit = rules.recovery.archive_max_size.is_some_and(|limit| catalogue_bytes + file_bytes > limit.0);
    // Restored sessions come on top of the budget, and must not cost the user the last day's other volumes.
    let is_exceeded = is_over_limit && !janitor.may_have_just_restored() && Weights::of(janitor).total() > budget.0;
    BudgetPressure { catalogue_bytes, is_exceeded }
}

/// Warnings that name the causes, if the home is over its budget once the `planned` actions are done too.
pub(super) fn check(janitor: &Janitor, rules: &Rules, planned: &[Action]) -> Vec<Notice> {
    let Some(budget) = rules.budget else { return Vec::new() };
    let weights = Weights::of(janitor).after(planned);
    let total = Size(weights.total());
    if total <= budget {
        return Vec::new();
    }

    let mut largest: Vec<(Part, Size)> = weights.parts().filter(|(_, size)| size.0 >= total.0 / 20).collect();
    largest.sort_by_key(|(_, size)| Reverse(*size));
    largest.truncate(PARTS_NAMED);
    let mut facts = vec![BudgetFact::Exceeded { total, budget, largest }];
    if weights.left_alone_bytes > budget.0 / 10 {
        facts.push(weights.what_is_left_alone());
    }
    let archive = Size(weights.bytes(Part::Archive));
    if let Some(earlier) = weights.what_was_archived_earlier(janitor) {
        facts.push(earlier);
    } else if let Some(limit) = rules.recovery.archive_max_size
        && archive.0 > limit.0 + budget.0 / 10
    {
        facts.push(BudgetFact::ArchiveWillShrink { archive, limit });
    }
    facts.into_iter().map(|fact| Notice::warning(Problem::of(fact))).collect()
}
