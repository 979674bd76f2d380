//! Getting sessions, messages and parts back from the event log of 1.x, which has a copy of each update.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::Result;

use super::casualties::Fate;
use super::mend::Mending;
use super::overwritten;
use crate::agents::opencode::events::faults::{Fault, Harm};
use crate::agents::opencode::events::log::{self, Log};
use crate::agents::opencode::events::{self};
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::documents::{self, Row};
use crate::sqlite;
use crate::transcript::json::Index;

const TABLES: [&str; 3] = ["session", "message", "part"];

fn row_of(db: &Db, table: &str, session: &str, event: i64) -> Result<Option<Row>> {
    let data = log::payload(db, event)?;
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
            let title = row_of(db, "session", &id, event.rowid)?.unwrap_or_default().text("title").to_owned();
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
        let is_pruned = log.is_pruned;
        if is_whole && is_pruned {
            mending.uncounted.extend(["message", "part"].map(Into::into));
        }
        // Without the events of its messages, the log has the session only as it was created.
        let own_fate = if is_pruned && log.messages.is_empty() { Fate::StandIn } else { Fate::Recovered };
        let own = log.session.map(|event| ("session", session.clone(), event.rowid));
        let messages = log.messages.into_iter().map(|(id, event)| ("message", id, event.rowid));
        let parts = log.parts.into_iter().map(|(id, part)| ("part", id, part.event.rowid));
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

/// Mends what SQLite sees no damage in: rows that are gone without a trace, and text that has been overwritten.
/// Returns how many rows differed from their event, so that one of the two had to be chosen.
pub fn mend_faults(mending: &mut Mending) -> Result<u64> {
    let mut settled = 0;
    for (session, faults) in events::all_faults(&mending.db)? {
        for Fault { table, id, harm } in faults {
            let (Harm::Missing { event } | Harm::Detached { event } | Harm::Overwritten { event }) = harm else {
                continue;
            };
            let Some(row) = row_of(&mending.db, table, &session, event)? else { continue };
            let connection = mending.db.connection;
            if table == "session" {
                // The rest of its row is sound, and may be newer than the event.
                connection.execute("UPDATE session SET title = ?2 WHERE id = ?1", [&id, row.text("title")])?;
            } else if matches!(harm, Harm::Overwritten { .. }) {
                settled += 1;
                if !overwritten::settle(&mending.db, table, &id, event)? {
                    continue;
                }
            } else {
                connection.execute(&format!("DELETE FROM {table} WHERE id = ?1"), [&id])?;
            }
            // Where the row is there already, this only puts it on record.
            mending.put(table, &row, Fate::Recovered)?;
            if table == "part" && !mending.db.exists("SELECT 1 FROM message WHERE id = ?1", row.text("message_id"))? {
                // The events of its message were pruned earlier, so that needs a stand-in.
                mending.damaged.insert("message".into());
            }
        }
    }
    Ok(settled)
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
