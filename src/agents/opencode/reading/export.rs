//! A session's rows as the file that the same generation's import takes. Stored JSON is copied, never re-encoded.

use std::io::Write;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::rows::{Cell, MessageRow, PartRow, SessionRows};
use crate::transcript::json::{Index, Json};

/// How 2.x refers to an attachment that it stores apart.
const BLOB_SCHEME: &str = "media:";

/// JSON text; empty for a value that is left out.
type Raw = Vec<u8>;

/// With `disarms_undo`, the lists of files that Undo would delete without its snapshots are left empty.
pub fn write(rows: &SessionRows, disarms_undo: bool, out: &mut dyn Write) -> Result<()> {
    out.write_all(&[b"{\"info\":", &info(rows)[..], b",\"messages\":["].concat())?;
    for (position, (id, row, parts)) in rows.in_order().enumerate() {
        let message = if rows.is_v1() {
            v1_message(rows, id, row, parts, disarms_undo)
        } else {
            v2_message(rows, id, row, parts)
        };
        out.write_all(if position == 0 { b"\n" } else { b",\n" })?;
        out.write_all(&message.with_context(|| format!("the JSON of message {id} cannot be read"))?)?;
    }
    Ok(out.write_all(b"\n]}\n")?)
}

/// The session's own row, under the names that OpenCode gives its columns.
pub fn info(rows: &SessionRows) -> Raw {
    let plain = |column: &str| match rows.session.get(column) {
        Some(Cell::Number(number)) if number.is_finite() => number.to_string().into_bytes(),
        Some(text @ Cell::Text(_)) => string(&text.string()),
        _ => Raw::new(),
    };
    let json = |column: &str| {
        let stored = rows.session.get(column).map_or(&[][..], Cell::bytes);
        Index::default().parse(stored).ok().filter(|json| json.exists()).map_or(Raw::new(), verbatim)
    };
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
    if rows.is_v1() {
        let counts = ["additions", "deletions", "files"].map(|count| (count, plain(&format!("summary_{count}"))));
        let has_counts = counts.iter().all(|(_, count)| !count.is_empty());
        members.extend([
            ("slug", plain("slug")),
            ("version", plain("version")),
            ("model", json("model")),
            ("workspaceID", plain("workspace_id")),
            ("directory", plain("directory")),
            ("path", plain("path")),
            ("summary", object(counts.into_iter().chain([("diffs", json("summary_diffs"))]).filter(|_| has_counts))),
            ("share", object([("url", plain("share_url"))])),
            ("permission", json("permission")),
        ]);
    } else {
        members.extend([
            ("model", with_variant(json("model"))),
            ("fork", object([("sessionID", plain("fork_session_id")), ("boundary", json("fork_boundary"))])),
            ("location", object([("directory", plain("directory")), ("workspaceID", plain("workspace_id"))])),
            ("subpath", Some(plain("path")).filter(|path| path != b"\"\"").unwrap_or_default()),
            ("permissions", json("permission")),
            ("outcome", plain("idle_outcome")),
        ]);
    }
    object(members)
}

/// 2.x stores no variant for the default one, and names it in an export.
fn with_variant(model: Raw) -> Raw {
    match Index::default().parse(&model) {
        Ok(json) if !json.get("variant").exists() => amended(json, vec![("variant", string("default"))], verbatim),
        _ => model,
    }
}

fn verbatim(json: Json) -> Raw {
    json.raw().into()
}

fn v1_message(rows: &SessionRows, id: &str, row: &MessageRow, parts: &[PartRow], disarms_undo: bool) -> Result<Raw> {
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

fn v2_message(rows: &SessionRows, id: &str, row: &MessageRow, parts: &[PartRow]) -> Result<Raw> {
    let mut index = Index::default();
    let mut keys = vec![("id", string(id)), ("type", string(&row.kind))];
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

/// The object with `keys` set, and its other values as `copy` writes them.
fn amended(json: Json, keys: Vec<(&str, Raw)>, copy: impl Fn(Json) -> Raw) -> Raw {
    let others = json.members().filter(|(key, _)| !keys.iter().any(|(set, _)| key.is(set)));
    let others: Vec<Raw> = others.map(|(key, value)| [key.raw(), b":", &copy(value)].concat()).collect();
    enclosed(b'{', members(keys).chain(others).collect(), b'}')
}

/// An object without the values that are left out. It is left out itself if that is all of them.
fn object<'a>(values: impl IntoIterator<Item = (&'a str, Raw)>) -> Raw {
    let members: Vec<Raw> = members(values).collect();
    if members.is_empty() { Raw::new() } else { enclosed(b'{', members, b'}') }
}

fn members<'a>(values: impl IntoIterator<Item = (&'a str, Raw)>) -> impl Iterator<Item = Raw> {
    values.into_iter().filter(|(_, value)| !value.is_empty()).map(|(key, value)| [string(key), value].join(&b':'))
}

fn list(items: Vec<Raw>) -> Raw {
    enclosed(b'[', items, b']')
}

fn enclosed(opener: u8, items: Vec<Raw>, closer: u8) -> Raw {
    [&[opener], &items.join(&b',')[..], &[closer]].concat()
}

fn string(text: &str) -> Raw {
    serde_json::Value::from(text).to_string().into_bytes()
}
