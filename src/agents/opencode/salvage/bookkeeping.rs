//! Putting OpenCode's own records right in a salvaged copy: its counters, its migrations and its import. Without them
//! it would not start, or would do harm when it does.

use anyhow::Result;

use super::casualties::Fate;
use super::mend::Mending;
use super::migrations;
use crate::agents::opencode::schema::documents::Row;
use crate::agents::opencode::schema::generations::{IMPORT_IS_DONE, IMPORT_KEY};
use crate::model::units;
use crate::sqlite;
use crate::sqlite::salvage::Traces;

/// A column whose numbers are handed out by the counters in `event_sequence`.
struct NumberedColumn {
    table: &'static str,
    /// The column that has the session, and so says which counter it is.
    session: &'static str,
    number: &'static str,
}

const NUMBERED_COLUMNS: [NumberedColumn; 6] = [
    NumberedColumn { table: "event", session: "aggregate_id", number: "seq" },
    NumberedColumn { table: "session_message", session: "session_id", number: "seq" },
    NumberedColumn { table: "session_inbox", session: "session_id", number: "enqueued_seq" },
    NumberedColumn { table: "session_input", session: "session_id", number: "admitted_seq" },
    NumberedColumn { table: "session_input", session: "session_id", number: "promoted_seq" },
    NumberedColumn { table: "instruction_state", session: "session_id", number: "through_seq" },
];

pub fn mend(mending: &mut Mending) -> Result<()> {
    forget_lost_instructions(mending)?;
    advance_counters(mending)?;
    list_migrations(mending)?;
    migrations::mend(&mending.db)?;
    record_import(mending)
}

/// 2.x fails on a session whose instructions are gone, but takes them afresh for one that has no record of any.
fn forget_lost_instructions(mending: &mut Mending) -> Result<()> {
    let schema = &mending.db.schema;
    let columns = ["session_id", "initial_values", "current_values"];
    if !schema.has_table("instruction_blob") || !schema.has_columns("instruction_state", &columns)? {
        return Ok(());
    }
    let sql = "DELETE FROM instruction_state WHERE EXISTS (
                   SELECT value FROM json_each(initial_values) UNION SELECT value FROM json_each(current_values)
                   EXCEPT SELECT hash FROM instruction_blob) RETURNING session_id";
    let sessions: Vec<String> = sqlite::strings(mending.db.connection, sql, [])?;
    for session in sessions {
        mending.lose("instruction_state", Traces::from([("session_id".to_owned(), session)]));
    }
    Ok(())
}

/// Raises each counter to the highest number in use, because one that is behind would hand out a number twice.
fn advance_counters(mending: &Mending) -> Result<()> {
    let db = &mending.db;
    if !db.schema.has_columns("event_sequence", &["aggregate_id", "seq"])? {
        return Ok(());
    }
    let checks_every_table = mending.damaged.contains("event_sequence") || db.current().has_content_in_messages;
    for NumberedColumn { table, session, number } in NUMBERED_COLUMNS {
        if db.schema.has_columns(table, &[session, number])? && (table == "event" || checks_every_table) {
            let sql = format!(
                "INSERT INTO event_sequence (aggregate_id, seq)
                 SELECT {session}, max({number}) FROM {table} WHERE typeof({number}) = 'integer' GROUP BY 1
                 ON CONFLICT DO UPDATE SET seq = max(seq, excluded.seq)"
            );
            db.connection.execute(&sql, [])?;
        }
    }
    Ok(())
}

/// OpenCode runs each migration that is not listed, and fails on the tables that the migration has made already.
fn list_migrations(mending: &mut Mending) -> Result<()> {
    if !mending.damaged.contains("migration") {
        return Ok(());
    }
    let lost = mending.casualties.iter().filter(|casualty| casualty.table == "migration");
    let mut ids: Vec<String> = lost.filter_map(|casualty| casualty.trace("id")).map(str::to_owned).collect();
    if !mending.migrations.is_empty() {
        // The schema is a known one, so the list will be complete.
        ids.extend(mending.migrations.iter().map(|id| (*id).to_owned()));
        mending.uncounted.remove("migration");
    }
    for id in ids {
        let row = Row::of([("id", id.into()), ("time_completed", units::now().into())]);
        mending.put("migration", &row, Fate::Derived)?;
    }
    Ok(())
}

/// Without the record of its import, 2.x would import the 1.x tables again, over all that was said since. If it had in
/// fact not finished, `doctor` names the sessions that it never imported.
fn record_import(mending: &mut Mending) -> Result<()> {
    let is_upgraded = mending.db.generations.len() > 1;
    if !is_upgraded || !mending.damaged.contains("kv") {
        return Ok(());
    }
    let row = Row::of([("key", IMPORT_KEY.to_owned().into()), ("value", IMPORT_IS_DONE.to_owned().into())]);
    mending.put("kv", &row, Fate::Derived)
}
