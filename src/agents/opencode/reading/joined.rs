//! Joins what a database has of a session with what the archive has, to give the session as it was before anything was
//! removed from it.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::export;
use super::facts::ReadingFact;
use super::live::{self, LiveMessages};
use crate::agents::opencode::salvage::readable::Readable;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::decode::{self, Decoder};
use crate::agents::opencode::schema::generations::GENERATIONS;
use crate::agents::opencode::schema::rows::{Cell, Origin, SessionRows, Stored};
use crate::agents::opencode::schema::sessions;
use crate::archive::{Archived, Record};
use crate::model::{AgentId, Change, Failure, Problem, Reason, SessionInfo};
use crate::transcript::json::{Index, Json};
use crate::transcript::{Conversation, Message, Reading, Sieve};

/// The rows of one session, not yet decoded.
pub struct Joined<'a> {
    pub info: SessionInfo,
    /// The row of the session itself and its archived rows, in the generation that OpenCode reads the session from.
    pub rows: SessionRows,
    /// The messages that the database has, in the same generation.
    pub live: Option<LiveMessages<'a>>,
    /// What was trimmed in older generations, before an upgrade. [`Self::join`] fills this in.
    pub earlier: Vec<SessionRows>,
    pub warnings: Vec<Reason>,
}

impl<'a> Joined<'a> {
    /// Loads what the database has of the session. Returns `None` if it has nothing, or nothing that the sieve admits.
    pub fn load(db: &Db, database: Option<&Arc<Readable>>, id: &str, sieve: Option<&'a Sieve>) -> Result<Option<Self>> {
        let Some(generation) = db.generation_of(id)? else {
            return Ok(None);
        };
        if let Some(sieve) = sieve
            && !live::may_have_hit(db, id, generation, sieve)?
        {
            return Ok(None);
        }
        let mut rows = SessionRows::new(generation);
        rows.load_own_row(db, id)?;
        let live = LiveMessages::load(db, database, id, generation, sieve)?;
        let Some(info) = sessions::info(db, id)? else {
            return Ok(None);
        };
        Ok(Some(Self { info, rows, live: Some(live), earlier: Vec::new(), warnings: Vec::new() }))
    }

    /// Starts a session that no database has. It has no rows until [`Self::join`] adds the archived ones.
    pub fn empty(info: SessionInfo) -> Self {
        let newest_generation = GENERATIONS[GENERATIONS.len() - 1];
        Self { info, rows: SessionRows::new(newest_generation), live: None, earlier: Vec::new(), warnings: Vec::new() }
    }

    /// Adds the rows of the session's archive entries, which come oldest first.
    pub fn join(mut self, entries: &[Archived]) -> Result<Self> {
        let is_live = !self.rows.session.is_empty();
        let mut by_generation = with_older_generations(self.rows);
        for entry in entries.iter().rev() {
            let Err(error) = add_entry(entry, &mut by_generation) else {
                continue;
            };
            let has_nothing_to_show = !is_live && by_generation.iter().all(|rows| rows.messages.is_empty());
            if has_nothing_to_show {
                return Err(error);
            }
            // Patches that were removed without a copy are not missed, because a conversation does not show them.
            let lacks_only_patches = entry.change == Change::StripDiffs && entry.content.is_none();
            if !lacks_only_patches {
                let cause = Problem::from(&error);
                self.warnings.push(ReadingFact::ArchivedRunIsUnreadable { run: entry.run.clone(), cause }.into());
            }
        }

        // Where both have a message, the database has the newer version.
        if let Some(live) = &self.live
            && !entries.is_empty()
        {
            for id in live.ids() {
                for rows in &mut by_generation {
                    rows.messages.remove(&id);
                }
            }
        }

        let position = generation_to_read(&by_generation);
        let rows = by_generation.remove(position);
        let mut earlier = by_generation;
        earlier.truncate(position);
        for older in &mut earlier {
            // After an upgrade, the rows of that table are those of 2.x.
            older.of_api = None;
            older.messages.retain(|id, row| row.origin == Origin::TrimmedEarly && !rows.messages.contains_key(id));
        }
        Ok(Self { rows, earlier, ..self })
    }

