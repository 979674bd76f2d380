//! The event log of 1.x: a full copy of every update, which resume never reads.

use anyhow::Result;

use super::database::Db;
use super::v1;
use crate::sqlite::{self, Pages, Sweep, TableSize, collect, count, rows_size, unsigned};
use crate::survey::Rows;

pub const TABLE: &str = "event";
const REDUNDANT_TYPES: &str = "'message.updated.1', 'message.part.updated.1', 'session.updated.1'";
/// Up to this many rows are measured one by one. More are measured by what the rest of the file leaves over.
const MEASURED_DIRECTLY: u64 = 10_000;

/// Whether a whole index starts with these two columns, and neither can be NULL.
const HAS_KIND_INDEX: &str = "
    SELECT count(*) FROM pragma_index_list('event', 'main') list
    WHERE NOT partial AND 2 = (
        SELECT count(*) FROM pragma_index_xinfo(list.name, 'main') key JOIN pragma_table_info('event', 'main') own USING (name)
        WHERE (seqno, name) IN (VALUES (0, 'aggregate_id'), (1, 'type')) AND coll = 'BINARY' AND own.\"notnull\")";

/// Each distinct aggregate and type, found by jumping through that index instead of reading it.
const KINDS: &str = "
    WITH RECURSIVE aggregate(id) AS (
        SELECT min(aggregate_id) FROM main.event
        UNION ALL SELECT (SELECT min(aggregate_id) FROM main.event WHERE aggregate_id > aggregate.id)
        FROM aggregate WHERE id IS NOT NULL
    ), kind(aggregate_id, type) AS (
        SELECT id, (SELECT min(type) FROM main.event WHERE aggregate_id = aggregate.id) FROM aggregate
        UNION ALL SELECT aggregate_id, (SELECT min(type) FROM main.event WHERE aggregate_id = kind.aggregate_id AND type > kind.type)
        FROM kind WHERE type IS NOT NULL
    )";

pub fn has_log(db: &Db) -> Result<bool> {
    Ok(db.schema.has_columns(TABLE, &["aggregate_id", "type", "data"])?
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
    let is_redundant = |event: &str| {
        format!(
            "{event}.type IN ({REDUNDANT_TYPES}) AND EXISTS (
                 SELECT 1 FROM main.session JOIN main.event_sequence sequence ON sequence.aggregate_id = session.id
                 WHERE session.id = {event}.aggregate_id AND {workspace} IS NULL AND {owner} IS NULL
                   AND EXISTS (SELECT 1 FROM main.message WHERE session_id = session.id))"
        )
    };
    let has_index = count(db.connection, HAS_KIND_INDEX, [])? > 0;
    let rowids = |verdict: &str| match has_index {
        true => format!(
            "{KINDS} SELECT event.rowid FROM kind CROSS JOIN main.event USING (aggregate_id, type) WHERE ({}) {verdict}",
            is_redundant("kind")
        ),
        false => format!("SELECT rowid FROM main.event WHERE ({}) {verdict}", is_redundant("event")),
    };
    Ok(Some(Sweep {
        table: TABLE,
        payload: "data",
        goes: is_redundant("event"),
        going: rowids("IS TRUE"),
        staying: rowids("IS NOT TRUE"),
    }))
}

/// How many rows the sweep takes, and about how much of the file. It reads no payload.
pub fn measure(db: &Db, sweep: &Sweep, tables: &[TableSize]) -> Result<Rows> {
    // A clean log has little but one creation event a session, and one comparison a row is the quickest way past them.
    let any = format!("SELECT 1 FROM event WHERE type <> ?1 AND {}", sweep.goes);
    if !db.exists(&any, "session.created.1")? {
        return Ok(Rows::default());
    }
    let rows = sweep.count(db.connection)?;
    let bytes = match tables {
        [] if rows <= MEASURED_DIRECTLY => sweep.bytes_of(&db.schema, &sweep.going)?,
        [] => Pages::read(db.connection)?.used_bytes().saturating_sub(sweep.sampled_rest(&db.schema)?),
        measured => sweep.bytes_by_tables(&db.schema, measured)?,
    };
    Ok(Rows { count: rows, bytes })
}

/// The events of each aggregate, without those of `except`.
pub fn by_aggregate(db: &Db, except: Option<&Sweep>) -> Result<Vec<(String, Rows)>> {
    if !has_log(db)? {
        return Ok(Vec::new());
    }
    let filter = except.map(|sweep| format!("WHERE rowid IN ({})", sweep.staying));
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
