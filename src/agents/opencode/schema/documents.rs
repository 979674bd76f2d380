//! Sessions, messages and parts as 1.x writes them to its event log and to legacy JSON, turned into its rows.

use rusqlite::types::{Value, ValueRef};

use super::raw::{Raw, amended, verbatim};
use crate::model::units;
use crate::model::units::Millis;
use crate::transcript::json::Json;

/// A column without a value is left out, and so gets its default.
#[derive(Clone, Debug, Default)]
pub struct Row(pub Vec<(&'static str, Value)>);

impl Row {
    pub fn of(values: impl IntoIterator<Item = (&'static str, Value)>) -> Self {
        Self(values.into_iter().filter(|(_, value)| *value != Value::Null).collect())
    }

    pub fn columns(&self) -> Vec<(&str, ValueRef<'_>)> {
        self.0.iter().map(|(name, value)| (*name, value.into())).collect()
    }

    pub fn with(mut self, column: &'static str, text: &str) -> Self {
        self.0.retain(|(name, _)| *name != column);
        self.0.push((column, text.to_owned().into()));
        self
    }

    pub fn integer(&self, column: &str) -> Option<i64> {
        self.columns().into_iter().find(|(name, _)| *name == column)?.1.as_i64().ok()
    }

    pub fn text(&self, column: &str) -> &str {
        match self.0.iter().find(|(name, _)| *name == column) {
            Some((_, Value::Text(text))) => text,
            _ => "",
        }
    }
}

fn text(json: Json) -> Value {
    json.string().into()
}

fn integer(json: Json) -> Value {
    json.number().map(|number| number as i64).into()
}

pub fn stored(json: &[u8]) -> Value {
    Some(json)
        .filter(|json| !matches!(*json, b"" | b"null"))
        .map(|json| String::from_utf8_lossy(json).into_owned())
        .into()
}

/// Without its pending revert: if that has ended since, it would make the next prompt drop messages.
pub fn session(info: Json) -> Row {
    let (time, tokens, summary) = (info.get("time"), info.get("tokens"), info.get("summary"));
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

pub fn message(info: Json, session: &str) -> Row {
    let time = info.get("time");
    Row::of([
        ("id", text(info.get("id"))),
        ("session_id", session.to_owned().into()),
        ("time_created", integer(time.get("created"))),
        ("time_updated", integer(time.get("completed").or(time.get("created")))),
        ("data", stored(&amended(info, vec![("id", Raw::new()), ("sessionID", Raw::new())], verbatim))),
    ])
}

/// With Undo disarmed, since nothing says that its snapshots are still there.
pub fn part(part: Json, session: &str, time: Millis) -> Row {
    let mut keys = Vec::from(["id", "sessionID", "messageID"].map(|key| (key, Raw::new())));
    keys.extend(part.get("type").is("patch").then(|| ("files", b"[]".into())));
    Row::of([
        ("id", text(part.get("id"))),
        ("message_id", text(part.get("messageID"))),
        ("session_id", session.to_owned().into()),
        ("time_created", time.into()),
        ("time_updated", time.into()),
        ("data", stored(&amended(part, keys, verbatim))),
    ])
}

/// For a project that has no row. OpenCode fills in the rest when it next opens the folder.
pub fn project(id: &str, folder: &str) -> Row {
    Row::of([
        ("id", id.to_owned().into()),
        ("worktree", (if id == "global" { "/" } else { folder }).to_owned().into()),
        ("sandboxes", "[]".to_owned().into()),
        ("time_created", units::now().into()),
        ("time_updated", units::now().into()),
    ])
}
