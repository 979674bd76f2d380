//! The text and JSON of `history`: past runs, as the journal recorded them.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::table::{clippable, right};
use super::wording::{self, Task};
use super::{Table, actions};
use crate::archive::journal::PastRun;
use crate::model::text::one_line;
use crate::model::units::{self, Size};
use crate::model::{ActionKind, Phrase, RunOutcome};
use crate::ui::wording::{phrase, tr};

/// A kind of work in the summary of a run. Kinds that went through the archive sort first, and then by name.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum ListedKind {
    Archived(Phrase),
    Other(Phrase),
}

impl ListedKind {
    fn new(kind: &ActionKind, task: Task) -> Self {
        if wording::is_archived(kind) { Self::Archived(task.name()) } else { Self::Other(task.name()) }
    }

    fn name(&self) -> &Phrase {
        match self {
            Self::Archived(name) | Self::Other(name) => name,
        }
    }
}

/// Sums up what a run did, such as "Delete sessions ×3, Logs". The work on conversations comes first.
pub fn kinds(run: &PastRun) -> Phrase {
    let mut counts: BTreeMap<ListedKind, u64> = BTreeMap::new();
    if total_actions(run) == run.actions.len() as u64 {
        for action in &run.actions {
            *counts.entry(ListedKind::new(&action.kind, wording::of(action))).or_default() += 1;
        }
    } else {
        // The journal drops actions of a very large run. It still has their totals, but with less exact names.
        for (kind, count) in &run.verdict.kinds {
            *counts.entry(ListedKind::new(kind, wording::of_kind(kind))).or_default() += count;
        }
    }
    let mut names = Vec::new();
    for (kind, count) in counts {
        names.push(if count == 1 { kind.name().clone() } else { kind.name().map(|name| format!("{name} ×{count}")) });
    }
    Phrase::join(names, ", ")
}

fn outcome(run: &PastRun) -> Phrase {
    match &run.verdict.outcome {
        RunOutcome::Done => phrase!("history-done"),
        RunOutcome::PartlyDone => phrase!("history-partly-done"),
        RunOutcome::Failed => phrase!("history-failed"),
        RunOutcome::Interrupted => phrase!("history-interrupted"),
        RunOutcome::Running => phrase!("history-running"),
        RunOutcome::Unknown(name) => name.into(),
    }
}

/// How many actions the run had, including those that the journal has dropped.
fn total_actions(run: &PastRun) -> u64 {
    run.verdict.kinds.values().sum()
}

/// The output of `history --json`.
pub fn document(runs: &[PastRun]) -> Value {
    let runs: Vec<Value> = runs.iter().map(run_json).collect();
    json!({ "runs": runs })
}

fn run_json(run: &PastRun) -> Value {
    json!({
        "run": run.run,
        "time": run.time,
        "command": run.command,
        "outcome": run.verdict.outcome,
        "errors": run.verdict.errors,
        "freed_bytes": run.freed_bytes,
        "actions": run.actions,
    })
}

/// A table with one row for each run.
pub fn overview(runs: &[PastRun]) -> String {
    let mut table = Table::new([
        tr!("history-column-run"),
        tr!("history-column-command"),
        tr!("history-column-outcome"),
        right(tr!("history-column-freed")),
        clippable(tr!("actions-column-what")),
    ]);
    for run in runs {
        table.row([
            run.run.clone(),
            run.command.clone(),
            outcome(run).local().to_owned(),
            Size(run.freed_bytes).to_string(),
            kinds(run).local().to_owned(),
        ]);
    }
    format!("{table}\n{}\n", tr!("history-footer"))
}

/// One run with its actions, which are listed singly if `lists_each` is set and summed up by kind otherwise.
pub fn details(run: &PastRun, lists_each: bool) -> String {
    let time = units::minute(run.time);
    let heading = tr!("history-heading", run = run.run, command = run.command, time, outcome = outcome(run));
    let mut text = format!("{}\n", one_line(&heading));
    for error in &run.verdict.errors {
        text += &format!("error: {}\n", one_line(error));
    }
    let dropped = total_actions(run).saturating_sub(run.actions.len() as u64);
    if dropped > 0 {
        text += &(tr!("history-dropped", dropped) + "\n");
    }
    if run.actions.is_empty() {
        return text;
    }
    text.push('\n');
    if lists_each {
        text.extend(actions::one_by_one(run.actions.iter()));
    } else {
        text += &actions::by_kind(run.actions.iter(), &[]);
    }
    text
}
