//! Settling a text that differs between a row and its event. Either of the two may be the damaged one.

use std::collections::HashSet;

use anyhow::Result;

use crate::agents::opencode::events::differences::{DifferingText, overwritten_texts};
use crate::agents::opencode::events::log;
use crate::agents::opencode::schema::database::Db;
use crate::transcript::json::{Index, Json};

/// Texts are compared by their runs of this many bytes. One changed byte is in as many runs.
const RUN: usize = 3;

/// Makes a message or part agree with its event. The row stays as it is unless its text is plainly the damaged one;
/// otherwise the event gets the row's text. Returns whether the row was changed.
pub fn settle(db: &Db, table: &str, id: &str, event: i64) -> Result<bool> {
    let read = |row: &rusqlite::Row| Ok(row.get_ref(0)?.as_bytes().unwrap_or_default().to_vec());
    let row = db.connection.query_row(&format!("SELECT data FROM {table} WHERE id = ?1"), [id], read)?;
    let logged = log::payload(db, event)?;
    let mut row_index = Index::default();
    let mut event_index = Index::default();
    let row_json = row_index.parse(&row)?;
    let event_json = event_index.parse(&logged)?;

    let mut new_row = row.clone();
    let mut new_event = logged.clone();
    for DifferingText { in_row, in_event } in overwritten_texts(row_json, event_json) {
        if is_plainly_damaged(in_row.raw(), in_event.raw()) {
            overwrite(&mut new_row, in_row, in_event);
        } else {
            overwrite(&mut new_event, in_event, in_row);
        }
    }
    db.connection.execute(&format!("UPDATE {table} SET data = CAST(?2 AS TEXT) WHERE id = ?1"), (id, &new_row))?;
    db.connection.execute("UPDATE event SET data = CAST(?2 AS TEXT) WHERE rowid = ?1", (event, &new_event))?;
    Ok(new_row != row)
}

/// Writes `replacement` over the place that `value` has in `json`. The two values have the same length.
fn overwrite(json: &mut [u8], value: Json, replacement: Json) {
    let start = value.end() - value.raw().len();
    json[start..value.end()].copy_from_slice(replacement.raw());
}

/// Whether `text` is plainly the damaged one of two texts of the same length. Damage leaves runs of bytes that occur
/// nowhere in the part that both texts share, so `text` must have far more such runs than `other`.
fn is_plainly_damaged(text: &[u8], other: &[u8]) -> bool {
    if str::from_utf8(text).is_err() {
        return true;
    }
    let run_pairs = || text.windows(RUN).zip(other.windows(RUN));
    let shared_runs: HashSet<&[u8]> = run_pairs().filter(|(a, b)| a == b).map(|(run, _)| run).collect();
    let differing = || run_pairs().filter(|(a, b)| a != b);
    let strange_in_text = differing().filter(|(run, _)| !shared_runs.contains(run)).count();
    let strange_in_other = differing().filter(|(_, run)| !shared_runs.contains(run)).count();
    let margin = RUN.max(differing().count() / 4);
    strange_in_text >= strange_in_other + margin
}
