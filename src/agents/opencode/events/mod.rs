//! The event log of 1.x, and the SQL that picks the events which can go.
//!
//! The log has a full copy of every update to a session. OpenCode never reads those copies to resume a session.
//! Removing them has two costs: the session arrives empty if it is sent to a remote workspace, and a repair can no longer
//! mend its rows from them.

pub mod differences;
pub mod event_block;
pub mod facts;
pub mod faults;
pub mod held_back;
pub mod log;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use crate::agents::opencode::schema::database::Db;
use crate::model::units::{self, DAY};
use crate::model::{Pages, Rows, TableSize};
use crate::sqlite::{self, Sweep, collect, count, unsigned};

pub const TABLE: &str = "event";
/// The types of the events that only repeat a row, as SQL literals. `staying_by_index` needs them in rising order.
pub const REDUNDANT_TYPES: [&str; 3] = ["'message.part.updated.1'", "'message.updated.1'", "'session.updated.1'"];
/// Up to this many rows are measured one by one. The size of more is the size of the file less that of all other rows.
const MEASURED_DIRECTLY: u64 = 10_000;

/// SQL for whether the row of `session` has any message.
const HAS_MESSAGES: &str = "EXISTS (SELECT 1 FROM main.message WHERE session_id = session.id)";

/// SQL that counts the indexes over all events that start with `aggregate_id, type`, where neither column can be NULL.
const HAS_KIND_INDEX: &str = "
    SELECT count(*) FROM pragma_index_list('event', 'main') list
    WHERE NOT partial AND 2 = (
        SELECT count(*) FROM pragma_index_xinfo(list.name, 'main') key JOIN pragma_table_info('event', 'main') own USING (name)
        WHERE (seqno, name) IN (VALUES (0, 'aggregate_id'), (1, 'type')) AND coll = 'BINARY' AND own.\"notnull\")";

/// SQL for each distinct aggregate. It jumps through such an index instead of reading all of it.
const AGGREGATES: &str = "
    WITH RECURSIVE aggregate(id) AS (
        SELECT min(aggregate_id) FROM main.event
        UNION ALL SELECT (SELECT min(aggregate_id) FROM main.event WHERE aggregate_id > aggregate.id)
        FROM aggregate WHERE id IS NOT NULL
    )";

/// Whether the database has an event log of the shape that this code knows.
pub fn has_log(db: &Db) -> Result<bool> {
    Ok(db.schema.has_columns(TABLE, &["aggregate_id", "type", "data"])?
        && db.schema.has_columns("event_sequence", &["aggregate_id"])?
        && db.schema.table(TABLE)?.rowid == Some("rowid"))
}

/// Whether the database has a log that repeats its tables.
pub fn has_redundant_log(db: &Db) -> Result<bool> {
    Ok(db.generations.iter().any(|generation| generation.is_repeated_in_events) && has_log(db)?)
}

/// SQL for the sessions whose events nothing but a repair reads. Workspace sync needs all of a session's events.
fn unsynced_sessions(db: &Db) -> Result<Option<String>> {
    if !has_redundant_log(db)? {
        return Ok(None);
    }
    let workspace = db.schema.column_or_null("session", "workspace_id")?;
    let owner = db.schema.column_or_null("event_sequence", "owner_id")?;
    Ok(Some(format!(
        "SELECT session.id FROM main.session JOIN main.event_sequence sequence ON sequence.aggregate_id = session.id
         WHERE {workspace} IS NULL AND {owner} IS NULL"
    )))
}

/// SQL that is true for an event of a redundant type.
fn is_repeating() -> String {
    // A clean log has little but one creation event a session, and one comparison a row is the quickest way past them.
    format!("type <> 'session.created.1' AND type IN ({})", REDUNDANT_TYPES.join(", "))
}

/// Whether the log has any event of a redundant type.
fn has_repeating_events(db: &Db) -> Result<bool> {
    let sql = format!("SELECT EXISTS (SELECT 1 FROM main.event WHERE {})", is_repeating());
    Ok(count(db.connection, &sql, [])? > 0)
}

/// SQL that narrows a query of sessions to those that have redundant events, and that 1.x should have messages of.
/// Once a later generation has imported a session, its old messages may have been dropped on purpose.
fn with_redundant_events(db: &Db) -> String {
    let mut condition =
        format!("session.id IN (SELECT DISTINCT aggregate_id FROM main.event WHERE {})", is_repeating());
    for later in db.generations.iter().filter(|generation| !generation.is_repeated_in_events) {
        let is_imported = format!("EXISTS (SELECT 1 FROM main.{} later WHERE later.id = session.id)", later.sessions);
        condition += &format!(" AND ({HAS_MESSAGES} OR NOT {is_imported})");
    }
    condition
}

/// SQL for the sessions that have to be checked before a prune.
fn sessions_to_prune(db: &Db) -> Result<Option<String>> {
    let Some(unsynced) = unsynced_sessions(db)? else { return Ok(None) };
    Ok(Some(format!("{unsynced} AND {}", with_redundant_events(db))))
}

/// The faults of every session that has events to be checked against, synced or not.
pub fn all_faults(db: &Db) -> Result<BTreeMap<String, Vec<faults::Fault>>> {
    if !has_redundant_log(db)? {
        return Ok(BTreeMap::new());
    }
    faults::of_sessions(db, &format!("SELECT session.id FROM main.session WHERE {}", with_redundant_events(db)))
}

/// The events that only repeat the rows of a session that is not `held_back`. Those of a session without messages
/// stay, because they may be its only copy.
pub fn redundant(db: &Db, held_back: &BTreeSet<String>) -> Result<Option<Sweep>> {
    let Some(unsynced) = unsynced_sessions(db)? else { return Ok(None) };
    let mut repeated = format!("{unsynced} AND {HAS_MESSAGES}");
    if !held_back.is_empty() {
        let ids: Vec<_> = held_back.iter().map(|id| hexadecimal_literal(id)).collect();
        repeated += &format!(" AND hex(session.id) NOT IN ({})", ids.join(", "));
    }
    let is_of_type = format!("event.type IN ({})", REDUNDANT_TYPES.join(", "));
    let goes = format!("{is_of_type} AND EXISTS ({repeated} AND session.id = event.aggregate_id)");
    let going = format!("SELECT rowid FROM main.event WHERE {is_of_type} AND aggregate_id IN ({repeated})");
    let has_kind_index = count(db.connection, HAS_KIND_INDEX, [])? > 0;
    let staying = if has_kind_index {
        staying_by_index(&repeated)
    } else {
        format!("SELECT rowid FROM main.event WHERE ({goes}) IS NOT TRUE")
    };
    Ok(Some(Sweep { table: TABLE, payload: "data", goes, going, staying }))
}

/// An id as SQL's `hex` gives it, in quotes. In this form no id can be taken for SQL.
fn hexadecimal_literal(id: &str) -> String {
    let digits: String = id.bytes().map(|byte| format!("{byte:02X}")).collect();
    format!("'{digits}'")
}

/// SQL for the events that stay, where `repeated` selects the sessions whose redundant events go. It reads only the
/// ranges of the index that lie around the redundant types.
fn staying_by_index(repeated: &str) -> String {
    let [first, .., last] = REDUNDANT_TYPES;
    let mut other_types = vec![format!("type < {first}"), format!("type > {last}")];
    for pair in REDUNDANT_TYPES.windows(2) {
        other_types.push(format!("type > {} AND type < {}", pair[0], pair[1]));
    }
    let ranges: Vec<_> = other_types.iter().map(|types| format!("(aggregate_id = log.id AND {types})")).collect();
    format!(
        "{AGGREGATES}, log(id, is_repeated) AS MATERIALIZED (
             SELECT id, EXISTS ({repeated} AND session.id = aggregate.id) FROM aggregate)
         SELECT event.rowid FROM log CROSS JOIN main.event WHERE NOT is_repeated AND aggregate_id = log.id
         UNION ALL SELECT event.rowid FROM log CROSS JOIN main.event WHERE is_repeated AND ({})",
        ranges.join(" OR ")
    )
}

