//! Queries about the sessions of a database: which there are, what they are called, when they were last used, and how
//! large they are.

use std::collections::HashSet;

use anyhow::Result;
use rusqlite::OptionalExtension;

use super::database::Db;
use super::generations::{GENERATIONS, Generation, v1, v2};
use crate::archive::SAMPLE_BYTES;
use crate::model::units::{self, Millis};
use crate::model::{Rows, SessionInfo, clock};
use crate::sqlite::{self, lossy, unsigned};

pub use super::holds::holds;

/// The tables whose rows belong to the session in their `session_id`. Foreign keys may lead to more.
pub const OWNED_TABLES: [&str; 14] = [
    "message",
    "part",
    "todo",
    "session_share",
    "session_input",
    "session_context_epoch",
    "session_message",
    "session_part",
    "session_inbox",
    "instruction_entry",
    "instruction_state",
    "blob_ref",
    "schedule",
    "job",
];

/// The generation in whose table of messages 1.19 keeps what is said through its `/api` routes. The session itself is
/// one of 1.x, and may have ordinary messages too.
pub static API: &Generation = &v2::GENERATION;

/// A row of this many bytes or more is not loaded just to take a sample.
const LARGEST_SAMPLED_ROW: u32 = 1_000_000;

/// Whether the sessions of that generation may have messages of the `/api` routes here. The upgrade to 2.x drops them.
pub fn has_api_messages(db: &Db, generation: &Generation) -> Result<bool> {
    let is_1x = *generation == v1::GENERATION && !db.has(API);
    Ok(is_1x && db.schema.has_columns(API.messages, &["id", "session_id", "type", "seq", "time_updated", "data"])?)
}

/// The generations whose table of messages holds the sessions of `generation` in this database.
pub fn message_layouts(db: &Db, generation: &'static Generation) -> Result<Vec<&'static Generation>> {
    Ok(if has_api_messages(db, generation)? { vec![generation, API] } else { vec![generation] })
}

/// Returns the tables that hold messages in this database.
pub fn message_tables(db: &Db) -> Result<Vec<&'static str>> {
    let mut tables = Vec::new();
    for generation in &db.generations {
        tables.extend(message_layouts(db, generation)?.iter().map(|layout| layout.messages));
    }
    Ok(tables)
}

/// Returns the ids of the sessions that the user has archived inside OpenCode.
pub fn shelved(db: &Db) -> Result<HashSet<String>> {
    let table = db.current().sessions;
    let time_archived = db.schema.column_or_null(table, "time_archived")?;
    let sql = format!("SELECT id FROM {table} WHERE {time_archived} > 0");
    Ok(sqlite::strings(db.connection, &sql, [])?)
}

/// Returns the ids of the sessions that have no message from the user or the assistant. 2.x also stores a change of
/// model or agent as a message, which does not count.
pub fn without_speech(db: &Db) -> Result<HashSet<String>> {
    let mut conditions = Vec::new();
    for table in message_tables(db)? {
        let has_types = db.schema.has_columns(table, &["type"])?;
        let is_speech = if has_types { "type IN ('user', 'assistant')" } else { "true" };
        conditions.push(format!("NOT EXISTS (SELECT 1 FROM {table} WHERE session_id = own.id AND {is_speech})"));
    }
    let sql = format!("SELECT id FROM ({}) own WHERE {}", select_ids(db, "id IS NOT NULL"), conditions.join(" AND "));
    Ok(sqlite::strings(db.connection, &sql, [])?)
}

/// Returns the ids of all sessions, sorted.
pub fn ids(db: &Db) -> Result<Vec<String>> {
    let sql = format!("{} ORDER BY 1", select_ids(db, "id IS NOT NULL"));
    Ok(sqlite::strings(db.connection, &sql, [])?)
}

/// Returns the ids of the sessions whose parent is the session `id`.
pub fn children(db: &Db, id: &str) -> Result<Vec<String>> {
    let sql = select_ids(db, "parent_id = ?1");
    Ok(sqlite::strings(db.connection, &sql, [id])?)
}

/// SQL for the ids of the sessions that meet `condition` in any generation, each id once.
fn select_ids(db: &Db, condition: &str) -> String {
    let mut selects = Vec::new();
    for generation in &db.generations {
        selects.push(format!("SELECT id FROM {} WHERE {condition}", generation.sessions));
    }
    selects.join(" UNION ")
}

