//! One session's rows in one generation's tables, from the database and from the archive alike.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use rusqlite::types::ValueRef;

use crate::agents::opencode::database::Db;
use crate::agents::opencode::generations::Generation;
use crate::agents::opencode::sessions;
use crate::archive::{Changed, StoredRow};
use crate::sqlite::rows::{Columns, Selection, value_of};
use crate::transcript::Sieve;

/// A compaction's part holds two flags and an id.
const LARGEST_MARKER: usize = 1000;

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
    fn undo(&mut self, edit: &Changed, original: &Columns) {
        if Changed::new(&edit.column, ValueRef::Text(self.bytes())) == *edit {
            *self = Self::of(original, &edit.column);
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
    position: Vec<Cell>,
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

#[derive(Debug)]
pub struct SessionRows {
    pub generation: &'static Generation,
    /// The session's own row; empty if it is gone.
    pub session: BTreeMap<String, Cell>,
    pub messages: HashMap<String, MessageRow>,
    /// By message, in order.
    parts: HashMap<String, Vec<PartRow>>,
    pub blobs: HashMap<String, Cell>,
}

impl SessionRows {
    pub fn new(generation: &'static Generation) -> Self {
        Self {
            generation,
            session: BTreeMap::new(),
            messages: HashMap::new(),
            parts: HashMap::new(),
            blobs: HashMap::new(),
        }
    }

    /// Loads the session without the parts that `sieve` holds back. Returns false, early, if it holds back all.
    pub fn load(&mut self, db: &Db, id: &str, sieve: Option<&Sieve>) -> Result<bool> {
        let has_admitted_part = self.load_parts(db, id, sieve)?;
        if let Some(sieve) = sieve.filter(|_| !has_admitted_part)
            && (!self.generation.has_content_in_messages || !self.has_admitted_message(db, id, sieve)?)
        {
            return Ok(false);
        }
        for (table, condition) in [(self.generation.sessions, "id = ?1"), (self.generation.messages, "session_id = ?1")]
        {
            self.load_table(db, Selection::new(table, condition), id)?;
        }
        Ok(true)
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

    fn load_parts(&mut self, db: &Db, id: &str, sieve: Option<&Sieve>) -> Result<bool> {
        let (table, key) = (self.generation.parts, self.generation.part_key);
        if !db.schema.has_table(table) {
            return Ok(false);
        }
        let sql = format!("SELECT data, message_id, {key} FROM {table} WHERE session_id = ?1");
        let mut statement = db.connection.prepare_cached(&sql)?;
        let (mut rows, mut has_admitted) = (statement.query([id])?, false);
        let marker = memchr::memmem::Finder::new("compaction");
        while let Some(row) = rows.next()? {
            let data = row.get_ref(0)?;
            let json = data.as_bytes().unwrap_or_default();
            let is_admitted = sieve.is_none_or(|sieve| sieve.admits(json));
            if is_admitted || (json.len() < LARGEST_MARKER && marker.find(json).is_some()) {
                has_admitted |= is_admitted;
                self.add_part(&[("data", data), ("message_id", row.get_ref(1)?), (key, row.get_ref(2)?)]);
            }
        }
        Ok(has_admitted)
    }

    fn has_admitted_message(&self, db: &Db, id: &str, sieve: &Sieve) -> Result<bool> {
        let sql = format!("SELECT data FROM {} WHERE session_id = ?1", self.generation.messages);
        let mut statement = db.connection.prepare_cached(&sql)?;
        let mut rows = statement.query([id])?;
        while let Some(row) = rows.next()? {
            if sieve.admits(row.get_ref(0)?.as_bytes().unwrap_or_default()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// As in a restore, entries come newest first, and nothing newer is overwritten.
    pub fn add_archived(&mut self, row: &StoredRow, origin: Origin) {
        let columns = row.columns();
        match &row.note.changed {
            None => self.add(&row.table, &columns, origin),
            Some(edit) => {
                if let Some(cell) = self.cell(&row.table, &columns, &edit.column) {
                    cell.undo(edit, &columns);
                }
            }
        }
    }

    fn add(&mut self, table: &str, row: &Columns, origin: Origin) {
        let generation = self.generation;
        if table == generation.parts {
            self.add_part(row);
        } else if table == generation.messages {
            self.messages.entry(text(row, "id")).or_insert_with(|| MessageRow {
                position: generation.order.split(", ").map(|column| Cell::of(row, column)).collect(),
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

    fn add_part(&mut self, row: &Columns) {
        let key = Cell::of(row, self.generation.part_key);
        let parts = self.parts.entry(text(row, "message_id")).or_default();
        let at = parts.partition_point(|part| part.key < key);
        if parts.get(at).is_none_or(|part| part.key != key) {
            parts.insert(at, PartRow { key, data: Cell::of(row, "data") });
        }
    }

    /// The `column` of the row here that has the same key as `row`.
    fn cell(&mut self, table: &str, row: &Columns, column: &str) -> Option<&mut Cell> {
        if table == self.generation.sessions {
            self.session.get_mut(column)
        } else if table == self.generation.messages && column == "data" {
            Some(&mut self.messages.get_mut(&text(row, "id"))?.data)
        } else if table == self.generation.parts && column == "data" {
            let key = Cell::of(row, self.generation.part_key);
            Some(&mut self.parts.get_mut(&text(row, "message_id"))?.iter_mut().find(|part| part.key == key)?.data)
        } else {
            None
        }
    }

    /// The messages in OpenCode's order, each with its id and its parts.
    pub fn in_order(&self) -> impl Iterator<Item = (&str, &MessageRow, &[PartRow])> {
        let mut messages: Vec<_> = self.messages.iter().collect();
        messages.sort_unstable_by(|(a_id, a), (b_id, b)| {
            a.position.partial_cmp(&b.position).unwrap_or(std::cmp::Ordering::Equal).then(a_id.cmp(b_id))
        });
        messages.into_iter().map(|(id, row)| (id.as_str(), row, self.parts.get(id).map_or(&[][..], Vec::as_slice)))
    }

    pub fn bytes(&self) -> usize {
        let parts = self.parts.values().flatten().map(|part| &part.data);
        parts.chain(self.messages.values().map(|row| &row.data)).map(|data| data.bytes().len()).sum()
    }
}

fn text(row: &Columns, column: &str) -> String {
    let bytes = value_of(row, column).and_then(|value| value.as_bytes().ok()).unwrap_or_default();
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes).into_owned(), str::to_owned)
}
