//! Applies `--max-size`: deletes the least recently active sessions until the database fits.

use super::facts::{DeletionCause, PlanNotice};
use super::last_day::LAST_DAY;
use super::protection::was_just_restored;
use super::sessions::Decisions;
use crate::model::units::Size;
use crate::model::{Database, ROW_OVERHEAD, Rows};

/// The most bytes of pages that one byte of rows is expected to free. Rows that waste more than half of their pages
/// are few, and their waste stays when they go.
const MAX_PAGE_FACTOR: f64 = 2.0;
/// The deletions aim at this share of the budget, so that one round is nearly always enough although sizes are estimated.
const TARGET_SHARE: f64 = 0.98;
/// This is more than the empty tables and the bookkeeping of any release take.
const EMPTY_TABLES: Size = Size(1_000_000);

/// Adds deletions to `decisions` until the database should fit, and returns a notice if it stays too large.
///
/// `used_bytes` is the size of the database without its free pages and the events that this pass prunes.
pub(super) fn enforce(
    decisions: &mut Decisions,
    database: &Database,
    used_bytes: u64,
    budget: Size,
) -> Option<PlanNotice> {
    let unowned = Size(used_bytes.saturating_sub(database.conversation_bytes));
    if unowned > budget.max(EMPTY_TABLES) {
        return Some(PlanNotice::BudgetUnreachable { unowned, budget });
    }
    let sessions = decisions.sessions_in(&database.path);
    let mut estimate = SizeEstimate::new(decisions, &sessions, database, used_bytes);
    if estimate.file_size() <= budget.0 as f64 {
        return None;
    }

    // What the user has just brought back comes on top. Otherwise undoing a pass would cost as many newer sessions.
    let restored = just_restored(decisions, &sessions);
    let restored_bytes = remaining_weight(decisions, &restored) as f64 * estimate.page_factor;
    let allowance = budget.0 as f64 + restored_bytes;
    let target = budget.0 as f64 * TARGET_SHARE + restored_bytes;

    let candidates = Candidates::among(decisions, &sessions);
    let needs_deletions = estimate.file_size() > allowance;
    for root in candidates.oldest_first {
        if !needs_deletions || estimate.file_size() <= target {
            break;
        }
        estimate.remaining_weight -= remaining_weight(decisions, &decisions.families.family(root));
        decisions.delete(root, DeletionCause::OverBudget { budget });
    }

    let remaining = Size(estimate.file_size() as u64);
    if remaining <= budget {
        return None;
    }
    if estimate.file_size() <= allowance {
        return Some(PlanNotice::RestoredComeOnTop { count: restored.len(), remaining, budget });
    }
    let is_trimming = decisions.context.rules.trim_compacted;
    Some(PlanNotice::BudgetMissed { remaining, budget, recent_sessions: candidates.too_recent, is_trimming })
}

/// Those of the sessions that are protected because they have been restored.
fn just_restored(decisions: &Decisions, sessions: &[usize]) -> Vec<usize> {
    let context = decisions.context;
    let is_protected = |&index: &usize| was_just_restored(context.survey.sessions[index].restored, context.trusted_now);
    sessions.iter().copied().filter(is_protected).collect()
}

/// The weight of rows is their bytes together with their headers and index entries.
fn weight(rows: Rows) -> u64 {
    rows.bytes + rows.count * ROW_OVERHEAD
}

/// The weight of what the decisions so far leave of these sessions.
fn remaining_weight(decisions: &Decisions, sessions: &[usize]) -> u64 {
    sessions.iter().map(|&index| weight(decisions.remainder(index))).sum()
}

/// Estimates the size of the database from the weight of the rows that stay in it.
struct SizeEstimate {
    used_bytes: u64,
    /// The weight of all sessions and orphan events before this pass.
    initial_weight: u64,
    remaining_weight: u64,
    /// The bytes of pages that one byte of weight takes.
    page_factor: f64,
}

impl SizeEstimate {
    fn new(decisions: &Decisions, sessions: &[usize], database: &Database, used_bytes: u64) -> Self {
        let surveyed = &decisions.context.survey.sessions;
        let session_weight: u64 = sessions.iter().map(|&index| weight(surveyed[index].size)).sum();
        let orphan_weight: u64 = database.orphan_events.iter().map(|(_, rows)| weight(*rows)).sum();
        let initial_weight = session_weight + orphan_weight;
        let measured_factor = database.conversation_bytes as f64 / initial_weight.max(1) as f64;
        Self {
            used_bytes,
            initial_weight,
            remaining_weight: remaining_weight(decisions, sessions),
            page_factor: measured_factor.min(MAX_PAGE_FACTOR),
        }
    }

    fn file_size(&self) -> f64 {
        let removed_weight = self.initial_weight.saturating_sub(self.remaining_weight);
        self.used_bytes as f64 - removed_weight as f64 * self.page_factor
    }
}

/// The sessions that the budget may delete, each together with its subagents.
struct Candidates {
    oldest_first: Vec<usize>,
    /// How many more there would be if they had not been active in the last day.
    too_recent: usize,
}

impl Candidates {
    fn among(decisions: &Decisions, sessions: &[usize]) -> Self {
        let families = &decisions.families;
        let mut oldest_first = Vec::new();
        let mut too_recent = 0;
        for &index in sessions {
            if families.parent(index).is_some() || !decisions.may_delete(index) {
                continue;
            }
            if LAST_DAY.has_passed(families.last_active(index), decisions.context.now) {
                oldest_first.push(index);
            } else {
                too_recent += 1;
            }
        }
        decisions.sort_oldest_first(&mut oldest_first);
        Self { oldest_first, too_recent }
    }
}
