//! What came of a confirmation.

use super::Sheet;
use super::review::{described, left_undone};
use crate::engine::Pass;
use crate::engine::restore::Restoration;
use crate::model::text::counted;
use crate::model::units::Size;
use crate::model::{Action, Level, Outcome};
use crate::sys::Home;
use crate::ui::pick::Finished;
use crate::ui::pick::view::style::{ACCENT, DANGER, FAINT, GOOD, PLAIN};
use crate::ui::report;

pub fn of(finished: &Finished, home: &Home) -> Sheet {
    match finished {
        Finished::Cleaned(pass) => cleaned(pass, home),
        Finished::Restored(restoration) => restored(restoration),
        Finished::Failed(problem) => {
            let mut sheet = Sheet::new("Nothing was changed");
            sheet.problem(Level::Error, problem);
            sheet
        }
    }
}

fn cleaned(pass: &Pass, home: &Home) -> Sheet {
    let with = |outcome: &'static str| pass.actions.iter().filter(move |action| action.outcome.name() == outcome);
    let is_whole = with("done").count() == pass.actions.len() && pass.first_failure().is_none();
    let mut sheet = Sheet::new(if is_whole { "Done" } else { "Not all of it was done" });
    sheet.text(0, report::pass::summary(pass), if pass.first_failure().is_some() { DANGER } else { GOOD });
    let removed: u64 = with("done").map(|action| action.bytes).sum();
    let removed = removed.saturating_sub(pass.archived_bytes + pass.backup_bytes);
    if pass.freed_bytes < removed / 2 {
        let room = Size(removed - pass.freed_bytes);
        sheet.text(0, format!("About {room} more is free inside the database, which will reuse it."), PLAIN);
    }
    if let Some(run) = pass.run.as_ref().filter(|_| pass.is_restorable()) {
        sheet.gap();
        sheet.text(0, report::pass::restorable(pass), PLAIN);
        sheet.text(0, "To bring it back, use the Archive tab, or:", PLAIN);
        sheet.text(2, format!("opencode-janitor restore --run {run}"), ACCENT);
    }
    for (heading, outcome) in [("Failed", "failed"), ("Has to wait", "deferred"), ("Left alone", "skipped")] {
        left_undone(&mut sheet, heading, with(outcome), home);
    }
    sheet.notices(&pass.notices);
    let done: Vec<&Action> = with("done").collect();
    if !done.is_empty() {
        sheet.heading("Done", GOOD, 0);
    }
    done.iter().for_each(|action| sheet.item(&described(action, home), "", action.bytes));
    sheet
}

fn restored(restoration: &Restoration) -> Sheet {
    let (done, undone): (Vec<_>, Vec<_>) =
        restoration.sessions.iter().partition(|(_, outcome)| *outcome == Outcome::Done);
    let mut sheet = Sheet::new(format!("Restored {}", counted(done.len(), "session")));
    for (heading, style, sessions) in [("Not restored", DANGER, undone), ("Restored", GOOD, done)] {
        if !sessions.is_empty() {
            sheet.heading(heading, style, 0);
        }
        for (record, outcome) in sessions {
            sheet.item(record.title.as_ref().unwrap_or(&record.target), "", record.bytes);
            outcome.detail().into_iter().for_each(|why| sheet.text(4, why, FAINT));
        }
    }
    sheet.notices(&restoration.notices);
    sheet
}
