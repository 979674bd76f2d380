//! Rows whose JSON or text is broken. One such row keeps OpenCode from loading its session, or from listing any.

use std::collections::HashSet;

use anyhow::Result;
use rusqlite::types::ValueRef;

use super::mend::Mending;
use crate::agents::opencode::events::faults::JSON_OF_A_SESSION;
use crate::agents::opencode::schema::database::Db;
use crate::sqlite::quoted;
use crate::sqlite::rows::Selection;
use crate::sqlite::salvage::{Traces, is_garbled};

/// How a broken value is got rid of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fix {
    /// OpenCode cannot use the row without the value.
    DeleteRow,
    SetNull,
    SetEmptyArray,
}

/// Columns of one table that hold JSON.
struct JsonColumns {
    table: &'static str,
    columns: &'static [&'static str],
    fix: Fix,
}

const JSON_COLUMNS: [JsonColumns; 12] = [
    JsonColumns { table: "message", columns: &["data"], fix: Fix::DeleteRow },
    JsonColumns { table: "part", columns: &["data"], fix: Fix::DeleteRow },
    JsonColumns { table: "session_message", columns: &["data"], fix: Fix::DeleteRow },
    JsonColumns { table: "session_part", columns: &["data"], fix: Fix::DeleteRow },
    JsonColumns { table: "session_inbox", columns: &["payload"], fix: Fix::DeleteRow },
    JsonColumns { table: "instruction_state", columns: &["initial_values", "current_values"], fix: Fix::DeleteRow },
    JsonColumns { table: "instruction_blob", columns: &["value"], fix: Fix::DeleteRow },
    JsonColumns { table: "kv", columns: &["value"], fix: Fix::DeleteRow },
    JsonColumns { table: "session", columns: JSON_OF_A_SESSION, fix: Fix::SetNull },
    JsonColumns { table: "session_v2", columns: JSON_OF_A_SESSION, fix: Fix::SetNull },
    JsonColumns { table: "project", columns: &["sandboxes"], fix: Fix::SetEmptyArray },
    JsonColumns { table: "project", columns: &["commands"], fix: Fix::SetNull },
];

/// The columns whose values are remembered of a deleted row, so that it can be recovered or get a stand-in.
const TRACED_COLUMNS: [&str; 9] =
    ["id", "session_id", "message_id", "project_id", "parent_id", "type", "seq", "time_created", "key"];

/// The tables whose rows end in plain text. A torn write can overwrite that text and still leave the page sound.
const TABLES_WITH_TEXT: [&str; 3] = ["session", "session_v2", "project"];
/// If one of these columns is garbled, the row has to go.
const ESSENTIAL_COLUMNS: [&str; 5] = ["project_id", "slug", "directory", "version", "worktree"];
/// The user can put anything into these columns, so they never count as garbled.
const USERS_COLUMNS: [&str; 2] = ["title", "name"];

/// One broken value.
pub struct Unparsable {
    table: &'static str,
    column: String,
    fix: Fix,
    rowid: i64,
    traces: Traces,
}

impl Unparsable {
    /// The session that the value belongs to, if that can be told.
    pub fn session(&self) -> Option<&String> {
        if let Some(session) = self.traces.get("session_id") {
            return Some(session);
        }
        if self.table.starts_with("session") { self.traces.get("id") } else { None }
    }
}

/// The values of a row that are worth remembering and that are not garbled.
fn traces(row: &[(&str, ValueRef)]) -> Traces {
    let mut traces = Traces::new();
    for (column, value) in row {
        if !TRACED_COLUMNS.contains(column) || is_garbled(value) {
            continue;
        }
        if let Ok(text) = value.as_str() {
            traces.insert((*column).to_owned(), text.to_owned());
        } else if let Ok(number) = value.as_i64() {
            traces.insert((*column).to_owned(), number.to_string());
        }
    }
    traces
}

/// Finds the broken values. Once a value has condemned its row, the row's further ones are left out.
pub fn find(db: &Db) -> Result<Vec<Unparsable>> {
    let mut broken = garbled_text(db)?;
    broken.extend(broken_json(db)?);

    let mut rows_to_delete = HashSet::new();
    let mut found = Vec::new();
    for value in broken {
        let row = (value.table, value.rowid);
        if rows_to_delete.contains(&row) {
            continue;
        }
        if value.fix == Fix::DeleteRow {
            rows_to_delete.insert(row);
        }
        found.push(value);
    }
    Ok(found)
}

