//! Finds and fills the gaps in a 2.x session that was imported without what the archive has from 1.x.

use std::collections::HashSet;

use anyhow::Result;
use rusqlite::OptionalExtension;

use super::carry_over::{OldRows, insert_message};
use super::content::content_lines;
use super::conversion::{Conversion, Converted};
use super::numbering::{self, Arrival};
use super::rows::count_attachment_notes;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::documents::stored;
use crate::agents::opencode::schema::file_copies;
use crate::agents::opencode::schema::generations::GENERATIONS;
use crate::agents::opencode::schema::rows::Origin;
use crate::archive::{Archived, StoredRow};
use crate::model::Change;

/// The 1.x messages that some archive entries have content of, by their ids.
#[derive(Default)]
pub struct ArchivedMessages {
    /// For each entry, the messages that it has any content of.
    by_entry: Vec<HashSet<String>>,
    /// The messages that were taken out whole.
    whole: HashSet<String>,
    /// The messages with a part that the 1.x tables lack, so that the import cannot have had it.
    with_missing_part: HashSet<String>,
}

impl ArchivedMessages {
    pub fn for_entries(count: usize) -> Self {
        Self { by_entry: vec![HashSet::new(); count], ..Self::default() }
    }

    /// Takes note of a row of the entry that has this index.
    pub fn add(&mut self, db: &Db, index: usize, entry: &Archived, row: &StoredRow) -> Result<()> {
        // Of all that is edited out of a row, 2.x has a use only for attachments and the file copies of tool calls.
        let v1 = GENERATIONS[0];
        let is_part = row.table == v1.parts;
        let is_deleted = row.note.changed.is_none();
        let has_file_copies = is_part && entry.change == Change::StripDiffs;
        if !is_deleted && !has_file_copies && entry.change != Change::StripAttachments {
            return Ok(());
        }
        if !is_part && row.table != v1.messages {
            return Ok(());
        }
        let Some(message) = row.text(if is_part { "message_id" } else { "id" }) else { return Ok(()) };
        if is_deleted && !is_part {
            self.whole.insert(message.to_owned());
        } else if is_missing_part(db, row)? {
            self.with_missing_part.insert(message.to_owned());
        }
        self.by_entry[index].insert(message.to_owned());
        Ok(())
    }
}

/// Whether the archived row is a part of 1.x that the database lacks.
pub fn is_missing_part(db: &Db, row: &StoredRow) -> Result<bool> {
    let v1 = GENERATIONS[0];
    if row.table != v1.parts {
        return Ok(false);
    }
    Ok(!db.has(v1) || !db.exists("SELECT 1 FROM part WHERE id = ?1", row.text("id").unwrap_or_default())?)
}

/// What 2.x has of a converted message.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Presence {
    /// It has all of it, or at least all that the entries could add.
    Whole,
    Partial,
    /// It lacks something, but also has text that the 1.x rows have lost since the import. So it stays as it is.
    Different,
    Missing,
}

/// A 1.x message, and the rows that it has become.
struct Compared<'a> {
    rows: &'a [Converted],
    presence: Presence,
}

impl Compared<'_> {
    fn id(&self) -> &str {
        &self.rows[0].id
    }
}

/// Adds the archived messages that 2.x lacks, and completes those that it has in part.
pub fn fill(db: &Db, session: &str, old: &OldRows, conversion: &Conversion) -> Result<()> {
    let mut arrivals = Vec::new();
    for message in compare(db, old, conversion)? {
        if message.presence == Presence::Partial {
            let sql = "UPDATE session_message SET data = ?2 WHERE id = ?1";
            db.connection.prepare_cached(sql)?.execute((message.id(), stored(&message.rows[0].data)))?;
        }
        let rows = match message.presence {
            Presence::Whole | Presence::Partial | Presence::Different => &message.rows[..1],
            Presence::Missing if old.archived.whole.contains(message.id()) => message.rows,
            // The import had this message, so it has been taken back in 2.x.
            Presence::Missing => &[],
        };
        arrivals.extend(rows.iter().map(|row| Arrival { id: row.id.clone(), time: row.time }));
    }
    let numbers = numbering::make_room(db, session, &arrivals)?;
    for message in &conversion.messages {
        if let Some(seq) = numbers.get(&message.id) {
            insert_message(db, session, message, *seq)?;
        }
    }
    Ok(())
}

/// Tells for each entry that `old` was read from whether 2.x has all of its messages.
pub fn are_filled(db: &Db, old: &OldRows, conversion: &Conversion) -> Result<Vec<bool>> {
    let compared = compare(db, old, conversion)?;
    let mut complete = old.message_ids();
    for message in compared.iter().filter(|message| message.presence != Presence::Whole) {
        complete.remove(message.id());
    }
    let has_all = |messages: &HashSet<String>| messages.iter().all(|id| complete.contains(id.as_str()));
    Ok(old.archived.by_entry.iter().map(has_all).collect())
}

fn compare<'a>(db: &Db, old: &OldRows, conversion: &'a Conversion) -> Result<Vec<Compared<'a>>> {
    let old_ids = old.message_ids();
    let archived: HashSet<&String> = old.archived.by_entry.iter().flatten().collect();
    let mut compared = Vec::new();
    // The first row of a message has its id. Any further row has an id that OpenCode's import makes in its own way.
    for rows in conversion.messages.chunk_by(|_, next| !old_ids.contains(next.id.as_str())) {
        let converted = &rows[0];
        let presence = match data_in_2x(db, &converted.id)? {
            None => Presence::Missing,
            Some(data) if archived.contains(&converted.id) && has_more(old, converted, &data) => {
                presence_by_content(&data, &converted.data)
            }
            Some(_) => Presence::Whole,
        };
        compared.push(Compared { rows, presence });
    }
    Ok(compared)
}

/// Whether the converted message has content that its `present` JSON in 2.x lacks.
fn has_more(old: &OldRows, converted: &Converted, present: &[u8]) -> bool {
    let present_notes = count_attachment_notes(present);
    let converted_notes = count_attachment_notes(&converted.data);
    if present_notes != converted_notes {
        return present_notes > converted_notes;
    }
    if file_copies::bytes_in(&converted.data) > file_copies::bytes_in(present) {
        return true;
    }
    if !old.archived.with_missing_part.contains(&converted.id) {
        return false;
    }
    // Without the old copy it is not known what the import had, and only the length can show that something is missing.
    if converted.origin == Origin::Database { converted.data != present } else { converted.data.len() > present.len() }
}

/// Decides about a message whose conversion seems to have more than its `present` JSON. Damage may have taken other
/// parts from the 1.x tables, and writing the conversion would then lose those in 2.x too.
fn presence_by_content(present: &[u8], converted: &[u8]) -> Presence {
    let present_lines = content_lines(present);
    let converted_lines = content_lines(converted);
    if present_lines.is_subset(&converted_lines) {
        Presence::Partial
    } else if converted_lines.is_subset(&present_lines) {
        Presence::Whole
    } else {
        Presence::Different
    }
}

fn data_in_2x(db: &Db, message: &str) -> Result<Option<Vec<u8>>> {
    let sql = "SELECT CAST(data AS BLOB) FROM session_message WHERE id = ?1";
    Ok(db.connection.prepare_cached(sql)?.query_row([message], |row| row.get(0)).optional()?)
}
