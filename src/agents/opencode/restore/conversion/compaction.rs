//! Converts a compaction. In 1.x that is a prompt which asks for a summary, and the reply; in 2.x it is one row.

use super::Converted;
use super::old_message::{OldMessage, is_ignored, paragraphs, text_of};
use crate::agents::opencode::schema::raw::{Raw, object, string};
use crate::transcript::json::Json;

/// Converts a `prompt`, its compaction part `request`, and its `summary`. Returns `None` if the summary is unfinished.
pub fn convert(prompt: &OldMessage, request: Json, summary: &OldMessage, earlier: &[OldMessage]) -> Option<Converted> {
    let has_failed = summary.info.get("error").exists();
    let is_completed = summary.info.get("time").get("completed").exists();
    if has_failed || !is_completed {
        return None;
    }
    let reason = if request.get("auto").is_true() { "auto" } else { "manual" };
    let texts: Vec<String> = summary.parts_of_type("text").map(text_of).filter(|text| !text.is_empty()).collect();
    let members = vec![
        ("status", string("completed")),
        ("reason", string(reason)),
        ("summary", string(&paragraphs(&texts))),
        ("metadata", object([("recent", kept_tail(request, earlier))])),
    ];
    Some(prompt.row("compaction", members))
}

/// Writes as one text the last messages before the compaction, which 1.x went on sending to the model.
///
/// 2.x reads nothing that comes before a compaction, so they have to be in its row.
fn kept_tail(request: Json, earlier: &[OldMessage]) -> Raw {
    let tail_start_id = request.get("tail_start_id");
    let tail = earlier.iter().skip_while(|message| !tail_start_id.is(message.id));
    let mut lines = Vec::new();
    for message in tail {
        if message.is_prompt() {
            let parts = message.parts_of_type("text").filter(|part| !is_ignored(*part));
            let texts: Vec<String> = parts.map(text_of).collect();
            lines.push(format!("[User]: {}", paragraphs(&texts)));
        } else {
            lines.extend(message.parts.iter().copied().filter_map(line_of_reply));
        }
    }
    if lines.is_empty() { Raw::new() } else { string(&paragraphs(&lines)) }
}

fn line_of_reply(part: Json) -> Option<String> {
    let part_type = part.get("type").text()?;
    let text = text_of(part);
    match &*part_type {
        "text" => Some(format!("[Assistant]: {text}")),
        "reasoning" if !text.is_empty() => Some(format!("[Assistant reasoning]: {text}")),
        _ => None,
    }
}
