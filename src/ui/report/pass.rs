//! The text and JSON that report what a pass did or, in a dry run, would do.

use std::iter;

use serde::{Serialize, Serializer};

use super::{actions, say_all};
use crate::archive::journal::ActionRecord;
use crate::engine::Pass;
use crate::model::units::Size;
use crate::model::{Action, Level, Notice, Outcome, Phrase, Step, Work};
use crate::sys::Home;
use crate::ui::wording::{phrase, tr};

/// The text is made and printed in chunks of this many lines, so that a long list is never in memory as a whole.
const LINES_PER_CHUNK: usize = 1000;
/// How many failures the table of actions checks for, so as not to repeat their messages.
const MAX_FAILURES_COMPARED: usize = 1000;

/// The output of a pass with `--json`.
#[derive(Serialize)]
pub struct PassDocument<'a> {
    run: Option<&'a str>,
    dry_run: bool,
    ok: bool,
    freed_bytes: u64,
    archived_bytes: u64,
    duration_seconds: f64,
    actions: Records<'a>,
    notices: &'a [Notice],
}

/// Serialises actions as a list of records. Each record is made as it is written, and is not kept.
struct Records<'a> {
    actions: &'a [Action],
    home: &'a Home,
}

impl Serialize for Records<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.actions.iter().map(|action| ActionRecord::of(action, self.home)))
    }
}

pub fn document<'a>(pass: &'a Pass, home: &'a Home) -> PassDocument<'a> {
    PassDocument {
        run: pass.run.as_deref(),
        dry_run: pass.run.is_none(),
        ok: pass.first_failure().is_none(),
        freed_bytes: pass.freed_bytes,
        archived_bytes: pass.archived_bytes,
        duration_seconds: pass.duration.as_secs_f64(),
        actions: Records { actions: &pass.actions, home },
        notices: &pass.notices,
    }
}

/// What the text report of a pass includes.
pub struct Telling<'a> {
    /// The flags that lead to the same home and archive.
    pub locations: &'a str,
    /// Whether each action is listed, instead of the totals for each kind.
    pub lists_each: bool,
    /// What the agents' files take now, if that was measured.
    pub bytes_now: Option<u64>,
}

/// The report in chunks, which are to be printed one after another.
pub fn text<'a>(pass: &'a Pass, home: &'a Home, telling: &Telling) -> impl Iterator<Item = String> {
    let records = pass.actions.iter().map(|action| ActionRecord::of(action, home));
    let listing: Box<dyn Iterator<Item = String> + 'a> = if pass.actions.is_empty() {
        Box::new(iter::empty())
    } else if telling.lists_each {
        Box::new(actions::one_by_one(records))
    } else {
        let reasons = reasons_printed_later(pass);
        let omitted_reasons: Vec<&str> = reasons.iter().map(String::as_str).collect();
        Box::new(iter::once(actions::by_kind(records, &omitted_reasons)))
    };
    let mut lines = listing.chain([closing_lines(pass, telling)]);
    iter::from_fn(move || lines.by_ref().take(LINES_PER_CHUNK).reduce(|chunk, line| chunk + &line))
}

/// The reasons that follow the report on stderr: those of the failures, and that of the first action that has to wait.
fn reasons_printed_later(pass: &Pass) -> Vec<String> {
    let failures = pass.outcomes().filter(|outcome| outcome.failure().is_some()).take(MAX_FAILURES_COMPARED);
    let first_deferred = pass.outcomes().find(|outcome| matches!(outcome, Outcome::Deferred(_)));
    failures.chain(first_deferred).filter_map(Outcome::detail).collect()
}

