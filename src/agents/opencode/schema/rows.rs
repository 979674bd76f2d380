//! The rows of one session in the tables of one generation, held in memory for reading.
//!
//! A session that was trimmed has some of its rows in the archive, and the originals of the rows that we edited. This
//! file collects those, and merges them into the messages that come from the database.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use rusqlite::types::ValueRef;

use super::database::Db;
use super::generations::{Generation, v1};
use super::sessions;
use super::undo_rows::undo_other_edit;
use crate::archive::{Changed, StoredRow};
use crate::sqlite::rows::{Columns, Selection, value_of};

/// A column's value, which sorts as SQLite sorts it.
#[derive(Clone, Debug, Default, PartialEq, PartialOrd)]
pub enum Cell {
    #[default]
    Null,
    Number(f64),
    Text(Vec<u8>),
}

impl Cell {
    fn of(row: &Columns, column: &str) -> Self {
        value_of(row, column).map(Self::from).unwrap_or_default()
    }

    /// Returns the bytes of a text. Any other value has none.
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Text(bytes) => bytes,
            Self::Null | Self::Number(_) => &[],
        }
    }

    pub fn string(&self) -> String {
        String::from_utf8_lossy(self.bytes()).into_owned()
    }

    /// Undoes an edit of ours by taking the archived original. The value stays if it has changed since that edit, in
    /// any other way than by disarming or arming Undo.
    fn undo(&mut self, edit: &Changed, original: Self) {
        if edit.has_left(ValueRef::Text(self.bytes())) {
            *self = original;
        } else if let Some(original) = undo_other_edit(edit, original.bytes(), self.bytes()) {
            *self = Self::Text(original);
        }
    }
}

impl From<ValueRef<'_>> for Cell {
    fn from(value: ValueRef) -> Self {
        match value {
            ValueRef::Null => Self::Null,
            ValueRef::Integer(integer) => Self::Number(integer as f64),
            ValueRef::Real(real) => Self::Number(real),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => Self::Text(bytes.into()),
        }
    }
}

/// Where the row of a message was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Database,
    Archive,
    /// In the archive, and trimmed while its generation was the only one, so that an upgrade never imported it.
    TrimmedEarly,
}

#[derive(Debug)]
pub struct MessageRow {
    /// The value of the column that orders the messages.
    pub position: Cell,
    /// The column `type` of 2.x. It is empty in 1.x.
    pub kind: String,
    pub data: Cell,
    pub origin: Origin,
}

#[derive(Debug)]
pub struct PartRow {
    /// The id in 1.x, the ordinal in 2.x. It orders the parts of a message.
    pub key: Cell,
    pub data: Cell,
}

/// A message with its parts, in order.
#[derive(Debug)]
pub struct Stored {
    pub id: String,
    pub row: MessageRow,
    pub parts: Vec<PartRow>,
}

/// The JSON that an edit of ours replaced in the row of a message, or in the row of one of its parts.
#[derive(Debug)]
struct Original {
    /// The key of the part, or `None` for the message's own row.
    part: Option<Cell>,
    edit: Changed,
    data: Cell,
}

/// What is known of one session apart from the messages that the database still has.
#[derive(Debug)]
pub struct SessionRows {
    pub generation: &'static Generation,
    /// The session's own row, by column. It is empty if the row is gone.
    pub session: BTreeMap<String, Cell>,
    /// The messages from the archive, by id.
    pub messages: HashMap<String, MessageRow>,
    /// The parts from the archive, by the id of their message, in order.
    parts: HashMap<String, Vec<PartRow>>,
    /// The originals of the edited rows, by the id of their message, newest first.
    originals: HashMap<String, Vec<Original>>,
    /// The attachments that 2.x stores apart, by their hash.
    pub blobs: HashMap<String, Cell>,
    /// The archived rows of what was said through the `/api` routes of 1.19. Only 1.x has this.
    pub of_api: Option<Box<Self>>,
}

impl SessionRows {
    pub fn new(generation: &'static Generation) -> Self {
        Self {
            generation,
            session: BTreeMap::new(),
            messages: HashMap::new(),
            parts: HashMap::new(),
            originals: HashMap::new(),
            blobs: HashMap::new(),
            of_api: None,
        }
    }

    /// Whether any message comes from the archive.
    pub fn has_archived_messages(&self) -> bool {
        !self.messages.is_empty() || self.of_api.as_ref().is_some_and(|rows| !rows.messages.is_empty())
    }

    /// Loads the session's row from the table of sessions.
    pub fn load_own_row(&mut self, db: &Db, id: &str) -> Result<()> {
        let own_row = Selection::new(self.generation.sessions, "id = ?1");
        self.load_table(db, own_row, id)
    }

    /// Loads the session's attachments that 2.x stores apart.
    pub fn load_blobs(&mut self, db: &Db, id: &str) -> Result<()> {
        if !sessions::has_blobs(db)? {
            return Ok(());
        }
        let blobs = Selection::new("blob", "hash IN (SELECT hash FROM blob_ref WHERE session_id = ?1)");
        self.load_table(db, blobs, id)
    }

