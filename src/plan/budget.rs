//! `--max-size`: deleting the least recently active sessions until the file fits.

use super::last_day::LAST_DAY;
use super::sessions::Decisions;
use crate::model::text::counted;
use crate::model::units::Size;
use crate::model::{Database, Notice, Problem, ROW_OVERHEAD, Rows};

/// Rows that waste more than half of their pages are few, and their waste stays when they go.
pub(super) const MOST_SLACK: f64 = 2.0;
/// The estimate aims this far below the budget, so that one round is nearly always enough.
const AIM: f64 = 0.98;

/// More than the empty tables and the bookkeeping of any release take.
const EMPTY_TABLES: Size = Size(1_000_000);

fn weight(rows: Rows) -> u64 {
    rows.bytes + rows.count * ROW_OVERHEAD
}

/// `kept` is the database without its free pages and the events that this pass prunes.
pub(super) fn enforce(decisions: &mut Decisions, database: &Database, kept: u64, budget: Size) -> Option<Notice> {
    let sessions = &decisions.facts.survey.sessions;
    let here: Vec<usize> = (0..sessions.len()).filter(|&at| *sessions[at].source == *database.path).collect();
    let orphans: u64 = database.orphan_events.iter().map(|(_, rows)| weight(*rows)).sum();
    let whole = here.iter().map(|&at| weight(sessions[at].size)).sum::<u64>() + orphans;
    let slack = (database.conversation_bytes as f64 / whole.max(1) as f64).min(MOST_SLACK);
    let size_with = |left: u64| kept as f64 - whole.saturating_sub(left) as f64 * slack;

    let unowned = Size(kept.saturating_sub(database.conversation_bytes));
    if unowned > budget.max(EMPTY_TABLES) {
        let problem = Problem::new(format!(
            "{unowned} of the database belongs to no session, so no deletion can reach --max-size {budget}"
        ));
        return Some(Notice::warning(problem.hint("`scan` shows the database by table")));
    }
    let mut left: u64 = here.iter().map(|&at| weight(decisions.remainder(at))).sum();
    if size_with(left) <= budget.0 as f64 {
        return None;
    }
    let mut candidates: Vec<usize> = here.into_iter().filter(|&at| decisions.families.parent(at).is_none()).collect();
    candidates.retain(|&at| decisions.may_delete(at));
    let is_recent = |at: &mut usize| !LAST_DAY.has_passed(decisions.families.last_active(*at), decisions.facts.now);
    let recent = candidates.extract_if(.., is_recent).count();
    candidates.sort_by_key(|&at| (decisions.families.last_active(at), &sessions[at].info.id));
    for root in candidates {
        if size_with(left) <= budget.0 as f64 * AIM {
            break;
        }
        left -=
            decisions.families.family(root).into_iter().map(|member| weight(decisions.remainder(member))).sum::<u64>();
        decisions.delete(root, format!("least recently active, and the database is over {budget}"), false);
    }
    let rest = Size(size_with(left) as u64);
    if rest <= budget {
        return None;
    }
    let message = if recent == 0 {
        format!("protected sessions alone take about {rest}, more than --max-size {budget}")
    } else {
        let sessions = counted(recent, "session");
        format!("keeping {sessions} used in the last day, so about {rest} stay, more than --max-size {budget}")
    };
    let trim = if decisions.facts.rules.trim_compacted { "" } else { ", add --trim-compacted" };
    Some(Notice::warning(Problem::new(message).hint(format!("raise the budget{trim}, or `delete` some by name"))))
}
