//! OpenCode 2.x, which keeps a conversation in the tables `session_v2`, `session_message` and `session_part`.
//!
//! A compaction is a single message here, of the type `compaction`.

use anyhow::{Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use rusqlite::Connection;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Contents, Generation};
use crate::agents::opencode::schema::boundary::{Mark, Outline};
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::decode::{Decoder, attachment, content, header, model_name, text};
use crate::agents::opencode::schema::facts::SchemaFact;
use crate::agents::opencode::schema::raw::{Raw, amended, list, object, string, verbatim};
use crate::agents::opencode::schema::rows::{Cell, SessionRows, Stored};
use crate::agents::opencode::schema::sessions::has_blobs;
use crate::agents::opencode::schema::undo_rows::UndoRows;
use crate::model::Problem;
use crate::sqlite::{self, collect, lossy};
use crate::transcript::json::{Index, Json};
use crate::transcript::{Compaction, Effect, Message, Part, Role, ToolCall};

pub static GENERATION: Generation = Generation {
    name: "2.x",
    name_after_upgrade: "upgraded",
    sessions: "session_v2",
    messages: "session_message",
    parts: "session_part",
    order: "seq",
    model: "concat_ws('/', data ->> '$.model.providerID', data ->> '$.model.id')",
    needs: &[
        ("session_v2", &["id", "project_id", "parent_id", "title", "directory", "revert", "time_updated"]),
        ("session_message", &["id", "session_id", "type", "seq", "time_created", "time_updated", "data"]),
    ],
    part_key: "ordinal",
    has_content_in_messages: true,
    has_blobs: true,
    is_repeated_in_events: false,
    reads_config_json: false,
    redo_needs_snapshots: true,
    // The whole member has to go. An empty list of files would do for Undo, but the view of a turn's changes also
    // asks the snapshot store for both trees.
    undo_rows: UndoRows {
        table: "session_message",
        columns: &["id", "session_id", "type", "data"],
        gate: r#"type = 'assistant' AND contains(data, '"snapshot"')"#,
        test: "json_type(data, '$.snapshot') = 'object'",
        member: "snapshot",
        harmless: None,
        trees: trees_of_step,
    },
    compacted_output: None,
    patches_over: None,
    require_imported,
    outline,
    contents,
    decode_message,
    decode_part,
    export_info,
    export_message,
    decode_exported,
};

/// The start of the URI by which 2.x refers to an attachment in the table `blob`. The hash follows it.
const BLOB_SCHEME: &str = "media:";

/// The key in the table `kv` under which 2.x records its one import of the 1.x tables.
pub const IMPORT_KEY: &str = "migration.v1-v2";
/// The value of that key once the import is finished.
pub const IMPORT_IS_DONE: &str = r#"{"phase":"completed"}"#;

/// Returns the git trees from before and after the step that an assistant message records.
fn trees_of_step(message: Json) -> Vec<String> {
    let snapshot = message.get("snapshot");
    ["start", "end"].iter().filter_map(|key| snapshot.get(key).string()).collect()
}

fn require_imported(db: &Db) -> Result<()> {
    let sql =
        "SELECT count(*) FROM kv WHERE key = ?1 AND iif(json_valid(value), value ->> 'phase', NULL) = 'completed'";
    let has_finished =
        db.schema.has_columns("kv", &["key", "value"])? && sqlite::count(db.connection, sql, [IMPORT_KEY])? > 0;
    ensure!(has_finished, Problem::of(SchemaFact::ImportUnfinished));
    Ok(())
}

/// Returns the mark of a message of the type `compaction`. It counts if it is completed and every model can read it.
fn compaction_mark(json: &[u8]) -> Mark {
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
    let Ok(compaction) = serde_json::from_slice::<Compaction>(json) else { return Mark::None };
    // A provider's own compaction serves one model only. Any other model reads the messages before it.
    let has_native_messages = compaction.native.is_some_and(|native| native.messages.is_some());
    let is_for_one_model = compaction.provider_context.is_some() || has_native_messages;
    if compaction.status != "completed" || is_for_one_model {
        return Mark::None;
    }
    Mark::Compaction { tail: compaction.metadata.and_then(|metadata| metadata.keep) }
}

