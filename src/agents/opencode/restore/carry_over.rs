//! Brings one session of 1.x into the tables of 2.x.
//!
//! OpenCode's own import cannot be used for that, because it would replace every other session too.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use rusqlite::types::Value;

use super::conversion::{Conversion, Converted, Extent, convert};
use super::facts::RestoreFact;
use crate::agents::opencode::reading::live::LiveMessages;
use crate::agents::opencode::removal::ATTACHMENT_NOTE;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::documents::{Row, project, stored};
use crate::agents::opencode::schema::generations::GENERATIONS;
use crate::agents::opencode::schema::rows::{Cell, Origin, SessionRows, Stored};
use crate::archive::{Archived, Record};
use crate::model::Problem;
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
    session: BTreeMap<String, Cell>,
    messages: Vec<Stored>,
}

impl OldRows {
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

/// Joins the 1.x rows of the session in `source` with those of the `entries`, which come newest first.
pub fn old_rows(source: &Db, id: &str, entries: &[&Archived]) -> Result<OldRows> {
    let v1 = GENERATIONS[0];
    let mut rows = SessionRows::new(v1);
    let mut live = None;
    if source.holds_in(v1, id)? {
        rows.load_own_row(source, id)?;
        live = Some(LiveMessages::load(source, None, id, v1, None)?);
    }
    for entry in entries {
        entry.read(|record| {
            if let Record::Row(row) = record {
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
    Ok(OldRows { session, messages })
}

/// Converts the rows and writes them into the 2.x tables, inside the caller's transaction. Returns warnings.
///
/// If 2.x has the session already, it gets only what the archive had taken from it before OpenCode's import.
pub fn carry_over(db: &Db, id: &str, rows: &OldRows) -> Result<Vec<Problem>> {
    let extent = if db.holds_in(db.current(), id)? { Extent::EarlierMessages } else { Extent::WholeSession };
    let conversion = convert(&rows.messages, extent);
    match extent {
        Extent::WholeSession => add_whole_session(db, id, rows, &conversion)?,
        Extent::EarlierMessages => add_earlier_messages(db, id, &conversion)?,
    }
    let mut warnings = vec![Problem::of(RestoreFact::UndoOfConvertedTurnsIsDisarmed)];
    if conversion.unreadable > 0 {
        let left_out = RestoreFact::UnreadableRowsAreLeftOut { id: id.to_owned(), rows: conversion.unreadable };
        warnings.push(Problem::of(left_out));
    }
    Ok(warnings)
}

fn add_whole_session(db: &Db, id: &str, rows: &OldRows, conversion: &Conversion) -> Result<()> {
    ensure!(!rows.session.is_empty(), Problem::of(RestoreFact::RestOfSessionIsGone { id: id.to_owned() }));
    let session = Row::of(SESSION_COLUMNS.map(|column| (column, session_value(column, rows, conversion))));
    insert(db, "project", &project(session.text("project_id"), session.text("directory")))?;
    insert(db, db.current().sessions, &session)?;

    for message in &conversion.messages {
        ensure!(!has_message(db, &message.id)?, "another session has its message {}", message.id);
    }
    let messages: Vec<&Converted> = conversion.messages.iter().collect();
    insert_messages(db, id, &messages, 0)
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

/// Adds the archived messages that come before all that 2.x has, and gives the others their attachments back.
fn add_earlier_messages(db: &Db, id: &str, conversion: &Conversion) -> Result<()> {
    let mut missing = Vec::new();
    let mut is_before_all_present = true;
    for message in &conversion.messages {
        if has_message(db, &message.id)? {
            restore_attachments(db, message)?;
            is_before_all_present = false;
        } else if is_before_all_present && message.origin != Origin::Database {
            missing.push(message);
        }
    }
    // They get numbers below that of the first message, so that no row that 2.x has written has to change.
    let sql = "SELECT min(0, coalesce(min(seq), 0)) FROM session_message WHERE session_id = ?1";
    let lowest_seq: i64 = db.connection.query_row(sql, [id], |row| row.get(0))?;
    insert_messages(db, id, &missing, lowest_seq - missing.len() as i64)
}

fn has_message(db: &Db, message_id: &str) -> Result<bool> {
    db.exists("SELECT 1 FROM session_message WHERE id = ?1", message_id)
}

/// Replaces the message that 2.x has, if that has a note in the place of an attachment and the converted one does not.
fn restore_attachments(db: &Db, message: &Converted) -> Result<()> {
    let sql = "UPDATE session_message SET data = ?2 WHERE id = ?1 AND instr(data, ?3) AND NOT instr(?2, ?3)";
    db.connection.prepare_cached(sql)?.execute((&message.id, stored(&message.data), ATTACHMENT_NOTE))?;
    Ok(())
}

/// Inserts the messages with sequence numbers from `first_seq` on.
fn insert_messages(db: &Db, id: &str, messages: &[&Converted], first_seq: i64) -> Result<()> {
    for (seq, message) in (first_seq..).zip(messages) {
        let row = Row::of([
            ("id", message.id.clone().into()),
            ("session_id", id.to_owned().into()),
            ("type", message.kind.to_owned().into()),
            ("seq", seq.into()),
            ("time_created", message.time.into()),
            ("time_updated", message.time.into()),
            ("data", stored(&message.data)),
        ]);
        insert(db, db.current().messages, &row)?;
    }
    // 2.x takes the number of its next message from this counter.
    let last_seq = first_seq + messages.len() as i64 - 1;
    let sql =
        "INSERT INTO event_sequence (aggregate_id, seq) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET seq = max(seq, ?2)";
    db.connection.execute(sql, (id, last_seq))?;
    Ok(())
}

/// Inserts the row unless it is there already. Columns that this release of OpenCode lacks are left out.
fn insert(db: &Db, table: &str, row: &Row) -> Result<()> {
    let mut misfits = Misfits::default();
    insert_missing(&db.schema, table, None, &row.columns(), &mut misfits)?;
    misfits.verdict()?;
    Ok(())
}
