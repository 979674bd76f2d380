//! Reads the messages that a database has of a session, a few megabytes (a "stretch") at a time.

use std::collections::VecDeque;
use std::rc::Rc;

use anyhow::{Result, ensure};
use rusqlite::types::ValueRef;
use rusqlite::{CachedStatement, Row};

use super::facts::ReadingFact;
use crate::agents::opencode::salvage::readable::Readable;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::generations::Generation;
use crate::agents::opencode::schema::rows::{Cell, MessageRow, Origin, PartRow, SessionRows, Stored, order};
use crate::model::Problem;
use crate::sqlite::lossy;
use crate::transcript::Sieve;

/// A read of the database ends after about this much has been loaded.
///
/// A read may have to be repeated, so nothing can be passed on before it ends. The limit bounds the memory for that,
/// and keeps the read from holding up a checkpoint.
pub const STRETCH_BYTES: usize = 6_000_000;
/// About how much memory a row takes beside its JSON.
const ROW_BYTES: usize = 150;
/// The part that marks a compaction holds only two flags and an id, so it is shorter than this.
const LARGEST_COMPACTION_PART: usize = 1000;

/// The messages of a session in a database, in OpenCode's order.
pub struct LiveMessages<'a> {
    /// Where the later stretches are read from.
    database: Option<Rc<Readable>>,
    session: String,
    generation: &'static Generation,
    /// Parts that the sieve does not admit are not loaded.
    sieve: Option<&'a Sieve>,
    loaded: VecDeque<Stored>,
    /// The ids of the messages after the loaded ones, in order, as they were at the first read.
    unloaded: VecDeque<Cell>,
    /// How much memory the first stretch takes.
    pub bytes: usize,
}

/// The messages of one later read.
struct Stretch {
    messages: VecDeque<Stored>,
    /// How many ids were looked up. That is more than the messages if a damaged database has lost some.
    ids_used: usize,
}

impl<'a> LiveMessages<'a> {
    /// Loads the first stretch. Without a `database` from which to read the others later, it loads all messages.
    pub fn load(
        db: &Db,
        database: Option<&Rc<Readable>>,
        session: &str,
        generation: &'static Generation,
        sieve: Option<&'a Sieve>,
    ) -> Result<Self> {
        let mut loader = Loader::new(db, session, generation, sieve)?;
        let mut statement = loader.select(db, &format!("session_id = ?1 ORDER BY {}", generation.order))?;
        let mut rows = statement.query([session])?;
        let mut loaded = VecDeque::new();
        let mut unloaded = VecDeque::new();
        while let Some(row) = rows.next()? {
            if loader.bytes < STRETCH_BYTES || database.is_none() {
                loaded.push_back(loader.message(row)?);
            } else {
                unloaded.push_back(row.get_ref(0)?.into());
            }
        }
        Ok(Self {
            database: database.cloned(),
            session: session.into(),
            generation,
            sieve,
            loaded,
            unloaded,
            bytes: loader.bytes,
        })
    }

    /// The ids of the messages that have not been taken yet, whether they are loaded or not.
    pub fn ids(&self) -> impl Iterator<Item = String> {
        let loaded = self.loaded.iter().map(|message| message.id.clone());
        let unloaded = self.unloaded.iter().map(Cell::string);
        loaded.chain(unloaded)
    }

    /// Takes the next message, and reads the next stretch first if need be.
    pub fn next(&mut self) -> Result<Option<Stored>> {
        let needs_stretch = self.loaded.is_empty() && !self.unloaded.is_empty();
        if needs_stretch && let Some(database) = &self.database {
            let stretch = database.read(|db| self.next_stretch(db, database.has_met_damage()))?;
            self.loaded = stretch.messages;
            self.unloaded.drain(..stretch.ids_used);
        }
        Ok(self.loaded.pop_front())
    }

    /// A message that is no longer there is an error, unless the database `is_damaged` and may have lost it.
    fn next_stretch(&self, db: &Db, is_damaged: bool) -> Result<Stretch> {
        let mut loader = Loader::new(db, &self.session, self.generation, self.sieve)?;
        let mut statement = loader.select(db, "id = ?1")?;
        let mut stretch = Stretch { messages: VecDeque::new(), ids_used: 0 };
        for id in &self.unloaded {
            if loader.bytes >= STRETCH_BYTES {
                break;
            }
            let mut rows = statement.query([ValueRef::Text(id.bytes())])?;
            match rows.next()? {
                Some(row) => stretch.messages.push_back(loader.message(row)?),
                None => ensure!(is_damaged, Problem::of(ReadingFact::MessagesRemovedDuringRead)),
            }
            stretch.ids_used += 1;
        }
        Ok(stretch)
    }
}

/// Whether a search could find anything in the session's rows.
pub fn may_have_hit(db: &Db, session: &str, generation: &Generation, sieve: &Sieve) -> Result<bool> {
    if admits_any_row(db, session, generation.parts, sieve)? {
        return Ok(true);
    }
    Ok(generation.has_content_in_messages && admits_any_row(db, session, generation.messages, sieve)?)
}

