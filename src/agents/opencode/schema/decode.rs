//! OpenCode's JSON as messages. An export and a database hold the same JSON, so both are read by this.

use std::collections::BTreeSet;

use super::boundary::{Outline, Start};
use crate::transcript::json::Json;
use crate::transcript::{
    Attachment, Compaction, Conversation, Effect, Message, Part, Reported, Role, Sieve, Tokens, ToolCall,
};

/// The 1.x parts that hold nothing to read.
const BOOKKEEPING: [&str; 5] = ["step-start", "snapshot", "patch", "agent", "retry"];

/// Decodes one session's messages, in order, and keeps track of its compactions.
pub struct Decoder<'a> {
    pub sieve: &'a Sieve,
    /// Whether to believe a compaction that lacks OpenCode's marks of completion, as one in an export may.
    pub is_lenient: bool,
    pub outline: Outline,
    pub compactions: Vec<Compaction>,
    /// The positions of the compactions that were believed without those marks.
    pub unmarked: BTreeSet<usize>,
}

impl<'a> Decoder<'a> {
    pub fn new(sieve: &'a Sieve) -> Self {
        Self {
            sieve,
            is_lenient: false,
            outline: Outline::default(),
            compactions: Vec::new(),
            unmarked: BTreeSet::new(),
        }
    }

    pub fn lenient(self) -> Self {
        Self { is_lenient: true, ..self }
    }

    /// Gives the conversation its compactions, now that it is known which of them count.
    pub fn finish(mut self, conversation: &mut Conversation) {
        for (index, start) in self.outline.starts() {
            let Ok(position) = self.compactions.binary_search_by_key(&index, |compaction| compaction.index) else {
                continue;
            };
            self.compactions[position].effect = match start {
                Start::At(index) => Effect::StartsAt(index),
                // OpenCode did not write this compaction, so its tail is believed wherever it stands.
                Start::TailMissing(tail) if self.unmarked.contains(&position) => {
                    self.outline.0.iter().position(|(id, _)| *id == tail).map_or(Effect::TailMissing, Effect::StartsAt)
                }
                Start::TailMissing(_) | Start::Whole => Effect::TailMissing,
            };
        }
        if let Some(first) = self.unmarked.first() {
            conversation.warnings.push(format!(
                "compaction {} lacks the marks by which OpenCode knows a completed one; it is read as completed{}",
                first + 1,
                if self.unmarked.len() > 1 { ", as are the others like it" } else { "" }
            ));
        }
        conversation.compactions = self.compactions;
    }
}

/// What an export's `info` says of its session.
pub fn reported(info: Json) -> Reported {
    let (model, used) = (info.get("model"), info.get("tokens"));
    Reported {
        version: info.get("version").string(),
        persona: info.get("agent").string(),
        last_model: model_name(model.get("providerID"), model.get("id").or(model.get("modelID"))),
        cost: info.get("cost").number(),
        tokens: used.exists().then(|| tokens(used)),
    }
}

pub fn time(millis: Json) -> Option<i64> {
    let millis = millis.number()? as i64;
    jiff::Timestamp::from_millisecond(millis).is_ok().then_some(millis)
}

pub fn header(id: String, role: Role, info: Json) -> Message {
    let mut message = Message { id, role, time: time(info.get("time").get("created")), ..Message::default() };
    if role == Role::Assistant {
        message.persona = info.get("agent").or(info.get("mode")).string();
        message.finish = info.get("finish").string();
        message.error = error_text(info.get("error"));
        message.cost = info.get("cost").number().unwrap_or(0.0);
        message.tokens = tokens(info.get("tokens"));
    }
    message
}

pub fn text(value: Json) -> String {
    value.string().unwrap_or_default()
}

pub fn model_name(provider: Json, model: Json) -> Option<String> {
    let model = model.text()?;
    Some(provider.text().map_or_else(|| model.to_string(), |provider| [&provider, "/", &model].concat()))
}

fn tokens(used: Json) -> Tokens {
    let (count, cache) = (|value: Json| value.number().unwrap_or(0.0) as u64, used.get("cache"));
    Tokens {
        input: count(used.get("input")),
        output: count(used.get("output")),
        reasoning: count(used.get("reasoning")),
        cache_read: count(cache.get("read")),
        cache_write: count(cache.get("write")),
    }
}

fn error_text(error: Json) -> Option<String> {
    let said = || error.get("message").or(error.get("data").get("message")).or(error.get("name")).or(error);
    error.exists().then(|| said().outline())
}

/// A part whose shape is nearly the same in both generations.
pub fn content(part: Json) -> Part {
    match &*part.get("type").text().unwrap_or_default() {
        "text" => Part::Text(text(part.get("text"))),
        "reasoning" => Part::Reasoning(text(part.get("text"))),
        "tool" => Part::Tool(Box::new(tool_call(part))),
        "file" => Part::File(attachment(part)),
        other => {
            BOOKKEEPING.into_iter().find(|kind| *kind == other).map_or_else(|| Part::Unknown(other.into()), Part::Other)
        }
    }
}

fn tool_call(part: Json) -> ToolCall {
    let state = part.get("state");
    let pieces = || state.get("content").items().filter_map(|piece| piece.get("text").text()).collect::<Vec<_>>();
    ToolCall {
        name: text(part.get("tool").or(part.get("name"))),
        status: text(state.get("status")),
        title: text(state.get("title")),
        input: state.get("input").outline(),
        output: state.get("output").string().unwrap_or_else(|| pieces().join("\n")),
        error: error_text(state.get("error")).unwrap_or_default(),
        is_cleared: state.get("time").get("compacted").number().is_some_and(|time| time > 0.0),
    }
}

pub fn attachment(file: Json) -> Attachment {
    let url = file.get("url").or(file.get("uri")).text().unwrap_or_default();
    let in_url = url.strip_prefix("data:").and_then(|url| url.split_once(',')).map(|(_, encoded)| encoded.len());
    let encoded = file.get("data").text().map(|encoded| encoded.len()).or(in_url);
    Attachment {
        filename: text(file.get("filename").or(file.get("name"))),
        mime: text(file.get("mime").or(file.get("mediaType"))),
        bytes: encoded.map(|length| length as u64 * 3 / 4),
    }
}
