//! A conversation and its compactions.
//!
//! When a conversation gets too long for the model, the agent *compacts* it: it writes a summary, and from then on
//! sends the model only that summary and the latest messages. The messages that it still sends are the *context*, and
//! those from before the compaction that stay in the context are the compaction's *tail*.
//!
//! Messages have an index, which starts at 0. Compactions have a number, which starts at 1.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::facts::{ConversationWarning, LookupFact};
use super::{Message, Tokens};
use crate::model::{Problem, Reason, SessionInfo};

/// One session as a whole: what the agent still has, joined with what the archive has.
#[derive(Debug, Default)]
pub struct Conversation {
    pub agent: &'static str,
    pub session: SessionInfo,
    pub reported: Reported,
    /// All messages in order, if the conversation was read whole. It is empty if the messages were streamed.
    pub messages: Vec<Message>,
    /// How many messages were streamed past the reader instead of being collected in `messages`.
    pub streamed: usize,
    /// The streamed messages that the reader chose to keep, by index.
    pub kept: BTreeMap<usize, Message>,
    /// All compactions, the oldest first. Failed ones are included.
    pub compactions: Vec<Compaction>,
    /// How many of the messages only the archive has.
    pub archived_messages: usize,
    /// Why what was read may be incomplete or uncertain, as sentences without a full stop.
    pub warnings: Vec<String>,
}

/// What the agent's record of the session says, as opposed to what its messages add up to.
#[derive(Debug, Default)]
pub struct Reported {
    /// The release of the agent that began the session.
    pub version: Option<String>,
    /// The role that the agent played, such as `build`.
    pub persona: Option<String>,
    pub last_model: Option<String>,
    pub cost: Option<f64>,
    pub tokens: Option<Tokens>,
}

/// One attempt of the agent to replace older messages with a summary.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Compaction {
    /// The index of the message that marks the compaction.
    pub index: usize,
    /// What the agent recorded as the cause: `auto`, `manual` or `overflow`.
    pub reason: String,
    /// The index of the message that holds the summary.
    pub summary: Option<usize>,
    /// The id of the first message that stays in the context, if the compaction names one.
    pub tail: Option<String>,
    pub effect: Effect,
}

/// What a compaction does to the context.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Effect {
    /// The compaction failed, has not finished, or applies to one model only.
    #[default]
    None,
    /// The agent reads no message before this index.
    StartsAt(usize),
    /// The compaction took effect, but the message that it names as its tail cannot be found.
    TailMissing,
}

impl Conversation {
    pub fn message_count(&self) -> usize {
        self.messages.len() + self.streamed
    }

    /// The message at this index, unless it was streamed and not kept.
    pub fn message(&self, index: usize) -> Option<&Message> {
        self.messages.get(index).or_else(|| self.kept.get(&index))
    }

    /// The messages that are in memory, with their indexes.
    pub fn numbered(&self) -> impl Iterator<Item = (usize, &Message)> {
        let kept = self.kept.iter().map(|(index, message)| (*index, message));
        self.messages.iter().enumerate().chain(kept)
    }

    /// The index of the message with this id. If no message has it, digits (with or without `#`) are an index.
    pub fn index_of(&self, id: &str) -> Result<usize> {
        if let Some((index, _)) = self.numbered().find(|(_, message)| message.id == id) {
            return Ok(index);
        }
        match id.trim_start_matches('#').parse() {
            Ok(index) => Ok(index),
            Err(_) => bail!(Problem::of(LookupFact::NoMessageWithId { id: id.to_owned() })),
        }
    }

    /// Fails unless the conversation has a message at this index.
    pub fn require_message(&self, index: usize) -> Result<()> {
        let messages = self.message_count();
        if index >= messages {
            bail!(Problem::of(LookupFact::NoMessageAtIndex { index, messages }));
        }
        Ok(())
    }

    /// The latest compaction that took effect, and its number. It decides where the context starts today.
    pub fn ruling_compaction(&self) -> Option<(usize, &Compaction)> {
        let position = self.compactions.iter().rposition(|compaction| compaction.effect != Effect::None)?;
        Some((position + 1, &self.compactions[position]))
    }

    /// The number of the latest compaction that took effect. Fails if none has.
    pub fn ruling_number(&self) -> Result<usize> {
        match self.ruling_compaction() {
            Some((number, _)) => Ok(number),
            None => bail!(Problem::of(LookupFact::NoEffectiveCompaction)),
        }
    }

    /// The compaction with this number.
    pub fn compaction(&self, number: usize) -> Result<&Compaction> {
        let compactions = self.compactions.len();
        if number == 0 || number > compactions {
            bail!(Problem::of(LookupFact::NoSuchCompaction { number, compactions }));
        }
        Ok(&self.compactions[number - 1])
    }

    /// The index at which the context started after the compaction with this number. Fails rather than guesses.
    pub fn start_after(&self, number: usize) -> Result<usize> {
        let compaction = self.compaction(number)?;
        match compaction.effect {
            Effect::StartsAt(index) => Ok(index),
            Effect::None => bail!(Problem::of(LookupFact::CompactionWithoutEffect { number })),
            Effect::TailMissing => {
                let tail_id = compaction.tail.clone().unwrap_or_default();
                bail!(Problem::of(LookupFact::TailMissing { number, tail_id, marker_index: compaction.index }))
            }
        }
    }

    /// The index of the first message that the agent still reads. It is 0 if that is not known.
    pub fn context_start(&self) -> usize {
        match self.ruling_compaction() {
            Some((_, Compaction { effect: Effect::StartsAt(index), .. })) => *index,
            _ => 0,
        }
    }

    /// The text of a compaction's summary. It is empty if the compaction wrote none.
    pub fn summary_of(&self, compaction: &Compaction) -> String {
        let message = compaction.summary.and_then(|index| self.message(index));
        message.map(Message::text).unwrap_or_default()
    }

    /// The summary of the compaction with this number.
    pub fn summary(&self, number: usize) -> Result<String> {
        let compaction = self.compaction(number)?;
        Ok(self.summary_of(compaction))
    }

    /// The summary that the agent works from now.
    pub fn last_summary(&self) -> Option<String> {
        let (_, compaction) = self.ruling_compaction()?;
        let summary = self.summary_of(compaction);
        if summary.is_empty() { None } else { Some(summary) }
    }

    /// Whether the agent has none of the messages any more, so that all of them come from the archive.
    pub fn is_archived(&self) -> bool {
        self.archived_messages > 0 && self.archived_messages == self.message_count()
    }

    /// The warnings that every command which shows this conversation should print.
    pub fn caveats(&self) -> Vec<String> {
        let mut caveats = self.warnings.clone();
        if let Some((number, compaction)) = self.ruling_compaction()
            && compaction.effect == Effect::TailMissing
        {
            let tail_id = compaction.tail.clone().unwrap_or_default();
            let warning = ConversationWarning::ContextStartUnknown { compaction: number, tail_id };
            caveats.push(Reason::from(warning).to_string());
        }
        caveats
    }
}
