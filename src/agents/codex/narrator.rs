//! A thread's messages, from the items that its model was sent and wrote.

use super::outline::Meter;
use super::rollouts::Base;
use crate::agents::jsonl::{Narrative, TranscriptParser, count, text_of, time_of};
use crate::transcript::json::{Index, Json};
use crate::transcript::{Attachment, Compaction, Conversation, Effect, Message, Part, Role};

/// What Codex itself says in the user's name starts with one of these.
const INJECTED: [&str; 5] = [
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<turn_aborted>",
    "<subagent_notification>",
];

#[derive(Default)]
pub struct Thread {
    narrative: Narrative,
    meter: Meter,
    /// The ordinal of each message's line.
    ordinals: Vec<u64>,
}

impl TranscriptParser for Thread {
    fn parse_line(&mut self, line: Json) {
        let payload = line.get("payload");
        if let Some((_, tokens)) = self.meter.see(line) {
            let mut messages = self.narrative.conversation.messages.iter_mut();
            messages
                .rfind(|message| message.role == Role::Assistant)
                .into_iter()
                .for_each(|last| last.tokens += tokens);
        }
        match &*line.get("type").text().unwrap_or_default() {
            "session_meta" => self.begin(payload),
            "response_item" => self.item(line, payload),
            "compacted" => {
                let summary = Part::Summary(payload.get("message").string().unwrap_or_default());
                let index = self.say(line, Role::System, vec![Part::Compaction, summary]);
                let compaction = Compaction {
                    index,
                    summary: Some(index),
                    effect: Effect::StartsAt(index),
                    ..Compaction::default()
                };
                self.narrative.conversation.compactions.push(compaction);
            }
            "event_msg" if payload.get("type").is("thread_rolled_back") => {
                let messages = self.narrative.conversation.messages.iter().enumerate().rev();
                let prompts = messages.filter(|(_, message)| message.role == Role::User);
                if let Some((index, _)) = prompts.take(count(payload.get("num_turns")) as usize).last() {
                    self.narrative.take_back(index);
                }
            }
            _ => {}
        }
        self.ordinals.resize(self.narrative.conversation.messages.len(), count(line.get("ordinal")));
    }

    fn finish(self) -> Conversation {
        self.narrative.conversation
    }
}

impl Thread {
    fn begin(&mut self, meta: Json) {
        let conversation = &mut self.narrative.conversation;
        let is_first = conversation.reported.version.is_none();
        conversation.reported.version.get_or_insert(meta.get("cli_version").string().unwrap_or_default());
        match Base::of(meta) {
            Some(base) if is_first => {
                conversation
                    .warnings
                    .push(format!("it is a fork, and its earlier messages are those of {}", base.rollout));
            }
            Some(base) => {
                self.narrative.take_back(self.ordinals.partition_point(|ordinal| *ordinal < base.end_ordinal))
            }
            None => {}
        }
    }

    fn item(&mut self, line: Json, item: Json) {
        let kind = item.get("type").text().unwrap_or_default();
        match &*kind {
            // The summary follows in the line of the compaction.
            _ if line.get("metadata").get("compaction_output").is_true() => {}
            "message" => {
                let text = text_of(item.get("content"));
                let role = match &*item.get("role").text().unwrap_or_default() {
                    "assistant" => Role::Assistant,
                    "user" if !INJECTED.iter().any(|start| text.starts_with(start)) => Role::User,
                    _ => Role::System,
                };
                let images = item.get("content").items().filter_map(image);
                self.say(line, role, [Part::Text(text)].into_iter().chain(images).collect());
            }
            "reasoning" => {
                let texts = ["summary", "content"].map(|key| text_of(item.get(key)));
                let parts: Vec<_> = texts.into_iter().filter(|text| !text.is_empty()).map(Part::Reasoning).collect();
                if !parts.is_empty() {
                    self.say(line, Role::Assistant, parts);
                }
            }
            call if call.ends_with("_call") => {
                self.say(line, Role::Assistant, Vec::new());
                let input = input_of(item.get("arguments").or(item.get("input")).or(item.get("action")));
                self.narrative.call(item.get("call_id"), item.get("name").string().unwrap_or(call.into()), input);
            }
            result if result.ends_with("_output") => {
                self.narrative.answer(item.get("call_id"), text_of(item.get("output")), false);
            }
            unknown => drop(self.say(line, Role::System, vec![Part::Unknown(unknown.into())])),
        }
    }

    fn say(&mut self, line: Json, role: Role, parts: Vec<Part>) -> usize {
        let is_answer = role == Role::Assistant && matches!(parts.first(), Some(Part::Text(_)));
        self.narrative.push(Message {
            id: line.get("payload").get("id").string().unwrap_or_default(),
            role,
            time: time_of(line),
            model: (role == Role::Assistant).then(|| self.meter.model.clone()),
            finish: (is_answer && !line.get("payload").get("phase").is("commentary")).then(|| "stop".into()),
            parts,
            ..Message::default()
        })
    }
}

/// A function's arguments are JSON inside a string; a patch is plain text.
fn input_of(input: Json) -> String {
    let Some(text) = input.text().filter(|text| text.starts_with('{')) else { return input.outline() };
    Index::default().parse(text.as_bytes()).map_or_else(|_| text.to_string(), Json::outline)
}

fn image(block: Json) -> Option<Part> {
    let url = block.get("image_url").text()?;
    let (mime, encoded) = url.strip_prefix("data:")?.split_once(";base64,")?;
    Some(Part::File(Attachment {
        mime: mime.into(),
        bytes: Some(encoded.len() as u64 / 4 * 3),
        ..Attachment::default()
    }))
}
