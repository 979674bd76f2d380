//! Rows whose JSON is broken. One such row keeps OpenCode from loading its session, or from listing any.

use anyhow::Result;

use super::mend::Mending;
use crate::agents::opencode::database::Db;
use crate::sqlite::rows::Selection;
use crate::sqlite::salvage::Traces;

const OF_A_SESSION: &[&str] = &["revert", "permission", "model", "metadata", "summary_diffs", "fork_boundary"];

/// Each table, its columns of JSON, and what they can be reset to as SQL. Without that the row has to go.
const JSON_COLUMNS: [(&str, &[&str], Option<&str>); 12] = [
    ("message", &["data"], None),
    ("part", &["data"], None),
    ("session_message", &["data"], None),
    ("session_part", &["data"], None),
    ("session_inbox", &["payload"], None),
    ("instruction_state", &["initial_values", "current_values"], None),
    ("instruction_blob", &["value"], None),
    ("kv", &["value"], None),
    ("session", OF_A_SESSION, Some("NULL")),
    ("session_v2", OF_A_SESSION, Some("NULL")),
    ("project", &["sandboxes"], Some("'[]'")),
    ("project", &["commands"], Some("NULL")),
];
const TRACED: [&str; 7] = ["id", "session_id", "message_id", "type", "seq", "time_created", "key"];

pub struct Unparsable {
    table: &'static str,
    column: &'static str,
    reset: Option<&'static str>,
    rowid: i64,
    traces: Traces,
}

impl Unparsable {
    pub fn session(&self) -> Option<&String> {
        self.traces.get("session_id").or(self.traces.get("id").filter(|_| self.table.starts_with("session")))
    }
}

pub fn find(db: &Db) -> Result<Vec<Unparsable>> {
    let mut found: Vec<Unparsable> = Vec::new();
    for (table, columns, reset) in JSON_COLUMNS {
        for &column in columns {
            if !db.schema.has_columns(table, &[column])? {
                continue;
            }
            let may_be_empty = if reset == Some("NULL") { format!("{column} <> '' AND") } else { String::new() };
            let suspects = Selection::new(table, format!("{may_be_empty} NOT json_valid({column})"));
            suspects.each(&db.schema, &[], column, |rowid, row, json| {
                // SQLite also refuses JSON that is merely nested too deep for it.
                let is_json = serde_json::from_slice::<serde::de::IgnoredAny>(json.as_bytes().unwrap_or(b"0")).is_ok();
                let traced = row.iter().filter(|(name, _)| TRACED.contains(name)).filter_map(|(name, value)| {
                    let text = value.as_str().map(str::to_owned).or(value.as_i64().map(|number| number.to_string()));
                    Some(((*name).to_owned(), text.ok()?))
                });
                let is_known = |rowid| found.last().is_some_and(|last| (last.table, last.rowid) == (table, rowid));
                if let Some(rowid) = rowid.filter(|rowid| !is_json && (reset.is_some() || !is_known(*rowid))) {
                    found.push(Unparsable { table, column, reset, rowid, traces: traced.collect() });
                }
                Ok(())
            })?;
        }
    }
    Ok(found)
}

pub fn take_out(mending: &mut Mending) -> Result<()> {
    for row in find(&mending.db)? {
        let Unparsable { table, column, rowid, .. } = row;
        if let Some(value) = row.reset {
            mending
                .db
                .connection
                .execute(&format!("UPDATE {table} SET {column} = {value} WHERE rowid = ?1"), [rowid])?;
            let session = row.session().map(|id| ("session_id".to_owned(), id.clone()));
            mending.lose(&format!("{table}.{column}"), session.into_iter().collect());
        } else if mending.db.connection.execute(&format!("DELETE FROM {table} WHERE rowid = ?1"), [rowid])? > 0 {
            mending.lose(table, row.traces);
        }
    }
    Ok(())
}
