//! What a pass did, or would do.

use serde::{Serialize, Serializer};

use super::{actions, say_all};
use crate::archive::journal::ActionRecord;
use crate::engine::Pass;
use crate::model::text::counted;
use crate::model::units::Size;
use crate::model::{Action, Level, Notice, Outcome, Step, Work};
use crate::sys::Home;

const LINES_A_PIECE: usize = 1000;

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

/// Each is made as it is written, and not kept.
struct Records<'a>(&'a [Action], &'a Home);

impl Serialize for Records<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(|action| ActionRecord::of(action, self.1)))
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
        actions: Records(&pass.actions, home),
        notices: &pass.notices,
    }
}

/// How much of a pass is told.
pub struct Telling<'a> {
    /// The flags that lead to the same home and archive.
    pub locations: &'a str,
    pub lists_each: bool,
    /// What the agents' files take now, if that was measured.
    pub bytes_now: Option<u64>,
}

/// In pieces.
pub fn text(pass: &Pass, home: &Home, telling: &Telling) -> impl Iterator<Item = String> {
    let records = pass.actions.iter().map(|action| ActionRecord::of(action, home));
    // The errors and the note on what has to wait follow.
    let first_wait = pass.outcomes().find(|outcome| matches!(outcome, Outcome::Deferred(_)));
    let said = pass.outcomes().filter(|outcome| outcome.failure().is_some()).take(LINES_A_PIECE).chain(first_wait);
    let said = Vec::from_iter(said.filter_map(Outcome::detail));
    let said: Vec<&str> = said.iter().map(String::as_str).collect();
    let by_kind = (!telling.lists_each && records.len() > 0).then(|| actions::by_kind(records.clone(), &said));
    let each = telling.lists_each.then(|| actions::one_by_one(records)).into_iter().flatten();
    let mut lines = each.chain(by_kind).chain([last_lines(pass, telling)]);
    std::iter::from_fn(move || lines.by_ref().take(LINES_A_PIECE).reduce(|piece, line| piece + &line))
}

fn last_lines(pass: &Pass, &Telling { locations, lists_each, bytes_now }: &Telling) -> String {
    let mut text = format!("{}{}\n", if pass.actions.is_empty() { "" } else { "\n" }, summary(pass));
    if let Some(now) = bytes_now {
        let (before, after) = match pass.run {
            Some(_) => (now.saturating_add(pass.freed_bytes), now),
            None => (now, now.saturating_sub(pass.freed_bytes)),
        };
        text += &format!("Before: {}. After: {}.\n", Size(before), Size(after));
    }
    if pass.run.is_none() && !lists_each && !pass.actions.is_empty() {
        text += "With -v it names each file and session.\n";
    }
    if let Some(run) = pass.run.as_ref().filter(|_| pass.is_restorable()) {
        text += &format!("{}\n", restorable(pass));
        text += &format!("To bring it back: opencode-janitor restore --run {run}{locations}\n");
    } else if pass.has_removed_content() {
        text += "Nothing was archived, so this cannot be undone.\n";
    }
    text
}

/// How much of what went is in the archive.
pub fn restorable(pass: &Pass) -> String {
    let done = || pass.actions.iter().filter(|action| action.outcome == Outcome::Done);
    let (archived, lost): (Vec<_>, Vec<_>) = done().partition(|action| action.step.is_archived());
    let bytes = Size(archived.iter().map(|action| action.bytes).sum());
    let line = format!("{} of {bytes} can be undone", counted(archived.len(), "removal"));
    let is_final = |action: &&&Action| {
        !matches!(
            action.step,
            Step::Database(_, Work::Shrink { .. } | Work::Backup | Work::BlockEvents { .. } | Work::UnblockEvents)
        )
    };
    match lost.iter().filter(is_final).count() {
        0 => line + ".",
        others => format!("{line}; {} cannot.", counted(others, "other action")),
    }
}

/// One line.
pub fn summary(pass: &Pass) -> String {
    let count = |name: &str| pass.actions.iter().filter(|action| action.outcome.name() == name).count();
    let mut line = match (&pass.run, count("planned") + count("done")) {
        (_, 0) if pass.actions.is_empty() && pass.first_failure().is_none() => "Nothing to clean".into(),
        (_, 0) if pass.freed_bytes == 0 => "Nothing was changed".into(),
        (None, planned) => format!(
            "Would free about {} in {}; nothing was changed",
            Size(pass.freed_bytes),
            counted(planned, "action")
        ),
        (Some(_), done) => format!(
            "Freed {} in {} ({:.1} s)",
            Size(pass.freed_bytes),
            counted(done, "action"),
            pass.duration.as_secs_f64()
        ),
    };
    if pass.archived_bytes > 0 {
        line += &format!("; the archive grew by {}", Size(pass.archived_bytes));
    }
    if pass.backup_bytes > 0 {
        line += &format!("; backups grew by {}", Size(pass.backup_bytes));
    }
    for (name, what) in
        [("deferred", "left for later"), ("failed", "failed")].into_iter().filter(|(name, _)| count(name) > 0)
    {
        line += &format!("; {} {what}", counted(count(name), "action"));
    }
    match pass.notices.iter().filter(|notice| notice.level == Level::Error).count() {
        0 => line + ".",
        errors => format!("{line}; the pass failed with {}.", counted(errors, "error")),
    }
}

/// Each distinct failure once, then the notices.
pub fn say_problems<'a>(outcomes: impl Iterator<Item = &'a Outcome>, notices: &'a [Notice]) {
    let failures = outcomes.filter_map(Outcome::failure).map(|problem| (Level::Error, problem));
    say_all(failures.chain(notices.iter().map(|notice| (notice.level, &notice.problem))));
}
