//! Converts a message of the model's, with its tool calls.

use super::old_message::{OldMessage, or_default, or_empty};
use super::{Converted, model_of};
use crate::agents::opencode::schema::raw::{Raw, list, object, string, verbatim};
use crate::transcript::json::Json;

/// The reasons for the end of a reply that 2.x knows.
const FINISH_REASONS: [&str; 5] = ["stop", "length", "tool-calls", "content-filter", "error"];

/// Whether the reply only holds the call by which a command has started a subagent.
///
/// Such a command gets no row in 2.x, so there would be no prompt for this reply to answer.
pub fn only_runs_a_command(reply: &OldMessage, earlier: &[OldMessage]) -> bool {
    let starts_subagent = reply.parts_of_type("tool").any(|call| call.get("tool").is("task"));
    if !starts_subagent {
        return false;
    }
    let prompt = earlier.iter().rfind(|message| reply.answers(message));
    prompt.is_some_and(|prompt| prompt.has_part_of_type("subtask"))
}

/// Converts a reply into one row, which holds its parts too.
pub fn convert(reply: &OldMessage) -> Converted {
    let info = reply.info;
    let content = reply.parts.iter().filter_map(|part| content_item(*part, reply)).collect();
    let members = vec![
        ("agent", or_default(info.get("agent").or(info.get("mode")), "\"build\"")),
        ("model", model_of(info, info.get("variant"))),
        ("content", list(content)),
        ("finish", finish_reason(info.get("finish"))),
        ("cost", or_default(info.get("cost"), "0")),
        ("tokens", tokens(info.get("tokens"))),
        ("error", reply_error(info.get("error"))),
    ];
    reply.row("assistant", members)
}

/// Converts a part. Returns `None` for the types that the model does not see, such as snapshots.
fn content_item(part: Json, reply: &OldMessage) -> Option<Raw> {
    let part_type = part.get("type").text()?;
    let mut members = vec![("type", string(&part_type)), ("native", verbatim(part.get("metadata")))];
    match &*part_type {
        "text" => members.push(("text", or_empty(part.get("text")))),
        "reasoning" => {
            members.push(("text", or_empty(part.get("text"))));
            members.push(("time", time_span(part.get("time"), reply)));
        }
        "tool" => {
            let state = part.get("state");
            members.push(("id", or_empty(part.get("callID"))));
            members.push(("name", or_empty(part.get("tool"))));
            members.push(("state", call_state(state)));
            members.push(("time", time_span(state.get("time"), reply)));
        }
        _ => return None,
    }
    Some(object(members))
}

fn finish_reason(finish: Json) -> Raw {
    match finish.text() {
        Some(reason) if FINISH_REASONS.contains(&&*reason) => string(&reason),
        Some(_) => string("unknown"),
        None => Raw::new(),
    }
}

fn tokens(old: Json) -> Raw {
    let old_cache = old.get("cache");
    let cache =
        object([("read", or_default(old_cache.get("read"), "0")), ("write", or_default(old_cache.get("write"), "0"))]);
    object([
        ("input", or_default(old.get("input"), "0")),
        ("output", or_default(old.get("output"), "0")),
        ("reasoning", or_default(old.get("reasoning"), "0")),
        ("cache", cache),
    ])
}

/// Converts the `time` of a part. One without a start gets that of its reply.
fn time_span(time: Json, reply: &OldMessage) -> Raw {
    let created = or_default(time.get("start"), &reply.created().to_string());
    object([("created", created), ("completed", verbatim(time.get("end")))])
}

/// Converts the `state` of a tool call. A call that was still pending or running becomes one that has failed.
fn call_state(state: Json) -> Raw {
    let is_completed = state.get("status").is("completed");
    let mut members = vec![
        ("status", string(if is_completed { "completed" } else { "error" })),
        ("input", or_default(state.get("input"), "{}")),
        ("metadata", verbatim(state.get("metadata"))),
    ];
    if is_completed {
        members.push(("content", list(call_result(state))));
    } else if state.get("status").is("error") {
        members.push(("error", error_object("tool.execution", or_empty(state.get("error")))));
        if let Some(partial_output) = state.get("metadata").get("output").text() {
            members.push(("content", list(vec![text_item(string(&partial_output))])));
        }
    } else {
        members.push(("error", error_object("tool.interrupted", string("The call never finished."))));
    }
    object(members)
}

/// Lists the output and the files of a completed call.
fn call_result(state: Json) -> Vec<Raw> {
    // 1.x has stopped sending this output to the model.
    if state.get("time").get("compacted").exists() {
        return vec![text_item(string("[This old output has been cleared.]"))];
    }
    let mut items = vec![text_item(or_empty(state.get("output")))];
    for file in state.get("attachments").items() {
        items.push(object([
            ("type", string("file")),
            ("uri", verbatim(file.get("url"))),
            ("mime", verbatim(file.get("mime"))),
            ("name", verbatim(file.get("filename"))),
        ]));
    }
    items
}

fn text_item(text: Raw) -> Raw {
    object([("type", string("text")), ("text", text)])
}

/// Converts the error with which a reply has ended, if it has one.
fn reply_error(error: Json) -> Raw {
    if !error.exists() {
        return Raw::new();
    }
    let error_type = match &*error.get("name").text().unwrap_or_default() {
        "MessageAbortedError" => "aborted",
        "APIError" => "provider.error",
        "ProviderAuthError" => "provider.auth",
        "ContentFilterError" => "provider.content-filter",
        "ContextOverflowError" => "provider.invalid-request",
        "StructuredOutputError" | "MessageOutputLengthError" => "provider.invalid-output",
        _ => "unknown",
    };
    let message = error.get("data").get("message").or(error.get("name"));
    error_object(error_type, or_empty(message))
}

fn error_object(error_type: &str, message: Raw) -> Raw {
    object([("type", string(error_type)), ("message", message)])
}
