//! Turns the lines of a Claude Code transcript into messages, in the order in which they were written.

use super::usage::tokens_of;
use crate::agents::jsonl::{ConversationBuilder, ToolResult, TranscriptParser, decoded_size, text_of, time_of};
use crate::transcript::json::Json;
use crate::transcript::{Attachment, Compaction, Conversation, Effect, Message, Part, Role};

/// Parses the transcript of one session.
#[derive(Default)]
pub struct SessionParser {
    builder: ConversationBuilder,
    /// The model's latest reply. Each block of a reply has a line of its own, and they are joined into one message.
    last_reply: Option<Reply>,
    /// Every line that has a uuid, so that a compaction can find the message that it names.
    lines: Vec<ParsedLine>,
}

struct Reply {
    id: String,
    message_index: usize,
}

struct ParsedLine {
    uuid: String,
    /// The index of the message that holds the line, or of the next message if the line made none.
    message_index: usize,
}

impl TranscriptParser for SessionParser {
    fn parse_line(&mut self, line: Json) {
        let Some(uuid) = line.get("uuid").string() else { return };
        let reported = &mut self.builder.conversation.reported;
        if reported.version.is_none() {
            reported.version = line.get("version").string();
        }

        let mut message_index = self.builder.conversation.messages.len();
        // Each kind of line fills in the rest of this message.
        let message = Message { id: uuid.clone(), time: time_of(line), ..Message::default() };
        match &*line.get("type").text().unwrap_or_default() {
            "system" if line.get("subtype").is("compact_boundary") => self.add_compaction(line, message),
            "user" if line.get("isCompactSummary").is_true() => self.add_summary(line, message),
            "user" => self.add_user_line(line, message),
            "assistant" => message_index = self.add_reply(line.get("message"), message),
            _ => {}
        }
        self.lines.push(ParsedLine { uuid, message_index });
    }

    fn finish(self) -> Conversation {
        self.builder.conversation
    }
}

impl SessionParser {
    fn add_compaction(&mut self, line: Json, message: Message) {
        let metadata = line.get("compactMetadata");
        // The preserved messages are given either as a list or as a segment.
        let first_in_list = metadata.get("preservedMessages").get("uuids").items().next().unwrap_or_default();
        let first_in_segment = metadata.get("preservedSegment").get("headUuid");
        let tail = first_in_list.or(first_in_segment).string();

        let index = self.builder.push(Message { parts: vec![Part::Compaction], ..message });
        let context_start = match self.lines.iter().rfind(|line| Some(&line.uuid) == tail.as_ref()) {
            Some(first_preserved) => first_preserved.message_index,
            // Either nothing is preserved, or this is a fork, which has the preserved messages after its boundary.
            None => index,
        };
        let reason = metadata.get("trigger").string().unwrap_or_default();
        let compaction = Compaction { index, reason, summary: None, tail, effect: Effect::StartsAt(context_start) };
        self.builder.conversation.compactions.push(compaction);
    }

    fn add_summary(&mut self, line: Json, message: Message) {
        let summary = text_of(line.get("message").get("content"));
        let index = self.builder.push(Message { parts: vec![Part::Summary(summary)], ..message });
        if let Some(compaction) = self.builder.conversation.compactions.last_mut()
            && compaction.summary.is_none()
        {
            compaction.summary = Some(index);
        }
    }

    /// Takes a line in the user's name. It may hold a prompt, the results of tools, or text from Claude Code itself.
    fn add_user_line(&mut self, line: Json, message: Message) {
        let content = line.get("message").get("content");
        let mut parts = match content.string() {
            Some(text) => vec![Part::Text(text)],
            None => Vec::new(),
        };
        for block in content.items() {
            if block.get("type").is("tool_result") {
                self.builder.add_result(block.get("tool_use_id"), tool_result_of(block));
            } else {
                parts.push(part_of(block));
            }
        }

        let Some(first_part) = parts.first() else { return };
        let is_from_claude_code = line.get("isMeta").is_true() || is_command_record(first_part);
        let role = if is_from_claude_code { Role::System } else { Role::User };
        self.builder.push(Message { role, parts, ..message });
    }

    /// Takes a line from the model, and returns the index of the message that holds it.
    fn add_reply(&mut self, reply: Json, message: Message) -> usize {
        let id = reply.get("id").string().unwrap_or_default();
        let message_index = match self.message_continued_by(&id) {
            Some(index) => index,
            None => self.builder.push(Message { role: Role::Assistant, model: reply.get("model").string(), ..message }),
        };
        self.last_reply = Some(Reply { id, message_index });

        let content = reply.get("content");
        for block in content.items() {
            if block.get("type").is("tool_use") {
                let name = block.get("name").string().unwrap_or_default();
                self.builder.add_call(block.get("id"), name, block.get("input").outline());
            } else {
                self.builder.conversation.messages[message_index].parts.push(part_of(block));
            }
        }

        let message = &mut self.builder.conversation.messages[message_index];
        // The content may be a plain string instead of a list of blocks.
        if let Some(text) = content.string() {
            message.parts.push(Part::Text(text));
        }
        let stop_reason = reply.get("stop_reason");
        message.finish = if stop_reason.is("end_turn") { Some("stop".into()) } else { stop_reason.string() };
        message.tokens = tokens_of(reply);
        message_index
    }

    /// The index of the last message, if that holds the start of the reply with this id.
    fn message_continued_by(&self, reply_id: &str) -> Option<usize> {
        let last_reply = self.last_reply.as_ref()?;
        let is_same_reply = !reply_id.is_empty() && last_reply.id == reply_id;
        let is_last_message = last_reply.message_index + 1 == self.builder.conversation.messages.len();
        if is_same_reply && is_last_message { Some(last_reply.message_index) } else { None }
    }
}

/// Whether the part is Claude Code's record of a slash command or of its output.
fn is_command_record(part: &Part) -> bool {
    let Part::Text(text) = part else { return false };
    text.starts_with("<local-command-") || text.starts_with("<command-")
}

fn tool_result_of(block: Json) -> ToolResult {
    let text = text_of(block.get("content"));
    if block.get("is_error").is_true() { ToolResult::Error(text) } else { ToolResult::Output(text) }
}

/// Converts a block of content that is neither a tool call nor a result. A block without a type is text, and may be a
/// plain string.
fn part_of(block: Json) -> Part {
    match &*block.get("type").text().unwrap_or("text".into()) {
        "text" => {
            let text = block.string().or_else(|| block.get("text").string());
            Part::Text(text.unwrap_or_default())
        }
        "thinking" => Part::Reasoning(block.get("thinking").string().unwrap_or_default()),
        "redacted_thinking" => Part::Other("redacted_thinking"),
        "image" | "document" => Part::File(attachment_of(block)),
        unknown => Part::Unknown(unknown.into()),
    }
}

fn attachment_of(block: Json) -> Attachment {
    let source = block.get("source");
    let data = source.get("data");
    Attachment {
        filename: block.get("title").string().unwrap_or_default(),
        mime: source.get("media_type").string().unwrap_or_default(),
        bytes: if data.exists() { Some(decoded_size(data.raw().len())) } else { None },
    }
}
