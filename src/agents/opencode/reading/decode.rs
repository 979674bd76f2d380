//! OpenCode's JSON as messages. An export and a database hold the same JSON, so both are read by this.

use std::collections::BTreeSet;

use super::super::boundary::{Mark, Outline, Start};
use super::super::{v1, v2};
use crate::transcript::json::Json;
use crate::transcript::{
    Attachment, Compaction, Conversation, Effect, Message, Part, Reported, Role, Sieve, Tokens, ToolCall,
};

/// The 1.x parts that hold nothing to read.
const BOOKKEEPING: [&str; 5] = ["step-start", "snapshot", "patch", "agent", "retry"];

/// Decodes one session's messages, in order, and keeps track of its compactions.
pub struct Decoder<'a> {
    sieve: &'a Sieve,
    /// Whether to believe a compaction that lacks OpenCode's marks of completion, as one in an export may.
    is_lenient: bool,
    outline: Outline,
    compactions: Vec<Compaction>,
    /// The positions of the compactions that were believed without those marks.
    unmarked: BTreeSet<usize>,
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

    /// Starts a 1.x message. Each of its parts then goes through [`Self::v1_part`].
    pub fn v1_message(&mut self, id: String, info: Json) -> Message {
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
                mark = self.v1_summary(info);
            }
        }
        self.outline.0.push((message.id.clone(), mark));
        message
    }

    /// Ties a summary to its request, and returns its mark.
    fn v1_summary(&mut self, info: Json) -> Mark {
        let parent = info.get("parentID");
        let request_of = |compaction: &Compaction| &self.outline.0[compaction.index].0;
        let is_asked_by = |compaction: &Compaction| !parent.exists() || parent.is(request_of(compaction));
        let Some(position) = self.compactions.iter().rposition(is_asked_by) else { return Mark::None };
        let mut mark = v1::message_mark(info.raw());
        let lacks_marks = !parent.exists() || !info.get("summary").exists();
        if self.is_lenient && lacks_marks && !info.get("error").exists() {
            mark = Mark::Completes { request: request_of(&self.compactions[position]).clone() };
            self.unmarked.insert(position);
        }
        let summary = &mut self.compactions[position].summary;
        if summary.is_none() || mark != Mark::None {
            *summary = Some(self.outline.0.len());
        }
        mark
    }

    pub fn v1_part(&mut self, message: &mut Message, part: Json) {
        let kind = part.get("type").text().unwrap_or_default();
        if kind == "compaction" {
            self.v1_request(message.role, part);
            return message.parts.push(Part::Compaction);
        }
        if !self.sieve.admits(part.raw()) {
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

    fn v1_request(&mut self, role: Role, part: Json) {
        let index = self.outline.0.len() - 1;
        if role != Role::User || self.compactions.last().is_some_and(|last| last.index == index) {
            return;
        }
        self.outline.0[index].1 = v1::part_mark(part.raw()).unwrap_or_default();
        // OpenCode sets `auto` as well when the context overflowed.
        let reason = ["overflow", "auto"].into_iter().find(|flag| part.get(flag).is_true()).unwrap_or("manual");
        let tail = part.get("tail_start_id").string().filter(|id| !id.is_empty());
        self.compactions.push(Compaction { index, reason: reason.into(), tail, ..Compaction::default() });
    }

    /// A 2.x row of this type. Parts that are stored apart from it then go through [`Self::v2_part`].
    pub fn v2_message(&mut self, id: String, kind: &str, row: Json) -> Message {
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
                mark = self.v2_compaction(row);
                message.parts = vec![Part::Compaction, Part::Summary(text(row.get("summary")))];
            }
            _ if !self.sieve.admits(row.raw()) => {}
            "shell" => message.parts.push(Part::Tool(Box::new(shell_call(row)))),
            _ => {
                message.parts.extend(row.get("text").string().map(Part::Text));
                message.parts.extend(row.get("files").items().map(|file| Part::File(attachment(file))));
                row.get("content").items().for_each(|part| self.v2_part(&mut message, part));
            }
        }
        self.outline.0.push((message.id.clone(), mark));
        message
    }

    pub fn v2_part(&self, message: &mut Message, part: Json) {
        message.parts.extend(self.sieve.admits(part.raw()).then(|| content(part)));
    }

    fn v2_compaction(&mut self, row: Json) -> Mark {
        let (index, tail) = (self.outline.0.len(), row.get("metadata").get("keepID").string());
        let mut mark = v2::compaction_mark(row.raw());
        if self.is_lenient && !row.get("status").exists() {
            mark = Mark::Compaction { tail: tail.clone() };
            self.unmarked.insert(self.compactions.len());
        }
        let reason = row.get("reason").string().unwrap_or_else(|| "manual".into());
        self.compactions.push(Compaction { index, reason, summary: Some(index), tail, effect: Effect::None });
        mark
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

fn header(id: String, role: Role, info: Json) -> Message {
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

fn text(value: Json) -> String {
    value.string().unwrap_or_default()
}

fn model_name(provider: Json, model: Json) -> Option<String> {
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
fn content(part: Json) -> Part {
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

fn attachment(file: Json) -> Attachment {
    let url = file.get("url").or(file.get("uri")).text().unwrap_or_default();
    let in_url = url.strip_prefix("data:").and_then(|url| url.split_once(',')).map(|(_, encoded)| encoded.len());
    let encoded = file.get("data").text().map(|encoded| encoded.len()).or(in_url);
    Attachment {
        filename: text(file.get("filename").or(file.get("name"))),
        mime: text(file.get("mime").or(file.get("mediaType"))),
        bytes: encoded.map(|length| length as u64 * 3 / 4),
    }
}
