//! The section on past passes: what each one freed, and how to undo it.

use std::collections::HashSet;

use maud::{Markup, html};

use super::parts;
use crate::archive::journal::PastRun;
use crate::model::text::{counted, one_line, shell_word};
use crate::model::units::{self, Size};
use crate::ui::report::commands::Commands;
use crate::ui::report::history;

const RUNS_SHOWN: usize = 50;

/// `runs` starts with the newest. `restorable` holds the ids of the runs from which the archive can restore something.
pub fn section(runs: &[PastRun], restorable: &HashSet<String>, commands: &Commands) -> Markup {
    let runs = &runs[..runs.len().min(RUNS_SHOWN)];
    let Some(most_freed) = runs.iter().map(|run| run.freed_bytes).max() else { return Markup::default() };
    let introduction = html! {
        (counted(runs.len(), "run")) ", newest first. A command brings back what that pass archived, and "
        code { (commands.other("history -v RUN")) } " shows all that it did."
    };
    let table = html! {
        div class="frame" {
            table class="sortable" { "\n"
                thead {
                    tr {
                        th aria-sort="descending" { "When (UTC)" }
                        th { "What" }
                        th class="number" { "Freed" }
                    }
                } "\n"
                tbody { "\n"
                    @for run in runs {
                        (row(run, most_freed, restorable, commands)) "\n"
                    }
                }
            }
        }
    };
    parts::section("passes", "Past passes", introduction, table)
}

/// The row of one run. A full bar stands for `most_freed` bytes.
fn row(run: &PastRun, most_freed: u64, restorable: &HashSet<String>, commands: &Commands) -> Markup {
    html! {
        tr {
            td data-key=(run.time) {
                (units::minute(run.time))
                small { code { (one_line(&run.run)) } }
            }
            td {
                code { (one_line(&run.command)) } ", " (run.verdict.outcome)
                small { (history::kinds(run)) }
                @if restorable.contains(&run.run) {
                    (parts::command(commands.other(&format!("restore --run {}", shell_word(&run.run)))))
                }
            }
            td class="number" data-key=(run.freed_bytes) {
                (Size(run.freed_bytes))
                (parts::bar(run.freed_bytes, most_freed, None))
            }
        }
    }
}
