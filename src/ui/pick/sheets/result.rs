//! The sheet that shows the result of a cleaning or a restore.

use ratatui::style::Style;

use super::Sheet;
use super::review::{described, left_undone};
use crate::archive::journal::ActionRecord;
use crate::engine::Pass;
use crate::engine::restore::Restoration;
use crate::model::units::Size;
use crate::model::{Action, Level, Outcome};
use crate::sys::Home;
use crate::ui::pick::Finished;
use crate::ui::pick::view::style::{ACCENT, DANGER, FAINT, GOOD, PLAIN};
use crate::ui::report;
use crate::ui::wording::tr;

/// The sheet for a job that has finished.
pub fn of(finished: &Finished, home: &Home) -> Sheet {
    match finished {
        Finished::Cleaned(pass) => cleaned(pass, home),
        Finished::Restored(restoration) => restored(restoration),
        Finished::Failed(problem) => {
            let mut sheet = Sheet::new(tr!("pick-result-nothing-changed"));
            sheet.problem(Level::Error, problem);
            sheet
        }
    }
}

fn cleaned(pass: &Pass, home: &Home) -> Sheet {
    let done: Vec<&Action> = pass.actions.iter().filter(|action| action.outcome == Outcome::Done).collect();
    let has_failure = pass.first_failure().is_some();
    let is_complete = done.len() == pass.actions.len() && !has_failure;

    let mut sheet = Sheet::new(if is_complete { tr!("pick-result-done") } else { tr!("pick-result-partly-done") });
    sheet.text(0, report::pass::summary(pass).local(), if has_failure { DANGER } else { GOOD });
    add_space_left_in_database(&mut sheet, pass, &done);
    add_restore_command(&mut sheet, pass);
    add_undone_actions(&mut sheet, pass, home);
    sheet.notices(&pass.notices);
    if !done.is_empty() {
        sheet.heading(tr!("pick-result-done"), GOOD, 0);
    }
    for action in done {
        sheet.item(&described(action, home), "", action.bytes);
    }
    sheet
}

/// Explains where the space is if the disk gained less than half of what was removed. That happens when the database
/// file could not shrink.
fn add_space_left_in_database(sheet: &mut Sheet, pass: &Pass, done: &[&Action]) {
    let removed: u64 = done.iter().map(|action| action.bytes).sum();
    let expected_gain = removed.saturating_sub(pass.archived_bytes + pass.backup_bytes);
    if pass.freed_bytes < expected_gain / 2 {
        let space = Size(expected_gain - pass.freed_bytes);
        sheet.text(0, tr!("pick-result-free-inside", space), PLAIN);
    }
}

fn add_restore_command(sheet: &mut Sheet, pass: &Pass) {
    if let Some(run) = &pass.run
        && pass.is_restorable()
    {
        sheet.gap();
        sheet.text(0, report::pass::restorable(pass), PLAIN);
        sheet.text(0, tr!("pick-result-bring-back"), PLAIN);
        sheet.text(2, format!("opencode-janitor restore --run {run}"), ACCENT);
    }
}

fn add_undone_actions(sheet: &mut Sheet, pass: &Pass, home: &Home) {
    let failed = pass.actions.iter().filter(|action| matches!(action.outcome, Outcome::Failed(_)));
    let deferred = pass.actions.iter().filter(|action| matches!(action.outcome, Outcome::Deferred(_)));
    let skipped = pass.actions.iter().filter(|action| matches!(action.outcome, Outcome::Skipped(_)));
    left_undone(sheet, |count| tr!("pick-result-failed", count), failed, home);
    left_undone(sheet, |count| tr!("pick-review-has-to-wait", count), deferred, home);
    left_undone(sheet, |count| tr!("pick-result-left-alone", count), skipped, home);
}

fn restored(restoration: &Restoration) -> Sheet {
    let (restored, not_restored): (Vec<_>, Vec<_>) =
        restoration.sessions.iter().partition(|(_, outcome)| *outcome == Outcome::Done);
    let mut sheet = Sheet::new(tr!("pick-result-restored-sessions", count = restored.len()));
    add_sessions(&mut sheet, tr!("pick-result-not-restored"), DANGER, &not_restored);
    add_sessions(&mut sheet, tr!("pick-result-restored"), GOOD, &restored);
    sheet.notices(&restoration.notices);
    sheet
}

fn add_sessions(sheet: &mut Sheet, heading: String, style: Style, sessions: &[&(ActionRecord, Outcome)]) {
    if sessions.is_empty() {
        return;
    }
    sheet.heading(heading, style, 0);
    for (record, outcome) in sessions {
        let name = record.title.as_ref().unwrap_or(&record.target);
        sheet.item(name, "", record.bytes);
        if let Some(reason) = outcome.obstacle() {
            sheet.text(4, reason.local(), FAINT);
        }
    }
}
