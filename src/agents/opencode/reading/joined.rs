//! A session as it was before we removed anything from it.

use std::rc::Rc;

use anyhow::{Context, Result};

use super::export;
use super::live::{self, LiveMessages};
use crate::agents::opencode::salvage::readable::Readable;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::decode::{self, Decoder};
use crate::agents::opencode::schema::generations::GENERATIONS;
use crate::agents::opencode::schema::rows::{Cell, Origin, SessionRows, Stored};
use crate::agents::opencode::schema::sessions;
use crate::archive::{Archived, Record};
use crate::model::text::counted;
use crate::model::{AgentId, Change, Problem, SessionInfo};
use crate::transcript::json::Index;
use crate::transcript::{Conversation, Message, Reading, Sieve};

pub struct Joined<'a> {
    pub info: SessionInfo,
    /// In the generation that OpenCode reads the session from, as are the live messages.
    pub rows: SessionRows,
    pub live: Option<LiveMessages<'a>>,
    /// Once the archive is joined: what was trimmed in older generations, before an upgrade.
    pub earlier: Vec<SessionRows>,
    pub warnings: Vec<String>,
}

impl<'a> Joined<'a> {
    /// What the database has of the session; nothing if the sieve holds all of it back.
    pub fn load(db: &Db, database: Option<&Rc<Readable>>, id: &str, sieve: Option<&'a Sieve>) -> Result<Option<Self>> {
        let Some(generation) = db.generation_of(id)? else { return Ok(None) };
        if !sieve.map_or(Ok(true), |sieve| live::may_have_hit(db, id, generation, sieve))? {
            return Ok(None);
        }
        let mut rows = SessionRows::new(generation);
        rows.load_own_row(db, id)?;
        let live = Some(LiveMessages::load(db, database, id, generation, sieve)?);
        Ok(sessions::info(db, id)?.map(|info| Self { rows, live, ..Self::gone(info) }))
    }

    /// A session that no database has, with nothing of it yet.
    pub fn gone(info: SessionInfo) -> Self {
        let rows = SessionRows::new(GENERATIONS[GENERATIONS.len() - 1]);
        Self { info, rows, live: None, earlier: Vec::new(), warnings: Vec::new() }
    }

    /// Adds the session's entries, which come oldest first.
    pub fn join(mut self, entries: &[Archived]) -> Result<Self> {
        let is_live = !self.rows.session.is_empty();
        let newest = self.rows.generation;
        let older = GENERATIONS.iter().take_while(|generation| **generation != newest);
        let mut all: Vec<_> = older.map(|generation| SessionRows::new(generation)).chain([self.rows]).collect();
        for entry in entries.iter().rev() {
            let read = entry.read(|record| {
                let Record::Row(row) = record else { return Ok(()) };
                for rows in &mut all {
                    let is_early = entry.change == Change::TrimSession && entry.layout == rows.generation.name;
                    rows.add_archived(&row, if is_early { Origin::TrimmedEarly } else { Origin::Archive });
                }
                Ok(())
            });
            match read {
                Err(error) if !is_live && all.iter().all(|rows| rows.messages.is_empty()) => return Err(error),
                // Without it only patches are missing, which nobody reads here.
                Err(_) if entry.change == Change::StripDiffs && entry.content.is_none() => {}
                Err(error) => self.warnings.push(format!(
                    "what run {} removed is missing, and indexes count only what is left: {}",
                    entry.run,
                    Problem::from(&error)
                )),
                Ok(()) => {}
            }
        }
        // What the database has is the newer.
        for id in self.live.iter().filter(|_| !entries.is_empty()).flat_map(LiveMessages::ids) {
            all.iter_mut().for_each(|rows| _ = rows.messages.remove(&id));
        }
        // 1.19 fills the 2.x table of messages too, so the session's own row decides where there is one.
        let with_row = all.iter().rposition(|rows| !rows.session.is_empty());
        let read_from = with_row.or(all.iter().rposition(|rows| !rows.messages.is_empty())).unwrap_or(0);
        let rows = all.remove(read_from);
        all.truncate(read_from);
        for earlier in &mut all {
            earlier.messages.retain(|id, row| row.origin == Origin::TrimmedEarly && !rows.messages.contains_key(id));
        }
        Ok(Self { rows, earlier: all, ..self })
    }

    pub fn into_reading(self, agent: AgentId, sieve: &'a Sieve) -> Reading<'a> {
        let id = self.info.id.clone();
        Reading::of_stream(self.info.last_active, move |receive| {
            self.decode(agent, sieve, receive).with_context(|| format!("cannot read {id}"))
        })
    }

    fn decode(self, agent: AgentId, sieve: &Sieve, receive: &mut dyn FnMut(Message)) -> Result<Conversation> {
        let mut conversation =
            Conversation { agent: agent.name, session: self.info, warnings: self.warnings, ..Conversation::default() };
        let (mut decoder, mut index, mut unreadable) = (Decoder::new(sieve), Index::default(), 0_u64);
        conversation.reported = decode::reported(index.parse(&export::info(&self.rows)).unwrap_or_default());
        conversation.reported.version = self.rows.session.get("version").map(Cell::string);
        for (rows, live) in self.earlier.into_iter().map(|rows| (rows, None)).chain([(self.rows, self.live)]) {
            rows.each_message(live, |rows, Stored { id, row, parts }| {
                let json = index.parse(row.data.bytes()).inspect_err(|_| unreadable += 1).unwrap_or_default();
                let mut message = (rows.generation.decode_message)(&mut decoder, id, &row.kind, json);
                // As in OpenCode, parts that 2.x stores apart stand in for the row's own.
                if rows.generation.has_content_in_messages && !parts.is_empty() {
                    message.parts.clear();
                }
                for part in parts {
                    let json = index.parse(part.data.bytes()).inspect_err(|_| unreadable += 1).unwrap_or_default();
                    if json.exists() {
                        (rows.generation.decode_part)(&mut decoder, &mut message, json);
                    }
                }
                conversation.archived_messages += usize::from(row.origin != Origin::Database);
                receive(message);
                Ok(())
            })?;
        }
        if unreadable > 0 {
            conversation.warnings.push(format!("the JSON of {} cannot be read", counted(unreadable, "row")));
        }
        conversation.session.messages = decoder.outline.0.len() as u64;
        decoder.finish(&mut conversation);
        Ok(conversation)
    }
}
