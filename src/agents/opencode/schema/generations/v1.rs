//! OpenCode 1.x, which keeps a conversation in the tables `session`, `message` and `part`.
//!
//! A compaction takes two messages here. A user message with a part of type `compaction` requests it, and an assistant
//! message that answers it has the summary.

use anyhow::Result;
use rusqlite::Connection;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Contents, Generation};
use crate::agents::opencode::schema::boundary::{Mark, Outline};
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::decode::{Decoder, content, header, model_name, text};
use crate::agents::opencode::schema::edit::Edit;
use crate::agents::opencode::schema::raw::{Raw, amended, list, object, string, verbatim};
use crate::agents::opencode::schema::rewrite;
use crate::agents::opencode::schema::rows::{Cell, SessionRows, Stored};
use crate::agents::opencode::schema::undo_rows::UndoRows;
use crate::model::units::Millis;
use crate::sqlite::{collect, lossy};
use crate::transcript::json::{Index, Json};
use crate::transcript::{Compaction, Message, Part, Role};

pub static GENERATION: Generation = Generation {
    name: "1.x",
    name_after_upgrade: "1.x",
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
    part_key: "id",
    has_content_in_messages: false,
    has_blobs: false,
    is_repeated_in_events: true,
    reads_config_json: true,
    redo_needs_snapshots: false,
    // Undo deletes each listed file that it cannot find in the snapshot. With no files listed it does nothing.
    undo_rows: UndoRows {
        table: "part",
        columns: &["id", "session_id", "data"],
        gate: "contains(data, 'patch')",
        test: "data ->> 'type' = 'patch' AND json_array_length(data, '$.files') > 0",
        member: "files",
        harmless: Some("[]"),
        trees: trees_of_patch,
    },
    compacted_output: Some(compacted_output),
    patches_over: Some(patches_over),
    require_imported: |_| Ok(()),
    outline,
    contents,
    decode_message,
    decode_part,
    export_info,
    export_message,
    decode_exported,
};

/// A row of a message that is this large is not loaded in the search for summaries. The text of a summary is in its
/// parts, so such a row is a user message full of patches.
const LARGEST_SUMMARY_ROW: u32 = 1_000_000;

/// Returns the git tree that a part of type `patch` refers to.
fn trees_of_patch(part: Json) -> Vec<String> {
    match part.get("hash").string() {
        Some(tree) => vec![tree],
        None => Vec::new(),
    }
}

/// Returns [`Mark::Completes`] if the JSON of a message shows it to be a summary that was finished without an error.
fn message_mark(json: &[u8]) -> Mark {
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

/// Returns the mark that a part gives its user message, if the part requests a compaction.
fn part_mark(json: &[u8]) -> Option<Mark> {
    #[derive(Deserialize)]
    struct Part {
        r#type: String,
        tail_start_id: Option<String>,
    }
    let part: Part = serde_json::from_slice(json).ok()?;
    if part.r#type != "compaction" {
        return None;
    }
    let tail = part.tail_start_id.filter(|id| !id.is_empty());
    Some(Mark::Request { tail })
}

fn outline(connection: &Connection, session: &str) -> Result<Outline> {
    let sql = format!(
        "SELECT id, iif(octet_length(data) < {LARGEST_SUMMARY_ROW}, data, '') FROM message WHERE session_id = ?1 ORDER BY {}",
        GENERATION.order
    );
    let mut messages: Vec<(String, Mark)> = collect(connection, &sql, [session], |row| {
        let id = lossy(row, 0)?.unwrap_or_default();
        let json = row.get_ref(1)?.as_bytes().unwrap_or_default();
        Ok((id, message_mark(json)))
    })?;
    // Only a completed request can count, so the parts of no other message are read.
    for summary_index in 0..messages.len() {
        let (_, Mark::Completes { request }) = &messages[summary_index] else { continue };
        let Some(request_index) = messages[..summary_index].iter().rposition(|(id, _)| id == request) else { continue };
        let mark = request_mark(connection, request)?;
        messages[request_index].1 = mark;
    }
    Ok(Outline(messages))
}

