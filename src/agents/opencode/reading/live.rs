//! A session's messages in the database, read a stretch at a time.

use std::collections::VecDeque;
use std::rc::Rc;

use anyhow::{Result, ensure};
use rusqlite::types::ValueRef;
use rusqlite::{CachedStatement, Row};

use crate::agents::opencode::salvage::readable::Readable;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::generations::Generation;
use crate::agents::opencode::schema::rows::{Cell, MessageRow, Origin, PartRow, SessionRows, Stored, order};
use crate::model::Problem;
use crate::sqlite::lossy;
use crate::transcript::Sieve;

/// A read of the database may have to be repeated, so nothing is offered before it ends. It ends after about this
/// much has been loaded, which also keeps it from holding up a checkpoint.
pub const STRETCH_BYTES: usize = 6_000_000;
/// What a row takes in memory beside its JSON.
const ROW_BYTES: usize = 150;
/// A compaction's part holds two flags and an id.
const LARGEST_MARKER: usize = 1000;

pub struct LiveMessages<'a> {
    database: Option<Rc<Readable>>,
    session: String,
    generation: &'static Generation,
    /// The parts that it holds back are not loaded.
    sieve: Option<&'a Sieve>,
    loaded: VecDeque<Stored>,
    /// The ids of the others, in order, as they were at the first read.
    unloaded: VecDeque<Cell>,
    /// Of the first stretch.
    pub bytes: usize,
}

impl<'a> LiveMessages<'a> {
    /// Loads the first stretch, or all without a `database` to read the others from.
    pub fn load(
        db: &Db,
        database: Option<&Rc<Readable>>,
        session: &str,
        generation: &'static Generation,
        sieve: Option<&'a Sieve>,
    ) -> Result<Self> {
        let mut loader = Loader::new(db, session, generation, sieve)?;
        let mut statement = loader.select(db, &format!("session_id = ?1 ORDER BY {}", generation.order))?;
        let (mut rows, mut loaded, mut unloaded) = (statement.query([session])?, VecDeque::new(), VecDeque::new());
        while let Some(row) = rows.next()? {
            if loader.bytes < STRETCH_BYTES || database.is_none() {
                loaded.push_back(loader.message(row)?);
            } else {
                unloaded.push_back(row.get_ref(0)?.into());
            }
        }
        let (database, session) = (database.cloned(), session.into());
        Ok(Self { database, session, generation, sieve, loaded, unloaded, bytes: loader.bytes })
    }

    pub fn ids(&self) -> impl Iterator<Item = String> {
        self.loaded.iter().map(|message| message.id.clone()).chain(self.unloaded.iter().map(Cell::string))
    }

    pub fn next(&mut self) -> Result<Option<Stored>> {
        if let Some(database) = self.database.as_ref().filter(|_| self.loaded.is_empty() && !self.unloaded.is_empty()) {
            let (loaded, tried) = database.read(|db| self.next_stretch(db, database.has_met_damage()))?;
            self.loaded = loaded;
            self.unloaded.drain(..tried);
        }
        Ok(self.loaded.pop_front())
    }

    /// With the number of ids that it has looked up.
    fn next_stretch(&self, db: &Db, may_lack_some: bool) -> Result<(VecDeque<Stored>, usize)> {
        let mut loader = Loader::new(db, &self.session, self.generation, self.sieve)?;
        let (mut statement, mut loaded) = (loader.select(db, "id = ?1")?, VecDeque::new());
        let changed = || Problem::new("some of its messages were removed while it was being read").hint("try again");
        let mut tried = 0;
        while tried < self.unloaded.len() && loader.bytes < STRETCH_BYTES {
            match statement.query([ValueRef::Text(self.unloaded[tried].bytes())])?.next()? {
                Some(row) => loaded.push_back(loader.message(row)?),
                None => ensure!(may_lack_some, changed()),
            }
            tried += 1;
        }
        Ok((loaded, tried))
    }
}

