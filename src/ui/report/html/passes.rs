//! The section on past passes: what each one freed, and how to undo it.

use std::collections::{BTreeMap, HashMap};

use maud::{Markup, html};

use super::parts;
use crate::archive::journal::PastRun;
use crate::model::text::{clipped, counted, one_line, shell_word};
use crate::model::units::{self, Size};
use crate::model::{ActionKind, Change, OutcomeKind, SessionInfo};
use crate::ui::report::commands::Commands;
use crate::ui::report::history;

/// The sessions to which a restore would give something back, by the change that took it.
type Restorable = BTreeMap<Change, Vec<SessionInfo>>;

const RUNS_SHOWN: usize = 50;
const TITLES_SHOWN: usize = 3;
const MAX_TITLE_WIDTH: usize = 60;

/// `runs` starts with the newest. `restorable` goes by the id of the run.
pub fn section(runs: &[PastRun], restorable: &HashMap<String, Restorable>, commands: &Commands) -> Markup {
    let runs = &runs[..runs.len().min(RUNS_SHOWN)];
    let Some(most_freed) = runs.iter().map(|run| run.freed_bytes).max() else { return Markup::default() };
    let introduction = html! {
        (counted(runs.len(), "run")) ", newest first. "
        code { (commands.other("history -v RUN")) } " shows all that one did."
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
                        (row(run, most_freed, restorable.get(&run.run), commands)) "\n"
                    }
                }
            }
        }
    };
    parts::section("passes", "Past passes", introduction, table)
}

/// The row of one run. A full bar stands for `most_freed` bytes.
fn row(run: &PastRun, most_freed: u64, restorable: Option<&Restorable>, commands: &Commands) -> Markup {
    html! {
        tr {
            td data-key=(run.time) {
                (units::minute(run.time))
                small { code { (one_line(&run.run)) } }
            }
            td {
                code { (one_line(&run.command)) } ", " (run.verdict.outcome)
                small { (history::kinds(run)) }
                @if has_ended_undo(run) {
                    small class="cost" { "This ended Undo of files. Undo still takes back messages." }
                }
                @if let Some(restorable) = restorable {
                    (way_back(run, restorable, commands))
                }
            }
            td class="number" data-key=(run.freed_bytes) {
                (Size(run.freed_bytes))
                (parts::bar(run.freed_bytes, most_freed, None))
            }
        }
    }
}

fn has_ended_undo(run: &PastRun) -> bool {
    let mut done = run.actions.iter().filter(|action| action.outcome == OutcomeKind::Done);
    done.any(|action| matches!(action.kind, ActionKind::DisableSnapshots | ActionKind::DisarmUndo))
}

/// The command that undoes a run, under a label that says what it brings back.
fn way_back(run: &PastRun, restorable: &Restorable, commands: &Commands) -> Markup {
    // With snapshots off a restore leaves turns disarmed, so a run that only disarmed is undone by turning them on.
    let taken: Vec<_> = restorable.iter().filter(|(change, _)| **change != Change::DisarmUndo).collect();
    if taken.is_empty() {
        return html! {
            p class="label" { "To turn snapshots on and get Undo of files back, as far as they are still there:" }
            (parts::command(commands.other("clean --snapshots enable")))
        };
    }
    html! {
        p class="label" {
            "To bring back "
            @for (index, (change, sessions)) in taken.iter().enumerate() {
                @if index > 0 { ", and " }
                (what_comes_back(**change, sessions))
            }
            ":"
        }
        (parts::command(commands.other(&format!("restore --run {}", shell_word(&run.run)))))
    }
}

fn what_comes_back(change: Change, sessions: &[SessionInfo]) -> Markup {
    let part_of = match change {
        Change::RemoveMedia => return html! { (counted(sessions.len(), "media file")) },
        Change::DeleteSession => "",
        Change::TrimSession => "the earlier messages of ",
        Change::StripDiffs => "the patches and file copies of ",
        Change::StripAttachments => "the attachments of ",
        Change::DropImported => "the old copies of ",
        Change::RemoveOrphanEvents => "the events of ",
        Change::Relocate => "the former folder of ",
        Change::DisarmUndo => "the Undo of ",
    };
    let titles: Vec<&String> =
        sessions.iter().map(|session| &session.title).filter(|title| !title.is_empty()).collect();
    html! {
        (part_of) (counted(sessions.len(), "session"))
        @for (index, title) in titles.iter().take(TITLES_SHOWN).enumerate() {
            (if index == 0 { " (" } else { ", " })
            bdi { (clipped(title, MAX_TITLE_WIDTH)) }
        }
        @if titles.len() > TITLES_SHOWN { ", …" }
        @if !titles.is_empty() { ")" }
    }
}