/// Reads the parts of a user message, and returns the mark of the first one that requests a compaction.
fn request_mark(connection: &Connection, message_id: &str) -> Result<Mark> {
    let sql = "SELECT part.data FROM part JOIN message ON message.id = message_id
               WHERE message_id = ?1 AND iif(json_valid(message.data), message.data ->> 'role', NULL) = 'user' ORDER BY part.id";
    let marks: Vec<Option<Mark>> = collect(connection, sql, [message_id], |row| {
        let json = row.get_ref(0)?.as_bytes().unwrap_or_default();
        Ok(part_mark(json))
    })?;
    Ok(marks.into_iter().flatten().next().unwrap_or_default())
}

/// Clears the tool output that OpenCode has marked as compacted up to `time`. It sends the model a fixed text in place
/// of that.
fn compacted_output(time: Millis) -> Edit {
    let test = format!(
        "data ->> 'type' = 'tool' AND data ->> '$.state.status' = 'completed'
         AND data ->> '$.state.time.compacted' BETWEEN 1 AND {time} AND data ->> '$.state.output' <> ''"
    );
    Edit::of_json("part", "contains(data, 'compacted')", &test, &rewrite::with_member("data", "state.output", r#""""#))
}

fn patches_over(limit: u64) -> Edit {
    let test =
        format!("json_type(data, '$.summary.diffs') = 'array' AND octet_length(data -> '$.summary.diffs') > {limit}");
    let gate = format!("octet_length(data) > {limit}");
    Edit::of_json("message", &gate, &test, &rewrite::with_member("data", "summary.diffs", "[]"))
}

/// Measures each part, by its type.
const PARTS: &str = "SELECT time_created, iif(json_valid(data), data ->> 'type', NULL), octet_length(data) FROM part";
/// Measures the patches in each message. Only patches make such a row huge, so a huge one counts whole without being
/// loaded.
const PATCHES: &str = "
    SELECT time_created, 'diffs', CASE WHEN octet_length(data) > 1000000 THEN octet_length(data)
        WHEN json_valid(data) THEN octet_length(nullif(data -> '$.summary.diffs', '[]')) END
    FROM message";
/// Measures all messages and parts as the old copies that they are once 2.x has imported them.
const AS_OLD_COPIES: &str = "
    SELECT time_created, 'old', octet_length(data) FROM message
    UNION ALL SELECT time_created, 'old', octet_length(data) FROM part";

fn contents(db: &Db) -> Result<Contents> {
    let is_current = *db.current() == GENERATION;
    let parts_have_times = db.schema.has_columns("part", &["time_created"])?;
    Ok(vec![
        (PARTS, is_current && parts_have_times),
        (PATCHES, is_current),
        (AS_OLD_COPIES, !is_current && parts_have_times),
    ])
}

fn decode_message(decoder: &mut Decoder, id: String, _kind: &str, info: Json) -> Message {
    let role = match info.get("role").text().as_deref() {
        Some("user") => Role::User,
        Some("assistant") => Role::Assistant,
        _ => Role::System,
    };
    let mut message = header(id, role, info);
    let mut mark = Mark::None;
    if role == Role::Assistant {
        message.model = model_name(info.get("providerID"), info.get("modelID"));
        message.variant = info.get("variant").string();
        if info.get("summary").is_true() || info.get("mode").is("compaction") {
            message.parts.push(Part::Summary(String::new()));
            mark = decode_summary(decoder, info);
        }
    }
    decoder.outline.0.push((message.id.clone(), mark));
    message
}

/// Records a summary in the compaction that requested it, and returns the summary's mark.
fn decode_summary(decoder: &mut Decoder, info: Json) -> Mark {
    let parent = info.get("parentID");
    // A summary that names no parent is taken to answer the latest request.
    let is_answered = |compaction: &Compaction| !parent.exists() || parent.is(request_id(decoder, compaction));
    let Some(position) = decoder.compactions.iter().rposition(is_answered) else { return Mark::None };

    let mut mark = message_mark(info.raw());
    let lacks_marks = !parent.exists() || !info.get("summary").exists();
    if decoder.is_lenient && lacks_marks && !info.get("error").exists() {
        let request = request_id(decoder, &decoder.compactions[position]).to_owned();
        mark = Mark::Completes { request };
        decoder.unmarked.insert(position);
    }

    // A request may be answered several times. An unfinished summary never replaces an earlier one.
    let compaction = &mut decoder.compactions[position];
    if compaction.summary.is_none() || mark != Mark::None {
        compaction.summary = Some(decoder.outline.0.len());
    }
    mark
}

/// Returns the id of the message that requested a compaction.
fn request_id<'d>(decoder: &'d Decoder, compaction: &Compaction) -> &'d str {
    let (id, _) = &decoder.outline.0[compaction.index];
    id
}

