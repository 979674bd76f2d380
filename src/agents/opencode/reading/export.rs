//! A session's rows as the file that the same generation's import takes. Stored JSON is copied, never re-encoded.

use anyhow::{Context, Result};

use super::live::LiveMessages;
use crate::agents::Pieces;
use crate::agents::opencode::schema::raw::{Raw, object};
use crate::agents::opencode::schema::rows::SessionRows;

/// With `disarms_undo`, the lists of files that Undo would delete without its snapshots are left empty.
pub fn write(rows: SessionRows, live: Option<LiveMessages>, disarms_undo: bool, out: Pieces) -> Result<()> {
    out(&[b"{\"info\":", &info(&rows)[..], b",\"messages\":["].concat())?;
    let mut separator = "\n";
    rows.each_message(live, |rows, stored| {
        let message = (rows.generation.export_message)(rows, &stored, disarms_undo);
        out(std::mem::replace(&mut separator, ",\n").as_bytes())?;
        out(&message.with_context(|| format!("the JSON of message {} cannot be read", stored.id))?)
    })?;
    out(b"\n]}\n")
}

/// The session's own row, under the names that OpenCode gives its columns.
pub fn info(rows: &SessionRows) -> Raw {
    let (plain, json) = (|column: &str| rows.plain(column), |column| rows.json(column));
    let time = ["created", "updated", "compacting", "archived", "busy", "idle", "viewed"];
    let cache = object([("read", plain("tokens_cache_read")), ("write", plain("tokens_cache_write"))]);
    let tokens = ["input", "output", "reasoning"].map(|kind| (kind, plain(&format!("tokens_{kind}"))));
    let mut members = vec![
        ("id", plain("id")),
        ("projectID", plain("project_id")),
        ("parentID", plain("parent_id")),
        ("title", plain("title")),
        ("agent", plain("agent")),
        ("cost", plain("cost")),
        ("tokens", object(tokens.into_iter().chain([("cache", cache)]))),
        ("metadata", json("metadata")),
        ("revert", json("revert")),
        ("time", object(time.map(|event| (event, plain(&format!("time_{event}")))))),
    ];
    members.extend((rows.generation.export_info)(rows));
    object(members)
}
