//! Checking a session's rows against its events. Pruning and `doctor` both go by this, so that a repair ends
//! whatever holds a session back.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use rusqlite::types::ValueRef;

use super::TABLE;
use super::differences::{has_content_for, lacks_content, lacks_kind, overwritten_texts};
use super::log::{Entry, Log, Newest, Reading, is_whole, payload};
use crate::agents::opencode::schema::boundary::Start;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::generations::GENERATIONS;
use crate::sqlite::rows::Selection;
use crate::sqlite::salvage::is_garbled;
use crate::sqlite::{self, collect, lossy};
use crate::transcript::json::{Index, Json};

/// The columns of a session that hold JSON.
pub const JSON_OF_A_SESSION: &[&str] = &["revert", "permission", "model", "metadata", "summary_diffs", "fork_boundary"];
/// An event is its row and a few ids. If their sizes differ by more, the row has been edited.
const LARGEST_ENVELOPE: usize = 1024;

/// What is wrong with a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Harm {
    /// OpenCode cannot parse the row.
    Unreadable,
    /// The row parses, but some of its text is not what the event with this rowid has.
    Overwritten { event: i64 },
    /// The row parses, but lacks the type, role or content that the event with this rowid has.
    Emptied { event: i64 },
    /// The part names a message that does not exist, and the event with this rowid names another.
    Detached { event: i64 },
    /// Only the event with this rowid has the row.
    Missing { event: i64 },
}

impl Harm {
    /// The rowid of the event from which the row can be mended, if there is one.
    pub fn event(self) -> Option<i64> {
        match self {
            Self::Unreadable => None,
            Self::Overwritten { event }
            | Self::Emptied { event }
            | Self::Detached { event }
            | Self::Missing { event } => Some(event),
        }
    }
}

/// A row of a session that is missing or damaged.
#[derive(Debug)]
pub struct Fault {
    pub table: &'static str,
    pub id: String,
    pub harm: Harm,
}

/// Checks the sessions whose ids the query `sessions` selects. Returns the faults of each session that has any.
pub fn of_sessions(db: &Db, sessions: &str) -> Result<BTreeMap<String, Vec<Fault>>> {
    // A live agent writes a row and its event in one transaction, so one snapshot has both or neither.
    let _snapshot = if db.connection.is_autocommit() { Some(db.connection.unchecked_transaction()?) } else { None };
    let seq = db.schema.column_or_null(TABLE, "seq")?;
    let mut statement = db.connection.prepare(&format!(
        "SELECT rowid, {seq}, type, aggregate_id FROM main.event WHERE aggregate_id IN ({sessions}) ORDER BY aggregate_id"
    ))?;
    let mut found = BTreeMap::new();
    let mut session = Vec::new();
    let mut entries = Vec::new();
    let mut rows = statement.raw_query();
    while let Some(row) = rows.next()? {
        let aggregate = row.get_ref(3)?.as_bytes().unwrap_or_default();
        if aggregate != session {
            add_faults(db, &session, std::mem::take(&mut entries), &mut found)?;
            session = aggregate.to_vec();
        }
        entries.push(Entry::of(row)?);
    }
    add_faults(db, &session, entries, &mut found)?;
    Ok(found)
}

/// Checks one session against its events, and adds it to `found` if it has a fault.
fn add_faults(db: &Db, session: &[u8], entries: Vec<Entry>, found: &mut BTreeMap<String, Vec<Fault>>) -> Result<()> {
    if entries.is_empty() {
        return Ok(());
    }
    let session = String::from_utf8_lossy(session);
    let faults = of_session(db, &session, entries)?;
    if !faults.is_empty() {
        found.insert(session.into_owned(), faults);
    }
    Ok(())
}

/// It reads only the heads of the events, unless a fault rests on an event that turns out to be broken.
fn of_session(db: &Db, session: &str, entries: Vec<Entry>) -> Result<Vec<Fault>> {
    let skimmed = Log::replay(db, session, entries.clone(), Reading::Heads)?;
    let faults = compare(db, session, skimmed)?;
    for fault in &faults {
        if let Some(event) = fault.harm.event()
            && !is_whole(db, event)?
        {
            // The event is broken past its head. An earlier one may have the row, or none.
            return compare(db, session, Log::replay(db, session, entries, Reading::Whole)?);
        }
    }
    Ok(faults)
}

