//! Finding the sessions that the rules must not delete, because something outside the conversation depends on them.

use std::collections::HashMap;

use anyhow::Result;

use super::database::Db;
use super::facts::Hold;
use crate::sqlite;

/// The table that a check looks at.
enum Table {
    /// The table of sessions, in each generation that the database has.
    Sessions,
    Named(&'static str),
}

/// A session is held if `table` has a row for it that meets `condition`.
struct Check {
    table: Table,
    /// The column that has the session's id.
    session_column: &'static str,
    /// The column that the condition reads. The check is skipped for a release whose table lacks it.
    needed_column: &'static str,
    condition: &'static str,
    hold: Hold,
}

const JOB_IS_UNFINISHED: &str = "status NOT IN ('completed', 'error', 'cancelled')";

/// If several checks apply to a session, the first one gives the reason.
const CHECKS: [Check; 10] = [
    Check {
        table: Table::Sessions,
        session_column: "id",
        needed_column: "share_url",
        condition: "share_url <> ''",
        hold: Hold::Shared,
    },
    Check {
        table: Table::Named("session_share"),
        session_column: "session_id",
        needed_column: "session_id",
        condition: "true",
        hold: Hold::Shared,
    },
    Check {
        table: Table::Sessions,
        session_column: "id",
        needed_column: "workspace_id",
        condition: "workspace_id IS NOT NULL",
        hold: Hold::BoundToWorkspace,
    },
    Check {
        table: Table::Named("event_sequence"),
        session_column: "aggregate_id",
        needed_column: "owner_id",
        condition: "owner_id IS NOT NULL",
        hold: Hold::BoundToWorkspace,
    },
    Check {
        table: Table::Named("schedule"),
        session_column: "session_id",
        needed_column: "status",
        condition: "status = 'active'",
        hold: Hold::WorkAhead,
    },
    Check {
        table: Table::Named("session_inbox"),
        session_column: "session_id",
        needed_column: "session_id",
        condition: "true",
        hold: Hold::WorkAhead,
    },
    Check {
        table: Table::Named("session_input"),
        session_column: "session_id",
        needed_column: "promoted_seq",
        condition: "promoted_seq IS NULL",
        hold: Hold::WorkAhead,
    },
    Check {
        table: Table::Sessions,
        session_column: "id",
        needed_column: "time_suspended",
        condition: "time_suspended IS NOT NULL",
        hold: Hold::WorkAhead,
    },
    Check {
        table: Table::Named("job"),
        session_column: "session_id",
        needed_column: "status",
        condition: JOB_IS_UNFINISHED,
        hold: Hold::WorkAhead,
    },
    Check {
        table: Table::Named("job"),
        session_column: "child_session_id",
        needed_column: "status",
        condition: JOB_IS_UNFINISHED,
        hold: Hold::WorkAhead,
    },
];

/// Returns the reason for each session that is held, by its id. If `only` names a session, no other is checked.
pub fn holds(db: &Db, only: Option<&str>) -> Result<HashMap<String, Hold>> {
    let mut held = HashMap::new();
    for check in &CHECKS {
        let tables = match check.table {
            Table::Sessions => db.generations.iter().map(|generation| generation.sessions).collect(),
            Table::Named(table) => vec![table],
        };
        for table in tables {
            for id in held_by(db, check, table, only)? {
                held.entry(id).or_insert(check.hold);
            }
        }
    }
    Ok(held)
}

/// Runs one check on one table, and returns the ids of the sessions that it holds.
fn held_by(db: &Db, check: &Check, table: &str, only: Option<&str>) -> Result<Vec<String>> {
    let Check { session_column, needed_column, condition, .. } = *check;
    if !db.schema.has_columns(table, &[session_column, needed_column])? {
        return Ok(Vec::new());
    }
    // Both forms use the parameter, because SQLite refuses a value that the statement has no place for.
    let filter = match only {
        Some(_) => format!("{session_column} = ?1"),
        None => "?1 IS NULL".to_owned(),
    };
    let sql = format!("SELECT {session_column} FROM {table} WHERE {filter} AND {condition}");
    Ok(sqlite::strings(db.connection, &sql, [only])?)
}
