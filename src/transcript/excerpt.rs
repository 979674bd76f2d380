//! Prepares a range of messages for display: it selects the parts that were asked for, and shortens their texts.

use std::ops::Range;

use serde::Serialize;

use super::{Attachment, Conversation, Message, Part, Role};
use crate::model::units::Millis;

/// The kinds of parts that the user can ask to see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartKind {
    Text,
    Reasoning,
    Tool,
    File,
    /// The markers of compactions, and their summaries.
    Compaction,
}

/// Which parts of a message are shown, and how much of each.
pub struct View {
    pub kinds: Vec<PartKind>,
    /// The limit for each single text, not for the whole message.
    pub max_chars: usize,
}

/// A message as it is shown.
#[derive(Serialize)]
pub struct Shown<'a> {
    pub index: usize,
    pub id: &'a str,
    pub time: Option<Millis>,
    pub role: Role,
    pub model: Option<&'a str>,
    /// Whether the message holds the summary of a compaction.
    pub summary: bool,
    /// Whether a compaction has taken the message out of the context.
    pub before_tail: bool,
    pub error: Option<&'a str>,
    pub parts: Vec<ShownPart<'a>>,
}

/// A part of a message as it is shown.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum ShownPart<'a> {
    Text(Cut<'a>),
    Reasoning(Cut<'a>),
    Summary(Cut<'a>),
    Tool {
        name: &'a str,
        status: &'a str,
        title: &'a str,
        cleared: bool,
        input: Cut<'a>,
        output: Cut<'a>,
        error: Cut<'a>,
    },
    File(&'a Attachment),
    Compaction,
}

/// The start of a text that may have been shortened.
#[derive(Clone, Copy, Serialize)]
pub struct Cut<'a> {
    pub text: &'a str,
    /// How many characters were left out after `text`.
    pub cut_chars: usize,
}

impl View {
    /// A view that shows every kind of part in full.
    pub fn whole() -> Self {
        use PartKind::*;
        Self { kinds: vec![Text, Reasoning, Tool, File, Compaction], max_chars: usize::MAX }
    }

    /// The messages at `indexes`, as far as the conversation has them in memory.
    pub fn of<'a>(&self, conversation: &'a Conversation, indexes: Range<usize>) -> Vec<Shown<'a>> {
        let context_start = conversation.context_start();
        let end = indexes.end.min(conversation.message_count());
        let mut shown = Vec::new();
        for index in indexes.start..end {
            if let Some(message) = conversation.message(index) {
                let before_tail = index < context_start;
                shown.push(self.message(index, message, before_tail));
            }
        }
        shown
    }

    /// One message. `before_tail` says whether a compaction has taken it out of the context.
    pub fn message<'a>(&self, index: usize, message: &'a Message, before_tail: bool) -> Shown<'a> {
        Shown {
            index,
            id: &message.id,
            time: message.time,
            role: message.role,
            model: message.model.as_deref(),
            summary: message.parts.iter().any(|part| matches!(part, Part::Summary(_))),
            before_tail,
            error: message.error.as_deref(),
            parts: message.parts.iter().filter_map(|part| self.part(part)).collect(),
        }
    }

    /// The part as it is shown, or `None` if this view leaves it out.
    fn part<'a>(&self, part: &'a Part) -> Option<ShownPart<'a>> {
        let shown = match part {
            Part::Text(text) => ShownPart::Text(self.cut(text)),
            Part::Reasoning(text) => ShownPart::Reasoning(self.cut(text)),
            Part::Summary(text) => ShownPart::Summary(self.cut(text)),
            Part::Compaction => ShownPart::Compaction,
            Part::File(file) => ShownPart::File(file),
            Part::Tool(call) => ShownPart::Tool {
                name: &call.name,
                status: &call.status,
                title: &call.title,
                cleared: call.is_cleared,
                input: self.cut(&call.input),
                output: self.cut(&call.output),
                error: self.cut(&call.error),
            },
            Part::Step { .. } | Part::Other(_) | Part::Unknown(_) => return None,
        };
        if self.kinds.contains(&shown.part_kind()) { Some(shown) } else { None }
    }

    fn cut<'a>(&self, text: &'a str) -> Cut<'a> {
        let end = match text.char_indices().nth(self.max_chars) {
            Some((offset, _)) => offset,
            None => text.len(),
        };
        Cut { text: &text[..end], cut_chars: text[end..].chars().count() }
    }
}

impl ShownPart<'_> {
    fn part_kind(&self) -> PartKind {
        match self {
            Self::Text(_) => PartKind::Text,
            Self::Reasoning(_) => PartKind::Reasoning,
            Self::Tool { .. } => PartKind::Tool,
            Self::File(_) => PartKind::File,
            Self::Summary(_) | Self::Compaction => PartKind::Compaction,
        }
    }
}

/// The indexes of one message and of `window` messages on each side of it.
pub fn around(index: usize, window: usize) -> Range<usize> {
    let first = index.saturating_sub(window);
    let last = index.saturating_add(window);
    first..last.saturating_add(1)
}