fn compare(db: &Db, session: &str, mut log: Log) -> Result<Vec<Fault>> {
    let mut check =
        Check { db, session, faults: Vec::new(), row_index: Index::default(), event_index: Index::default() };
    check.session_row(log.session)?;
    let mut messages = HashSet::new();
    check.rows("message", |id| {
        messages.insert(id.to_owned());
        log.messages.remove(id)
    })?;
    check.rows("part", |id| log.parts.remove(id).map(|part| part.event))?;
    // What is left in the log now has no row.
    if !log.messages.is_empty() || !log.parts.is_empty() {
        check.absent_rows(log, &messages)?;
    }
    Ok(check.faults)
}

/// The check of one session. The two indexes are kept so that their memory is used again for each row.
struct Check<'a> {
    db: &'a Db<'a>,
    session: &'a str,
    faults: Vec<Fault>,
    row_index: Index,
    event_index: Index,
}

impl Check<'_> {
    fn session_row(&mut self, event: Option<Newest>) -> Result<()> {
        let mut harm = None;
        Selection::new("session", "id = ?1").each(&self.db.schema, &[self.session], "NULL", |_, row, _| {
            for (column, value) in row {
                if *column == "title" {
                    // A title may hold anything, so only its event can tell whether it is damaged.
                    harm = harm.or(self.harm_to_title(value, event)?);
                } else if self.is_unreadable(column, value)? {
                    harm = Some(Harm::Unreadable);
                }
            }
            Ok(())
        })?;
        if let Some(harm) = harm {
            self.faults.push(Fault { table: "session", id: self.session.into(), harm });
        }
        Ok(())
    }

    /// Whether OpenCode would fail on this value in that column of a session.
    fn is_unreadable(&self, column: &str, value: &ValueRef) -> Result<bool> {
        if JSON_OF_A_SESSION.contains(&column) {
            return Ok(*value != ValueRef::Text(b"") && !self.is_json(value)?);
        }
        Ok(is_garbled(value))
    }

    /// A garbled title counts as overwritten if its event has a sound one of the same length.
    fn harm_to_title(&self, title: &ValueRef, event: Option<Newest>) -> Result<Option<Harm>> {
        let Some(event) = event else { return Ok(None) };
        if !is_garbled(title) {
            return Ok(None);
        }
        let Some(data) = intact_payload(self.db, event)? else { return Ok(None) };
        let logged = Index::default().parse(&data).ok().and_then(|event| event.get("info").get("title").string());
        let length = title.as_bytes()?.len();
        let is_overwritten = logged.is_some_and(|logged| logged.len() == length && !logged.contains('\0'));
        Ok(is_overwritten.then_some(Harm::Overwritten { event: event.rowid }))
    }

    /// Reads each of the session's rows in that table, and compares it with the event that `event_of` has for it.
    fn rows(&mut self, table: &'static str, mut event_of: impl FnMut(&str) -> Option<Newest>) -> Result<()> {
        let parent = if table == "part" { "message_id" } else { "NULL" };
        let sql = format!("SELECT id, data, {parent} FROM main.{table} WHERE session_id = ?1");
        let mut statement = self.db.connection.prepare_cached(&sql)?;
        let mut rows = statement.query([self.session])?;
        while let Some(row) = rows.next()? {
            let id = lossy(row, 0)?.unwrap_or_default();
            let event = event_of(&id);
            let data = row.get_ref(1)?;
            if !self.is_json(&data)? {
                self.faults.push(Fault { table, id, harm: Harm::Unreadable });
            } else if let Some(event) = event {
                let message = row.get_ref(2)?.as_bytes().ok();
                if let Some(harm) = self.compare_row(data.as_bytes().unwrap_or_default(), message, event)? {
                    self.faults.push(Fault { table, id, harm });
                }
            }
        }
        Ok(())
    }

    /// A value is broken only if both serde and SQLite refuse it, which is how `doctor` judges it too.
    fn is_json(&self, value: &ValueRef) -> Result<bool> {
        let Ok(text) = value.as_bytes() else { return Ok(true) };
        if serde_json::from_slice::<serde::de::IgnoredAny>(text).is_ok() {
            return Ok(true);
        }
        Ok(sqlite::count(self.db.connection, "SELECT json_valid(CAST(?1 AS TEXT))", [text])? > 0)
    }

    /// Compares the `data` of a row with its event. `message` is the message that the row belongs to, if it is a part.
    fn compare_row(&mut self, data: &[u8], message: Option<&[u8]>, event: Newest) -> Result<Option<Harm>> {
        let row = if data.trim_ascii_start().starts_with(b"{") {
            let Ok(row) = self.row_index.parse(data) else { return Ok(None) };
            row
        } else {
            Json::default()
        };
        let has_no_kind = lacks_kind(row);
        // The row may have had a later update whose event is gone. But no update leaves text that is not UTF-8.
        let should_match = event.is_final || str::from_utf8(data).is_err();
        let may_be_emptied = should_match && lacks_content(row);
        let may_be_a_copy = should_match && event.bytes.abs_diff(data.len()) <= LARGEST_ENVELOPE;
        if !has_no_kind && !may_be_emptied && !may_be_a_copy {
            return Ok(None);
        }

        let Some(logged) = intact_payload(self.db, event)? else { return Ok(None) };
        let Ok(logged) = self.event_index.parse(&logged) else { return Ok(None) };
        let has_lost_kind = has_no_kind && !lacks_kind(logged.get("part").or(logged.get("info")));
        if has_lost_kind || (may_be_emptied && has_content_for(row, logged)) {
            return Ok(Some(Harm::Emptied { event: event.rowid }));
        }
        if !may_be_a_copy {
            return Ok(None);
        }
        if let Some(message) = message
            && logged.get("part").get("messageID").text().is_some_and(|logged| logged.as_bytes() != message)
            && !self.db.exists("SELECT 1 FROM main.message WHERE id = ?1", &String::from_utf8_lossy(message))?
        {
            return Ok(Some(Harm::Detached { event: event.rowid }));
        }
        if overwritten_texts(row, logged).is_empty() {
            return Ok(None);
        }
        Ok(Some(Harm::Overwritten { event: event.rowid }))
    }

    /// Reports the rows that the log has and the tables lack, which are in `absent`, unless a trim took them.
    /// `messages` has the ids of the messages that the session still has.
    fn absent_rows(&mut self, absent: Log, messages: &HashSet<String>) -> Result<()> {
        let trimmed_until = self.trimmed_until()?;
        let mut lost_messages = HashSet::new();
        for (id, event) in absent.messages {
            let is_trimmed = match trimmed_until {
                Some(until) => self.time_of_message(event)?.is_some_and(|time| time <= until),
                None => false,
            };
            if !is_trimmed {
                self.report_missing("message", &id, event)?;
                lost_messages.insert(id);
            }
        }
        for (id, part) in absent.parts {
            let went_with_its_message = !messages.contains(&part.message) && !lost_messages.contains(&part.message);
            let is_trimmed = went_with_its_message && trimmed_until.is_some();
            if !is_trimmed {
                self.report_missing("part", &id, part.event)?;
            }
        }
        Ok(())
    }

    fn report_missing(&mut self, table: &'static str, id: &str, event: Newest) -> Result<()> {
        // When an id is written again for another session, OpenCode leaves the row with the first one.
        let is_elsewhere = format!(
            "SELECT count(*) FROM main.{table} own JOIN main.session ON session.id = own.session_id
             WHERE own.id = ?1 AND session.id <> ?2"
        );
        if sqlite::count(self.db.connection, &is_elsewhere, [id, self.session])? == 0 {
            self.faults.push(Fault { table, id: id.into(), harm: Harm::Missing { event: event.rowid } });
        }
        Ok(())
    }

    /// The time of the session's first message, if a compaction starts the context exactly there, as after a trim.
    /// The archive cannot be asked instead: a trim may have made none, and it may have expired.
    fn trimmed_until(&self) -> Result<Option<i64>> {
        let outline = (GENERATIONS[0].outline)(self.db.connection, self.session)?;
        if !outline.starts().any(|(_, start)| start == Start::At(0)) {
            return Ok(None);
        }
        let sql = "SELECT CAST(min(time_created) AS INTEGER) FROM main.message WHERE session_id = ?1";
        let first: Vec<Option<i64>> = collect(self.db.connection, sql, [self.session], |row| row.get(0))?;
        Ok(first.into_iter().flatten().next())
    }

    fn time_of_message(&mut self, event: Newest) -> Result<Option<i64>> {
        let Some(data) = intact_payload(self.db, event)? else { return Ok(None) };
        let Ok(event) = self.event_index.parse(&data) else { return Ok(None) };
        Ok(event.get("info").get("time").get("created").number().map(|time| time as i64))
    }
}

/// The event's JSON, unless the event is plainly damaged itself.
fn intact_payload(db: &Db, event: Newest) -> Result<Option<Vec<u8>>> {
    match payload(db, event.rowid) {
        Ok(data) if str::from_utf8(&data).is_ok() => Ok(Some(data)),
        Ok(_) => Ok(None),
        Err(error) if sqlite::is_corruption(&error) => Ok(None),
        Err(error) => Err(error),
    }
}
