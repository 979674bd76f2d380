//! Brings one session of 1.x into the tables of 2.x.
//!
//! OpenCode's own import cannot be used for that, because it would replace every other session too.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Result, ensure};
use rusqlite::types::Value;

use super::conversion::{Conversion, Converted, Extent, convert};
use super::facts::RestoreFact;
use super::gaps::{self, ArchivedMessages};
use super::numbering;
use crate::agents::opencode::reading::live::LiveMessages;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::documents::{Row, project, stored};
use crate::agents::opencode::schema::generations::GENERATIONS;
use crate::agents::opencode::schema::rows::{Cell, Origin, SessionRows, Stored};
use crate::archive::{Archive, Archived, Record, Status};
use crate::model::{Change, Failure, Problem};
use crate::sqlite::rows::{Misfits, insert_missing};

/// The columns of a session that mean the same in 1.x and 2.x. A pending revert and the permissions do not.
const SESSION_COLUMNS: [&str; 22] = [
    "id",
    "project_id",
    "workspace_id",
    "parent_id",
    "slug",
    "directory",
    "path",
    "title",
    "version",
    "share_url",
    "metadata",
    "cost",
    "tokens_input",
    "tokens_output",
    "tokens_reasoning",
    "tokens_cache_read",
    "tokens_cache_write",
    "agent",
    "model",
    "time_created",
    "time_updated",
    "time_archived",
];

/// A session as 1.x had it.
pub struct OldRows {
    /// The row of the session itself, by column. It is empty if that row is gone.
    pub(super) session: BTreeMap<String, Cell>,
    pub(super) messages: Vec<Stored>,
    /// Which messages the entries that are being restored have content of.
    pub(super) archived: ArchivedMessages,
}

impl OldRows {
    pub(super) fn message_ids(&self) -> HashSet<&str> {
        self.messages.iter().map(|message| message.id.as_str()).collect()
    }

    /// The size of the JSON of all messages and parts.
    pub fn bytes(&self) -> u64 {
        let mut bytes = 0;
        for message in &self.messages {
            bytes += message.row.data.bytes().len() as u64;
            for part in &message.parts {
                bytes += part.data.bytes().len() as u64;
            }
        }
        bytes
    }
}

/// The archive's entries with 1.x rows that 2.x has already: those that were restored before, and dropped old copies.
///
/// A 2.x message is converted from all of its parts, so an entry with one of them needs these for the others.
pub struct EarlierEntries<'a> {
    archive: &'a Archive,
    /// By the id of the session. They are read when they are first needed.
    by_session: OnceCell<HashMap<String, Vec<Archived>>>,
}

impl<'a> EarlierEntries<'a> {
    pub fn in_archive(archive: &'a Archive) -> Self {
        Self { archive, by_session: OnceCell::new() }
    }

    /// Those of the session that `entry` is from.
    pub fn of(&self, entry: &Archived) -> Result<&[Archived]> {
        if self.by_session.get().is_none() {
            let found = self.read(&entry.agent)?;
            self.by_session.get_or_init(|| found);
        }
        let entries = self.by_session.get().and_then(|by_session| by_session.get(&entry.session.id));
        Ok(entries.map_or(&[], Vec::as_slice))
    }

    fn read(&self, agent: &str) -> Result<HashMap<String, Vec<Archived>>> {
        let mut by_session: HashMap<String, Vec<Archived>> = HashMap::new();
        let (entries, _) = self.archive.entries()?;
        for entry in entries {
            let is_restored = entry.status == Status::Restored && entry.layout == GENERATIONS[0].name;
            let is_in_2x = (is_restored && entry.change != Change::Relocate) || entry.change == Change::DropImported;
            if is_in_2x && entry.agent == agent && entry.content.is_some() {
                by_session.entry(entry.session.id.clone()).or_default().push(entry);
            }
        }
        Ok(by_session)
    }
}

/// Joins the 1.x rows of the session in `source` with those of the `entries`.
pub fn old_rows(source: &Db, id: &str, entries: &[&Archived]) -> Result<OldRows> {
    old_rows_with(source, id, entries, &[])
}

