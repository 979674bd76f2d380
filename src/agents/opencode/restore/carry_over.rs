//! Bringing a 1.x session into the tables of 2.x, without the import that would replace every other one.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use rusqlite::types::Value;

use super::conversion::{Conversion, Converted, convert};
use crate::agents::opencode::reading::live::LiveMessages;
use crate::agents::opencode::removal::ATTACHMENT_NOTE;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::documents::{Row, project, stored};
use crate::agents::opencode::schema::generations::GENERATIONS;
use crate::agents::opencode::schema::rows::{Cell, Origin, SessionRows, Stored};
use crate::archive::{Archived, Record};
use crate::model::Problem;
use crate::model::text::counted;
use crate::sqlite::rows::{Misfits, insert_missing};

/// The columns of a session that mean the same in both. A pending revert and the permissions do not.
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
#[derive(Default)]
pub struct OldRows {
    /// Its own row; empty if that is gone.
    session: BTreeMap<String, Cell>,
    messages: Vec<Stored>,
}

impl OldRows {
    pub fn bytes(&self) -> u64 {
        let cells = self.messages.iter().flat_map(|it| it.parts.iter().map(|part| &part.data).chain([&it.row.data]));
        cells.map(|cell| cell.bytes().len() as u64).sum()
    }
}

/// The 1.x rows of the session in `source`, with those of the `entries`, which come newest first.
pub fn old_rows(source: &Db, id: &str, entries: &[&Archived]) -> Result<OldRows> {
    let (mut rows, mut live) = (SessionRows::new(GENERATIONS[0]), None);
    if source.holds_in(GENERATIONS[0], id)? {
        rows.load_own_row(source, id)?;
        live = Some(LiveMessages::load(source, None, id, GENERATIONS[0], None)?);
    }
    for entry in entries {
        entry.read(|record| {
            if let Record::Row(row) = record {
                rows.add_archived(&row, Origin::Archive);
            }
            Ok(())
        })?;
    }
    live.iter().flat_map(LiveMessages::ids).for_each(|id| _ = rows.messages.remove(&id));
    let mut old = OldRows { session: std::mem::take(&mut rows.session), ..OldRows::default() };
    rows.each_message(live, |_, message| {
        old.messages.push(message);
        Ok(())
    })?;
    Ok(old)
}

/// Inside the caller's transaction. To a session that 2.x has, it adds only what the archive took before the import.
pub fn carry_over(db: &Db, id: &str, rows: &OldRows) -> Result<Vec<Problem>> {
    let is_new = !db.holds_in(db.current(), id)?;
    let conversion = convert(&rows.messages, is_new);
    if is_new {
        ensure!(!rows.session.is_empty(), super::rest_is_gone(id));
        add_session(db, rows, &conversion)?;
    }
    let (mut missing, mut is_before_all) = (Vec::new(), true);
    for message in &conversion.messages {
        if db.exists("SELECT 1 FROM session_message WHERE id = ?1", &message.id)? {
            let sql = "UPDATE session_message SET data = ?2 WHERE id = ?1 AND instr(data, ?3) AND NOT instr(?2, ?3)";
            db.connection.prepare_cached(sql)?.execute((&message.id, stored(&message.data), ATTACHMENT_NOTE))?;
            ensure!(!is_new, "another session has its message {}", message.id);
            is_before_all = false;
        } else if is_new || (is_before_all && message.origin != Origin::Database) {
            missing.push(message);
        }
    }
    add_messages(db, id, &missing, is_new)?;
    let mut warnings = vec![Problem::new("Undo of the turns that come from 1.x leaves your files as they are")];
    if conversion.unreadable > 0 {
        let rows = counted(conversion.unreadable, "row");
        warnings.push(Problem::new(format!("{id} is back without {rows} whose JSON cannot be read")));
    }
    Ok(warnings)
}

fn insert(db: &Db, table: &str, row: &Row) -> Result<()> {
    let mut misfits = Misfits::default();
    insert_missing(&db.schema, table, None, &row.columns(), &mut misfits)?;
    misfits.verdict().map(drop)
}

fn add_session(db: &Db, rows: &OldRows, conversion: &Conversion) -> Result<()> {
    let value = |column| match (rows.session.get(column), column) {
        (Some(Cell::Number(number)), _) => Value::Real(*number),
        (Some(text @ Cell::Text(_)), _) => text.string().into(),
        (_, "agent") => conversion.agent.clone().into(),
        (_, "model") => stored(&conversion.model),
        _ => Value::Null,
    };
    let session = Row::of(SESSION_COLUMNS.map(|column| (column, value(column))));
    insert(db, "project", &project(session.text("project_id"), session.text("directory")))?;
    insert(db, db.current().sessions, &session)
}

/// Earlier messages get numbers below the first one's, so no row that 2.x has written is touched.
fn add_messages(db: &Db, id: &str, messages: &[&Converted], is_new: bool) -> Result<()> {
    let sql = "SELECT min(0, coalesce(min(seq), 0)) FROM session_message WHERE session_id = ?1";
    let (lowest, count) = (db.connection.query_row(sql, [id], |row| row.get::<_, i64>(0))?, messages.len() as i64);
    let first = if is_new { 0 } else { lowest - count };
    for (seq, message) in (first..).zip(messages) {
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
    let sql =
        "INSERT INTO event_sequence (aggregate_id, seq) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET seq = max(seq, ?2)";
    db.connection.execute(sql, (id, first + count - 1))?;
    Ok(())
}
