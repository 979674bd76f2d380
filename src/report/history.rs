//! Past passes, from the journal.

use std::collections::BTreeMap;

use super::{Table, pass};
use crate::archive::journal::{PastRun, STARTED};
use crate::units::{self, Size};

pub fn outcome(run: &PastRun) -> &'static str {
    let has = |outcome: &str| run.actions.iter().any(|action| action.outcome == outcome);
    match (has(STARTED), has("failed"), has("deferred")) {
        (true, ..) => "interrupted",
        (_, true, _) => "failed",
        (.., true) => "partly done",
        _ => "done",
    }
}

/// "prune-events, remove ×3".
pub fn kinds(run: &PastRun) -> String {
    let mut kinds: BTreeMap<&str, usize> = BTreeMap::new();
    run.actions.iter().for_each(|action| *kinds.entry(&action.kind).or_default() += 1);
    let named = |(kind, count): (&str, usize)| if count == 1 { kind.into() } else { format!("{kind} ×{count}") };
    kinds.into_iter().map(named).collect::<Vec<String>>().join(", ")
}

pub fn document(runs: &[PastRun]) -> serde_json::Value {
    let run = |run: &PastRun| {
        serde_json::json!({
            "run": run.run,
            "time": run.time,
            "command": run.command,
            "outcome": outcome(run),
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
            outcome(run).into(),
            Size(run.freed_bytes).to_string(),
            kinds(run),
        ]);
    }
    format!("{table}\n`history RUN` shows each action and its reason.\n")
}

pub fn details(run: &PastRun) -> String {
    let heading = format!("Run {}: `{}` at {} UTC, {}", run.run, run.command, units::minute(run.time), outcome(run));
    format!("{}\n\n{}", crate::text::one_line(&heading), pass::actions(&run.actions))
}
