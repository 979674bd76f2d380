//! A session as it was before we removed anything from it.

use anyhow::Result;

use super::super::database::Db;
use super::super::{sessions, v1, v2};
use super::decode::{self, Decoder};
use super::export;
use super::rows::{Cell, Origin, SessionRows};
use crate::agents::AgentId;
use crate::archive::{Archived, Record};
use crate::error::Problem;
use crate::plan::Change;
use crate::survey::SessionInfo;
use crate::text::counted;
use crate::transcript::json::{Index, Json};
use crate::transcript::{Conversation, Sieve};

pub struct Joined {
    pub info: SessionInfo,
    /// In the generation that OpenCode reads the session from.
    pub rows: SessionRows,
    /// The other generation. Once the archive is joined: what was trimmed before an upgrade to 2.x.
    pub earlier: SessionRows,
    pub warnings: Vec<String>,
}

impl Joined {
    fn new(info: SessionInfo, rows: SessionRows) -> Self {
        let earlier = SessionRows::new(if rows.is_v1() { &v2::GENERATION } else { &v1::GENERATION });
        Self { info, rows, earlier, warnings: Vec::new() }
    }

    /// What the database has of the session; nothing if the sieve holds all of it back.
    pub fn load(db: &Db, id: &str, sieve: Option<&Sieve>) -> Result<Option<Self>> {
        let Some(generation) = db.generation_of(id)? else { return Ok(None) };
        let mut rows = SessionRows::new(generation);
        if !rows.load(db, id, sieve)? {
            return Ok(None);
        }
        Ok(sessions::info(db, id)?.map(|info| Self::new(info, rows)))
    }

    /// A session that no database has, with nothing of it yet.
    pub fn gone(info: SessionInfo) -> Self {
        Self::new(info, SessionRows::new(&v2::GENERATION))
    }

    /// Adds the session's entries, which come oldest first.
    pub fn join(mut self, entries: &[Archived]) -> Result<Self> {
        let is_live = !self.rows.session.is_empty();
        for entry in entries.iter().rev() {
            let is_early_trim = entry.change == Change::TrimSession && entry.layout == v1::GENERATION.name;
            let origin = if is_early_trim { Origin::TrimmedAsV1 } else { Origin::Archive };
            let read = entry.read(|record| {
                if let Record::Row(row) = record {
                    self.rows.add_archived(&row, origin);
                    self.earlier.add_archived(&row, origin);
                }
                Ok(())
            });
            match read {
                Err(error) if !is_live && self.rows.messages.is_empty() && self.earlier.messages.is_empty() => {
                    return Err(error);
                }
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
        // 1.19 fills the 2.x table of messages too, so the session's own row decides where there is one.
        if self.rows.session.is_empty() && (!self.earlier.session.is_empty() || self.rows.messages.is_empty()) {
            std::mem::swap(&mut self.rows, &mut self.earlier);
        }
        self.earlier
            .messages
            .retain(|id, row| row.origin == Origin::TrimmedAsV1 && !self.rows.messages.contains_key(id));
        Ok(self)
    }

    pub fn into_conversation(self, sieve: &Sieve) -> Conversation {
        let mut conversation = Conversation {
            agent: AgentId::Opencode.name(),
            session: self.info,
            warnings: self.warnings,
            ..Conversation::default()
        };
        let (mut decoder, mut index, mut unreadable) = (Decoder::new(sieve), Index::default(), 0_u64);
        conversation.reported = decode::reported(index.parse(&export::info(&self.rows)).unwrap_or_default());
        conversation.reported.version = self.rows.session.get("version").map(Cell::string);
        for rows in [&self.earlier, &self.rows] {
            for (id, row, parts) in rows.in_order() {
                let json = index.parse(row.data.bytes()).inspect_err(|_| unreadable += 1).unwrap_or_default();
                let mut message = if rows.is_v1() {
                    decoder.v1_message(id.into(), json)
                } else {
                    decoder.v2_message(id.into(), &row.kind, json)
                };
                // As in OpenCode, parts that 2.x stores apart stand in for the row's own.
                if !rows.is_v1() && !parts.is_empty() {
                    message.parts.clear();
                }
                for part in parts {
                    let json: Json =
                        index.parse(part.data.bytes()).inspect_err(|_| unreadable += 1).unwrap_or_default();
                    match (json.exists(), rows.is_v1()) {
                        (false, _) => {}
                        (true, true) => decoder.v1_part(&mut message, json),
                        (true, false) => decoder.v2_part(&mut message, json),
                    }
                }
                conversation.archived_messages += usize::from(row.origin != Origin::Database);
                conversation.messages.push(message);
            }
        }
        if unreadable > 0 {
            conversation.warnings.push(format!("the JSON of {} cannot be read", counted(unreadable, "row")));
        }
        conversation.session.messages = conversation.messages.len() as u64;
        decoder.finish(&mut conversation);
        conversation
    }
}
