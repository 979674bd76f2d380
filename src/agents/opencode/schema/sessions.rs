//! Each session's name, activity and size, and what holds it back from deletion.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use rusqlite::OptionalExtension;

use super::database::Db;
use super::facts::Hold;
use super::generations::GENERATIONS;
use crate::model::units::{self, Millis};
use crate::model::{Rows, SessionInfo, clock};
use crate::sqlite::{self, collect, lossy, unsigned};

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

/// Stands for each generation's table of sessions.
const OWN_ROW: &str = "";

/// A session is held if one of these tables has a row for it: table, its column for the session, the column
/// that the test needs, the test, and why.
const HOLDS: [(&str, &str, &str, &str, Hold); 10] = [
    (OWN_ROW, "id", "share_url", "share_url <> ''", Hold::Shared),
    ("session_share", "session_id", "session_id", "true", Hold::Shared),
    (OWN_ROW, "id", "workspace_id", "workspace_id IS NOT NULL", Hold::BoundToWorkspace),
    ("event_sequence", "aggregate_id", "owner_id", "owner_id IS NOT NULL", Hold::BoundToWorkspace),
    ("schedule", "session_id", "status", "status = 'active'", Hold::WorkAhead),
    ("session_inbox", "session_id", "session_id", "true", Hold::WorkAhead),
    ("session_input", "session_id", "promoted_seq", "promoted_seq IS NULL", Hold::WorkAhead),
    (OWN_ROW, "id", "time_suspended", "time_suspended IS NOT NULL", Hold::WorkAhead),
    ("job", "session_id", "status", "status NOT IN ('completed', 'error', 'cancelled')", Hold::WorkAhead),
    ("job", "child_session_id", "status", "status NOT IN ('completed', 'error', 'cancelled')", Hold::WorkAhead),
];

/// Why each held session is held; of all sessions, or of `only` one.
pub fn holds(db: &Db, only: Option<&str>) -> Result<HashMap<String, Hold>> {
    let mut held = HashMap::new();
    for (table, session, column, test, why) in HOLDS {
        let tables =
            if table == OWN_ROW { db.generations.iter().map(|one| one.sessions).collect() } else { vec![table] };
        let filter = only.map_or("?1 IS NULL".into(), |_| format!("{session} = ?1"));
        for table in tables {
            if db.schema.has_columns(table, &[session, column])? {
                let sql = format!("SELECT {session} FROM {table} WHERE {filter} AND {test}");
                for id in sqlite::strings::<Vec<_>>(db.connection, &sql, [only])? {
                    held.entry(id).or_insert(why);
                }
            }
        }
    }
    Ok(held)
}

/// Those that the user has archived inside OpenCode.
pub fn shelved(db: &Db) -> Result<HashSet<String>> {
    let table = db.current().sessions;
    let sql = format!("SELECT id FROM {table} WHERE {} > 0", db.schema.column_or_null(table, "time_archived")?);
    Ok(sqlite::strings(db.connection, &sql, [])?)
}

/// Those in which something was said. 2.x also stores a change of model or agent as a message.
pub fn spoken_in(db: &Db) -> Result<HashSet<String>> {
    let mut ids = HashSet::new();
    for generation in &db.generations {
        let has_types = db.schema.has_columns(generation.messages, &["type"])?;
        let is_speech = if has_types { "type IN ('user', 'assistant')" } else { "true" };
        let sql = format!(
            "SELECT id FROM {} own WHERE EXISTS (SELECT 1 FROM {} WHERE session_id = own.id AND {is_speech})",
            generation.sessions, generation.messages
        );
        ids.extend(sqlite::strings::<Vec<_>>(db.connection, &sql, [])?);
    }
    Ok(ids)
}

pub fn ids(db: &Db) -> Result<Vec<String>> {
    let selects: Vec<_> = db
        .generations
        .iter()
        .map(|generation| format!("SELECT id FROM {} WHERE id IS NOT NULL", generation.sessions))
        .collect();
    Ok(sqlite::strings(db.connection, &format!("{} ORDER BY 1", selects.join(" UNION ")), [])?)
}

