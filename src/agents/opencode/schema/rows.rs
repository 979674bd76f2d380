//! One session's rows in one generation's tables: its own, what the archive has, and the two joined with the database's.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use rusqlite::types::ValueRef;

use super::database::Db;
use super::generations::Generation;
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

    pub fn bytes(&self) -> &[u8] {
        if let Self::Text(bytes) = self { bytes } else { &[] }
    }

    pub fn string(&self) -> String {
        String::from_utf8_lossy(self.bytes()).into_owned()
    }

    /// Takes the archived original, if this is still just what our edit left.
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Database,
    Archive,
    /// Trimmed while its generation was the only one, so that an upgrade never saw it.
    TrimmedEarly,
}

#[derive(Debug)]
pub struct MessageRow {
    pub position: Cell,
    /// The 2.x type.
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

/// What an edit replaced in a message's row, or in that of one of its parts.
#[derive(Debug)]
struct Original {
    part: Option<Cell>,
    edit: Changed,
    data: Cell,
}

#[derive(Debug)]
pub struct SessionRows {
    pub generation: &'static Generation,
    /// The session's own row; empty if it is gone.
    pub session: BTreeMap<String, Cell>,
    /// Those from the archive, as are the parts.
    pub messages: HashMap<String, MessageRow>,
    /// By message, in order.
    parts: HashMap<String, Vec<PartRow>>,
    /// By message, newest first.
    originals: HashMap<String, Vec<Original>>,
    pub blobs: HashMap<String, Cell>,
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
        }
    }

    pub fn load_own_row(&mut self, db: &Db, id: &str) -> Result<()> {
        self.load_table(db, Selection::new(self.generation.sessions, "id = ?1"), id)
    }

    /// The attachments that 2.x stores apart.
    pub fn load_blobs(&mut self, db: &Db, id: &str) -> Result<()> {
        if !sessions::has_blobs(db)? {
            return Ok(());
        }
        self.load_table(db, Selection::new("blob", "hash IN (SELECT hash FROM blob_ref WHERE session_id = ?1)"), id)
    }

    fn load_table(&mut self, db: &Db, rows: Selection, id: &str) -> Result<()> {
        rows.each(&db.schema, &[id], "NULL", |_, row, _| {
            self.add(&rows.table, row, Origin::Database);
            Ok(())
        })
    }

    /// As in a restore, entries come newest first, and nothing newer is overwritten.
    pub fn add_archived(&mut self, row: &StoredRow, origin: Origin) {
        let (columns, generation) = (row.columns(), self.generation);
        let Some(edit) = &row.note.changed else { return self.add(&row.table, &columns, origin) };
        let data = || Cell::of(&columns, &edit.column);
        let is_part = row.table == generation.parts;
        if row.table == generation.sessions {
            self.session.get_mut(&edit.column).into_iter().for_each(|cell| cell.undo(edit, data()));
        } else if (is_part || row.table == generation.messages) && edit.column == "data" {
            let part = is_part.then(|| Cell::of(&columns, generation.part_key));
            let originals = self.originals.entry(text(&columns, if is_part { "message_id" } else { "id" }));
            originals.or_default().push(Original { part, edit: edit.clone(), data: data() });
        }
    }

    fn add(&mut self, table: &str, row: &Columns, origin: Origin) {
        let generation = self.generation;
        if table == generation.parts {
            let parts = self.parts.entry(text(row, "message_id")).or_insert_with(|| Vec::with_capacity(1));
            add_part(parts, PartRow { key: Cell::of(row, generation.part_key), data: Cell::of(row, "data") });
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

    /// Adds what the archive has of its parts, and undoes our edits.
    pub fn complete(&mut self, message: &mut Stored) {
        if self.parts.is_empty() && self.originals.is_empty() {
            return;
        }
        self.parts.remove(&message.id).into_iter().flatten().for_each(|part| add_part(&mut message.parts, part));
        for Original { part, edit, data } in self.originals.remove(&message.id).into_iter().flatten() {
            let cell = match part {
                Some(key) => message.parts.iter_mut().find(|part| part.key == key).map(|part| &mut part.data),
                None => Some(&mut message.row.data),
            };
            if let Some(cell) = cell {
                cell.undo(&edit, data);
            }
        }
    }
}

pub fn order((a_id, a): (&str, &MessageRow), (b_id, b): (&str, &MessageRow)) -> Ordering {
    a.position.partial_cmp(&b.position).unwrap_or(Ordering::Equal).then(a_id.cmp(b_id))
}

/// Unless one with its key is there.
fn add_part(parts: &mut Vec<PartRow>, new: PartRow) {
    let at = parts.partition_point(|part| part.key < new.key);
    if parts.get(at).is_none_or(|part| part.key != new.key) {
        parts.insert(at, new);
    }
}

fn text(row: &Columns, column: &str) -> String {
    let bytes = value_of(row, column).and_then(|value| value.as_bytes().ok()).unwrap_or_default();
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes).into_owned(), str::to_owned)
}
