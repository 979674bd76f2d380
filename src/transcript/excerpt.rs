//! A run of messages, with only the parts that were asked for, cut to length.

use std::ops::Range;

use anyhow::{Result, bail};
use serde::Serialize;

use super::{Attachment, Conversation, Message, Part, Role};
use crate::model::Problem;
use crate::model::text::counted;
use crate::model::units::Millis;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartKind {
    Text,
    Reasoning,
    Tool,
    File,
    /// Markers and summaries
    Compaction,
}

pub struct View {
    pub kinds: Vec<PartKind>,
    /// For each text by itself.
    pub max_chars: usize,
}

#[derive(Serialize)]
pub struct Shown<'a> {
    pub index: usize,
    pub id: &'a str,
    pub time: Option<Millis>,
    pub role: Role,
    pub model: Option<&'a str>,
    pub summary: bool,
    pub before_tail: bool,
    pub error: Option<&'a str>,
    pub parts: Vec<ShownPart<'a>>,
}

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

#[derive(Clone, Copy, Serialize)]
pub struct Cut<'a> {
    pub text: &'a str,
    /// How many characters follow it.
    pub cut_chars: usize,
}

impl View {
    pub fn whole() -> Self {
        use PartKind::*;
        Self { kinds: vec![Text, Reasoning, Tool, File, Compaction], max_chars: usize::MAX }
    }

    pub fn of<'a>(&self, conversation: &'a Conversation, indexes: Range<usize>) -> Vec<Shown<'a>> {
        let start = conversation.context_start();
        let messages = (indexes.start..indexes.end.min(conversation.message_count()))
            .filter_map(|at| Some((at, conversation.message(at)?)));
        messages.map(|(index, message)| self.message(index, message, index < start)).collect()
    }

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

    fn part<'a>(&self, part: &'a Part) -> Option<ShownPart<'a>> {
        let (kind, shown) = match part {
            Part::Text(text) => (PartKind::Text, ShownPart::Text(self.cut(text))),
            Part::Reasoning(text) => (PartKind::Reasoning, ShownPart::Reasoning(self.cut(text))),
            Part::Summary(text) => (PartKind::Compaction, ShownPart::Summary(self.cut(text))),
            Part::Compaction => (PartKind::Compaction, ShownPart::Compaction),
            Part::File(file) => (PartKind::File, ShownPart::File(file)),
            Part::Tool(call) => {
                let [input, output, error] = [&call.input, &call.output, &call.error].map(|text| self.cut(text));
                let (name, status, title) = (&call.name, &call.status, &call.title);
                (
                    PartKind::Tool,
                    ShownPart::Tool { name, status, title, cleared: call.is_cleared, input, output, error },
                )
            }
            Part::Step { .. } | Part::Other(_) | Part::Unknown(_) => return None,
        };
        self.kinds.contains(&kind).then_some(shown)
    }

    fn cut<'a>(&self, text: &'a str) -> Cut<'a> {
        let (text, rest) = text.split_at(text.char_indices().nth(self.max_chars).map_or(text.len(), |(at, _)| at));
        Cut { text, cut_chars: rest.chars().count() }
    }
}

pub fn around(index: usize, window: usize) -> Range<usize> {
    index.saturating_sub(window)..index.saturating_add(window).saturating_add(1)
}

impl Conversation {
    /// The index of the message with this id. Digits, with or without `#`, are an index already.
    pub fn index_of(&self, id: &str) -> Result<usize> {
        let named = self.numbered().find(|(_, message)| message.id == id);
        match named.map(|(index, _)| index).or(id.trim_start_matches('#').parse().ok()) {
            Some(index) => Ok(index),
            None => {
                bail!(Problem::new(format!("no message has the id \"{id}\"")).hint("`--dump --all --ids` lists them"))
            }
        }
    }

    pub fn require_message(&self, index: usize) -> Result<()> {
        let count = self.message_count();
        anyhow::ensure!(
            index < count,
            "there is no message {index}: it has {}, numbered from 0",
            counted(count, "message")
        );
        Ok(())
    }
}
