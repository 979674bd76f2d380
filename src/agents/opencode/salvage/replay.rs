//! Getting sessions, messages and parts back from the event log of 1.x, which has a copy of each update.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::Result;

use super::casualties::Fate;
use super::mend::Mending;
use super::overwritten;
use crate::agents::opencode::events;
use crate::agents::opencode::events::faults::{Fault, Harm};
use crate::agents::opencode::events::log::{self, Log};
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::documents::{self, Row};
use crate::sqlite;
use crate::transcript::json::Index;

/// The tables whose rows the event log has copies of.
const LOGGED_TABLES: [&str; 3] = ["session", "message", "part"];

/// Makes a row of `table` from the event with this rowid. Returns `None` if the event cannot be parsed.
fn row_from_event(db: &Db, table: &str, session: &str, event: i64) -> Result<Option<Row>> {
    let payload = log::payload(db, event)?;
    let mut index = Index::default();
    let Ok(event) = index.parse(&payload) else { return Ok(None) };
    let row = match table {
        "session" => documents::session(event.get("info")),
        "message" => documents::message(event.get("info"), session),
        _ => {
            let time = event.get("time").number().unwrap_or(0.0) as i64;
            documents::part(event.get("part"), session, time)
        }
    };
    Ok(Some(row))
}

/// The ids of the sessions that have any event in the log.
fn logged_sessions(db: &Db) -> Result<Vec<String>> {
    if !db.generations[0].is_repeated_in_events || !events::has_log(db)? {
        return Ok(Vec::new());
    }
    Ok(sqlite::strings(db.connection, "SELECT DISTINCT aggregate_id FROM event WHERE aggregate_id GLOB 'ses_*'", [])?)
}

/// The titles, by id, of the sessions of which the log has messages and the tables have none.
pub fn only_copies(db: &Db) -> Result<BTreeMap<String, String>> {
    let mut titles = BTreeMap::new();
    for id in logged_sessions(db)? {
        let is_imported = db.generation_of(&id)?.is_some_and(|generation| !generation.is_repeated_in_events);
        if is_imported || db.exists("SELECT 1 FROM message WHERE session_id = ?1", &id)? {
            continue;
        }
        let log = Log::of(db, &id)?;
        if let Some(event) = log.session
            && !log.messages.is_empty()
        {
            let row = row_from_event(db, "session", &id, event.rowid)?.unwrap_or_default();
            titles.insert(id, row.text("title").to_owned());
        }
    }
    Ok(titles)
}

/// What is known about the rows that the logged tables have lost.
#[derive(Default)]
struct LostRows {
    ids: HashSet<String>,
    /// The tables that have lost rows whose ids are not known.
    tables_with_unknown_ids: BTreeSet<&'static str>,
    /// The sessions that are known to have lost a row.
    sessions: BTreeSet<String>,
    /// Whether other sessions may have lost rows too.
    may_be_in_any_session: bool,
}

impl LostRows {
    fn of(mending: &Mending) -> Result<Self> {
        let mut lost = Self::default();
        for table in LOGGED_TABLES {
            if mending.uncounted.contains(table) {
                lost.tables_with_unknown_ids.insert(table);
            }
            if mending.damaged.contains(table) {
                lost.add_casualties(mending, table)?;
            }
        }
        if !lost.tables_with_unknown_ids.is_empty() {
            lost.may_be_in_any_session = true;
        }
        Ok(lost)
    }

    fn add_casualties(&mut self, mending: &Mending, table: &'static str) -> Result<()> {
        let casualties: Vec<_> = mending.casualties.iter().filter(|casualty| casualty.table == table).collect();
        if casualties.is_empty() {
            self.may_be_in_any_session = true;
        }
        for casualty in casualties {
            if let Some(id) = casualty.trace("id") {
                self.ids.insert(id.to_owned());
            } else {
                self.tables_with_unknown_ids.insert(table);
            }
            if let Some(session) = mending.session_of(casualty)? {
                self.sessions.insert(session);
            } else {
                self.may_be_in_any_session = true;
            }
        }
        Ok(())
    }

    fn may_include(&self, row: &LoggedRow) -> bool {
        self.tables_with_unknown_ids.contains(row.table) || self.ids.contains(&row.id)
    }
}

/// A row that the log has a copy of.
struct LoggedRow {
    table: &'static str,
    id: String,
    /// The rowid of the newest event about the row.
    event: i64,
    /// What the row counts as if it comes back from that event.
    fate: Fate,
}