/// How many rows the sweep takes, and about how much of the file. It reads no payload. `tables` is empty unless the
/// size of each table has been measured.
pub fn measure(db: &Db, sweep: &Sweep, tables: &[TableSize]) -> Result<Rows> {
    // A clean log has little but one creation event a session, and one comparison a row is the quickest way past them.
    let any = format!("SELECT 1 FROM event WHERE type <> ?1 AND {}", sweep.goes);
    if !db.exists(&any, "session.created.1")? {
        return Ok(Rows::default());
    }
    let rows = sweep.count(db.connection)?;
    let bytes = if !tables.is_empty() {
        sweep.bytes_by_tables(&db.schema, tables)?
    } else if rows <= MEASURED_DIRECTLY {
        sweep.bytes_of(&db.schema, &sweep.going)?
    } else {
        let used = Pages::read(db.connection)?.used_bytes();
        used.saturating_sub(sweep.sampled_rest(&db.schema)?)
    };
    Ok(Rows { count: rows, bytes })
}

/// How many bytes a day the redundant events, which are `rows` in all, have added since the first of them. That one is
/// dated by its own time, or else by its session's.
pub fn bytes_a_day(db: &Db, rows: Rows) -> Result<Option<u64>> {
    let Some(sweep) = redundant(db, &BTreeSet::new())? else { return Ok(None) };
    if rows.count == 0 {
        return Ok(None);
    }
    let sql = format!(
        "SELECT CAST(coalesce(
             iif(json_valid(data), coalesce(data ->> '$.info.time.created', nullif(CAST(data ->> 'time' AS INTEGER), 0)), NULL),
             (SELECT time_updated FROM main.session WHERE id = aggregate_id)) AS INTEGER)
         FROM main.event WHERE {} AND type <> 'session.updated.1' ORDER BY rowid LIMIT 1",
        sweep.goes
    );
    let times: Vec<u64> = collect(db.connection, &sql, [], |row| unsigned(row, 0))?;
    let Some(first) = times.first() else { return Ok(None) };
    let elapsed = units::now().saturating_sub(first.cast_signed()).max(DAY);
    let days = elapsed as f64 / DAY as f64;
    Ok(Some((rows.bytes as f64 / days) as u64))
}

