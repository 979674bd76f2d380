//! Settling a text that differs between a row and its event. Either of the two may be the damaged one.

use std::collections::HashSet;

use anyhow::Result;

use crate::agents::opencode::events::faults::overwritten_texts;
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
    for (in_row, in_event) in overwritten_texts(row_json, event_json) {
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

/// The two values have the same length.
fn overwrite(json: &mut [u8], value: Json, with: Json) {
    json[value.end() - value.raw().len()..value.end()].copy_from_slice(with.raw());
}

/// Whether, where the two differ, `text` is far less like the rest of it than `other` is.
fn is_plainly_damaged(text: &[u8], other: &[u8]) -> bool {
    if str::from_utf8(text).is_err() {
        return true;
    }
    let runs = || text.windows(RUN).zip(other.windows(RUN));
    let familiar: HashSet<&[u8]> = runs().filter(|(own, others)| own == others).map(|(own, _)| own).collect();
    let differing = || runs().filter(|(own, others)| own != others);
    let strange_here = differing().filter(|(own, _)| !familiar.contains(own)).count();
    let strange_there = differing().filter(|(_, others)| !familiar.contains(others)).count();
    let margin = RUN.max(differing().count() / 4);
    strange_here >= strange_there + margin
}