fn admits_any_row(db: &Db, session: &str, table: &str, sieve: &Sieve) -> Result<bool> {
    if !db.schema.has_table(table) {
        return Ok(false);
    }
    let mut statement = db.connection.prepare_cached(&format!("SELECT data FROM {table} WHERE session_id = ?1"))?;
    let mut rows = statement.query([session])?;
    while let Some(row) = rows.next()? {
        let json = row.get_ref(0)?.as_bytes().unwrap_or_default();
        if sieve.admits(json) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Loads messages with their parts during one read, and counts the memory that they take.
struct Loader<'a> {
    generation: &'static Generation,
    sieve: Option<&'a Sieve>,
    /// Finds the word by which the part that marks a compaction is recognised.
    compaction_finder: memchr::memmem::Finder<'static>,
    /// Selects the parts of the message `?1`. It is `None` if the database has no table of parts.
    select_parts: Option<CachedStatement<'a>>,
    bytes: usize,
}

impl<'a> Loader<'a> {
    fn new(db: &Db<'a>, session: &str, generation: &'static Generation, sieve: Option<&'a Sieve>) -> Result<Self> {
        let table = generation.parts;
        let key = generation.part_key;
        let mut select_parts = None;
        if db.schema.has_table(table) {
            // The plus keeps SQLite from going through all of the session's parts for each message.
            let sql =
                format!("SELECT data, {key} FROM {table} WHERE message_id = ?1 AND +session_id = ?2 ORDER BY {key}");
            let mut statement = db.connection.prepare_cached(&sql)?;
            statement.raw_bind_parameter(2, session)?;
            select_parts = Some(statement);
        }
        let compaction_finder = memchr::memmem::Finder::new("compaction");
        Ok(Self { generation, sieve, compaction_finder, select_parts, bytes: 0 })
    }

    /// Prepares a query for messages, with the columns that [`Self::message`] expects.
    fn select(&self, db: &Db<'a>, condition: &str) -> Result<CachedStatement<'a>> {
        let table = self.generation.messages;
        let position = self.generation.position();
        let kind = db.schema.column_or_null(table, "type")?;
        let sql = format!("SELECT id, {position}, {kind}, data FROM {table} WHERE {condition}");
        Ok(db.connection.prepare_cached(&sql)?)
    }

    /// Loads the message in a row of [`Self::select`], with its parts.
    fn message(&mut self, row: &Row) -> Result<Stored> {
        let id = lossy(row, 0)?.unwrap_or_default();
        let message_row = MessageRow {
            position: row.get_ref(1)?.into(),
            kind: lossy(row, 2)?.unwrap_or_default(),
            data: row.get_ref(3)?.into(),
            origin: Origin::Database,
        };
        self.bytes += 2 * ROW_BYTES + message_row.data.bytes().len();
        let parts = self.parts(row.get_ref(0)?)?;
        Ok(Stored { id, row: message_row, parts })
    }

    /// Loads the parts of a message that the sieve admits.
    fn parts(&mut self, message_id: ValueRef) -> Result<Vec<PartRow>> {
        let mut parts = Vec::new();
        let Some(statement) = &mut self.select_parts else {
            return Ok(parts);
        };
        statement.raw_bind_parameter(1, message_id)?;
        let mut rows = statement.raw_query();
        while let Some(row) = rows.next()? {
            let data = row.get_ref(0)?;
            let json = data.as_bytes().unwrap_or_default();
            let is_admitted = self.sieve.is_none_or(|sieve| sieve.admits(json));
            // A part that may mark a compaction is always loaded, because it tells which messages the model still sees.
            if is_admitted || (json.len() < LARGEST_COMPACTION_PART && self.compaction_finder.find(json).is_some()) {
                self.bytes += ROW_BYTES + json.len();
                parts.push(PartRow { key: row.get_ref(1)?.into(), data: data.into() });
            }
        }
        Ok(parts)
    }
}

impl SessionRows {
    /// Merges the archived messages with the `live` ones, and calls `visit` with each in OpenCode's order.
    ///
    /// No message may be in both.
    pub fn each_message(
        mut self,
        live: Option<LiveMessages>,
        mut visit: impl FnMut(&Self, Stored) -> Result<()>,
    ) -> Result<()> {
        let mut sorted: Vec<_> = std::mem::take(&mut self.messages).into_iter().collect();
        sorted.sort_unstable_by(|(a_id, a), (b_id, b)| order((a_id, a), (b_id, b)));
        let mut archived = sorted.into_iter().map(|(id, row)| Stored { id, row, parts: Vec::new() }).peekable();

        let mut complete_and_visit = |mut message: Stored| {
            self.complete(&mut message);
            visit(&self, message)
        };
        if let Some(mut live) = live {
            while let Some(live_message) = live.next()? {
                while let Some(earlier) = archived.next_if(|message| comes_before(message, &live_message)) {
                    complete_and_visit(earlier)?;
                }
                complete_and_visit(live_message)?;
            }
        }
        for message in archived {
            complete_and_visit(message)?;
        }
        Ok(())
    }
}

fn comes_before(a: &Stored, b: &Stored) -> bool {
    order((&a.id, &a.row), (&b.id, &b.row)).is_lt()
}
