//! 1.x: `session` > `message` > `part`.

use anyhow::Result;
use rusqlite::Connection;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::Generation;
use crate::agents::opencode::schema::boundary::{Mark, Outline};
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::decode::{Decoder, content, header, model_name, text};
use crate::agents::opencode::schema::edit::Edit;
use crate::agents::opencode::schema::raw::{Raw, amended, list, object, string, verbatim};
use crate::agents::opencode::schema::rows::{Cell, SessionRows, Stored};
use crate::agents::opencode::schema::undo_rows::UndoRows;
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
        gate: "data GLOB '*patch*'",
        test: "data ->> 'type' = 'patch' AND json_array_length(data, '$.files') > 0",
        member: "files",
        harmless: Some("[]"),
        trees: |part| Vec::from_iter(part.get("hash").string()),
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

/// The text of a summary is in its parts, so a larger row is a user message full of patches, and is not loaded.
const LARGEST_SUMMARY_ROW: u32 = 1_000_000;

/// The mark that a message has by its own JSON.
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

/// The mark that a user message has by one of its parts, if that is a compaction.
fn part_mark(json: &[u8]) -> Option<Mark> {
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

/// OpenCode sends a fixed text in place of output that it has marked as compacted.
fn compacted_output() -> Edit {
    let test = "data ->> 'type' = 'tool' AND data ->> '$.state.status' = 'completed'
                    AND data ->> '$.state.time.compacted' > 0 AND data ->> '$.state.output' <> ''";
    Edit::of_json("part", "data GLOB '*compacted*'", test, "json_set(data, '$.state.output', '')")
}

fn patches_over(limit: u64) -> Edit {
    let test =
        format!("json_type(data, '$.summary.diffs') = 'array' AND octet_length(data -> '$.summary.diffs') > {limit}");
    let gate = format!("octet_length(data) > {limit}");
    Edit::of_json("message", &gate, &test, "json_set(data, '$.summary.diffs', json('[]'))")
}

const PARTS: &str = "SELECT time_created, iif(json_valid(data), data ->> 'type', NULL), octet_length(data) FROM part";
/// Only patches make a message row huge, and such a row is not loaded.
const PATCHES: &str = "
    SELECT time_created, 'diffs', CASE WHEN octet_length(data) > 1000000 THEN octet_length(data)
        WHEN json_valid(data) THEN octet_length(nullif(data -> '$.summary.diffs', '[]')) END
    FROM message";
const AS_OLD_COPIES: &str = "
    SELECT time_created, 'old', octet_length(data) FROM message
    UNION ALL SELECT time_created, 'old', octet_length(data) FROM part";

fn contents(db: &Db) -> Result<Vec<(&'static str, bool)>> {
    let (is_current, is_dated) = (*db.current() == GENERATION, db.schema.has_columns("part", &["time_created"])?);
    Ok(vec![(PARTS, is_current && is_dated), (PATCHES, is_current), (AS_OLD_COPIES, !is_current && is_dated)])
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

/// Ties a summary to its request, and returns its mark.
fn decode_summary(decoder: &mut Decoder, info: Json) -> Mark {
    let parent = info.get("parentID");
    let request_of = |compaction: &Compaction| &decoder.outline.0[compaction.index].0;
    let is_asked_by = |compaction: &Compaction| !parent.exists() || parent.is(request_of(compaction));
    let Some(position) = decoder.compactions.iter().rposition(is_asked_by) else { return Mark::None };
    let mut mark = message_mark(info.raw());
    let lacks_marks = !parent.exists() || !info.get("summary").exists();
    if decoder.is_lenient && lacks_marks && !info.get("error").exists() {
        mark = Mark::Completes { request: request_of(&decoder.compactions[position]).clone() };
        decoder.unmarked.insert(position);
    }
    let summary = &mut decoder.compactions[position].summary;
    if summary.is_none() || mark != Mark::None {
        *summary = Some(decoder.outline.0.len());
    }
    mark
}

fn decode_part(decoder: &mut Decoder, message: &mut Message, part: Json) {
    let kind = part.get("type").text().unwrap_or_default();
    if kind == "compaction" {
        decode_request(decoder, message.role, part);
        return message.parts.push(Part::Compaction);
    }
    if !decoder.sieve.admits(part.raw()) {
        return;
    }
    let decoded = match (&*kind, message.parts.first_mut()) {
        ("text", Some(Part::Summary(blank))) if blank.is_empty() => return *blank = text(part.get("text")),
        ("text", Some(Part::Summary(_))) => Part::Summary(text(part.get("text"))),
        ("subtask", _) => Part::Text(text(part.get("prompt"))),
        ("step-finish", _) => Part::Step { cost: part.get("cost").number().unwrap_or(0.0) },
        _ => content(part),
    };
    message.parts.push(decoded);
}

fn decode_request(decoder: &mut Decoder, role: Role, part: Json) {
    let index = decoder.outline.0.len() - 1;
    if role != Role::User || decoder.compactions.last().is_some_and(|last| last.index == index) {
        return;
    }
    decoder.outline.0[index].1 = part_mark(part.raw()).unwrap_or_default();
    // OpenCode sets `auto` as well when the context overflowed.
    let reason = ["overflow", "auto"].into_iter().find(|flag| part.get(flag).is_true()).unwrap_or("manual");
    let tail = part.get("tail_start_id").string().filter(|id| !id.is_empty());
    decoder.compactions.push(Compaction { index, reason: reason.into(), tail, ..Compaction::default() });
}

fn export_info(rows: &SessionRows) -> Vec<(&'static str, Raw)> {
    let (plain, json) = (|column: &str| rows.plain(column), |column| rows.json(column));
    let counts = ["additions", "deletions", "files"].map(|count| (count, plain(&format!("summary_{count}"))));
    let has_counts = counts.iter().all(|(_, count)| !count.is_empty());
    vec![
        ("slug", plain("slug")),
        ("version", plain("version")),
        ("model", json("model")),
        ("workspaceID", plain("workspace_id")),
        ("directory", plain("directory")),
        ("path", plain("path")),
        ("summary", object(counts.into_iter().chain([("diffs", json("summary_diffs"))]).filter(|_| has_counts))),
        ("share", object([("url", plain("share_url"))])),
        ("permission", json("permission")),
    ]
}

fn export_message(rows: &SessionRows, Stored { id, row, parts }: &Stored, disarms_undo: bool) -> Result<Raw> {
    let session = ("sessionID", string(&rows.session.get("id").map(Cell::string).unwrap_or_default()));
    let mut index = Index::default();
    let mut written = Vec::new();
    for part in parts {
        let json = index.parse(part.data.bytes())?;
        let mut keys = vec![("id", string(&part.key.string())), session.clone(), ("messageID", string(id))];
        if disarms_undo && json.get("type").is("patch") {
            keys.push(("files", b"[]".into()));
        }
        written.push(amended(json, keys, verbatim));
    }
    let info = amended(index.parse(row.data.bytes())?, vec![("id", string(id)), session], verbatim);
    Ok(object([("info", info), ("parts", list(written))]))
}

fn decode_exported(decoder: &mut Decoder, json: Json) -> Option<Message> {
    let info = Some(json.get("info")).filter(|info| info.is_object())?;
    let mut message = decode_message(decoder, text(info.get("id")), "", info);
    json.get("parts").items().for_each(|part| decode_part(decoder, &mut message, part));
    Some(message)
}
