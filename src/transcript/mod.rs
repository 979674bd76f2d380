//! Conversations as every reader sees them, whichever agent, database, archive or export they come from.

pub mod course;
pub mod excerpt;
pub mod figures;
pub mod json;
mod message;
pub mod overview;
pub mod query;
mod reading;
pub mod search;
mod sieve;
pub mod stream;
pub mod summary;
mod words;

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};

use crate::model::text::counted;
use crate::model::{Problem, SessionInfo};

pub use message::{Attachment, Field, Message, Part, Role, Tokens, ToolCall};
pub use reading::Reading;
pub use sieve::Sieve;

/// Which conversations an agent is asked for.
#[derive(Clone, Copy)]
pub enum Which<'a> {
    /// All of the session with this id; nothing if the agent has none.
    One(&'a str),
    /// Every session. To save time, the agent may leave out a session or a part whose JSON the sieve holds back.
    /// Each message of a session that it offers keeps its place.
    All(&'a Sieve),
}

/// One session as a whole: what the agent still has, joined with what the archive has.
#[derive(Debug, Default)]
pub struct Conversation {
    pub agent: &'static str,
    pub session: SessionInfo,
    pub reported: Reported,
    /// A message's index is its position here. Empty unless it was read whole.
    pub messages: Vec<Message>,
    /// Otherwise: how many there were, and by index those that the reader kept.
    pub streamed: usize,
    pub kept: BTreeMap<usize, Message>,
    /// Oldest first, failed ones included.
    pub compactions: Vec<Compaction>,
    /// How many of the messages only the archive has.
    pub archived_messages: usize,
    /// What makes this reading less than whole or certain, as sentences without a full stop.
    pub warnings: Vec<String>,
}

/// What the session's own record says, where it has one.
#[derive(Debug, Default)]
pub struct Reported {
    /// The release of the agent that began it.
    pub version: Option<String>,
    /// The role that the agent played, such as `build`.
    pub persona: Option<String>,
    pub last_model: Option<String>,
    pub cost: Option<f64>,
    pub tokens: Option<Tokens>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Compaction {
    /// The message that marks it.
    pub index: usize,
    /// `auto`, `manual` or `overflow`.
    pub reason: String,
    /// The message whose [`Part::Summary`] it wrote.
    pub summary: Option<usize>,
    /// The id of the first message that it keeps, if it names one.
    pub tail: Option<String>,
    pub effect: Effect,
}

/// What a compaction does to the context.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Effect {
    /// It failed, has not finished, or serves one model only.
    #[default]
    None,
    /// The agent reads no message before this index.
    StartsAt(usize),
    /// It counts, but the tail that it names cannot be found.
    TailMissing,
}

impl Conversation {
    pub fn message_count(&self) -> usize {
        self.messages.len() + self.streamed
    }

    pub fn message(&self, index: usize) -> Option<&Message> {
        self.messages.get(index).or_else(|| self.kept.get(&index))
    }

    /// The messages that are at hand, with their indexes.
    pub fn numbered(&self) -> impl Iterator<Item = (usize, &Message)> {
        self.messages.iter().enumerate().chain(self.kept.iter().map(|(index, message)| (*index, message)))
    }

    /// The compaction that decides where the context starts, with its number from 1.
    pub fn ruling_compaction(&self) -> Option<(usize, &Compaction)> {
        let position = self.compactions.iter().rposition(|compaction| compaction.effect != Effect::None)?;
        Some((position + 1, &self.compactions[position]))
    }

    pub fn ruling_number(&self) -> Result<usize> {
        let none = || Problem::new("no compaction has taken effect, so the agent still reads all of it");
        Ok(self.ruling_compaction().ok_or_else(none)?.0)
    }

    /// By its number from 1.
    pub fn compaction(&self, number: usize) -> Result<&Compaction> {
        let count = counted(self.compactions.len(), "compaction");
        let found = number.checked_sub(1).and_then(|position| self.compactions.get(position));
        found.with_context(|| format!("there is no compaction {number}: it has {count}, numbered from 1"))
    }

    /// Where the compaction with this number made the context start. That is never guessed.
    pub fn start_after(&self, number: usize) -> Result<usize> {
        let compaction = self.compaction(number)?;
        match compaction.effect {
            Effect::StartsAt(index) => Ok(index),
            Effect::None => bail!("compaction {number} had no effect: it failed, is unfinished, or serves one model"),
            Effect::TailMissing => bail!(Problem::new(missing_tail(number, compaction)).hint(format!(
                "the compaction itself is message {0}; `--to-index {0}` ends a search or a dump there",
                compaction.index
            ))),
        }
    }

    /// The index of the first message that the agent still reads.
    pub fn context_start(&self) -> usize {
        match self.ruling_compaction() {
            Some((_, Compaction { effect: Effect::StartsAt(index), .. })) => *index,
            _ => 0,
        }
    }

    pub fn summary_of(&self, compaction: &Compaction) -> String {
        compaction.summary.and_then(|index| self.message(index)).map(Message::text).unwrap_or_default()
    }

    /// Of the compaction with this number.
    pub fn summary(&self, number: usize) -> Result<String> {
        Ok(self.summary_of(self.compaction(number)?))
    }

    /// The summary that the agent works from now.
    pub fn last_summary(&self) -> Option<String> {
        Some(self.summary_of(self.ruling_compaction()?.1)).filter(|summary| !summary.is_empty())
    }

    /// Whether only the archive has it.
    pub fn is_archived(&self) -> bool {
        self.archived_messages > 0 && self.archived_messages == self.message_count()
    }

    /// What every reader of it should be told.
    pub fn caveats(&self) -> Vec<String> {
        let lost = self.ruling_compaction().filter(|(_, compaction)| compaction.effect == Effect::TailMissing);
        let lost =
            lost.map(|(number, compaction)| missing_tail(number, compaction) + ", so nothing is marked as out of it");
        self.warnings.iter().cloned().chain(lost).collect()
    }
}

fn missing_tail(number: usize, compaction: &Compaction) -> String {
    let tail = compaction.tail.as_deref().unwrap_or_default();
    format!("compaction {number} keeps the context from \"{tail}\" on, which is not among the messages before it")
}
