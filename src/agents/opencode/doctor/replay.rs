//! Getting sessions, messages and parts back from the event log of 1.x, which has a copy of each update.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::Result;

use super::casualties::Fate;
use super::mend::Mending;
use crate::agents::opencode::database::Db;
use crate::agents::opencode::documents::{self, Row};
use crate::agents::opencode::events;
use crate::sqlite::{self, collect, lossy};
use crate::transcript::json::Index;

const TABLES: [&str; 3] = ["session", "message", "part"];

/// The rowid of the last event about each thing that no later event has removed.
#[derive(Default)]
struct Log {
    session: Option<i64>,
    messages: BTreeMap<String, i64>,
    /// Each with its message.
    parts: BTreeMap<String, (String, i64)>,
    /// How many events there are.
    count: u64,
}

impl Log {
    fn of(db: &Db, session: &str) -> Result<Self> {
        let sql = "SELECT rowid, type, coalesce(data ->> '$.info.id', data ->> '$.part.id', data ->> 'partID'),
                          coalesce(data ->> '$.part.messageID', data ->> 'messageID')
                   FROM event WHERE aggregate_id = ?1 AND json_valid(data) ORDER BY seq";
        let text = |row: &rusqlite::Row, index| lossy(row, index).map(Option::unwrap_or_default);
        let events: Vec<(i64, String, String, String)> = collect(db.connection, sql, [session], |row| {
            Ok((row.get(0)?, text(row, 1)?, text(row, 2)?, text(row, 3)?))
        })?;
        let mut log = Self { count: events.len() as u64, ..Self::default() };
        for (rowid, kind, id, message) in events {
            match &*kind {
                "session.created.1" | "session.updated.1" if id == session => log.session = Some(rowid),
                "session.deleted.1" => log = Self::default(),
                "message.updated.1" if !id.is_empty() => _ = log.messages.insert(id, rowid),
                "message.part.updated.1" if !id.is_empty() => _ = log.parts.insert(id, (message, rowid)),
                "message.part.removed.1" => _ = log.parts.remove(&id),
                "message.removed.1" => {
                    log.messages.remove(&message);
                    log.parts.retain(|_, (its, _)| *its != message);
                }
                _ => {}
            }
        }
        Ok(log)
    }

    /// Whether it has fewer events than numbers were handed out for. They start at 0.
    fn is_pruned(&self, db: &Db, session: &str) -> Result<bool> {
        let sql = "SELECT max(seq) FROM (SELECT seq FROM event_sequence WHERE aggregate_id = ?1
                                         UNION ALL SELECT max(seq) FROM event WHERE aggregate_id = ?1)";
        Ok(sqlite::count(db.connection, sql, [session])? >= self.count)
    }
}

fn row_of(db: &Db, table: &str, session: &str, event: i64) -> Result<Option<Row>> {
    let read = |row: &rusqlite::Row| Ok(row.get_ref(0)?.as_bytes().unwrap_or_default().to_vec());
    let data = db.connection.prepare_cached("SELECT data FROM event WHERE rowid = ?1")?.query_row([event], read)?;
    Ok(Index::default().parse(&data).ok().map(|event| match table {
        "session" => documents::session(event.get("info")),
        "message" => documents::message(event.get("info"), session),
        _ => documents::part(event.get("part"), session, event.get("time").number().unwrap_or(0.0) as i64),
    }))
}

fn logged_sessions(db: &Db) -> Result<Vec<String>> {
    if !db.generations[0].is_repeated_in_events || !events::has_log(db)? {
        return Ok(Vec::new());
    }
    Ok(sqlite::strings(db.connection, "SELECT DISTINCT aggregate_id FROM event WHERE aggregate_id GLOB 'ses_*'", [])?)
}

/// The sessions of which the log has messages and the tables have none, with their titles.
pub fn only_copies(db: &Db) -> Result<BTreeMap<String, String>> {
    let mut found = BTreeMap::new();
    for id in logged_sessions(db)? {
        let is_imported = db.generation_of(&id)?.is_some_and(|generation| !generation.is_repeated_in_events);
        if is_imported || db.exists("SELECT 1 FROM message WHERE session_id = ?1", &id)? {
            continue;
        }
        let log = Log::of(db, &id)?;
        if let Some(event) = log.session.filter(|_| !log.messages.is_empty()) {
            let title = row_of(db, "session", &id, event)?.unwrap_or_default().text("title").to_owned();
            found.insert(id, title);
        }
    }
    Ok(found)
}

/// The log also has what was trimmed, so where the indexes say exactly what is lost, only that comes back.
pub fn bring_back(mending: &mut Mending) -> Result<()> {
    let (mut lost, mut touched) = (HashSet::new(), BTreeSet::new());
    let mut unknown: BTreeSet<&str> = TABLES.into_iter().filter(|table| mending.uncounted.contains(*table)).collect();
    let mut is_anywhere = false;
    for table in TABLES.into_iter().filter(|table| mending.damaged.contains(*table)) {
        let casualties: Vec<_> = mending.casualties.iter().filter(|one| one.table == table).collect();
        is_anywhere |= casualties.is_empty();
        for casualty in casualties {
            match casualty.trace("id") {
                Some(id) => _ = lost.insert(id.to_owned()),
                None => _ = unknown.insert(table),
            }
            match mending.session_of(casualty)? {
                Some(session) => _ = touched.insert(session),
                None => is_anywhere = true,
            }
        }
    }
    let (wholly_lost, is_anywhere) = (only_copies(&mending.db)?, is_anywhere || !unknown.is_empty());
    for session in logged_sessions(&mending.db)? {
        let is_whole = wholly_lost.contains_key(&session);
        if !is_whole && !is_anywhere && !touched.contains(&session) {
            continue;
        }
        let log = Log::of(&mending.db, &session)?;
        let is_pruned = log.is_pruned(&mending.db, &session)?;
        if is_whole && is_pruned {
            mending.uncounted.extend(["message", "part"].map(Into::into));
        }
        // Without the events of its messages, the log has the session only as it was created.
        let own_fate = if is_pruned && log.messages.is_empty() { Fate::StandIn } else { Fate::Recovered };
        let own = log.session.map(|event| ("session", session.clone(), event));
        let messages = log.messages.into_iter().map(|(id, event)| ("message", id, event));
        let parts = log.parts.into_iter().map(|(id, (_, event))| ("part", id, event));
        for (table, id, event) in own.into_iter().chain(messages).chain(parts) {
            let db = &mending.db;
            let is_wanted =
                is_whole || unknown.contains(table) || lost.contains(&id) || is_needed(mending, table, &id)?;
            if is_wanted
                && !db.exists(&format!("SELECT 1 FROM {table} WHERE id = ?1"), &id)?
                && let Some(row) = row_of(db, table, &session, event)?
            {
                mending.put(table, &row, if table == "session" { own_fate } else { Fate::Recovered })?;
            }
        }
    }
    // Such a session may have taken its project with it.
    mending.damaged.extend((!wholly_lost.is_empty()).then(|| "project".into()));
    Ok(())
}

/// Whether other rows hang from this one of a damaged table.
fn is_needed(mending: &Mending, table: &str, id: &str) -> Result<bool> {
    let sql = match table {
        "session" => "SELECT 1 FROM message WHERE session_id = ?1",
        "message" => "SELECT 1 FROM part WHERE message_id = ?1",
        _ => return Ok(false),
    };
    Ok(mending.damaged.contains(table) && mending.db.exists(sql, id)?)
}
