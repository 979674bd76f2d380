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
    ("session", JSON_OF_A_SESSION, Some("NULL")),
    ("session_v2", JSON_OF_A_SESSION, Some("NULL")),
    ("project", &["sandboxes"], Some("'[]'")),
    ("project", &["commands"], Some("NULL")),
];
const TRACED: [&str; 9] =
    ["id", "session_id", "message_id", "project_id", "parent_id", "type", "seq", "time_created", "key"];

/// The tables whose rows end in plain text, which a torn write can overrun and leave the page sound.
const WITH_TEXT: [&str; 3] = ["session", "session_v2", "project"];
/// Without one of these such a row has to go.
const ESSENTIAL: [&str; 5] = ["project_id", "slug", "directory", "version", "worktree"];
/// These may hold anything.
const USERS_TEXT: [&str; 2] = ["title", "name"];

pub struct Unparsable {
    table: &'static str,
    column: String,
    reset: Option<&'static str>,
    rowid: i64,
    traces: Traces,
}

impl Unparsable {
    pub fn session(&self) -> Option<&String> {
        self.traces.get("session_id").or(self.traces.get("id").filter(|_| self.table.starts_with("session")))
    }
}

fn traces(row: &[(&str, ValueRef)]) -> Traces {
    let trace = |(name, value): &(&str, ValueRef)| {
        let text = value.as_str().map(str::to_owned).or(value.as_i64().map(|number| number.to_string()));
        Some(((*name).to_owned(), text.ok()?))
    };
    row.iter().filter(|(name, value)| TRACED.contains(name) && !is_garbled(value)).filter_map(trace).collect()
}

/// A row comes once for each value that can be reset, or else once.
pub fn find(db: &Db) -> Result<Vec<Unparsable>> {
    let (mut found, mut going) = (garbled_text(db)?, HashSet::new());
    found.extend(broken_json(db)?);
    found.retain(|row| match row.reset {
        None => going.insert((row.table, row.rowid)),
        Some(_) => !going.contains(&(row.table, row.rowid)),
    });
    Ok(found)
}

fn garbled_text(db: &Db) -> Result<Vec<Unparsable>> {
    let mut found = Vec::new();
    for table in WITH_TEXT.into_iter().filter(|table| db.schema.has_table(table)) {
        let is_json =
            |name: &str| JSON_COLUMNS.iter().any(|(its, columns, _)| *its == table && columns.contains(&name));
        Selection::new(table, "true").each(&db.schema, &[], "NULL", |rowid, row, _| {
            let garbled = row.iter().filter(|(_, value)| is_garbled(value)).map(|(name, _)| *name);
            let garbled: Vec<_> = garbled.filter(|name| !USERS_TEXT.contains(name)).map(str::to_owned).collect();
            let reset = Some("NULL").filter(|_| !garbled.iter().any(|name| ESSENTIAL.contains(&name.as_str())));
            let Some(rowid) = rowid else { return Ok(()) };
            let plain = garbled.into_iter().filter(|name| !is_json(name));
            found.extend(plain.map(|column| Unparsable { table, column, reset, rowid, traces: traces(row) }));
            Ok(())
        })?;
    }
    Ok(found)
}

fn broken_json(db: &Db) -> Result<Vec<Unparsable>> {
    let mut found = Vec::new();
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
                if let Some(rowid) = rowid.filter(|_| !is_json) {
                    found.push(Unparsable { table, column: column.into(), reset, rowid, traces: traces(row) });
                }
                Ok(())
            })?;
        }
    }
    Ok(found)
}

pub fn take_out(mending: &mut Mending) -> Result<()> {
    for row in find(&mending.db)? {
        let Unparsable { table, ref column, rowid, .. } = row;
        if let Some(value) = row.reset {
            let sql = format!("UPDATE OR IGNORE {table} SET {} = {value} WHERE rowid = ?1", quoted(column));
            mending.db.connection.execute(&sql, [rowid])?;
            let session = row.session().map(|id| ("session_id".to_owned(), id.clone()));
            mending.lose(&format!("{table}.{column}"), session.into_iter().collect());
        } else if mending.db.connection.execute(&format!("DELETE FROM {table} WHERE rowid = ?1"), [rowid])? > 0 {
            mending.lose(table, row.traces);
        }
    }
    Ok(())
}