/// What follows the list of actions: the summary, the sizes before and after, and how to undo the pass.
fn closing_lines(pass: &Pass, telling: &Telling) -> String {
    let is_dry_run = pass.run.is_none();
    let mut text = String::new();
    if !pass.actions.is_empty() {
        text.push('\n');
    }
    text += &format!("{}\n", summary(pass).local());
    if pass.freed_bytes == 0 && pass.is_restorable() && has_changed_sessions(pass) {
        text += &(tr!("pass-report-why-nothing-was-freed") + "\n");
    }
    if let Some(now) = telling.bytes_now {
        let before = if is_dry_run { now } else { now.saturating_add(pass.freed_bytes) };
        let after = if is_dry_run { now.saturating_sub(pass.freed_bytes) } else { now };
        text += &(tr!("pass-report-before-and-after", before = Size(before), after = Size(after)) + "\n");
    }
    if is_dry_run && !telling.lists_each && !pass.actions.is_empty() {
        text += &(tr!("pass-report-verbose-lists-each") + "\n");
    }
    if let Some(run) = &pass.run
        && pass.is_restorable()
    {
        text += &format!("{}\n", restorable(pass));
        text += &(tr!("pass-report-bring-back", run, locations = telling.locations) + "\n");
    } else if pass.has_removed_content() {
        text += &(tr!("pass-report-not-archived") + "\n");
    }
    text
}

/// Whether sessions were changed and nothing went wrong, so that no other line can explain a gain of nothing.
fn has_changed_sessions(pass: &Pass) -> bool {
    let is_all_done = pass.outcomes().all(|outcome| *outcome == Outcome::Done);
    is_all_done && pass.actions.iter().any(|action| action.content().is_some())
}

/// A sentence on how much of what the pass removed is in the archive.
pub fn restorable(pass: &Pass) -> String {
    let done = pass.actions.iter().filter(|action| action.outcome == Outcome::Done);
    let (archived, not_archived): (Vec<_>, Vec<_>) = done.partition(|action| action.step.is_archived());
    let size = Size(archived.iter().map(|action| action.bytes).sum());
    let others = not_archived.iter().filter(|action| !removes_nothing(&action.step)).count();
    tr!("pass-report-restorable", count = archived.len(), size, others)
}

/// Whether a step leaves all data in place, so that there is nothing to bring back.
fn removes_nothing(step: &Step) -> bool {
    matches!(
        step,
        Step::Database(_, Work::Shrink { .. } | Work::Backup | Work::BlockEvents { .. } | Work::UnblockEvents)
    )
}

/// The result of a pass in one sentence.
pub fn summary(pass: &Pass) -> Phrase {
    let mut clauses = vec![freed_clause(pass)];
    if pass.archived_bytes > 0 {
        clauses.push(phrase!("pass-report-archive-grew", size = Size(pass.archived_bytes)));
    }
    if pass.backup_bytes > 0 {
        clauses.push(phrase!("pass-report-backups-grew", size = Size(pass.backup_bytes)));
    }
    let deferred = pass.actions.iter().filter(|action| matches!(action.outcome, Outcome::Deferred(_))).count();
    if deferred > 0 {
        clauses.push(phrase!("pass-report-deferred", deferred));
    }
    let failed = pass.actions.iter().filter(|action| matches!(action.outcome, Outcome::Failed(_))).count();
    if failed > 0 {
        clauses.push(phrase!("pass-report-failed", failed));
    }
    let errors = pass.notices.iter().filter(|notice| notice.level == Level::Error).count();
    if errors > 0 {
        clauses.push(phrase!("pass-report-errors", errors));
    }
    Phrase::join(clauses, "; ").map(|sentence| format!("{sentence}."))
}

/// The start of the summary, which says what was freed or would be.
fn freed_clause(pass: &Pass) -> Phrase {
    let count = pass.actions.iter().filter(|action| matches!(action.outcome, Outcome::Planned | Outcome::Done)).count();
    let size = Size(pass.freed_bytes);
    if pass.actions.is_empty() && pass.first_failure().is_none() {
        phrase!("pass-report-nothing-to-clean")
    } else if count == 0 && pass.freed_bytes == 0 {
        phrase!("pass-report-nothing-changed")
    } else if pass.run.is_none() {
        phrase!("pass-report-would-free", size, count)
    } else {
        let seconds = format!("{:.1}", pass.duration.as_secs_f64());
        phrase!("pass-report-freed", size, count, seconds)
    }
}

/// Writes each distinct failure to stderr once, and then the notices.
pub fn say_problems<'a>(outcomes: impl Iterator<Item = &'a Outcome>, notices: &'a [Notice]) {
    let failures = outcomes.filter_map(Outcome::failure).map(|problem| (Level::Error, problem));
    say_all(failures.chain(notices.iter().map(|notice| (notice.level, &notice.problem))));
}