/// Whether a search could find anything in the session's rows.
pub fn may_have_hit(db: &Db, session: &str, generation: &Generation, sieve: &Sieve) -> Result<bool> {
    let tables = [Some(generation.parts), generation.has_content_in_messages.then_some(generation.messages)];
    for table in tables.into_iter().flatten().filter(|table| db.schema.has_table(table)) {
        let mut statement = db.connection.prepare_cached(&format!("SELECT data FROM {table} WHERE session_id = ?1"))?;
        let mut rows = statement.query([session])?;
        while let Some(row) = rows.next()? {
            if sieve.admits(row.get_ref(0)?.as_bytes().unwrap_or_default()) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

struct Loader<'a> {
    generation: &'static Generation,
    sieve: Option<&'a Sieve>,
    marker: memchr::memmem::Finder<'static>,
    parts: Option<CachedStatement<'a>>,
    bytes: usize,
}

impl<'a> Loader<'a> {
    fn new(db: &Db<'a>, session: &str, generation: &'static Generation, sieve: Option<&'a Sieve>) -> Result<Self> {
        let (table, key) = (generation.parts, generation.part_key);
        // The plus keeps SQLite from going through all of the session's parts for each message.
        let sql = format!("SELECT data, {key} FROM {table} WHERE message_id = ?1 AND +session_id = ?2 ORDER BY {key}");
        let mut parts = db.schema.has_table(table).then(|| db.connection.prepare_cached(&sql)).transpose()?;
        parts.iter_mut().try_for_each(|parts| parts.raw_bind_parameter(2, session))?;
        Ok(Self { generation, sieve, marker: memchr::memmem::Finder::new("compaction"), parts, bytes: 0 })
    }

    /// The rows that [`Self::message`] takes.
    fn select(&self, db: &Db<'a>, condition: &str) -> Result<CachedStatement<'a>> {
        let (table, position) = (self.generation.messages, self.generation.position());
        let kind = db.schema.column_or_null(table, "type")?;
        Ok(db
            .connection
            .prepare_cached(&format!("SELECT id, {position}, {kind}, data FROM {table} WHERE {condition}"))?)
    }

    fn message(&mut self, row: &Row) -> Result<Stored> {
        let (id, kind) = (lossy(row, 0)?.unwrap_or_default(), lossy(row, 2)?.unwrap_or_default());
        let (position, data) = (row.get_ref(1)?.into(), row.get_ref(3)?.into());
        let mut message =
            Stored { id, row: MessageRow { position, kind, data, origin: Origin::Database }, parts: Vec::new() };
        self.bytes += 2 * ROW_BYTES + message.row.data.bytes().len();
        let Some(statement) = &mut self.parts else { return Ok(message) };
        statement.raw_bind_parameter(1, row.get_ref(0)?)?;
        let mut parts = statement.raw_query();
        while let Some(part) = parts.next()? {
            let data = part.get_ref(0)?;
            let json = data.as_bytes().unwrap_or_default();
            let may_be_marker = || json.len() < LARGEST_MARKER && self.marker.find(json).is_some();
            if self.sieve.is_none_or(|sieve| sieve.admits(json)) || may_be_marker() {
                self.bytes += ROW_BYTES + json.len();
                message.parts.push(PartRow { key: part.get_ref(1)?.into(), data: data.into() });
            }
        }
        Ok(message)
    }
}

impl SessionRows {
    /// Hands over the archive's messages and the `live` ones, which are others, in OpenCode's order.
    pub fn each_message(
        mut self,
        live: Option<LiveMessages>,
        mut visit: impl FnMut(&Self, Stored) -> Result<()>,
    ) -> Result<()> {
        let mut archived = Vec::from_iter(std::mem::take(&mut self.messages));
        archived.sort_unstable_by(|(a_id, a), (b_id, b)| order((a_id, a), (b_id, b)));
        let mut archived = archived.into_iter().map(|(id, row)| Stored { id, row, parts: Vec::new() }).peekable();
        let mut hand_over = |mut message: Stored| {
            self.complete(&mut message);
            visit(&self, message)
        };
        if let Some(mut live) = live {
            while let Some(next) = live.next()? {
                let is_earlier = |one: &Stored| order((&one.id, &one.row), (&next.id, &next.row)).is_lt();
                std::iter::from_fn(|| archived.next_if(is_earlier)).try_for_each(&mut hand_over)?;
                hand_over(next)?;
            }
        }
        archived.try_for_each(hand_over)
    }
}