/// Describes every session, in the order of their ids.
pub fn infos(db: &Db) -> Result<Vec<SessionInfo>> {
    let mut found = Vec::new();
    for id in ids(db)? {
        found.extend(info(db, &id)?);
    }
    Ok(found)
}

/// Describes the session as the newest generation that has it does. Its last activity is the latest in any generation.
pub fn info(db: &Db, id: &str) -> Result<Option<SessionInfo>> {
    let worktree = if db.schema.has_columns("project", &["id", "worktree"])? {
        "(SELECT nullif(worktree, '/') FROM project WHERE project.id = project_id)"
    } else {
        "NULL"
    };
    let mut newest = None;
    let mut last_active = 0;
    for generation in &db.generations {
        if let Some(info) = info_in(db, generation, worktree, id)? {
            last_active = last_active.max(info.last_active);
            newest = Some(info);
        }
    }
    let Some(mut info) = newest else { return Ok(None) };
    info.last_active = last_active.max(last_message_time(db, id)?);
    Ok(Some(info))
}

/// Reads the session's row in one generation. `worktree` is SQL for the folder of its project.
fn info_in(db: &Db, generation: &Generation, worktree: &str, id: &str) -> Result<Option<SessionInfo>> {
    let mut messages = format!("(SELECT count(*) FROM {} WHERE session_id = ?1)", generation.messages);
    if has_api_messages(db, generation)? {
        let is_message = "type NOT IN ('agent-switched', 'model-switched')";
        messages += &format!(" + (SELECT count(*) FROM {} WHERE session_id = ?1 AND {is_message})", API.messages);
    }
    let sql = format!(
        "SELECT title, coalesce({worktree}, directory), project_id, nullif(parent_id, ''), CAST(time_updated AS INTEGER),
                {messages} FROM {} WHERE id = ?1",
        generation.sessions
    );
    let mut statement = db.connection.prepare_cached(&sql)?;
    Ok(statement.query_row([id], |row| read_info(id, row)).optional()?)
}

fn read_info(id: &str, row: &rusqlite::Row) -> rusqlite::Result<SessionInfo> {
    Ok(SessionInfo {
        id: id.into(),
        title: lossy(row, 0)?.unwrap_or_default(),
        project: lossy(row, 1)?.unwrap_or_default(),
        project_id: lossy(row, 2)?.unwrap_or_default(),
        parent: lossy(row, 3)?,
        last_active: row.get::<_, Option<Millis>>(4)?.unwrap_or(0),
        messages: unsigned(row, 5)?,
    })
}

/// Returns when a message of the session was last written, or 0 if it has none.
fn last_message_time(db: &Db, id: &str) -> Result<Millis> {
    let mut latest = 0;
    // The tables of all generations count, because 1.19 fills `session_message` too, for its experimental API.
    for generation in GENERATIONS {
        let table = generation.messages;
        if db.schema.has_columns(table, &["session_id", "time_created", "time_updated"])? {
            let sql = format!(
                "SELECT max(max(CAST(time_created AS INTEGER), CAST(time_updated AS INTEGER))) FROM {table} WHERE session_id = ?1"
            );
            let time = sqlite::count(db.connection, &sql, [id])?.cast_signed();
            latest = latest.max(time);
        }
    }
    Ok(latest)
}

/// Returns when any session was last used. If that was recently, it may return a slightly earlier time.
pub fn last_activity(db: &Db) -> Result<Option<Millis>> {
    // This is asked at every start, and the last row of a table is nearly always recent. That saves reading them all.
    if let Some(time) = latest_update(db, "ORDER BY rowid DESC LIMIT 1")? {
        let is_recent = clock::silent_since(Some(time), units::now()).is_none();
        if is_recent {
            return Ok(Some(time));
        }
    }
    latest_update(db, "")
}

