//! Compares one archived row with the database, and puts it back without overwriting anything newer.
//!
//! A row was archived either because it was deleted, or because one of its columns was edited. Its "twin" is the row
//! with the same key in the database.

use anyhow::Result;
use rusqlite::ErrorCode;
use rusqlite::types::ValueRef;

use super::content::says_more;
use super::numbering::{self, Numbers};
use crate::agents::opencode::events::{self, event_block};
use crate::agents::opencode::removal::ATTACHMENT_NOTE;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::generations::GENERATIONS;
use crate::agents::opencode::schema::undo_rows::{UndoRows, undo_other_edit};
use crate::archive::{Archived, Changed, StoredRow};
use crate::model::Change;
use crate::sqlite::rows::{Misfits, Twin, insert_missing};
use crate::sqlite::{self, quoted};

/// The columns that say where a row is. A move or a restore changes them without making the row any newer.
const PLACE_COLUMNS: [&str; 5] = ["project_id", "workspace_id", "directory", "path", "seq"];
/// SQL that is true for the row that a repair has made up for a session.
const IS_STAND_IN: &str = "version = '0' AND slug = id";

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
        && !row.get(&changed.column).is_some_and(|archived| changed.has_left(archived))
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

/// Whether the twin of a session, message or part is an earlier version than the archived row. A backup has such rows,
/// and the stand-ins of a repair count as such.
pub fn is_outdated(db: &Db, entry: &Archived, row: &StoredRow) -> Result<bool> {
    let is_session = GENERATIONS.iter().any(|generation| row.table == generation.sessions);
    let is_content =
        GENERATIONS.iter().any(|generation| [generation.messages, generation.parts].contains(&&*row.table));
    // Another home's row is not a later version of this home's, whatever its time.
    if !(is_session || is_content)
        || entry.stranger.is_some()
        || !db.schema.has_columns(&row.table, &["time_updated"])?
    {
        return Ok(false);
    }
    let twin = twin(db, row)?;
    let Some(present_time) = time_updated(db, &twin)? else { return Ok(false) };
    if row.integer("time_updated").is_some_and(|archived_time| archived_time > present_time) {
        // The earlier version may be the only one that still has an attachment.
        let archived_notes = row.get("data").map_or(0, notes_in);
        return Ok(archived_notes == 0 || twin.get(&db.schema, "data", notes_in)? >= Some(archived_notes));
    }
    if row.integer("time_updated") == Some(present_time) && is_imported_from_less(db, row, &twin)? {
        return Ok(true);
    }
    if !is_session || row.text("version") == Some("0") || !db.schema.has_columns(&row.table, &["version", "slug"])? {
        return Ok(false);
    }
    Ok(twin.get(&db.schema, IS_STAND_IN, |value| value == ValueRef::Integer(1))? == Some(true))
}

/// Whether the twin of a deleted 2.x message says less than it, as one does that was imported from damaged 1.x rows.
fn is_imported_from_less(db: &Db, row: &StoredRow, twin: &Twin) -> Result<bool> {
    let is_deleted_message = row.table == "session_message" && row.note.changed.is_none();
    let Some(archived) = row.get("data").and_then(|data| data.as_bytes().ok()).filter(|_| is_deleted_message) else {
        return Ok(false);
    };
    // A note shows that an attachment was taken out on purpose. Another entry has that.
    let says_less = |present: ValueRef| {
        notes_in(present) == 0 && present.as_bytes().is_ok_and(|present| says_more(archived, present))
    };
    Ok(twin.get(&db.schema, "data", says_less)? == Some(true))
}

fn time_updated(db: &Db, twin: &Twin) -> Result<Option<i64>> {
    Ok(twin.get(&db.schema, "time_updated", |time| time.as_i64().ok())?.flatten())
}

/// Puts the rows of one entry back.
pub struct RowReturn<'a> {
    pub db: &'a Db<'a>,
    pub entry: &'a Archived,
    /// Whether the database has rows of the session already. If not, none of them can be outdated.
    pub is_merge: bool,
    /// The numbers for the messages whose old ones no longer fit.
    pub numbers: Numbers,
    /// What fails to fit is added to this.
    pub misfits: &'a mut Misfits,
}