fn outline(connection: &Connection, session: &str) -> Result<Outline> {
    let sql = format!(
        "SELECT id, iif(type = 'compaction', data, NULL) FROM session_message WHERE session_id = ?1 ORDER BY {}",
        GENERATION.order
    );
    let messages = collect(connection, &sql, [session], |row| {
        let id = lossy(row, 0)?.unwrap_or_default();
        let mark = match row.get_ref(1)?.as_bytes() {
            Ok(json) => compaction_mark(json),
            Err(_) => Mark::None,
        };
        Ok((id, mark))
    })?;
    Ok(Outline(messages))
}

/// Measures each user message and compaction, and each piece of content inside the row of an assistant message.
const MESSAGES: &str = "
    SELECT time_created, type, octet_length(data) FROM session_message WHERE type IN ('user', 'compaction')
    UNION ALL SELECT time_created, iif(item.type = 'object', item.value ->> 'type', NULL), octet_length(item.value)
    FROM session_message message, json_each(iif(json_valid(data), data, '{}'), '$.content') item
    WHERE message.type = 'assistant'";
const PARTS: &str = "SELECT time_created, type, octet_length(data) FROM session_part";
const BLOBS: &str = "SELECT time_created, 'file', octet_length(data) FROM blob";

fn contents(db: &Db) -> Result<Contents> {
    let has_parts = db.schema.has_columns("session_part", &["time_created", "type", "data"])?;
    let has_blobs_with_times = has_blobs(db)? && db.schema.has_columns("blob", &["time_created"])?;
    Ok(vec![(MESSAGES, true), (PARTS, has_parts), (BLOBS, has_blobs_with_times)])
}

fn decode_message(decoder: &mut Decoder, id: String, kind: &str, row: Json) -> Message {
    let role = match kind {
        "user" | "shell" => Role::User,
        "assistant" | "compaction" => Role::Assistant,
        _ => Role::System,
    };
    let mut message = header(id, role, row);
    if role == Role::Assistant {
        let model = row.get("model");
        message.model = model_name(model.get("providerID"), model.get("id"));
        message.variant = model.get("variant").string();
    }
    let mut mark = Mark::None;
    if kind == "compaction" {
        mark = decode_compaction(decoder, row);
        message.parts = vec![Part::Compaction, Part::Summary(text(row.get("summary")))];
    } else if decoder.sieve.admits(row.raw()) {
        decode_content(decoder, &mut message, kind, row);
    }
    decoder.outline.0.push((message.id.clone(), mark));
    message
}

/// Adds the content that the message's own row holds to its parts.
fn decode_content(decoder: &mut Decoder, message: &mut Message, kind: &str, row: Json) {
    if kind == "shell" {
        message.parts.push(Part::Tool(Box::new(shell_call(row))));
        return;
    }
    if let Some(text) = row.get("text").string() {
        message.parts.push(Part::Text(text));
    }
    for file in row.get("files").items() {
        message.parts.push(Part::File(attachment(file)));
    }
    for part in row.get("content").items() {
        decode_part(decoder, message, part);
    }
}

fn decode_part(decoder: &mut Decoder, message: &mut Message, part: Json) {
    if decoder.sieve.admits(part.raw()) {
        message.parts.push(content(part));
    }
}

/// Records that the message being decoded is a compaction, and returns its mark.
fn decode_compaction(decoder: &mut Decoder, row: Json) -> Mark {
    let index = decoder.outline.0.len();
    let tail = row.get("metadata").get("keepID").string();
    let mut mark = compaction_mark(row.raw());
    if decoder.is_lenient && !row.get("status").exists() {
        mark = Mark::Compaction { tail: tail.clone() };
        decoder.unmarked.insert(decoder.compactions.len());
    }
    let reason = row.get("reason").string().unwrap_or_else(|| "manual".into());
    decoder.compactions.push(Compaction { index, reason, summary: Some(index), tail, effect: Effect::None });
    mark
}