/// Returns the latest time of update among sessions and messages. The SQL `clause` may limit the rows that are read.
fn latest_update(db: &Db, clause: &str) -> Result<Option<Millis>> {
    let mut latest = None;
    let session_tables = db.generations.iter().map(|generation| generation.sessions);
    for table in session_tables.chain(message_tables(db)?) {
        let sql = format!("SELECT max(CAST(time_updated AS INTEGER)) FROM (SELECT time_updated FROM {table} {clause})");
        let time: Option<Millis> = db.connection.query_row(&sql, [], |row| row.get(0))?;
        latest = latest.max(time);
    }
    Ok(latest.filter(|time| *time > 0))
}

/// Measures the rows of every session, without its events. It calls `add` with a session's id and its rows in one table.
/// The bytes of a blob are divided equally among its users.
pub fn measure(db: &Db, mut add: impl FnMut(&str, Rows)) -> Result<()> {
    for sql in size_queries(db)? {
        let mut statement = db.connection.prepare(&sql)?;
        let mut rows = statement.raw_query();
        while let Some(row) = rows.next()? {
            let session = lossy(row, 0)?.unwrap_or_default();
            add(&session, Rows { count: unsigned(row, 1)?, bytes: unsigned(row, 2)? });
        }
    }
    Ok(())
}

/// Returns a query for each table that holds data of sessions. Each yields session ids with a number of rows and bytes.
fn size_queries(db: &Db) -> Result<Vec<String>> {
    let mut queries = Vec::new();
    for generation in &db.generations {
        if let Some(query) = size_query(db, generation.sessions, "id")? {
            queries.push(query);
        }
    }
    for table in OWNED_TABLES {
        if let Some(query) = size_query(db, table, "session_id")? {
            queries.push(query);
        }
    }
    if has_blobs(db)? {
        queries.push(
            "SELECT session_id, 0, sum(octet_length(data) / (SELECT count(*) FROM blob_ref user WHERE user.hash = blob.hash))
             FROM blob_ref JOIN blob USING (hash) GROUP BY 1"
                .into(),
        );
    }
    Ok(queries)
}

/// Returns the query that measures one table, unless this database lacks the table or the column.
fn size_query(db: &Db, table: &str, session_column: &str) -> Result<Option<String>> {
    if !db.schema.has_columns(table, &[session_column])? {
        return Ok(None);
    }
    let row_size = &db.schema.table(table)?.row_size;
    Ok(Some(format!("SELECT {session_column}, count(*), sum({row_size}) FROM {table} GROUP BY 1")))
}

/// Returns the first bytes of the session's content, from which to estimate how well it compresses.
pub fn sample(db: &Db, id: &str) -> Result<Vec<u8>> {
    let mut sample = Vec::new();
    for generation in &db.generations {
        add_to_sample(db, generation.parts, id, &mut sample)?;
        for layout in message_layouts(db, generation)? {
            add_to_sample(db, layout.messages, id, &mut sample)?;
        }
    }
    Ok(sample)
}

/// Appends the session's rows in `table` to the sample, until that is large enough.
fn add_to_sample(db: &Db, table: &str, id: &str, sample: &mut Vec<u8>) -> Result<()> {
    if !db.schema.has_columns(table, &["id", "session_id", "data"])? {
        return Ok(());
    }
    let sql =
        format!("SELECT id || data FROM {table} WHERE session_id = ?1 AND octet_length(data) < {LARGEST_SAMPLED_ROW}");
    let mut statement = db.connection.prepare_cached(&sql)?;
    let mut rows = statement.query([id])?;
    while let Some(row) = rows.next()? {
        if sample.len() >= SAMPLE_BYTES {
            break;
        }
        sample.extend(row.get_ref(0)?.as_bytes().unwrap_or_default());
    }
    Ok(())
}

/// Whether the database has the tables in which 2.x stores attachments apart from their messages.
pub fn has_blobs(db: &Db) -> Result<bool> {
    Ok(db.schema.has_columns("blob", &["hash", "data"])?
        && db.schema.has_columns("blob_ref", &["session_id", "message_id", "hash"])?)
}

/// Returns the session's title, or an empty text if there is no such session.
pub fn title(db: &Db, id: &str) -> Result<String> {
    let Some(generation) = db.generation_of(id)? else { return Ok(String::new()) };
    let sql = format!("SELECT title FROM {} WHERE id = ?1", generation.sessions);
    Ok(sqlite::strings(db.connection, &sql, [id])?)
}