/// The rows of a session's log, each before those that refer to it.
fn logged_rows(session: &str, log: Log) -> Vec<LoggedRow> {
    let mut rows = Vec::new();
    if let Some(event) = log.session {
        // Without the events of its messages, the log has the session only as it was created.
        let fate = if log.is_pruned && log.messages.is_empty() { Fate::StandIn } else { Fate::Recovered };
        rows.push(LoggedRow { table: "session", id: session.into(), event: event.rowid, fate });
    }
    for (id, event) in log.messages {
        rows.push(LoggedRow { table: "message", id, event: event.rowid, fate: Fate::Recovered });
    }
    for (id, part) in log.parts {
        rows.push(LoggedRow { table: "part", id, event: part.event.rowid, fate: Fate::Recovered });
    }
    rows
}

/// Brings lost rows back from the log. The log also has rows that were trimmed on purpose, so where the indexes say
/// exactly which rows are lost, only those come back.
pub fn bring_back(mending: &mut Mending) -> Result<()> {
    let lost = LostRows::of(mending)?;
    let wholly_lost = only_copies(&mending.db)?;
    for session in logged_sessions(&mending.db)? {
        let is_wholly_lost = wholly_lost.contains_key(&session);
        if !is_wholly_lost && !lost.may_be_in_any_session && !lost.sessions.contains(&session) {
            continue;
        }
        let log = Log::of(&mending.db, &session)?;
        if is_wholly_lost && log.is_pruned {
            mending.uncounted.insert("message".into());
            mending.uncounted.insert("part".into());
        }
        for row in logged_rows(&session, log) {
            if is_wholly_lost || lost.may_include(&row) || is_referred_to(mending, &row)? {
                put_back_if_missing(mending, &session, &row)?;
            }
        }
    }
    if !wholly_lost.is_empty() {
        // Whatever took such a session may have taken its project too, which then needs a stand-in.
        mending.damaged.insert("project".into());
    }
    Ok(())
}

/// Whether the row's table is damaged, and other rows refer to the row.
fn is_referred_to(mending: &Mending, row: &LoggedRow) -> Result<bool> {
    let sql = match row.table {
        "session" => "SELECT 1 FROM message WHERE session_id = ?1",
        "message" => "SELECT 1 FROM part WHERE message_id = ?1",
        _ => return Ok(false),
    };
    Ok(mending.damaged.contains(row.table) && mending.db.exists(sql, &row.id)?)
}

fn put_back_if_missing(mending: &mut Mending, session: &str, logged: &LoggedRow) -> Result<()> {
    let table = logged.table;
    if mending.db.exists(&format!("SELECT 1 FROM {table} WHERE id = ?1"), &logged.id)? {
        return Ok(());
    }
    if let Some(row) = row_from_event(&mending.db, table, session, logged.event)? {
        mending.put(table, &row, logged.fate)?;
    }
    Ok(())
}

/// Mends what SQLite sees no damage in: rows that are gone without a trace, and text that is overwritten or gone.
/// Returns how many rows differed from their event, so that one of the two had to be chosen.
pub fn mend_faults(mending: &mut Mending) -> Result<u64> {
    let mut differing_rows = 0;
    for (session, faults) in events::all_faults(&mending.db)? {
        for Fault { table, id, harm } in faults {
            let Some(event) = harm.event() else { continue };
            let Some(row) = row_from_event(&mending.db, table, &session, event)? else { continue };
            let connection = mending.db.connection;
            if table == "session" {
                // Only the title is damaged. The rest of the row may be newer than the event.
                connection.execute("UPDATE session SET title = ?2 WHERE id = ?1", [&id, row.text("title")])?;
            } else if matches!(harm, Harm::Overwritten { .. }) {
                differing_rows += 1;
                let is_row_changed = overwritten::settle(&mending.db, table, &id, event)?;
                if !is_row_changed {
                    continue;
                }
            } else if matches!(harm, Harm::Emptied { .. }) {
                connection.execute(&format!("UPDATE {table} SET data = ?2 WHERE id = ?1"), [&id, row.text("data")])?;
            } else {
                connection.execute(&format!("DELETE FROM {table} WHERE id = ?1"), [&id])?;
            }
            // Where the row is there already, this only records that it was recovered.
            mending.put(table, &row, Fate::Recovered)?;
            if table == "part" && !mending.db.exists("SELECT 1 FROM message WHERE id = ?1", row.text("message_id"))? {
                // The events of the part's message were pruned earlier, so the message needs a stand-in.
                mending.damaged.insert("message".into());
            }
        }
    }
    Ok(differing_rows)
}