impl RowReturn<'_> {
    /// Inserts a row that was deleted, or takes back the edit of one that was edited.
    pub fn put_back(&mut self, row: &StoredRow) -> Result<()> {
        if self.is_merge && is_outdated(self.db, self.entry, row)? {
            bring_up_to_date(self.db, row)?;
        }
        if let Some(changed) = &row.note.changed
            && let Some(archived) = row.get(&changed.column)
        {
            return self.take_back_edit(row, &changed.column, archived);
        }
        if row.table == events::TABLE {
            return self.insert_event(row);
        }
        if self.entry.change == Change::TrimSession && row.table == GENERATIONS[0].messages {
            add_old_session_row(self.db, &self.entry.session.id)?;
        }
        self.insert(row)?;
        // A counter from a backup would hand out the numbers of the rows that are coming back.
        if row.table == "event_sequence"
            && self.db.schema.has_table(&row.table)
            && let Some((session, seq)) = row.text("aggregate_id").zip(row.integer("seq"))
        {
            numbering::raise_counter(self.db, session, seq)?;
        }
        Ok(())
    }

    fn insert(&mut self, row: &StoredRow) -> Result<()> {
        let mut columns = row.columns();
        if let Some(number) = numbering::number_for(&self.numbers, row)
            && let Some((_, seq)) = columns.iter_mut().find(|(name, _)| *name == "seq")
        {
            *seq = ValueRef::Integer(number);
        }
        insert_missing(&self.db.schema, &row.table, row.rowid, &columns, self.misfits)
    }

    fn insert_event(&mut self, row: &StoredRow) -> Result<()> {
        // The janitor may have blocked new events, which would keep this one out too.
        match event_block::lifted(self.db, || self.insert(row)) {
            // The session has gone on from a backup, and its log has another event of this number.
            Err(error) if self.is_merge && sqlite::has_code(&error, &[ErrorCode::ConstraintViolation]) => Ok(()),
            inserted => inserted,
        }
    }

    /// Sets `column` to its `archived` value, unless the agent has written the row since the edit.
    fn take_back_edit(&mut self, row: &StoredRow, column: &str, archived: ValueRef) -> Result<()> {
        let db = self.db;
        match state_of(db, row)? {
            RowState::Edited => {
                let adjusted = data_with_present_undo(db, row)?;
                let value = match &adjusted {
                    Some(data) => ValueRef::Text(data),
                    None => archived,
                };
                twin_after_edit(db, row)?.set(&db.schema, column, value)?;
            }
            RowState::Missing if self.entry.change != Change::Relocate && is_part_of_present_message(db, row)? => {
                self.insert(row)?;
            }
            RowState::Missing | RowState::Present => {}
        }
        Ok(())
    }
}

/// Makes sure that the old copies of trimmed messages have a session to belong to. One that has been converted from the
/// archive since the trim has no row in the tables of 1.x, and gets one from its row in those of 2.x.
fn add_old_session_row(db: &Db, id: &str) -> Result<()> {
    let v1 = GENERATIONS[0];
    if !db.has(v1) || db.holds_in(v1, id)? {
        return Ok(());
    }
    let same_columns = "id, project_id, parent_id, slug, directory, version, time_created, time_updated";
    let sql = format!(
        "INSERT INTO {} ({same_columns}, title) SELECT {same_columns}, coalesce(title, '') FROM {} WHERE id = ?1",
        v1.sessions,
        db.current().sessions
    );
    db.connection.execute(&sql, [id])?;
    Ok(())
}

/// Gives the twin the values of the archived row, and leaves it where it is.
fn bring_up_to_date(db: &Db, row: &StoredRow) -> Result<()> {
    let table = db.schema.table(&row.table)?;
    let twin = twin(db, row)?;
    let present_time = time_updated(db, &twin)?;
    for (name, value) in row.columns() {
        let is_key = table.columns.iter().any(|column| column.is_key && column.name == name);
        let would_turn_time_back = name == "time_updated" && value.as_i64().ok() < present_time;
        if table.has(name) && !is_key && !PLACE_COLUMNS.contains(&name) && !would_turn_time_back {
            twin.set(&db.schema, name, value)?;
        }
    }
    Ok(())
}

fn is_part_of_present_message(db: &Db, row: &StoredRow) -> Result<bool> {
    let Some(generation) = db.generations.iter().find(|generation| generation.parts == row.table) else {
        return Ok(false);
    };
    let sql = format!("SELECT 1 FROM {} WHERE id = ?1", generation.messages);
    db.exists(&sql, row.text("message_id").unwrap_or_default())
}

/// Whether the twin of an edited row has a note in the place of an attachment that the archived row has.
pub fn lacks_attachment(db: &Db, row: &StoredRow) -> Result<bool> {
    let Some(changed) = &row.note.changed else { return Ok(false) };
    let archived_notes = row.get(&changed.column).map_or(0, notes_in);
    Ok(twin(db, row)?.get(&db.schema, &quoted(&changed.column), notes_in)? > Some(archived_notes))
}

fn notes_in(value: ValueRef) -> usize {
    value.as_bytes().map_or(0, count_attachment_notes)
}

/// How many attachments the janitor has taken out of this JSON.
pub fn count_attachment_notes(json: &[u8]) -> usize {
    memchr::memmem::find_iter(json, ATTACHMENT_NOTE).count()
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

/// A name for an edited row that is the same in every entry.
pub fn name_of(row: &StoredRow) -> String {
    let owner = row.text("id").or(row.text("message_id")).unwrap_or_default();
    format!("{} {owner} {}", row.table, row.integer("ordinal").unwrap_or(0))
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