/// The session as its newest generation has it, with its last activity in any.
pub fn info(db: &Db, id: &str) -> Result<Option<SessionInfo>> {
    let worktree = if db.schema.has_columns("project", &["id", "worktree"])? {
        "(SELECT nullif(worktree, '/') FROM project WHERE project.id = project_id)"
    } else {
        "NULL"
    };
    let mut found: Option<SessionInfo> = None;
    for generation in &db.generations {
        let sql = format!(
            "SELECT title, coalesce({worktree}, directory), project_id, nullif(parent_id, ''), CAST(time_updated AS INTEGER),
                    (SELECT count(*) FROM {} WHERE session_id = ?1) FROM {} WHERE id = ?1",
            generation.messages, generation.sessions
        );
        let earlier = found.as_ref().map_or(0, |older| older.last_active);
        let read = |row: &rusqlite::Row| {
            Ok(SessionInfo {
                id: id.into(),
                title: lossy(row, 0)?.unwrap_or_default(),
                project: lossy(row, 1)?.unwrap_or_default(),
                project_id: lossy(row, 2)?.unwrap_or_default(),
                parent: lossy(row, 3)?,
                last_active: row.get::<_, Option<Millis>>(4)?.unwrap_or(0).max(earlier),
                messages: unsigned(row, 5)?,
            })
        };
        found = db.connection.prepare_cached(&sql)?.query_row([id], read).optional()?.or(found);
    }
    let Some(mut info) = found else { return Ok(None) };
    // 1.19 fills `session_message` too, for its experimental API.
    for table in GENERATIONS.iter().map(|generation| generation.messages) {
        if db.schema.has_columns(table, &["session_id", "time_created", "time_updated"])? {
            let sql = format!(
                "SELECT max(max(CAST(time_created AS INTEGER), CAST(time_updated AS INTEGER))) FROM {table} WHERE session_id = ?1"
            );
            info.last_active = info.last_active.max(sqlite::count(db.connection, &sql, [id])?.cast_signed());
        }
    }
    Ok(Some(info))
}

/// When a session was last used, or a recent time at which one was.
pub fn last_activity(db: &Db) -> Result<Option<Millis>> {
    let latest = |rows: &str| -> Result<Option<Millis>> {
        let mut latest = None;
        for table in db.generations.iter().flat_map(|generation| [generation.sessions, generation.messages]) {
            let sql =
                format!("SELECT max(CAST(time_updated AS INTEGER)) FROM (SELECT time_updated FROM {table} {rows})");
            latest = latest.max(db.connection.query_row(&sql, [], |row| row.get(0))?);
        }
        Ok(latest.filter(|time| *time > 0))
    };
    // The last row is nearly always recent, and every start asks.
    match latest("ORDER BY rowid DESC LIMIT 1")? {
        Some(time) if clock::silent_since(Some(time), units::now()).is_none() => Ok(Some(time)),
        _ => latest(""),
    }
}

pub fn children(db: &Db, id: &str) -> Result<Vec<String>> {
    let selects: Vec<_> = db
        .generations
        .iter()
        .map(|generation| format!("SELECT id FROM {} WHERE parent_id = ?1", generation.sessions))
        .collect();
    Ok(sqlite::strings(db.connection, &selects.join(" UNION "), [id])?)
}

/// The rows of every session, without its events. A blob counts in equal shares for those that use it.
pub fn sizes(db: &Db) -> Result<BTreeMap<String, Rows>> {
    let own_rows = db.generations.iter().map(|generation| (generation.sessions, "id"));
    let mut queries = Vec::new();
    for (table, session) in own_rows.chain(OWNED_TABLES.map(|table| (table, "session_id"))) {
        if db.schema.has_columns(table, &[session])? {
            queries.push(format!(
                "SELECT {session}, count(*), sum({}) FROM {table} GROUP BY 1",
                db.schema.table(table)?.row_size
            ));
        }
    }
    if has_blobs(db)? {
        queries.push(
            "SELECT session_id, 0, sum(octet_length(data) / (SELECT count(*) FROM blob_ref user WHERE user.hash = blob.hash))
             FROM blob_ref JOIN blob USING (hash) GROUP BY 1"
                .into(),
        );
    }
    let mut sizes: BTreeMap<String, Rows> = BTreeMap::new();
    for sql in queries {
        let read = |row: &rusqlite::Row| {
            Ok((lossy(row, 0)?.unwrap_or_default(), Rows { count: unsigned(row, 1)?, bytes: unsigned(row, 2)? }))
        };
        for (id, rows) in collect::<_, Vec<_>>(db.connection, &sql, [], read)? {
            *sizes.entry(id).or_default() += rows;
        }
    }
    Ok(sizes)
}

/// The start of what the session holds, to see how it compresses. A giant row is not loaded for that.
pub fn sample(db: &Db, id: &str) -> Result<Vec<u8>> {
    let mut sample = Vec::new();
    for table in db.generations.iter().flat_map(|generation| [generation.parts, generation.messages]) {
        if db.schema.has_columns(table, &["id", "session_id", "data"])? {
            let sql = format!("SELECT id || data FROM {table} WHERE session_id = ?1 AND octet_length(data) < 1000000");
            let mut statement = db.connection.prepare_cached(&sql)?;
            let mut rows = statement.query([id])?;
            while let Some(row) = rows.next()?.filter(|_| sample.len() < crate::archive::SAMPLE_BYTES) {
                sample.extend(row.get_ref(0)?.as_bytes().unwrap_or_default());
            }
        }
    }
    Ok(sample)
}

pub fn has_blobs(db: &Db) -> Result<bool> {
    Ok(db.schema.has_columns("blob", &["hash", "data"])?
        && db.schema.has_columns("blob_ref", &["session_id", "message_id", "hash"])?)
}

pub fn title(db: &Db, id: &str) -> Result<String> {
    let Some(generation) = db.generation_of(id)? else { return Ok(String::new()) };
    Ok(sqlite::strings(db.connection, &format!("SELECT title FROM {} WHERE id = ?1", generation.sessions), [id])?)
}