    fn load_table(&mut self, db: &Db, rows: Selection, id: &str) -> Result<()> {
        rows.each(&db.schema, &[id], "NULL", |_, row, _| {
            self.add(&rows.table, row, Origin::Database);
            Ok(())
        })
    }

    /// Adds a row from the archive. As in a restore, the entries have to come newest first, and a row never replaces
    /// one that was added before it.
    pub fn add_archived(&mut self, row: &StoredRow, origin: Origin) {
        let is_of_api = *self.generation == v1::GENERATION && row.table == sessions::API.messages;
        if is_of_api && row.get(sessions::API.position()).is_some() {
            self.of_api.get_or_insert_with(|| Box::new(Self::new(sessions::API))).add_archived(row, origin);
            return;
        }
        let columns = row.columns();
        match &row.note.changed {
            Some(edit) => self.add_original(&row.table, &columns, edit),
            None => self.add(&row.table, &columns, origin),
        }
    }

    /// Takes in the archived original of a row that we edited. The session's own row is loaded already, so its edit is
    /// undone at once. That of a message or a part is undone by [`Self::complete`].
    fn add_original(&mut self, table: &str, row: &Columns, edit: &Changed) {
        let generation = self.generation;
        if table == generation.sessions {
            if let Some(cell) = self.session.get_mut(&edit.column) {
                cell.undo(edit, Cell::of(row, &edit.column));
            }
            return;
        }
        if edit.column != "data" {
            return;
        }
        if table == generation.parts {
            let part = Some(Cell::of(row, generation.part_key));
            let original = Original { part, edit: edit.clone(), data: Cell::of(row, "data") };
            self.originals.entry(text(row, "message_id")).or_default().push(original);
        } else if table == generation.messages {
            let original = Original { part: None, edit: edit.clone(), data: Cell::of(row, "data") };
            self.originals.entry(text(row, "id")).or_default().push(original);
        }
    }

    /// Adds a whole row. A row of a table that reading does not need is ignored.
    fn add(&mut self, table: &str, row: &Columns, origin: Origin) {
        let generation = self.generation;
        if table == generation.parts {
            let part = PartRow { key: Cell::of(row, generation.part_key), data: Cell::of(row, "data") };
            // Many messages have only one part, and a vector would otherwise start with room for four.
            let parts = self.parts.entry(text(row, "message_id")).or_insert_with(|| Vec::with_capacity(1));
            add_part(parts, part);
        } else if table == generation.messages {
            self.messages.entry(text(row, "id")).or_insert_with(|| MessageRow {
                position: Cell::of(row, generation.position()),
                kind: text(row, "type"),
                data: Cell::of(row, "data"),
                origin,
            });
        } else if table == generation.sessions && self.session.is_empty() {
            self.session = row.iter().map(|(name, value)| ((*name).into(), Cell::from(*value))).collect();
        } else if table == "blob" && generation.has_blobs {
            self.blobs.insert(text(row, "hash"), Cell::of(row, "data"));
        }
    }

    /// Gives the message the parts that the archive has for it, and undoes our edits in its rows.
    pub fn complete(&mut self, message: &mut Stored) {
        if self.parts.is_empty() && self.originals.is_empty() {
            return;
        }
        let archived_parts = self.parts.remove(&message.id).unwrap_or_default();
        for part in archived_parts {
            add_part(&mut message.parts, part);
        }
        let originals = self.originals.remove(&message.id).unwrap_or_default();
        for Original { part, edit, data } in originals {
            let edited_cell = match part {
                Some(key) => message.parts.iter_mut().find(|part| part.key == key).map(|part| &mut part.data),
                None => Some(&mut message.row.data),
            };
            if let Some(cell) = edited_cell {
                cell.undo(&edit, data);
            }
        }
    }
}

/// Compares two messages, each given with its id, by their position in the session. The ids decide a tie.
pub fn order((a_id, a): (&str, &MessageRow), (b_id, b): (&str, &MessageRow)) -> Ordering {
    let by_position = a.position.partial_cmp(&b.position).unwrap_or(Ordering::Equal);
    by_position.then(a_id.cmp(b_id))
}

/// Inserts a part at its place in the sorted list, unless a part with its key is there already.
fn add_part(parts: &mut Vec<PartRow>, new_part: PartRow) {
    let index = parts.partition_point(|part| part.key < new_part.key);
    let is_there = parts.get(index).is_some_and(|part| part.key == new_part.key);
    if !is_there {
        parts.insert(index, new_part);
    }
}

/// Returns the text in a column, or an empty one if the column has none.
fn text(row: &Columns, column: &str) -> String {
    let bytes = value_of(row, column).and_then(|value| value.as_bytes().ok()).unwrap_or_default();
    // The strict check is faster than the lossy conversion, and nearly all text is valid.
    match str::from_utf8(bytes) {
        Ok(text) => text.to_owned(),
        Err(_) => String::from_utf8_lossy(bytes).into_owned(),
    }
}
