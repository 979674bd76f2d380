//! Taking back from the source what a pass or a repair has left out of a session here.
//!
//! Neither changes a row's time, so such a row does not look outdated. Once the archive has expired, the source may have
//! the only copy of what it lacks.

use anyhow::Result;

use super::succession::{self, State};
use crate::agents::opencode::restore::rows::count_attachment_notes;
use crate::agents::opencode::salvage::stand_ins;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::file_copies;
use crate::agents::opencode::schema::undo_rows::UndoRows;

/// The JSON that our row is to get, if a pass has taken something out of it that theirs still has.
pub fn fuller_data(table: &str, ours: &State, theirs: &State) -> Option<Vec<u8>> {
    if ours.data == theirs.data {
        return None;
    }
    if ours.updated == theirs.updated {
        let merged = succession::with_output_from(theirs.data, ours.data);
        if is_cut_from(&succession::disarmed(table, ours.data), &merged) {
            // Theirs comes disarmed, but the turn ran here too, and its Undo stays as it is.
            return match UndoRows::of_table(table) {
                Some(rows) => rows.armed_like(&merged, ours.data),
                None => Some(merged.into_owned()),
            };
        }
    }
    // OpenCode's pruning does change the time, so a cleared output may come from an earlier state of the row.
    let with_their_output = succession::with_output_from(ours.data, theirs.data);
    (with_their_output.len() > ours.data.len()).then(|| with_their_output.into_owned())
}

/// Whether `ours` is what cuts have left of `theirs`, and has nothing that a cut has taken there.
fn is_cut_from(ours: &[u8], theirs: &[u8]) -> bool {
    let (our_notes, their_notes) = (count_attachment_notes(ours), count_attachment_notes(theirs));
    let has_lost_something = their_notes > our_notes || file_copies::bytes_in(theirs) < file_copies::bytes_in(ours);
    let has_all_of_ours = our_notes > their_notes || succession::is_text_kept_in(ours, theirs);
    theirs.len() > ours.len() && has_all_of_ours && !has_lost_something
}

/// Whether a repair has made up this state of a message, and the `other` is the real one.
///
/// A stand-in whose own time was lost has that of its first part, which is later.
pub fn is_stand_in(state: &State, other: &State) -> bool {
    let has_time_of_part = state.created > other.created;
    let lacks_updates = state.created == other.created && state.updated < other.updated;
    state.is_as_created() && (has_time_of_part || lacks_updates) && stand_ins::may_be_message(state.data, state.updated)
}

/// Whether a repair has made up the row of our session, and `their_title` is a real one.
pub fn lacks_title(db: &Db, session: &str, their_title: &str) -> Result<bool> {
    let sql = format!("SELECT 1 FROM {} WHERE id = ?1 AND title = ?2", db.current().sessions);
    Ok(their_title != stand_ins::TITLE && db.connection.prepare_cached(&sql)?.exists([session, stand_ins::TITLE])?)
}

/// Gives such a session its title, and its parent if that was lost too.
///
/// A revert that is pending in the source does not come along. It may have been redone since, and the next prompt would
/// then drop those turns.
pub fn give_title(db: &Db, session: &str, title: &str, parent: Option<&str>) -> Result<()> {
    let table = db.current().sessions;
    let sql = format!("UPDATE {table} SET title = ?2, parent_id = coalesce(parent_id, ?3) WHERE id = ?1");
    db.connection.execute(&sql, (session, title, parent))?;
    Ok(())
}
