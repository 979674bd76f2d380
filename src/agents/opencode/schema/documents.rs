//! Turning the JSON documents of 1.x into the rows of its tables.
//!
//! 1.x writes sessions, messages and parts in this form to its event log, and did so to its legacy JSON files.

use rusqlite::types::{Value, ValueRef};

use super::raw::{Raw, amended, verbatim};
use crate::model::units;
use crate::model::units::Millis;
use crate::transcript::json::Json;

/// A row to insert, as the names and values of its columns. A column that is not listed gets its default.
#[derive(Clone, Debug, Default)]
pub struct Row(pub Vec<(&'static str, Value)>);

impl Row {
    /// Builds a row from the values that are not null.
    pub fn of(values: impl IntoIterator<Item = (&'static str, Value)>) -> Self {
        Self(values.into_iter().filter(|(_, value)| *value != Value::Null).collect())
    }

    pub fn columns(&self) -> Vec<(&str, ValueRef<'_>)> {
        self.0.iter().map(|(name, value)| (*name, value.into())).collect()
    }

    /// Sets one column to a text.
    pub fn with(mut self, column: &'static str, text: &str) -> Self {
        self.0.retain(|(name, _)| *name != column);
        self.0.push((column, text.to_owned().into()));
        self
    }

    pub fn integer(&self, column: &str) -> Option<i64> {
        match self.value(column) {
            Some(Value::Integer(integer)) => Some(*integer),
            _ => None,
        }
    }

    /// Returns the text in a column, or an empty one if the column has none.
    pub fn text(&self, column: &str) -> &str {
        match self.value(column) {
            Some(Value::Text(text)) => text,
            _ => "",
        }
    }

    fn value(&self, column: &str) -> Option<&Value> {
        let (_, value) = self.0.iter().find(|(name, _)| *name == column)?;
        Some(value)
    }
}

fn text(json: Json) -> Value {
    json.string().into()
}

fn integer(json: Json) -> Value {
    json.number().map(|number| number as i64).into()
}

/// Returns the value under which JSON text is stored in a column. Missing JSON and `null` are stored as NULL.
pub fn stored(json: &[u8]) -> Value {
    if matches!(json, b"" | b"null") {
        return Value::Null;
    }
    Value::Text(String::from_utf8_lossy(json).into_owned())
}

/// Builds the row of a session. A pending revert is left out: if it has ended since the document was written, it would
/// make the next prompt drop messages.
pub fn session(info: Json) -> Row {
    let time = info.get("time");
    let tokens = info.get("tokens");
    let summary = info.get("summary");
    Row::of([
        ("id", text(info.get("id"))),
        ("project_id", text(info.get("projectID"))),
        ("workspace_id", text(info.get("workspaceID"))),
        ("parent_id", text(info.get("parentID"))),
        ("slug", text(info.get("slug").or(info.get("id")))),
        ("directory", text(info.get("directory"))),
        ("path", text(info.get("path"))),
        ("title", text(info.get("title"))),
        ("version", text(info.get("version"))),
        ("share_url", text(info.get("share").get("url"))),
        ("summary_additions", integer(summary.get("additions"))),
        ("summary_deletions", integer(summary.get("deletions"))),
        ("summary_files", integer(summary.get("files"))),
        ("summary_diffs", stored(summary.get("diffs").raw())),
        ("metadata", stored(info.get("metadata").raw())),
        ("cost", info.get("cost").number().into()),
        ("tokens_input", integer(tokens.get("input"))),
        ("tokens_output", integer(tokens.get("output"))),
        ("tokens_reasoning", integer(tokens.get("reasoning"))),
        ("tokens_cache_read", integer(tokens.get("cache").get("read"))),
        ("tokens_cache_write", integer(tokens.get("cache").get("write"))),
        ("permission", stored(info.get("permission").raw())),
        ("agent", text(info.get("agent"))),
        ("model", stored(info.get("model").raw())),
        ("time_created", integer(time.get("created"))),
        ("time_updated", integer(time.get("updated").or(time.get("created")))),
        ("time_archived", integer(time.get("archived"))),
    ])
}

/// Builds the row of a message. The ids have columns of their own, and so are taken out of its JSON.
pub fn message(info: Json, session: &str) -> Row {
    let time = info.get("time");
    let changes = vec![("id", Raw::new()), ("sessionID", Raw::new())];
    Row::of([
        ("id", text(info.get("id"))),
        ("session_id", session.to_owned().into()),
        ("time_created", integer(time.get("created"))),
        ("time_updated", integer(time.get("completed").or(time.get("created")))),
        ("data", stored(&amended(info, changes, verbatim))),
    ])
}

/// Builds the row of a part. A patch loses its list of files, which disarms Undo for it, because nothing says that its
/// snapshots are still there.
pub fn part(part: Json, session: &str, time: Millis) -> Row {
    let mut changes = vec![("id", Raw::new()), ("sessionID", Raw::new()), ("messageID", Raw::new())];
    if part.get("type").is("patch") {
        changes.push(("files", b"[]".into()));
    }
    Row::of([
        ("id", text(part.get("id"))),
        ("message_id", text(part.get("messageID"))),
        ("session_id", session.to_owned().into()),
        ("time_created", time.into()),
        ("time_updated", time.into()),
        ("data", stored(&amended(part, changes, verbatim))),
    ])
}

/// Builds a minimal row for a project that has none. OpenCode fills in the rest when it next opens the folder.
pub fn project(id: &str, folder: &str) -> Row {
    let worktree = if id == "global" { "/" } else { folder };
    Row::of([
        ("id", id.to_owned().into()),
        ("worktree", worktree.to_owned().into()),
        ("sandboxes", "[]".to_owned().into()),
        ("time_created", units::now().into()),
        ("time_updated", units::now().into()),
    ])
}
