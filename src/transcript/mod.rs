//! Conversations as every reader sees them, whichever agent, database, archive or export they come from.

pub mod json;
mod message;
mod sieve;
pub mod stream;

use anyhow::{Context, Result};
use serde::Serialize;

pub use message::{Attachment, Field, Message, Part, Role, Tokens, ToolCall};
pub use sieve::Sieve;

use crate::agents::Agent;
use crate::survey::SessionInfo;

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
    /// A message's index is its position here.
    pub messages: Vec<Message>,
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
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
    /// The session with this id, whole.
    pub fn read(agent: &dyn Agent, id: &str) -> Result<Self> {
        let mut found = None;
        agent.conversations(Which::One(id), &mut |conversation| {
            // A session that can be read matters more than a store that cannot.
            if !matches!(found, Some(Ok(_))) {
                found = Some(conversation);
            }
        });
        found.with_context(|| format!("{} has no conversation {id} that can be read", agent.id().title()))?
    }

    /// The compaction that decides where the context starts, with its number from 1.
    pub fn ruling_compaction(&self) -> Option<(usize, &Compaction)> {
        let position = self.compactions.iter().rposition(|compaction| compaction.effect != Effect::None)?;
        Some((position + 1, &self.compactions[position]))
    }

    /// The index of the first message that the agent still reads.
    pub fn context_start(&self) -> usize {
        match self.ruling_compaction() {
            Some((_, Compaction { effect: Effect::StartsAt(index), .. })) => *index,
            _ => 0,
        }
    }

    pub fn summary_of(&self, compaction: &Compaction) -> String {
        compaction.summary.and_then(|index| self.messages.get(index)).map(Message::text).unwrap_or_default()
    }

    /// The summary that the agent works from now.
    pub fn last_summary(&self) -> Option<String> {
        Some(self.summary_of(self.ruling_compaction()?.1)).filter(|summary| !summary.is_empty())
    }
}
