//! What the agents' parsers share when they turn the lines of a transcript into messages.

use std::collections::HashMap;

use crate::model::units::Millis;
use crate::transcript::json::Json;
use crate::transcript::{Conversation, Message, Part, ToolCall};

/// The most characters of a prompt that are used as a title.
const TITLE_CHARACTERS: usize = 120;

/// Turns the lines of one session into messages.
pub trait TranscriptParser {
    /// Takes the next line, which is a JSON object.
    fn parse_line(&mut self, line: Json);

    /// Returns the conversation after the last line.
    fn finish(self) -> Conversation;
}

/// Builds a conversation, and pairs each tool call with its result, which arrives some lines later.
#[derive(Default)]
pub struct ConversationBuilder {
    pub conversation: Conversation,
    /// The tool calls that have no result yet, by id.
    pending_calls: HashMap<String, CallPosition>,
}

/// Where a tool call is in the conversation.
struct CallPosition {
    message: usize,
    part: usize,
}

/// The text that a tool has returned.
pub enum ToolResult {
    Output(String),
    Error(String),
}

impl ConversationBuilder {
    /// Adds a message, and returns its index.
    pub fn push(&mut self, message: Message) -> usize {
        if message.model.is_some() {
            self.conversation.reported.last_model.clone_from(&message.model);
        }
        self.conversation.messages.push(message);
        self.conversation.messages.len() - 1
    }

    /// Adds a tool call to the last message.
    pub fn add_call(&mut self, call_id: Json, name: String, input: String) {
        let Some(index) = self.conversation.messages.len().checked_sub(1) else { return };
        let message = &mut self.conversation.messages[index];
        if let Some(call_id) = call_id.string() {
            self.pending_calls.insert(call_id, CallPosition { message: index, part: message.parts.len() });
        }
        let call = ToolCall { name, input, status: "pending".into(), ..ToolCall::default() };
        message.parts.push(Part::Tool(Box::new(call)));
    }

    /// Adds a result to its tool call. A result whose call is unknown gets a message of its own.
    pub fn add_result(&mut self, call_id: Json, result: ToolResult) {
        if let Some(call) = self.take_pending_call(call_id) {
            complete(call, result);
            return;
        }
        let mut call = ToolCall::default();
        complete(&mut call, result);
        self.push(Message { parts: vec![Part::Tool(Box::new(call))], ..Message::default() });
    }

    /// Finds the call with this id, which is then no longer pending.
    fn take_pending_call(&mut self, call_id: Json) -> Option<&mut ToolCall> {
        let call_id = call_id.text()?;
        let position = self.pending_calls.remove(&*call_id)?;
        let message = self.conversation.messages.get_mut(position.message)?;
        match message.parts.get_mut(position.part)? {
            Part::Tool(call) => Some(call),
            _ => None,
        }
    }

    /// Keeps only the first `length` messages, because the user has rolled the others back.
    pub fn truncate(&mut self, length: usize) {
        self.conversation.messages.truncate(length);
        self.conversation.compactions.retain(|compaction| compaction.index < length);
        self.pending_calls.retain(|_, position| position.message < length);
    }
}

fn complete(call: &mut ToolCall, result: ToolResult) {
    match result {
        ToolResult::Output(output) => {
            call.status = "completed".into();
            call.output = output;
        }
        ToolResult::Error(error) => {
            call.status = "error".into();
            call.error = error;
        }
    }
}

/// The text of a message's content, which is either a string or a list of blocks.
pub fn text_of(content: Json) -> String {
    if let Some(text) = content.string() {
        return text;
    }
    let texts: Vec<_> = content.items().filter_map(|block| block.get("text").text()).collect();
    texts.join("\n")
}

/// The time in an object's `timestamp` field.
pub fn time_of(object: Json) -> Option<Millis> {
    let timestamp: jiff::Timestamp = object.get("timestamp").text()?.parse().ok()?;
    Some(timestamp.as_millisecond())
}

/// Reads a value as a count. Anything that is not a positive number counts as 0.
pub fn count(number: Json) -> u64 {
    number.number().unwrap_or(0.0) as u64
}

/// About how many bytes a base64 text of this length encodes.
pub fn decoded_size(base64_length: usize) -> u64 {
    base64_length as u64 / 4 * 3
}

/// Makes a title from the start of a prompt's first line.
pub fn title_from(prompt: &str) -> String {
    let first_line = prompt.trim().lines().next().unwrap_or_default();
    first_line.chars().take(TITLE_CHARACTERS).collect()
}
