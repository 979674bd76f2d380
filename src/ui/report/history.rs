//! Past passes, from the journal.

use super::{Table, pass};
use crate::archive::journal::PastRun;
use crate::model::text::{counted, one_line};
use crate::model::units::{self, Size};

/// "prune-events, remove ×3".
pub fn kinds(run: &PastRun) -> String {
    let named = |(kind, count): (&String, &u64)| if *count == 1 { kind.clone() } else { format!("{kind} ×{count}") };
    run.verdict.kinds.iter().map(named).collect::<Vec<String>>().join(", ")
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
    let mut table = Table::new(["RUN", "COMMAND", "OUTCOME", ">FREED", "ACTIONS"]);
    for run in runs {
        table.row([
            run.run.clone(),
            run.command.clone(),
            run.verdict.outcome.clone(),
            Size(run.freed_bytes).to_string(),
            kinds(run),
        ]);
    }
    format!("{table}\n`history RUN` shows each action and its reason.\n")
}

pub fn details(run: &PastRun) -> String {
    let (time, verdict) = (units::minute(run.time), &run.verdict);
    let heading = format!("Run {}: `{}` at {time} UTC, {}", run.run, run.command, verdict.outcome);
    let mut lines = vec![heading];
    lines.extend(verdict.errors.iter().map(|error| format!("error: {error}")));
    if let Some(lost @ 1..) = verdict.kinds.values().sum::<u64>().checked_sub(run.actions.len() as u64) {
        lines.push(format!("The journal no longer has its first {}.", counted(lost, "action")));
    }
    let text: String = lines.iter().map(|line| format!("{}\n", one_line(line))).collect();
    if run.actions.is_empty() {
        text
    } else {
        format!("{text}\n{}", String::from_iter(pass::actions(run.actions.iter())))
    }
}
