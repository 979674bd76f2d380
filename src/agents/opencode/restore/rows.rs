//! Compares one archived row with the database, and puts it back without overwriting anything newer.
//!
//! A row was archived either because it was deleted, or because one of its columns was edited. Its "twin" is the row
//! with the same key in the database.

use anyhow::Result;
use rusqlite::types::ValueRef;

use crate::agents::opencode::events::{self, event_block};
use crate::agents::opencode::removal::ATTACHMENT_NOTE;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::undo_rows::{UndoRows, undo_other_edit};
use crate::archive::{Changed, StoredRow};
use crate::sqlite::quoted;
use crate::sqlite::rows::{Misfits, Twin, insert_missing};

/// What the database has in the place of an archived row.
#[derive(PartialEq, Eq)]
pub enum RowState {
    Missing,
    /// The row is there, just as the janitor's edit left it.
    Edited,
    /// The row is there, either as it was archived or as the agent has written it since.
    Present,
}

pub fn state_of(db: &Db, row: &StoredRow) -> Result<RowState> {
    if !db.schema.has_table(&row.table) {
        return Ok(RowState::Missing);
    }
    if let Some(changed) = &row.note.changed
        && is_as_edit_left_it(db, row, changed)?
    {
        // If the edit changed the key, the agent may have made a new row with the old key.
        let is_old_key_taken = changed.key.is_some() && has_twin(db, row)?;
        return Ok(if is_old_key_taken { RowState::Present } else { RowState::Edited });
    }
    if data_with_present_undo(db, row)?.is_some() {
        return Ok(RowState::Edited);
    }
    Ok(if has_twin(db, row)? { RowState::Present } else { RowState::Missing })
}

/// Inserts a row that was deleted, or takes back the edit of one that was edited. Adds to `misfits` what fails to fit.
pub fn put_back(db: &Db, row: &StoredRow, misfits: &mut Misfits) -> Result<()> {
    if let Some(changed) = &row.note.changed
        && let Some(archived) = row.get(&changed.column)
    {
        return take_back_edit(db, row, &changed.column, archived, misfits);
    }
    let mut insert = || insert_missing(&db.schema, &row.table, row.rowid, &row.columns(), misfits);
    // The janitor may have blocked new events, which would keep this one out too.
    if row.table == events::TABLE { event_block::lifted(db, insert) } else { insert() }
}

/// Sets `column` to its `archived` value, unless the agent has written the row since the edit.
fn take_back_edit(db: &Db, row: &StoredRow, column: &str, archived: ValueRef, misfits: &mut Misfits) -> Result<()> {
    if state_of(db, row)? == RowState::Edited {
        let adjusted = data_with_present_undo(db, row)?;
        let value = match &adjusted {
            Some(data) => ValueRef::Text(data),
            None => archived,
        };
        return twin_after_edit(db, row)?.set(&db.schema, column, value);
    }
    // A row that was rewritten with our note still in it does not get its attachment back, and the user is told so.
    if !has_attachment_note(archived) && db.schema.has_table(&row.table) {
        let still_has_note = twin(db, row)?.get(&db.schema, &quoted(column), has_attachment_note)?;
        if still_has_note == Some(true) {
            misfits.rewritten += 1;
        }
    }
    Ok(())
}

fn has_attachment_note(value: ValueRef) -> bool {
    value.as_str().is_ok_and(|text| text.contains(ATTACHMENT_NOTE))
}

fn is_as_edit_left_it(db: &Db, row: &StoredRow, changed: &Changed) -> Result<bool> {
    let column = quoted(&changed.column);
    let is_unchanged = twin_after_edit(db, row)?.get(&db.schema, &column, |present| changed.has_left(present))?;
    Ok(is_unchanged == Some(true))
}

/// Handles a row that is as the edit left it, except that its Undo has been disarmed or armed again since.
///
/// Returns the archived `data` with the Undo that the row has now, or `None` for any other row.
fn data_with_present_undo(db: &Db, row: &StoredRow) -> Result<Option<Vec<u8>>> {
    let Some(changed) = &row.note.changed else {
        return Ok(None);
    };
    let Some(archived) = row.get("data").and_then(|data| data.as_bytes().ok()) else {
        return Ok(None);
    };
    if changed.column != "data" || UndoRows::of_table(&row.table).is_none() {
        return Ok(None);
    }
    let adjusted = twin(db, row)?.get(&db.schema, "data", |present| match present.as_bytes() {
        Ok(bytes) if !changed.has_left(present) => undo_other_edit(changed, archived, bytes),
        _ => None,
    })?;
    Ok(adjusted.flatten())
}

fn has_twin(db: &Db, row: &StoredRow) -> Result<bool> {
    Ok(twin(db, row)?.get(&db.schema, "1", |_| ())?.is_some())
}

/// The row with the key that the archived one has.
fn twin<'a>(db: &Db, row: &'a StoredRow) -> Result<Twin<'a>> {
    Ok(Twin::of(&row.table, db.schema.table(&row.table)?, &row.columns()))
}

/// The row with the key that the archived one had after its edit. Most edits leave the key as it is.
fn twin_after_edit<'a>(db: &Db, row: &'a StoredRow) -> Result<Twin<'a>> {
    let mut columns = row.columns();
    if let Some(Changed { column, key: Some(new_key), .. }) = &row.note.changed {
        for (name, value) in &mut columns {
            if name == column {
                *value = new_key.as_str().into();
            }
        }
    }
    Ok(Twin::of(&row.table, db.schema.table(&row.table)?, &columns))
}