fn decode_part(decoder: &mut Decoder, message: &mut Message, part: Json) {
    let part_type = part.get("type").text().unwrap_or_default();
    if part_type == "compaction" {
        decode_request(decoder, message.role, part);
        message.parts.push(Part::Compaction);
        return;
    }
    if !decoder.sieve.admits(part.raw()) {
        return;
    }
    // `decode_message` starts a summary with an empty part, which its first text fills.
    if part_type == "text"
        && let Some(Part::Summary(first_text)) = message.parts.first_mut()
    {
        let summary_text = text(part.get("text"));
        if first_text.is_empty() {
            *first_text = summary_text;
        } else {
            message.parts.push(Part::Summary(summary_text));
        }
        return;
    }
    let decoded = match &*part_type {
        "subtask" => Part::Text(text(part.get("prompt"))),
        "step-finish" => Part::Step { cost: part.get("cost").number().unwrap_or(0.0) },
        _ => content(part),
    };
    message.parts.push(decoded);
}

/// Records that the message being decoded requests a compaction. Only the first such part of a user message counts.
fn decode_request(decoder: &mut Decoder, role: Role, part: Json) {
    let index = decoder.outline.0.len() - 1;
    let is_recorded = decoder.compactions.last().is_some_and(|last| last.index == index);
    if role != Role::User || is_recorded {
        return;
    }
    decoder.outline.0[index].1 = part_mark(part.raw()).unwrap_or_default();
    // `overflow` is checked first, because OpenCode sets `auto` as well when the context overflowed.
    let reason = if part.get("overflow").is_true() {
        "overflow"
    } else if part.get("auto").is_true() {
        "auto"
    } else {
        "manual"
    };
    let tail = part.get("tail_start_id").string().filter(|id| !id.is_empty());
    decoder.compactions.push(Compaction { index, reason: reason.into(), tail, ..Compaction::default() });
}

fn export_info(rows: &SessionRows) -> Vec<(&'static str, Raw)> {
    vec![
        ("slug", rows.plain("slug")),
        ("version", rows.plain("version")),
        ("model", rows.json("model")),
        ("workspaceID", rows.plain("workspace_id")),
        ("directory", rows.plain("directory")),
        ("path", rows.plain("path")),
        ("summary", export_summary(rows)),
        ("share", object([("url", rows.plain("share_url"))])),
        ("permission", rows.json("permission")),
    ]
}

/// Writes the summary of the session's changes to files. It is left out unless all three counts are there.
fn export_summary(rows: &SessionRows) -> Raw {
    let additions = rows.plain("summary_additions");
    let deletions = rows.plain("summary_deletions");
    let files = rows.plain("summary_files");
    if additions.is_empty() || deletions.is_empty() || files.is_empty() {
        return Raw::new();
    }
    let diffs = rows.json("summary_diffs");
    object([("additions", additions), ("deletions", deletions), ("files", files), ("diffs", diffs)])
}

/// Writes a message with its parts. An export has the ids inside the JSON, where the database has columns for them.
fn export_message(rows: &SessionRows, message: &Stored, disarms_undo: bool) -> Result<Raw> {
    let session_id = string(&rows.session.get("id").map(Cell::string).unwrap_or_default());
    let mut index = Index::default();
    let mut parts = Vec::new();
    for part in &message.parts {
        let json = index.parse(part.data.bytes())?;
        let mut changes = vec![
            ("id", string(&part.key.string())),
            ("sessionID", session_id.clone()),
            ("messageID", string(&message.id)),
        ];
        if disarms_undo && json.get("type").is("patch") {
            changes.push(("files", b"[]".into()));
        }
        parts.push(amended(json, changes, verbatim));
    }
    let json = index.parse(message.row.data.bytes())?;
    let changes = vec![("id", string(&message.id)), ("sessionID", session_id)];
    let info = amended(json, changes, verbatim);
    Ok(object([("info", info), ("parts", list(parts))]))
}

fn decode_exported(decoder: &mut Decoder, json: Json) -> Option<Message> {
    let info = json.get("info");
    if !info.is_object() {
        return None;
    }
    let mut message = decode_message(decoder, text(info.get("id")), "", info);
    for part in json.get("parts").items() {
        decode_part(decoder, &mut message, part);
    }
    Some(message)
}