/// Presents a command that the user ran as a call of a tool.
fn shell_call(row: Json) -> ToolCall {
    let status = if row.get("status").is("running") { "running" } else { "completed" };
    let output = row.get("output");
    ToolCall {
        name: "shell".into(),
        status: status.into(),
        input: text(row.get("command")),
        output: text(output.get("output").or(output)),
        ..ToolCall::default()
    }
}

fn export_info(rows: &SessionRows) -> Vec<(&'static str, Raw)> {
    let fork = object([("sessionID", rows.plain("fork_session_id")), ("boundary", rows.json("fork_boundary"))]);
    let location = object([("directory", rows.plain("directory")), ("workspaceID", rows.plain("workspace_id"))]);
    // An empty path is left out of an export.
    let mut subpath = rows.plain("path");
    if subpath == b"\"\"" {
        subpath.clear();
    }
    vec![
        ("model", with_variant(rows.json("model"))),
        ("fork", fork),
        ("location", location),
        ("subpath", subpath),
        ("permissions", rows.json("permission")),
        ("outcome", rows.plain("idle_outcome")),
    ]
}

/// Adds the variant `default` to a model that has none. 2.x does not store that variant, but names it in an export.
fn with_variant(model: Raw) -> Raw {
    match Index::default().parse(&model) {
        Ok(json) if !json.get("variant").exists() => amended(json, vec![("variant", string("default"))], verbatim),
        _ => model,
    }
}

/// Writes a message as one object, with its id, its type, its parts and its attachments inside.
fn export_message(rows: &SessionRows, message: &Stored, disarms_undo: bool) -> Result<Raw> {
    let mut index = Index::default();
    let mut changes = vec![("id", string(&message.id)), ("type", string(&message.row.kind))];
    if disarms_undo {
        changes.push((GENERATION.undo_rows.member, Raw::new()));
    }
    if !message.parts.is_empty() {
        let mut parts = Vec::new();
        for part in &message.parts {
            let json = index.parse(part.data.bytes())?;
            parts.push(with_blobs(json, rows));
        }
        changes.push(("content", list(parts)));
    }
    let json = index.parse(message.row.data.bytes())?;
    Ok(amended(json, changes, |value| with_blobs(value, rows)))
}

/// Copies a value, and puts the content of each attachment that it refers to in the place of the reference.
fn with_blobs(json: Json, rows: &SessionRows) -> Raw {
    if rows.blobs.is_empty() {
        return verbatim(json);
    }
    if json.is_array() {
        return list(json.items().map(|item| with_blobs(item, rows)).collect());
    }
    if !json.is_object() {
        return verbatim(json);
    }
    let changes = match referenced_blob(json, rows) {
        Some(blob) => members_with_content(json, blob),
        None => Vec::new(),
    };
    amended(json, changes, |value| with_blobs(value, rows))
}

/// Returns the blob that the `uri` of an object refers to, if the session has it.
fn referenced_blob<'r>(json: Json, rows: &'r SessionRows) -> Option<&'r Cell> {
    let uri = json.get("uri").text()?;
    let hash = uri.strip_prefix(BLOB_SCHEME)?;
    rows.blobs.get(hash)
}

/// Returns the members that replace an attachment's reference with its content.
fn members_with_content(attachment: Json, blob: &Cell) -> Vec<(&'static str, Raw)> {
    let data = BASE64_STANDARD.encode(blob.bytes());
    // A file in a tool's result holds a data URL, and a user's attachment holds the bare data.
    if attachment.get("type").is("file") {
        let mime = attachment.get("mime").text().unwrap_or_default();
        vec![("uri", string(&format!("data:{mime};base64,{data}")))]
    } else {
        vec![("uri", Raw::new()), ("data", string(&data))]
    }
}

fn decode_exported(decoder: &mut Decoder, json: Json) -> Option<Message> {
    let id = text(json.get("id"));
    let kind = json.get("type").text()?;
    Some(decode_message(decoder, id, &kind, json))
}