/// The id of each aggregate, such as a session, with the number and size of its events that `except` does not take.
pub fn by_aggregate(db: &Db, except: Option<&Sweep>) -> Result<Vec<(String, Rows)>> {
    if !has_log(db)? {
        return Ok(Vec::new());
    }
    let filter = match except {
        Some(sweep) => format!("WHERE rowid IN ({})", sweep.staying),
        None => String::new(),
    };
    let row_size = &db.schema.table(TABLE)?.row_size;
    let sql = format!("SELECT aggregate_id, count(*), sum({row_size}) FROM event {filter} GROUP BY 1");
    let read = |row: &rusqlite::Row| {
        let aggregate = sqlite::lossy(row, 0)?.unwrap_or_default();
        let events = Rows { count: unsigned(row, 1)?, bytes: unsigned(row, 2)? };
        Ok((aggregate, events))
    };
    Ok(collect(db.connection, &sql, [], read)?)
}

/// Whether the events of this aggregate belong to a session that is gone. Projects have events too, which stay, and so
/// do those of an aggregate that has an owner, who may still sync it.
pub fn are_orphans(db: &Db, aggregate: &str) -> Result<bool> {
    let owner = db.schema.column_or_null("event_sequence", "owner_id")?;
    let is_owned = format!("SELECT 1 FROM event_sequence WHERE aggregate_id = ?1 AND {owner} IS NOT NULL");
    Ok(aggregate.starts_with("ses_") && db.generation_of(aggregate)?.is_none() && !db.exists(&is_owned, aggregate)?)
}
