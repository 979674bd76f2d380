//! 2.x: `session_v2` > `session_message` > `session_part`.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use rusqlite::Connection;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::Generation;
use crate::agents::opencode::schema::boundary::{Mark, Outline};
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::decode::{Decoder, attachment, content, header, model_name, text};
use crate::agents::opencode::schema::raw::{Raw, amended, list, object, string, verbatim};
use crate::agents::opencode::schema::rows::{SessionRows, Stored};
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
    // An empty list of files would do for Undo, but the view of a turn's changes also asks the store for both trees.
    undo_rows: UndoRows {
        table: "session_message",
        columns: &["id", "session_id", "type", "data"],
        gate: r#"type = 'assistant' AND data GLOB '*"snapshot"*'"#,
        test: "json_type(data, '$.snapshot') = 'object'",
        member: "snapshot",
        harmless: None,
        trees: |step| ["start", "end"].iter().filter_map(|key| step.get("snapshot").get(key).string()).collect(),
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

/// How 2.x refers to an attachment that it stores apart.
const BLOB_SCHEME: &str = "media:";

/// Where in `kv` 2.x records its one import of the 1.x tables, and how.
pub const IMPORT_KEY: &str = "migration.v1-v2";
pub const IMPORT_IS_DONE: &str = r#"{"phase":"completed"}"#;

fn require_imported(db: &Db) -> Result<()> {
    let sql =
        "SELECT count(*) FROM kv WHERE key = ?1 AND iif(json_valid(value), value ->> 'phase', NULL) = 'completed'";
    let has_finished =
        db.schema.has_columns("kv", &["key", "value"])? && sqlite::count(db.connection, sql, [IMPORT_KEY])? > 0;
    let problem = Problem::new("OpenCode 2 has not finished importing the 1.x sessions");
    anyhow::ensure!(has_finished, problem.hint("let OpenCode run until the import is done"));
    Ok(())
}

/// The mark of a row of type `compaction`.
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

const MESSAGES: &str = "
    SELECT time_created, type, octet_length(data) FROM session_message WHERE type IN ('user', 'compaction')
    UNION ALL SELECT time_created, iif(item.type = 'object', item.value ->> 'type', NULL), octet_length(item.value)
    FROM session_message message, json_each(iif(json_valid(data), data, '{}'), '$.content') item
    WHERE message.type = 'assistant'";
const PARTS: &str = "SELECT time_created, type, octet_length(data) FROM session_part";
const BLOBS: &str = "SELECT time_created, 'file', octet_length(data) FROM blob";

fn contents(db: &Db) -> Result<Vec<(&'static str, bool)>> {
    let has_parts = db.schema.has_columns("session_part", &["time_created", "type", "data"])?;
    Ok(vec![
        (MESSAGES, true),
        (PARTS, has_parts),
        (BLOBS, has_blobs(db)? && db.schema.has_columns("blob", &["time_created"])?),
    ])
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
    match kind {
        "compaction" => {
            mark = decode_compaction(decoder, row);
            message.parts = vec![Part::Compaction, Part::Summary(text(row.get("summary")))];
        }
        _ if !decoder.sieve.admits(row.raw()) => {}
        "shell" => message.parts.push(Part::Tool(Box::new(shell_call(row)))),
        _ => {
            message.parts.extend(row.get("text").string().map(Part::Text));
            message.parts.extend(row.get("files").items().map(|file| Part::File(attachment(file))));
            row.get("content").items().for_each(|part| decode_part(decoder, &mut message, part));
        }
    }
    decoder.outline.0.push((message.id.clone(), mark));
    message
}

fn decode_part(decoder: &mut Decoder, message: &mut Message, part: Json) {
    message.parts.extend(decoder.sieve.admits(part.raw()).then(|| content(part)));
}

fn decode_compaction(decoder: &mut Decoder, row: Json) -> Mark {
    let (index, tail) = (decoder.outline.0.len(), row.get("metadata").get("keepID").string());
    let mut mark = compaction_mark(row.raw());
    if decoder.is_lenient && !row.get("status").exists() {
        mark = Mark::Compaction { tail: tail.clone() };
        decoder.unmarked.insert(decoder.compactions.len());
    }
    let reason = row.get("reason").string().unwrap_or_else(|| "manual".into());
    decoder.compactions.push(Compaction { index, reason, summary: Some(index), tail, effect: Effect::None });
    mark
}

/// A command that the user ran.
fn shell_call(row: Json) -> ToolCall {
    ToolCall {
        name: "shell".into(),
        status: if row.get("status").is("running") { "running" } else { "completed" }.into(),
        input: text(row.get("command")),
        output: text(row.get("output").get("output").or(row.get("output"))),
        ..ToolCall::default()
    }
}

fn export_info(rows: &SessionRows) -> Vec<(&'static str, Raw)> {
    let (plain, json) = (|column: &str| rows.plain(column), |column| rows.json(column));
    vec![
        ("model", with_variant(json("model"))),
        ("fork", object([("sessionID", plain("fork_session_id")), ("boundary", json("fork_boundary"))])),
        ("location", object([("directory", plain("directory")), ("workspaceID", plain("workspace_id"))])),
        ("subpath", Some(plain("path")).filter(|path| path != b"\"\"").unwrap_or_default()),
        ("permissions", json("permission")),
        ("outcome", plain("idle_outcome")),
    ]
}

/// 2.x stores no variant for the default one, and names it in an export.
fn with_variant(model: Raw) -> Raw {
    match Index::default().parse(&model) {
        Ok(json) if !json.get("variant").exists() => amended(json, vec![("variant", string("default"))], verbatim),
        _ => model,
    }
}

fn export_message(rows: &SessionRows, Stored { id, row, parts }: &Stored, disarms_undo: bool) -> Result<Raw> {
    let mut index = Index::default();
    let mut keys = vec![("id", string(id)), ("type", string(&row.kind))];
    if disarms_undo {
        keys.push((GENERATION.undo_rows.member, Raw::new()));
    }
    if !parts.is_empty() {
        let content = parts.iter().map(|part| Ok(with_blobs(index.parse(part.data.bytes())?, rows)));
        keys.push(("content", list(content.collect::<Result<_>>()?)));
    }
    Ok(amended(index.parse(row.data.bytes())?, keys, |value| with_blobs(value, rows)))
}

/// The value, with each attachment that it refers to put back in its place.
fn with_blobs(json: Json, rows: &SessionRows) -> Raw {
    if rows.blobs.is_empty() || !(json.is_object() || json.is_array()) {
        return verbatim(json);
    }
    if json.is_array() {
        return list(json.items().map(|item| with_blobs(item, rows)).collect());
    }
    let blob = json.get("uri").text().and_then(|uri| rows.blobs.get(uri.strip_prefix(BLOB_SCHEME)?));
    let keys = match blob.map(|blob| BASE64_STANDARD.encode(blob.bytes())) {
        // A tool's result holds a data URL, and a user's attachment the bare data.
        Some(data) if json.get("type").is("file") => {
            vec![("uri", string(&format!("data:{};base64,{data}", json.get("mime").text().unwrap_or_default())))]
        }
        Some(data) => vec![("uri", Raw::new()), ("data", string(&data))],
        None => Vec::new(),
    };
    amended(json, keys, |value| with_blobs(value, rows))
}

fn decode_exported(decoder: &mut Decoder, json: Json) -> Option<Message> {
    Some(decode_message(decoder, text(json.get("id")), &json.get("type").text()?, json))
}