    /// Wraps the session so that it is decoded only when its messages are asked for.
    pub fn into_reading(self, agent: AgentId, sieve: &'a Sieve) -> Reading<'a> {
        let id = self.info.id.clone();
        Reading::of_stream(self.info.last_active, move |receive| {
            self.decode(agent, sieve, receive).with_context(|| Failure::to_read(&id))
        })
    }

    /// Calls `receive` with each message, and returns the conversation without its messages.
    fn decode(self, agent: AgentId, sieve: &Sieve, receive: &mut dyn FnMut(Message)) -> Result<Conversation> {
        let mut conversation = Conversation { agent: agent.name, session: self.info, ..Conversation::default() };
        let mut decoder = Decoder::new(sieve);
        let mut parser = RowParser::default();
        let info = export::info(&self.rows);
        conversation.reported = decode::reported(parser.index.parse(&info).unwrap_or_default());
        conversation.reported.version = self.rows.session.get("version").map(Cell::string);

        let mut pass_on = |rows: &SessionRows, stored: Stored| {
            if stored.row.origin != Origin::Database {
                conversation.archived_messages += 1;
            }
            receive(decode_message(rows, stored, &mut parser, &mut decoder));
            Ok(())
        };
        for rows in self.earlier {
            rows.each_message(None, &mut pass_on)?;
        }
        self.rows.each_message(self.live, &mut pass_on)?;

        let mut warnings = self.warnings;
        if parser.unreadable > 0 {
            warnings.push(ReadingFact::RowsAreUnreadable { rows: parser.unreadable }.into());
        }
        conversation.warnings = warnings.iter().map(ToString::to_string).collect();
        conversation.session.messages = decoder.outline.0.len() as u64;
        decoder.finish(&mut conversation);
        Ok(conversation)
    }
}

/// Returns an empty set of rows for each generation that is older than that of `newest`, followed by `newest`.
fn with_older_generations(newest: SessionRows) -> Vec<SessionRows> {
    let older = GENERATIONS.iter().take_while(|generation| **generation != newest.generation);
    let mut by_generation: Vec<SessionRows> = older.map(|generation| SessionRows::new(generation)).collect();
    by_generation.push(newest);
    by_generation
}

/// Offers each row of the entry to every generation, which takes those of its own tables.
fn add_entry(entry: &Archived, by_generation: &mut [SessionRows]) -> Result<()> {
    entry.read(|record| {
        let Record::Row(row) = record else {
            return Ok(());
        };
        for rows in by_generation.iter_mut() {
            let was_trimmed_in_generation = entry.change == Change::TrimSession && entry.layout == rows.generation.name;
            let origin = if was_trimmed_in_generation { Origin::TrimmedEarly } else { Origin::Archive };
            rows.add_archived(&row, origin);
        }
        Ok(())
    })
}

/// Returns the position of the newest generation that has the session.
///
/// OpenCode 1.19 fills the 2.x table of messages too, so the row of the session itself decides if there is one.
fn generation_to_read(by_generation: &[SessionRows]) -> usize {
    let with_session_row = by_generation.iter().rposition(|rows| !rows.session.is_empty());
    let with_messages = by_generation.iter().rposition(|rows| !rows.messages.is_empty());
    with_session_row.or(with_messages).unwrap_or(0)
}

/// Parses the JSON of one row after another, and counts those that cannot be parsed.
#[derive(Default)]
struct RowParser {
    index: Index,
    unreadable: u64,
}

impl RowParser {
    /// Returns a value that does not exist if the text is no JSON.
    fn parse<'a>(&'a mut self, text: &'a [u8]) -> Json<'a> {
        match self.index.parse(text) {
            Ok(json) => json,
            Err(_) => {
                self.unreadable += 1;
                Json::default()
            }
        }
    }
}

fn decode_message(rows: &SessionRows, stored: Stored, parser: &mut RowParser, decoder: &mut Decoder) -> Message {
    let Stored { id, row, parts } = stored;
    let generation = rows.generation;
    let mut message = (generation.decode_message)(decoder, id, &row.kind, parser.parse(row.data.bytes()));
    // As in OpenCode, the parts that 2.x stores in rows of their own replace those in the message's row.
    if generation.has_content_in_messages && !parts.is_empty() {
        message.parts.clear();
    }
    for part in parts {
        let json = parser.parse(part.data.bytes());
        if json.exists() {
            (generation.decode_part)(decoder, &mut message, json);
        }
    }
    message
}
