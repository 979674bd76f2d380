//! A session's messages, in the order in which they were written.

use super::ledger::tokens_of;
use crate::agents::jsonl::{Narrative, TranscriptParser, text_of, time_of};
use crate::transcript::json::Json;
use crate::transcript::{Attachment, Compaction, Conversation, Effect, Message, Part, Role};

#[derive(Default)]
pub struct Session {
    narrative: Narrative,
    /// The reply that the last message holds. Each of its blocks has a line of its own.
    reply: Option<(String, usize)>,
    /// The uuid of every line, with the index of the message that holds or follows it.
    lines: Vec<(String, usize)>,
}

impl TranscriptParser for Session {
    fn parse_line(&mut self, line: Json) {
        let Some(id) = line.get("uuid").string() else { return };
        let reported = &mut self.narrative.conversation.reported;
        reported.version = reported.version.take().or_else(|| line.get("version").string());
        let mut index = self.narrative.conversation.messages.len();
        let message = Message { id: id.clone(), time: time_of(line), ..Message::default() };
        match &*line.get("type").text().unwrap_or_default() {
            "system" if line.get("subtype").is("compact_boundary") => self.boundary(line, message),
            "user" if line.get("isCompactSummary").is_true() => self.summary(line, message),
            "user" => self.prompt(line, message),
            "assistant" => index = self.reply(line.get("message"), message),
            _ => {}
        }
        self.lines.push((id, index));
    }

    fn finish(self) -> Conversation {
        self.narrative.conversation
    }
}

impl Session {
    fn boundary(&mut self, line: Json, message: Message) {
        let metadata = line.get("compactMetadata");
        let first_listed = metadata.get("preservedMessages").get("uuids").items().next().unwrap_or_default();
        let tail = first_listed.or(metadata.get("preservedSegment").get("headUuid")).string();
        let index = self.narrative.push(Message { parts: vec![Part::Compaction], ..message });
        // A fork has the preserved messages after its boundary.
        let start = self.lines.iter().rfind(|(id, _)| Some(id) == tail.as_ref()).map_or(index, |(_, at)| *at);
        let reason = metadata.get("trigger").string().unwrap_or_default();
        let compaction = Compaction { index, reason, summary: None, tail, effect: Effect::StartsAt(start) };
        self.narrative.conversation.compactions.push(compaction);
    }

    fn summary(&mut self, line: Json, message: Message) {
        let parts = vec![Part::Summary(text_of(line.get("message").get("content")))];
        let index = self.narrative.push(Message { parts, ..message });
        if let Some(compaction) = self.narrative.conversation.compactions.last_mut() {
            compaction.summary.get_or_insert(index);
        }
    }

    fn prompt(&mut self, line: Json, message: Message) {
        let content = line.get("message").get("content");
        let mut parts = Vec::from_iter(content.string().map(Part::Text));
        for block in content.items() {
            if block.get("type").is("tool_result") {
                self.narrative.answer(
                    block.get("tool_use_id"),
                    text_of(block.get("content")),
                    block.get("is_error").is_true(),
                );
            } else {
                parts.push(part_of(block));
            }
        }
        let is_injected = line.get("isMeta").is_true()
            || matches!(parts.first(), Some(Part::Text(text)) if text.starts_with("<local-command-") || text.starts_with("<command-"));
        if !parts.is_empty() {
            self.narrative.push(Message {
                role: if is_injected { Role::System } else { Role::User },
                parts,
                ..message
            });
        }
    }

    fn reply(&mut self, reply: Json, message: Message) -> usize {
        let (id, count) = (reply.get("id").string().unwrap_or_default(), self.narrative.conversation.messages.len());
        let index = match &self.reply {
            Some((last, index)) if *last == id && !id.is_empty() && index + 1 == count => *index,
            _ => self.narrative.push(Message { role: Role::Assistant, model: reply.get("model").string(), ..message }),
        };
        self.reply = Some((id, index));
        let content = reply.get("content");
        for block in content.items().chain(Some(content).filter(|text| text.text().is_some())) {
            if block.get("type").is("tool_use") {
                self.narrative.call(
                    block.get("id"),
                    block.get("name").string().unwrap_or_default(),
                    block.get("input").outline(),
                );
            } else {
                self.narrative.conversation.messages[index].parts.push(part_of(block));
            }
        }
        let (message, stop) = (&mut self.narrative.conversation.messages[index], reply.get("stop_reason"));
        message.finish = if stop.is("end_turn") { Some("stop".into()) } else { stop.string() };
        message.tokens = tokens_of(reply);
        index
    }
}

fn part_of(block: Json) -> Part {
    let (text, source) = (|key| block.get(key).string().unwrap_or_default(), block.get("source"));
    match &*block.get("type").text().unwrap_or("text".into()) {
        "text" => Part::Text(block.string().unwrap_or_else(|| text("text"))),
        "thinking" => Part::Reasoning(text("thinking")),
        "redacted_thinking" => Part::Other("redacted_thinking"),
        "image" | "document" => Part::File(Attachment {
            filename: text("title"),
            mime: source.get("media_type").string().unwrap_or_default(),
            bytes: source.get("data").exists().then(|| source.get("data").raw().len() as u64 / 4 * 3),
        }),
        unknown => Part::Unknown(unknown.into()),
    }
}
