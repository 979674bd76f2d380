//! Writes a session as the file that OpenCode's import takes, in the format of the session's own generation.
//!
//! Stored JSON is copied, and never encoded again.

use anyhow::{Context, Result, bail, ensure};

use super::facts::ReadingFact;
use super::live::LiveMessages;
use super::{Blobs, conversation_entries, find_session};
use crate::agents::Pieces;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::salvage::readable::Readables;
use crate::agents::opencode::schema::raw::{Raw, object};
use crate::agents::opencode::schema::rows::SessionRows;
use crate::agents::opencode::snapshots;
use crate::archive::Archive;
use crate::model::{Problem, SessionInfo};

/// The keys of a session's `time`. Each is stored in the column `time_KEY`.
const TIME_KEYS: [&str; 7] = ["created", "updated", "compacting", "archived", "busy", "idle", "viewed"];

/// Writes the session to `out`, with what the archive has of it. Returns warnings about what the export lacks.
pub fn write_export(
    install: &Install,
    archive: &Archive,
    readables: &Readables,
    id: &str,
    out: Pieces,
) -> Result<Vec<String>> {
    let Some(session) = find_session(install, archive, readables, id, Blobs::Load)? else {
        bail!("there is no session {id}");
    };
    ensure!(!session.rows.session.is_empty(), Problem::of(ReadingFact::OnlyMessagesAreArchived));

    let mut warnings = session.warnings;
    let left_out: usize = session.earlier.iter().map(|rows| rows.messages.len()).sum();
    if left_out > 0 {
        warnings.push(ReadingFact::OldMessagesAreLeftOut { messages: left_out }.into());
    }
    let disarms_undo = session.rows.has_archived_messages() && may_have_lost_snapshots(install, archive, &session.info);
    write(session.rows, session.live, disarms_undo, out)?;
    Ok(warnings.iter().map(ToString::to_string).collect())
}

/// Whether the session's snapshot store may have been removed or left behind since part of it was first archived.
fn may_have_lost_snapshots(install: &Install, archive: &Archive, session: &SessionInfo) -> bool {
    // The session's warnings have the archive's errors already.
    let entries = conversation_entries(install, archive, Some(&session.id), |_error| {});
    let Some(oldest) = entries.get(&session.id).and_then(|entries| entries.first()) else {
        return true;
    };
    // Nothing is known about the stores of another home.
    if oldest.stranger.is_some() {
        return true;
    }
    let history = snapshots::store_history(install, archive);
    !history.has_snapshots(&session.project_id, Some(&oldest.run)) || history.has_moved(&session.id, &oldest.run)
}

/// With `disarms_undo`, the lists of files that Undo would delete without its snapshots are written empty.
fn write(rows: SessionRows, live: Option<LiveMessages>, disarms_undo: bool, out: Pieces) -> Result<()> {
    let head = [b"{\"info\":", &info(&rows)[..], b",\"messages\":["].concat();
    out(&head)?;
    let mut separator = "\n";
    rows.each_message(live, |rows, stored| {
        let message = (rows.generation.export_message)(rows, &stored, disarms_undo);
        out(separator.as_bytes())?;
        separator = ",\n";
        let message = message.with_context(|| format!("the JSON of message {} cannot be read", stored.id))?;
        out(&message)
    })?;
    out(b"\n]}\n")
}

/// Turns the row of the session itself into JSON, with the names that OpenCode gives its columns in an export.
pub fn info(rows: &SessionRows) -> Raw {
    let cache = object([("read", rows.plain("tokens_cache_read")), ("write", rows.plain("tokens_cache_write"))]);
    let tokens = object([
        ("input", rows.plain("tokens_input")),
        ("output", rows.plain("tokens_output")),
        ("reasoning", rows.plain("tokens_reasoning")),
        ("cache", cache),
    ]);
    let time = object(TIME_KEYS.map(|key| (key, rows.plain(&format!("time_{key}")))));
    let mut members = vec![
        ("id", rows.plain("id")),
        ("projectID", rows.plain("project_id")),
        ("parentID", rows.plain("parent_id")),
        ("title", rows.plain("title")),
        ("agent", rows.plain("agent")),
        ("cost", rows.plain("cost")),
        ("tokens", tokens),
        ("metadata", rows.json("metadata")),
        ("revert", rows.json("revert")),
        ("time", time),
    ];
    members.extend((rows.generation.export_info)(rows));
    object(members)
}
