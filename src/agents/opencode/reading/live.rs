//! Reads the messages that a database has of a session, a few megabytes (a "stretch") at a time.

use std::collections::VecDeque;
use std::iter::Peekable;
use std::sync::Arc;

use anyhow::{Result, ensure};
use rusqlite::types::ValueRef;
use rusqlite::{CachedStatement, Row};

use super::api_messages::ApiMessages;
use super::facts::ReadingFact;
use crate::agents::opencode::salvage::readable::Readable;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::generations::Generation;
use crate::agents::opencode::schema::rows::{Cell, MessageRow, Origin, PartRow, SessionRows, Stored, order};
use crate::agents::opencode::schema::sessions;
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
    database: Option<Arc<Readable>>,
    session: String,
    generation: &'static Generation,
    /// Parts that the sieve does not admit are not loaded.
    sieve: Option<&'a Sieve>,
    loaded: VecDeque<Stored>,
    /// The ids of the messages after the loaded ones, in order, as they were at the first read.
    unloaded: VecDeque<Cell>,
    /// What was said through the `/api` routes of 1.19.
    of_api: Option<Box<Self>>,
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
        database: Option<&Arc<Readable>>,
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
        let mut bytes = loader.bytes;
        let mut of_api = None;
        if sessions::has_api_messages(db, generation)? {
            let messages = Self::load(db, database, session, sessions::API, sieve)?;
            bytes += messages.bytes;
            of_api = Some(Box::new(messages));
        }
        Ok(Self {
            database: database.cloned(),
            session: session.into(),
            generation,
            sieve,
            loaded,
            unloaded,
            of_api,
            bytes,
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
    if sessions::has_api_messages(db, generation)? {
        return admits_any_row(db, session, sessions::API.messages, sieve);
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
    /// Merges the archived messages with the `live` ones, and calls `visit` with each in OpenCode's order. Those of the
    /// `/api` routes of 1.19 come among them, by their time.
    ///
    /// No ordinary message may be both archived and live.
    pub fn each_message(
        mut self,
        mut live: Option<LiveMessages>,
        mut visit: impl FnMut(&Self, Stored) -> Result<()>,
    ) -> Result<()> {
        let live_of_api = live.as_mut().and_then(|live| live.of_api.take()).map(|messages| *messages);
        let mut of_api = OfApi::new(&mut self, live_of_api);
        let mut ordinary = Merged::new(&mut self, live);
        while let Some(mut message) = ordinary.next()? {
            while let Some(earlier) = of_api.next_if(|other| comes_before(other, &message))? {
                visit(&self, earlier)?;
            }
            self.complete(&mut message);
            visit(&self, message)?;
        }
        while let Some(message) = of_api.next_if(|_| true)? {
            visit(&self, message)?;
        }
        Ok(())
    }
}

/// The archived and the live messages of one table, in order.
struct Merged<'a> {
    archived: Peekable<std::vec::IntoIter<Stored>>,
    live: Option<LiveMessages<'a>>,
    /// A live message that has been taken, and waits for the archived ones before it.
    waiting: Option<Stored>,
}

impl<'a> Merged<'a> {
    /// Takes the archived messages out of `rows`.
    fn new(rows: &mut SessionRows, live: Option<LiveMessages<'a>>) -> Self {
        let messages = std::mem::take(&mut rows.messages).into_iter();
        let mut archived: Vec<_> = messages.map(|(id, row)| Stored { id, row, parts: Vec::new() }).collect();
        archived.sort_unstable_by(|a, b| order((&a.id, &a.row), (&b.id, &b.row)));
        Self { archived: archived.into_iter().peekable(), live, waiting: None }
    }

    fn next(&mut self) -> Result<Option<Stored>> {
        if self.waiting.is_none()
            && let Some(live) = &mut self.live
        {
            self.waiting = live.next()?;
        }
        let waiting = self.waiting.as_ref();
        let earlier = self.archived.next_if(|message| waiting.is_none_or(|live| comes_before(message, live)));
        Ok(earlier.or_else(|| self.waiting.take()))
    }
}

/// The messages of the `/api` routes of 1.19, as ordinary ones of 1.x.
struct OfApi<'a> {
    rows: SessionRows,
    unconverted: Merged<'a>,
    converter: ApiMessages,
    converted: VecDeque<Stored>,
}

impl<'a> OfApi<'a> {
    /// Takes their archived rows out of `session`.
    fn new(session: &mut SessionRows, live: Option<LiveMessages<'a>>) -> Self {
        let mut rows = session.of_api.take().map_or_else(|| SessionRows::new(sessions::API), |rows| *rows);
        // Where both have a message, the database has the newer version.
        for id in live.iter().flat_map(LiveMessages::ids) {
            rows.messages.remove(&id);
        }
        let unconverted = Merged::new(&mut rows, live);
        Self { rows, unconverted, converter: ApiMessages::of(session), converted: VecDeque::new() }
    }

    /// Takes the next message, if there is one and it `is_due`.
    fn next_if(&mut self, is_due: impl Fn(&Stored) -> bool) -> Result<Option<Stored>> {
        while self.converted.is_empty() {
            let Some(mut message) = self.unconverted.next()? else { return Ok(None) };
            self.rows.complete(&mut message);
            self.converted.extend(self.converter.convert(message));
        }
        Ok(self.converted.pop_front_if(|message| is_due(message)))
    }
}

fn comes_before(a: &Stored, b: &Stored) -> bool {
    order((&a.id, &a.row), (&b.id, &b.row)).is_lt()
}
