//! Past passes, from the journal.

use std::collections::BTreeMap;

use super::{Table, pass};
use crate::archive::journal::{PastRun, STARTED};
use crate::units::{self, Size};

fn outcome(run: &PastRun) -> &'static str {
    let has = |outcome: &str| run.actions.iter().any(|action| action.outcome == outcome);
    match (has(STARTED), has("failed"), has("deferred")) {
        (true, ..) => "interrupted",
        (_, true, _) => "failed",
        (.., true) => "partly done",
        _ => "done",
    }
}

pub fn document(runs: &[PastRun]) -> serde_json::Value {
    let run = |run: &PastRun| {
        serde_json::json!({
            "run": run.run,
            "time": run.time,
            "command": run.command,
            "outcome": outcome(run),
            "freed_bytes": run.freed_bytes(),
            "actions": run.actions,
        })
    };
    serde_json::json!({ "runs": runs.iter().map(run).collect::<Vec<_>>() })
}

pub fn overview(runs: &[PastRun]) -> String {
    let mut table = Table::new(["RUN", "COMMAND", "OUTCOME", ">FREED", "ACTIONS"]);
    for run in runs {
        let mut kinds: BTreeMap<&str, usize> = BTreeMap::new();
        run.actions.iter().for_each(|action| *kinds.entry(&action.kind).or_default() += 1);
        let kinds: Vec<_> = kinds
            .into_iter()
            .map(|(kind, count)| if count == 1 { kind.into() } else { format!("{kind} ×{count}") })
            .collect();
        table.row([
            run.run.clone(),
            run.command.clone(),
            outcome(run).into(),
            Size(run.freed_bytes()).to_string(),
            kinds.join(", "),
        ]);
    }
    format!("{table}\n`history RUN` shows each action and its reason.\n")
}

pub fn details(run: &PastRun) -> String {
    let heading = format!("Run {}: `{}` at {} UTC, {}", run.run, run.command, units::minute(run.time), outcome(run));
    format!("{}\n\n{}", crate::text::one_line(&heading), pass::actions(&run.actions))
}