/// Does what [`old_rows`] does, and completes the messages with the rows of the `earlier` entries.
pub fn old_rows_with(source: &Db, id: &str, entries: &[&Archived], earlier: &[Archived]) -> Result<OldRows> {
    let v1 = GENERATIONS[0];
    let mut rows = SessionRows::new(v1);
    let mut live = None;
    if source.holds_in(v1, id)? {
        rows.load_own_row(source, id)?;
        live = Some(LiveMessages::load(source, None, id, v1, None)?);
    }
    let mut archived = ArchivedMessages::for_entries(entries.len());
    let wanted = entries.iter().enumerate().map(|(index, entry)| (*entry, Some(index)));
    let mut newest_first: Vec<_> = wanted.chain(earlier.iter().map(|entry| (entry, None))).collect();
    newest_first.sort_by(|(a, _), (b, _)| (&b.volume, b.position).cmp(&(&a.volume, a.position)));
    for (entry, index) in newest_first {
        entry.read(|record| {
            let Record::Row(mut row) = record else { return Ok(()) };
            rows.add_archived(&row, Origin::Archive);
            if let Some(index) = index {
                archived.add(source, index, entry, &row)?;
            }
            // An edited part may have been lost since, and then there is no edit to take back.
            if row.note.changed.is_some() && gaps::is_missing_part(source, &row)? {
                row.note.changed = None;
                rows.add_archived(&row, Origin::Archive);
            }
            Ok(())
        })?;
    }
    // Where both have a message, the database has the newer version.
    if let Some(live) = &live {
        for message_id in live.ids() {
            rows.messages.remove(&message_id);
        }
    }
    let session = std::mem::take(&mut rows.session);
    let mut messages = Vec::new();
    rows.each_message(live, |_, message| {
        messages.push(message);
        Ok(())
    })?;
    Ok(OldRows { session, messages, archived })
}

/// Converts the rows and writes them into the 2.x tables, inside the caller's transaction. Returns warnings.
///
/// If 2.x has the session already, it gets only what it lacks of the archive's entries.
pub fn carry_over(db: &Db, id: &str, rows: &OldRows) -> Result<Vec<Problem>> {
    let extent = if db.holds_in(db.current(), id)? { Extent::EarlierMessages } else { Extent::WholeSession };
    let conversion = convert(&rows.messages, extent);
    match extent {
        Extent::WholeSession => add_whole_session(db, id, rows, &conversion)?,
        Extent::EarlierMessages => gaps::fill(db, id, rows, &conversion)?,
    }
    Ok(warnings_of(id, &conversion))
}

/// What the user should know about a converted session.
pub(super) fn warnings_of(id: &str, conversion: &Conversion) -> Vec<Problem> {
    let mut warnings = vec![Problem::of(RestoreFact::UndoOfConvertedTurnsIsDisarmed)];
    if conversion.unreadable > 0 {
        let left_out = RestoreFact::UnreadableRowsAreLeftOut { id: id.to_owned(), rows: conversion.unreadable };
        warnings.push(Problem::of(left_out));
    }
    warnings
}

pub(super) fn add_whole_session(db: &Db, id: &str, rows: &OldRows, conversion: &Conversion) -> Result<()> {
    ensure!(!rows.session.is_empty(), Problem::of(RestoreFact::RestOfSessionIsGone { id: id.to_owned() }));
    let session = Row::of(SESSION_COLUMNS.map(|column| (column, session_value(column, rows, conversion))));
    insert(db, "project", &project(session.text("project_id"), session.text("directory")))?;
    insert(db, db.current().sessions, &session)?;

    for (seq, message) in (0..).zip(&conversion.messages) {
        ensure!(!has_message(db, &message.id)?, Failure::MessageIsTaken(message.id.to_string()));
        insert_message(db, id, message, seq)?;
    }
    numbering::raise_counter(db, id, conversion.messages.len() as i64 - 1)
}

/// The value for a column of the 2.x session. One that names no agent or model gets those of its last prompt.
fn session_value(column: &str, rows: &OldRows, conversion: &Conversion) -> Value {
    match rows.session.get(column) {
        Some(Cell::Number(number)) => Value::Real(*number),
        Some(text @ Cell::Text(_)) => text.string().into(),
        _ => match column {
            "agent" => conversion.agent.clone().into(),
            "model" => stored(&conversion.model),
            _ => Value::Null,
        },
    }
}

pub(super) fn has_message(db: &Db, message_id: &str) -> Result<bool> {
    db.exists("SELECT 1 FROM session_message WHERE id = ?1", message_id)
}

pub(super) fn insert_message(db: &Db, session: &str, message: &Converted, seq: i64) -> Result<()> {
    let row = Row::of([
        ("id", message.id.clone().into()),
        ("session_id", session.to_owned().into()),
        ("type", message.kind.to_owned().into()),
        ("seq", seq.into()),
        ("time_created", message.time.into()),
        ("time_updated", message.time.into()),
        ("data", stored(&message.data)),
    ]);
    insert(db, db.current().messages, &row)
}

/// Inserts the row unless it is there already. Columns that this release of OpenCode lacks are left out.
fn insert(db: &Db, table: &str, row: &Row) -> Result<()> {
    let mut misfits = Misfits::default();
    insert_missing(&db.schema, table, None, &row.columns(), &mut misfits)?;
    misfits.verdict()?;
    Ok(())
}