fn garbled_text(db: &Db) -> Result<Vec<Unparsable>> {
    let mut found = Vec::new();
    for table in TABLES_WITH_TEXT.into_iter().filter(|table| db.schema.has_table(table)) {
        Selection::new(table, "true").each(&db.schema, &[], "NULL", |rowid, row, _| {
            if let Some(rowid) = rowid {
                found.extend(garbled_text_in_row(table, rowid, row));
            }
            Ok(())
        })?;
    }
    Ok(found)
}

fn garbled_text_in_row(table: &'static str, rowid: i64, row: &[(&str, ValueRef)]) -> Vec<Unparsable> {
    let mut garbled = Vec::new();
    for (column, value) in row {
        if is_garbled(value) && !USERS_COLUMNS.contains(column) {
            garbled.push(*column);
        }
    }
    let lacks_essentials = garbled.iter().any(|column| ESSENTIAL_COLUMNS.contains(column));
    let fix = if lacks_essentials { Fix::DeleteRow } else { Fix::SetNull };
    let plain_text = garbled.into_iter().filter(|column| !holds_json(table, column));
    plain_text.map(|column| Unparsable { table, column: column.into(), fix, rowid, traces: traces(row) }).collect()
}

fn holds_json(table: &str, column: &str) -> bool {
    JSON_COLUMNS.iter().any(|json| json.table == table && json.columns.contains(&column))
}

fn broken_json(db: &Db) -> Result<Vec<Unparsable>> {
    let mut found = Vec::new();
    for JsonColumns { table, columns, fix } in JSON_COLUMNS {
        for &column in columns {
            if !db.schema.has_columns(table, &[column])? {
                continue;
            }
            // A column that may be NULL may also be empty.
            let condition = if fix == Fix::SetNull {
                format!("{column} <> '' AND NOT json_valid({column})")
            } else {
                format!("NOT json_valid({column})")
            };
            Selection::new(table, condition).each(&db.schema, &[], column, |rowid, row, value| {
                if let Some(rowid) = rowid
                    && is_broken_text(value)
                {
                    found.push(Unparsable { table, column: column.into(), fix, rowid, traces: traces(row) });
                }
                Ok(())
            })?;
        }
    }
    Ok(found)
}

/// Asks a second parser, because SQLite also refuses JSON that is merely nested too deep for it.
fn is_broken_text(value: ValueRef) -> bool {
    value.as_bytes().is_ok_and(|text| serde_json::from_slice::<serde::de::IgnoredAny>(text).is_err())
}

/// Gets rid of every broken value, and records what that loses.
pub fn take_out(mending: &mut Mending) -> Result<()> {
    for value in find(&mending.db)? {
        match value.fix {
            Fix::DeleteRow => delete_row(mending, value)?,
            Fix::SetNull => reset_value(mending, &value, "NULL")?,
            Fix::SetEmptyArray => reset_value(mending, &value, "'[]'")?,
        }
    }
    Ok(())
}

fn delete_row(mending: &mut Mending, value: Unparsable) -> Result<()> {
    let sql = format!("DELETE FROM {} WHERE rowid = ?1", value.table);
    let deleted = mending.db.connection.execute(&sql, [value.rowid])?;
    if deleted > 0 {
        mending.lose(value.table, value.traces);
    }
    Ok(())
}

/// Sets the value to the SQL literal `replacement`. The loss is counted under the name `table.column`.
fn reset_value(mending: &mut Mending, value: &Unparsable, replacement: &str) -> Result<()> {
    let Unparsable { table, column, rowid, .. } = value;
    let sql = format!("UPDATE OR IGNORE {table} SET {} = {replacement} WHERE rowid = ?1", quoted(column));
    mending.db.connection.execute(&sql, [rowid])?;
    let mut traces = Traces::new();
    if let Some(session) = value.session() {
        traces.insert("session_id".into(), session.clone());
    }
    mending.lose(&format!("{table}.{column}"), traces);
    Ok(())
}
