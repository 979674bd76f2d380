//! Past passes, from the journal.

use super::{Table, actions, wording};
use crate::archive::journal::PastRun;
use crate::model::text::{counted, one_line};
use crate::model::units::{self, Size};

/// "Delete sessions ×3, Logs". What took conversations comes first.
pub fn kinds(run: &PastRun) -> String {
    let mut counts = std::collections::BTreeMap::<_, u64>::new();
    let mut add = |kind, words: wording::Words, count| {
        *counts.entry((!wording::is_archived(kind), words.name)).or_default() += count
    };
    // Of a very large run, the journal has only the totals.
    if run.verdict.kinds.values().sum::<u64>() == run.actions.len() as u64 {
        run.actions.iter().for_each(|action| add(&action.kind, wording::of(action), 1));
    } else {
        run.verdict.kinds.iter().for_each(|(kind, count)| add(kind, wording::of_kind(kind), *count));
    }
    let named =
        |((_, name), count): ((bool, &str), u64)| if count == 1 { name.into() } else { format!("{name} ×{count}") };
    counts.into_iter().map(named).collect::<Vec<String>>().join(", ")
}

pub fn document(runs: &[PastRun]) -> serde_json::Value {
    let run = |run: &PastRun| {
        serde_json::json!({
            "run": run.run,
            "time": run.time,
            "command": run.command,
            "outcome": run.verdict.outcome,
            "errors": run.verdict.errors,
            "freed_bytes": run.freed_bytes,
            "actions": run.actions,
        })
    };
    serde_json::json!({ "runs": runs.iter().map(run).collect::<Vec<_>>() })
}

pub fn overview(runs: &[PastRun]) -> String {
    let mut table = Table::new(["RUN", "COMMAND", "OUTCOME", ">FREED", "WHAT…"]);
    for run in runs {
        table.row([
            run.run.clone(),
            run.command.clone(),
            run.verdict.outcome.clone(),
            Size(run.freed_bytes).to_string(),
            kinds(run),
        ]);
    }
    format!("{table}\n`history RUN` shows one of them, and with -v each file and session in it.\n")
}

pub fn details(run: &PastRun, lists_each: bool) -> String {
    let (time, verdict) = (units::minute(run.time), &run.verdict);
    let heading = format!("Run {}: `{}` at {time} UTC, {}", run.run, run.command, verdict.outcome);
    let mut lines = vec![heading];
    lines.extend(verdict.errors.iter().map(|error| format!("error: {error}")));
    if let Some(lost @ 1..) = verdict.kinds.values().sum::<u64>().checked_sub(run.actions.len() as u64) {
        lines.push(format!("The journal no longer has its first {}.", counted(lost, "action")));
    }
    let text: String = lines.iter().map(|line| format!("{}\n", one_line(line))).collect();
    match lists_each {
        _ if run.actions.is_empty() => text,
        true => format!("{text}\n{}", String::from_iter(actions::one_by_one(run.actions.iter()))),
        false => format!("{text}\n{}", actions::by_kind(run.actions.iter(), &[])),
    }
}
