//! Turns the lines of a thread's rollouts into messages. It uses the items that the model was sent and that it wrote.

use super::facts::CodexFact;
use super::head::Base;
use super::usage::UsageTracker;
use crate::agents::jsonl::{ConversationBuilder, ToolResult, TranscriptParser, count, decoded_size, text_of, time_of};
use crate::model::Reason;
use crate::transcript::json::{Index, Json};
use crate::transcript::{Attachment, Compaction, Conversation, Effect, Message, Part, Role, Tokens};

/// A message that Codex itself sends in the user's name starts with one of these.
const INJECTED_PREFIXES: [&str; 5] = [
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<turn_aborted>",
    "<subagent_notification>",
];

/// Parses the rollouts of one thread, oldest first.
#[derive(Default)]
pub struct ThreadParser {
    builder: ConversationBuilder,
    usage: UsageTracker,
    /// For each message, the ordinal of the line that it came from.
    ordinals: Vec<u64>,
}

impl TranscriptParser for ThreadParser {
    fn parse_line(&mut self, line: Json) {
        if let Some(tokens) = self.usage.add_line(line) {
            self.add_tokens_to_last_reply(tokens);
        }
        let payload = line.get("payload");
        match &*line.get("type").text().unwrap_or_default() {
            "session_meta" => self.start_rollout(payload),
            "response_item" => self.add_item(line, payload),
            "compacted" => self.add_compaction(line, payload),
            "event_msg" if payload.get("type").is("thread_rolled_back") => {
                self.roll_back(count(payload.get("num_turns")) as usize);
            }
            _ => {}
        }
        // This gives the line's ordinal to the messages that it has added, and forgets those that it has removed.
        self.ordinals.resize(self.builder.conversation.messages.len(), count(line.get("ordinal")));
    }

    fn finish(self) -> Conversation {
        self.builder.conversation
    }
}

impl ThreadParser {
    fn add_tokens_to_last_reply(&mut self, tokens: Tokens) {
        let messages = &mut self.builder.conversation.messages;
        if let Some(reply) = messages.iter_mut().rfind(|message| message.role == Role::Assistant) {
            reply.tokens += tokens;
        }
    }

    /// Takes the payload of a rollout's first line.
    fn start_rollout(&mut self, meta: Json) {
        let conversation = &mut self.builder.conversation;
        let is_first_rollout = conversation.reported.version.is_none();
        if is_first_rollout {
            conversation.reported.version = Some(meta.get("cli_version").string().unwrap_or_default());
        }

        let Some(base) = Base::parse(meta) else { return };
        if is_first_rollout {
            let warning = Reason::from(CodexFact::IsFork { base: base.rollout_id });
            conversation.warnings.push(warning.to_string());
        } else {
            // The user has reverted the thread, so the messages after the end of the base no longer belong to it.
            let kept_messages = self.ordinals.partition_point(|ordinal| *ordinal < base.end_ordinal);
            self.builder.truncate(kept_messages);
        }
    }

    fn add_compaction(&mut self, line: Json, payload: Json) {
        let summary = Part::Summary(payload.get("message").string().unwrap_or_default());
        let index = self.push_message(line, Role::System, vec![Part::Compaction, summary]);
        let compaction =
            Compaction { index, summary: Some(index), effect: Effect::StartsAt(index), ..Compaction::default() };
        self.builder.conversation.compactions.push(compaction);
    }

    /// Removes the last `turns` prompts, and everything after the earliest of them.
    fn roll_back(&mut self, turns: usize) {
        let newest_first = self.builder.conversation.messages.iter().enumerate().rev();
        let prompts = newest_first.filter(|(_, message)| message.role == Role::User);
        if let Some((earliest_index, _)) = prompts.take(turns).last() {
            self.builder.truncate(earliest_index);
        }
    }

    fn add_item(&mut self, line: Json, item: Json) {
        // This item is a compaction's summary, which follows again in the compaction's own line.
        if line.get("metadata").get("compaction_output").is_true() {
            return;
        }
        let kind = item.get("type").text().unwrap_or_default();
        if kind == "message" {
            self.add_message(line, item);
        } else if kind == "reasoning" {
            self.add_reasoning(line, item);
        } else if kind.ends_with("_call") {
            self.add_tool_call(line, item, &kind);
        } else if kind.ends_with("_output") {
            self.builder.add_result(item.get("call_id"), ToolResult::Output(text_of(item.get("output"))));
        } else {
            self.push_message(line, Role::System, vec![Part::Unknown((*kind).into())]);
        }
    }

    fn add_message(&mut self, line: Json, item: Json) {
        let content = item.get("content");
        let text = text_of(content);
        let role = match &*item.get("role").text().unwrap_or_default() {
            "assistant" => Role::Assistant,
            "user" if !is_injected(&text) => Role::User,
            _ => Role::System,
        };
        let mut parts = vec![Part::Text(text)];
        parts.extend(content.items().filter_map(image_of));
        self.push_message(line, role, parts);
    }

    fn add_reasoning(&mut self, line: Json, item: Json) {
        let mut parts = Vec::new();
        for field in ["summary", "content"] {
            let text = text_of(item.get(field));
            if !text.is_empty() {
                parts.push(Part::Reasoning(text));
            }
        }
        if !parts.is_empty() {
            self.push_message(line, Role::Assistant, parts);
        }
    }

    /// A call without a name, such as a web search, is named after the `kind` of its item.
    fn add_tool_call(&mut self, line: Json, item: Json, kind: &str) {
        self.push_message(line, Role::Assistant, Vec::new());
        let name = item.get("name").string().unwrap_or_else(|| kind.into());
        let input = item.get("arguments").or(item.get("input")).or(item.get("action"));
        self.builder.add_call(item.get("call_id"), name, readable_input(input));
    }

    /// Adds a message for the line, and returns its index.
    fn push_message(&mut self, line: Json, role: Role, parts: Vec<Part>) -> usize {
        let payload = line.get("payload");
        let id = payload.get("id").string().unwrap_or_default();
        let mut message = Message { id, role, time: time_of(line), parts, ..Message::default() };
        if role == Role::Assistant {
            message.model = Some(self.usage.model.clone());
            // A text from the model ends its turn, unless it only comments on work in progress.
            let is_text = matches!(message.parts.first(), Some(Part::Text(_)));
            if is_text && !payload.get("phase").is("commentary") {
                message.finish = Some("stop".into());
            }
        }
        self.builder.push(message)
    }
}

fn is_injected(text: &str) -> bool {
    INJECTED_PREFIXES.iter().any(|prefix| text.starts_with(prefix))
}

/// A tool's input as text to read and search. A function's arguments are JSON inside a string, so they are parsed once
/// more. A patch is plain text.
fn readable_input(input: Json) -> String {
    let Some(text) = input.text().filter(|text| text.starts_with('{')) else { return input.outline() };
    match Index::default().parse(text.as_bytes()) {
        Ok(arguments) => arguments.outline(),
        Err(_) => text.to_string(),
    }
}

/// The attachment in a block of content, if the block has an image in a data URL.
fn image_of(block: Json) -> Option<Part> {
    let url = block.get("image_url").text()?;
    let (mime, base64) = url.strip_prefix("data:")?.split_once(";base64,")?;
    let attachment = Attachment { mime: mime.into(), bytes: Some(decoded_size(base64.len())), ..Attachment::default() };
    Some(Part::File(attachment))
}
