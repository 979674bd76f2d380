//! Converts a message of the user's.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;

use super::Converted;
use super::old_message::{OldMessage, is_ignored, list_if_any, or_default, or_empty, paragraphs, text_of};
use crate::agents::opencode::schema::decode::text;
use crate::agents::opencode::schema::raw::{Raw, object, string, verbatim};
use crate::transcript::json::Json;

/// The parts of a prompt, sorted by where 2.x has them.
#[derive(Default)]
struct Contents {
    /// What the user has typed.
    texts: Vec<String>,
    /// What OpenCode has added to the user's words.
    synthetic_texts: Vec<String>,
    files: Vec<Raw>,
    agents: Vec<Raw>,
}

/// Converts a prompt into up to two rows: one for what the user has sent, and one for what OpenCode has added.
pub fn convert(prompt: &OldMessage) -> Vec<Converted> {
    let contents = contents_of(prompt);
    let has_user_content = !contents.texts.is_empty() || !contents.files.is_empty() || !contents.agents.is_empty();
    let has_synthetic_text = !contents.synthetic_texts.is_empty();
    let synthetic_text = paragraphs(&contents.synthetic_texts);

    if !has_user_content && has_synthetic_text {
        return vec![prompt.row("synthetic", vec![("text", string(&synthetic_text))])];
    }
    // A command that only starts a subagent has no row in 2.x.
    if !has_user_content && prompt.has_part_of_type("subtask") {
        return Vec::new();
    }
    let members = vec![
        ("text", string(&paragraphs(&contents.texts))),
        ("files", list_if_any(contents.files)),
        ("agents", list_if_any(contents.agents)),
    ];
    let mut rows = vec![prompt.row("user", members)];
    if has_synthetic_text {
        rows.push(prompt.extra_row("synthetic", &synthetic_text));
    }
    rows
}

fn contents_of(prompt: &OldMessage) -> Contents {
    let mut contents = Contents::default();
    for &part in &prompt.parts {
        if is_ignored(part) {
            continue;
        }
        match &*part.get("type").text().unwrap_or_default() {
            "text" if part.get("synthetic").is_true() => contents.synthetic_texts.push(text_of(part)),
            "text" => contents.texts.push(text_of(part)),
            "file" => match inline_file(part) {
                Some(file) => contents.files.push(file),
                None => {
                    let name = text(part.get("filename").or(part.get("url")));
                    contents.texts.push(format!("[Attached: {name}]"));
                }
            },
            "agent" => contents.agents.push(object([("name", or_empty(part.get("name")))])),
            _ => {}
        }
    }
    contents
}

/// Converts a file whose content is in its `data:` URL. Returns `None` for a link to a file.
fn inline_file(part: Json) -> Option<Raw> {
    let url = part.get("url").text()?;
    let (media_type, content) = url.strip_prefix("data:")?.split_once(',')?;
    let base64 = if media_type.ends_with(";base64") {
        string(content)
    } else {
        let bytes: Vec<u8> = percent_decode_str(content).collect();
        string(&BASE64_STANDARD.encode(bytes))
    };
    Some(object([
        ("data", base64),
        ("mime", or_default(part.get("mime"), "\"application/octet-stream\"")),
        ("source", object([("type", string("inline"))])),
        ("name", verbatim(part.get("filename"))),
    ]))
}
