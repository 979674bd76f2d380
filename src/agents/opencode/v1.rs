//! 1.x: `session` > `message` > `part`.

use anyhow::Result;
use rusqlite::Connection;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::boundary::{Mark, Outline};
use super::database::Generation;
use crate::sqlite::{collect, lossy};

pub static GENERATION: Generation = Generation {
    name: "1.x",
    sessions: "session",
    messages: "message",
    parts: "part",
    order: "time_created, id",
    model: "concat_ws('/', data ->> 'providerID', data ->> 'modelID')",
    needs: &[
        ("session", &["id", "project_id", "parent_id", "title", "directory", "revert", "time_updated"]),
        ("message", &["id", "session_id", "time_created", "time_updated", "data"]),
        ("part", &["id", "message_id", "session_id", "data"]),
    ],
    outline,
};

/// The text of a summary is in its parts, so a larger row is a user message full of patches, and is not loaded.
const LARGEST_SUMMARY_ROW: u32 = 1_000_000;

/// The mark that a message has by its own JSON.
pub fn message_mark(json: &[u8]) -> Mark {
    #[derive(Deserialize)]
    struct Message<'a> {
        role: String,
        summary: bool,
        finish: String,
        #[serde(rename = "parentID")]
        parent: String,
        #[serde(borrow)]
        error: Option<&'a RawValue>,
    }
    match serde_json::from_slice(json) {
        Ok(Message { role, summary: true, finish, parent, error: None })
            if role == "assistant" && !finish.is_empty() =>
        {
            Mark::Completes { request: parent }
        }
        _ => Mark::None,
    }
}

/// The mark that a user message has by one of its parts, if that is a compaction.
pub fn part_mark(json: &[u8]) -> Option<Mark> {
    #[derive(Deserialize)]
    struct Part {
        r#type: String,
        tail_start_id: Option<String>,
    }
    let part: Part = serde_json::from_slice(json).ok()?;
    (part.r#type == "compaction").then(|| Mark::Request { tail: part.tail_start_id.filter(|id| !id.is_empty()) })
}

fn outline(connection: &Connection, session: &str) -> Result<Outline> {
    let sql = format!(
        "SELECT id, iif(octet_length(data) < {LARGEST_SUMMARY_ROW}, data, '') FROM message WHERE session_id = ?1 ORDER BY {}",
        GENERATION.order
    );
    let mut messages: Vec<(String, Mark)> = collect(connection, &sql, [session], |row| {
        Ok((lossy(row, 0)?.unwrap_or_default(), message_mark(row.get_ref(1)?.as_bytes().unwrap_or_default())))
    })?;
    // Only a completed request can count, so no other message's parts are read.
    let sql = "SELECT part.data FROM part JOIN message ON message.id = message_id
               WHERE message_id = ?1 AND iif(json_valid(message.data), message.data ->> 'role', NULL) = 'user' ORDER BY part.id";
    for index in 0..messages.len() {
        let Mark::Completes { request } = &messages[index].1 else { continue };
        let Some(at) = messages[..index].iter().rposition(|(id, _)| id == request) else { continue };
        let marks: Vec<_> =
            collect(connection, sql, [request], |row| Ok(part_mark(row.get_ref(0)?.as_bytes().unwrap_or_default())))?;
        messages[at].1 = marks.into_iter().flatten().next().unwrap_or_default();
    }
    Ok(Outline(messages))
}
