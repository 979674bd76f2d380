//! What past passes freed, from the journal.

use super::markup::{self, Markup, html, percent};
use crate::archive::journal::PastRun;
use crate::model::text::{counted, shell_word};
use crate::model::units::{self, Size};
use crate::ui::report::commands::Commands;
use crate::ui::report::history;

const SHOWN: usize = 50;

pub fn section(runs: &[PastRun], restorable: &std::collections::HashSet<String>, commands: &Commands) -> Markup {
    let shown = &runs[..runs.len().min(SHOWN)];
    let Some(most) = shown.iter().map(|run| run.freed_bytes).max() else { return Markup::default() };
    let row = |run: &PastRun| {
        let can_be_undone = restorable.contains(&run.run);
        let undo =
            can_be_undone.then(|| markup::command(commands.other(&format!("restore --run {}", shell_word(&run.run)))));
        html!(
            r#"<tr><td data-key="{time}">{minute}<small><code>{id}</code></small></td><td><code>{command}</code>, {outcome}<small>{kinds}</small>{undo}</td><td class="number" data-key="{bytes}">{size}<span class="bar"><i style="width:{share}"></i></span></td></tr>
"#,
            time = run.time,
            minute = units::minute(run.time),
            id = run.run,
            command = run.command,
            outcome = run.verdict.outcome,
            kinds = history::kinds(run),
            undo = undo.unwrap_or_default(),
            bytes = run.freed_bytes,
            size = Size(run.freed_bytes),
            share = percent(run.freed_bytes, most)
        )
    };
    let lead = html!(
        "{count}, newest first. A command brings back what that pass archived, and <code>{history}</code> shows all that it did.",
        history = commands.other("history -v RUN"),
        count = counted(shown.len(), "run")
    );
    let body = html!(
        r#"<div class="frame"><table class="sortable">
<thead><tr><th aria-sort="descending">When (UTC)</th><th>What</th><th class="number">Freed</th></tr></thead>
<tbody>
{rows}</tbody></table></div>"#,
        rows = Markup::from_iter(shown.iter().map(row))
    );
    markup::section("passes", "Past passes", lead, body)
}
