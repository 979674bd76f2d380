//! Decoding OpenCode's JSON into messages. An export and a database hold the same JSON, so both are read with this.
//!
//! This file has what the generations share. The rest is in `generations/`.

use std::collections::BTreeSet;

use super::boundary::{Outline, Start};
use super::facts::SchemaFact;
use crate::model::Reason;
use crate::transcript::json::Json;
use crate::transcript::{
    Attachment, Compaction, Conversation, Effect, Message, Part, Reported, Role, Sieve, Tokens, ToolCall,
};

/// The types of the 1.x parts that hold nothing to read.
const BOOKKEEPING: [&str; 5] = ["step-start", "snapshot", "patch", "agent", "retry"];

/// The state that is kept while the messages of one session are decoded in order, mainly about its compactions.
pub struct Decoder<'a> {
    /// Tells from the raw JSON which parts can be skipped without decoding them.
    pub sieve: &'a Sieve,
    /// Whether a compaction counts as completed although it lacks OpenCode's marks for that, as one in an export may.
    pub is_lenient: bool,
    /// The messages that have been decoded so far.
    pub outline: Outline,
    pub compactions: Vec<Compaction>,
    /// The positions in `compactions` of those that were taken as completed without the marks.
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

    /// Makes the decoder accept compactions that lack the marks of completion.
    pub fn lenient(self) -> Self {
        Self { is_lenient: true, ..self }
    }

    /// Gives the conversation its compactions. Which of them count is known only after the last message.
    pub fn finish(mut self, conversation: &mut Conversation) {
        for (index, start) in self.outline.starts() {
            if let Ok(position) = self.compactions.binary_search_by_key(&index, |compaction| compaction.index) {
                self.compactions[position].effect = self.effect_of(position, start);
            }
        }
        if let Some(first) = self.unmarked.first() {
            let warning = SchemaFact::UnmarkedCompactions { first_number: first + 1, count: self.unmarked.len() };
            conversation.warnings.push(Reason::from(warning).to_string());
        }
        conversation.compactions = self.compactions;
    }

    /// Returns the effect of the compaction at `position`, after which OpenCode's rule starts the context at `start`.
    fn effect_of(&self, position: usize, start: Start) -> Effect {
        match start {
            Start::At(index) => Effect::StartsAt(index),
            // OpenCode did not write this compaction, so its tail is accepted even if it comes after the compaction.
            Start::TailMissing(tail) if self.unmarked.contains(&position) => {
                match self.outline.0.iter().position(|(id, _)| *id == tail) {
                    Some(tail_index) => Effect::StartsAt(tail_index),
                    None => Effect::TailMissing,
                }
            }
            Start::TailMissing(_) => Effect::TailMissing,
        }
    }
}

/// Reads what the `info` of an export says about its session.
pub fn reported(info: Json) -> Reported {
    let model = info.get("model");
    let usage = info.get("tokens");
    Reported {
        version: info.get("version").string(),
        persona: info.get("agent").string(),
        last_model: model_name(model.get("providerID"), model.get("id").or(model.get("modelID"))),
        cost: info.get("cost").number(),
        tokens: if usage.exists() { Some(tokens(usage)) } else { None },
    }
}

/// Reads a time in milliseconds. A number that is out of the range of dates counts as no time.
pub fn time(millis: Json) -> Option<i64> {
    let millis = millis.number()? as i64;
    let is_in_range = jiff::Timestamp::from_millisecond(millis).is_ok();
    is_in_range.then_some(millis)
}

/// Starts a message, without parts, from the members of its JSON that both generations have.
pub fn header(id: String, role: Role, info: Json) -> Message {
    let created = time(info.get("time").get("created"));
    let mut message = Message { id, role, time: created, ..Message::default() };
    if role == Role::Assistant {
        message.persona = info.get("agent").or(info.get("mode")).string();
        message.finish = info.get("finish").string();
        message.error = error_text(info.get("error"));
        message.cost = info.get("cost").number().unwrap_or(0.0);
        message.tokens = tokens(info.get("tokens"));
    }
    message
}

/// Reads a string. Any other value gives an empty text.
pub fn text(value: Json) -> String {
    value.string().unwrap_or_default()
}

/// Returns `provider/model`, or only the model if the provider is missing.
pub fn model_name(provider: Json, model: Json) -> Option<String> {
    let model = model.text()?;
    match provider.text() {
        Some(provider) => Some([&provider, "/", &model].concat()),
        None => Some(model.to_string()),
    }
}

fn tokens(usage: Json) -> Tokens {
    let cache = usage.get("cache");
    Tokens {
        input: token_count(usage.get("input")),
        output: token_count(usage.get("output")),
        reasoning: token_count(usage.get("reasoning")),
        cache_read: token_count(cache.get("read")),
        cache_write: token_count(cache.get("write")),
    }
}

fn token_count(value: Json) -> u64 {
    value.number().unwrap_or(0.0) as u64
}

/// Returns the most telling text of an error, which comes in several shapes.
fn error_text(error: Json) -> Option<String> {
    if !error.exists() {
        return None;
    }
    let message = error.get("message").or(error.get("data").get("message"));
    let description = message.or(error.get("name")).or(error);
    Some(description.outline())
}

/// Decodes a part of one of the types whose shape is nearly the same in both generations.
pub fn content(part: Json) -> Part {
    let part_type = part.get("type").text().unwrap_or_default();
    match &*part_type {
        "text" => Part::Text(text(part.get("text"))),
        "reasoning" => Part::Reasoning(text(part.get("text"))),
        "tool" => Part::Tool(Box::new(tool_call(part))),
        "file" => Part::File(attachment(part)),
        other => match BOOKKEEPING.into_iter().find(|known| *known == other) {
            Some(known) => Part::Other(known),
            None => Part::Unknown(other.into()),
        },
    }
}

fn tool_call(part: Json) -> ToolCall {
    let state = part.get("state");
    ToolCall {
        name: text(part.get("tool").or(part.get("name"))),
        status: text(state.get("status")),
        title: text(state.get("title")),
        input: state.get("input").outline(),
        output: tool_output(state),
        error: error_text(state.get("error")).unwrap_or_default(),
        is_cleared: state.get("time").get("compacted").number().is_some_and(|time| time > 0.0),
    }
}

/// Reads a tool's output, which is either one string or a list of pieces.
fn tool_output(state: Json) -> String {
    if let Some(output) = state.get("output").string() {
        return output;
    }
    let pieces: Vec<_> = state.get("content").items().filter_map(|piece| piece.get("text").text()).collect();
    pieces.join("\n")
}

/// Describes an attached file. Its size is known only if the JSON holds its content.
pub fn attachment(file: Json) -> Attachment {
    Attachment {
        filename: text(file.get("filename").or(file.get("name"))),
        mime: text(file.get("mime").or(file.get("mediaType"))),
        // Base64 takes four characters for three bytes.
        bytes: base64_length(file).map(|length| length as u64 * 3 / 4),
    }
}

/// Returns the length of an attachment's encoded content, which is either in `data` or in a data URL.
fn base64_length(file: Json) -> Option<usize> {
    if let Some(encoded) = file.get("data").text() {
        return Some(encoded.len());
    }
    let url = file.get("url").or(file.get("uri")).text()?;
    let (_media_type, encoded) = url.strip_prefix("data:")?.split_once(',')?;
    Some(encoded.len())
}
