//! The event log of 1.x: a full copy of every update, which resume never reads.

use anyhow::Result;

use super::database::Db;
use super::v1;
use crate::sqlite::{self, Sweep, TableSize, collect, count, rows_size, unsigned};
use crate::survey::Rows;

pub const TABLE: &str = "event";
const REDUNDANT_TYPES: &str = "'message.updated.1', 'message.part.updated.1', 'session.updated.1'";
/// Up to this many rows are measured one by one. More are measured by what the rest of the file leaves over.
const MEASURED_DIRECTLY: u64 = 10_000;
/// An event's entries in its three indexes.
const INDEX_BYTES: u64 = 160;

pub fn has_log(db: &Db) -> Result<bool> {
    Ok(db.schema.has_columns(TABLE, &["aggregate_id", "type"])?
        && db.schema.has_columns("event_sequence", &["aggregate_id"])?
        && db.schema.table(TABLE)?.rowid == Some("rowid"))
}

/// The events that only repeat a session that is here. Workspace sync needs all of a session's events, and those
/// of a session without messages may be its only copy.
pub fn redundant(db: &Db) -> Result<Option<Sweep>> {
    if !db.has(&v1::GENERATION) || !has_log(db)? {
        return Ok(None);
    }
    let (workspace, owner) =
        (db.schema.column_or_null("session", "workspace_id")?, db.schema.column_or_null("event_sequence", "owner_id")?);
    let sessions = format!(
        "SELECT session.id FROM main.session JOIN main.event_sequence sequence ON sequence.aggregate_id = session.id
         WHERE {workspace} IS NULL AND {owner} IS NULL AND EXISTS (SELECT 1 FROM main.message WHERE session_id = session.id)"
    );
    Ok(Some(Sweep {
        table: TABLE,
        goes: format!("type IN ({REDUNDANT_TYPES}) AND EXISTS ({sessions} AND session.id = event.aggregate_id)"),
        // The plus keeps SQLite from starting at the sessions, which a database without such events need not read.
        goes_in_bulk: format!("type IN ({REDUNDANT_TYPES}) AND +aggregate_id IN ({sessions})"),
    }))
}

/// How many rows the sweep takes, and about how much of the file. It reads no payload, and fills `tables` if it
/// has to measure them.
pub fn measure(db: &Db, sweep: &Sweep, tables: &mut Vec<TableSize>) -> Result<Rows> {
    let rows = count(db.connection, &format!("SELECT count(*) FROM event WHERE {}", sweep.goes_in_bulk), [])?;
    let bytes_where = |test: &str| -> Result<u64> {
        let size = rows_size(&db.schema, TABLE)?;
        Ok(count(
            db.connection,
            &format!(
                "SELECT sum({size} + {INDEX_BYTES}) FROM event WHERE rowid IN (SELECT rowid FROM event WHERE {test})"
            ),
            [],
        )?)
    };
    let bytes = match rows {
        0 => 0,
        ..=MEASURED_DIRECTLY if tables.is_empty() => bytes_where(&sweep.goes_in_bulk)?,
        _ => {
            if tables.is_empty() {
                *tables = sqlite::table_sizes(&db.schema, TABLE)?;
            }
            let whole = tables.iter().find(|table| table.name == TABLE).map_or(0, |table| table.bytes);
            whole.saturating_sub(bytes_where(&format!("({}) IS NOT TRUE", sweep.goes_in_bulk))?)
        }
    };
    Ok(Rows { count: rows, bytes })
}

/// The events of each aggregate, without those of `except`.
pub fn by_aggregate(db: &Db, except: Option<&Sweep>) -> Result<Vec<(String, Rows)>> {
    if !has_log(db)? {
        return Ok(Vec::new());
    }
    let filter = except
        .map(|sweep| format!("WHERE rowid IN (SELECT rowid FROM event WHERE ({}) IS NOT TRUE)", sweep.goes_in_bulk));
    let sql = format!(
        "SELECT aggregate_id, count(*), sum({}) FROM event {} GROUP BY 1",
        rows_size(&db.schema, TABLE)?,
        filter.unwrap_or_default()
    );
    Ok(collect(db.connection, &sql, [], |row| {
        Ok((sqlite::lossy(row, 0)?.unwrap_or_default(), Rows { count: unsigned(row, 1)?, bytes: unsigned(row, 2)? }))
    })?)
}

/// Whether these are the events of a session that is gone. Projects have events too, and an owner may still sync.
pub fn are_orphans(db: &Db, aggregate: &str) -> Result<bool> {
    let owner = db.schema.column_or_null("event_sequence", "owner_id")?;
    let is_owned = format!("SELECT 1 FROM event_sequence WHERE aggregate_id = ?1 AND {owner} IS NOT NULL");
    Ok(aggregate.starts_with("ses_") && db.generation_of(aggregate)?.is_none() && !db.exists(&is_owned, aggregate)?)
}
