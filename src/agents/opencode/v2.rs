//! 2.x: `session_v2` > `session_message` > `session_part`.

use anyhow::Result;
use rusqlite::Connection;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::boundary::{Mark, Outline};
use super::database::Generation;
use crate::sqlite::{collect, lossy};

pub static GENERATION: Generation = Generation {
    name: "2.x",
    sessions: "session_v2",
    messages: "session_message",
    parts: "session_part",
    order: "seq",
    model: "concat_ws('/', data ->> '$.model.providerID', data ->> '$.model.id')",
    needs: &[
        ("session_v2", &["id", "project_id", "parent_id", "title", "directory", "revert", "time_updated"]),
        ("session_message", &["id", "session_id", "type", "seq", "time_created", "time_updated", "data"]),
    ],
    outline,
};

/// The mark of a row of type `compaction`.
pub fn compaction_mark(json: &[u8]) -> Mark {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Compaction {
        status: String,
        native: Option<Native>,
        provider_context: Option<IgnoredAny>,
        metadata: Option<Metadata>,
    }
    #[derive(Deserialize)]
    struct Native {
        messages: Option<IgnoredAny>,
    }
    #[derive(Deserialize)]
    struct Metadata {
        #[serde(rename = "keepID")]
        keep: Option<String>,
    }
    match serde_json::from_slice(json) {
        // A provider's own compaction serves one model only; any other reads past it.
        Ok(Compaction { status, provider_context: None, native: None | Some(Native { messages: None }), metadata })
            if status == "completed" =>
        {
            Mark::Compaction { tail: metadata.and_then(|metadata| metadata.keep) }
        }
        _ => Mark::None,
    }
}

fn outline(connection: &Connection, session: &str) -> Result<Outline> {
    let sql = format!(
        "SELECT id, iif(type = 'compaction', data, NULL) FROM session_message WHERE session_id = ?1 ORDER BY {}",
        GENERATION.order
    );
    Ok(Outline(collect(connection, &sql, [session], |row| {
        Ok((lossy(row, 0)?.unwrap_or_default(), row.get_ref(1)?.as_bytes().map_or(Mark::None, compaction_mark)))
    })?))
}
