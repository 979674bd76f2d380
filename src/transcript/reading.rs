//! A conversation that has not been read yet, so that the caller can choose how much of it to hold in memory.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{Conversation, Message};
use crate::model::units::Millis;

/// A function that passes each message, in order, to its argument. It then returns the conversation without them.
type Stream<'a> = Box<dyn FnOnce(&mut dyn FnMut(Message)) -> Result<Conversation> + 'a>;

/// A conversation that can be read once, either whole or message by message.
pub struct Reading<'a> {
    /// When the session was last active. It is zero if that is known only after the last message has been read.
    pub last_active: Millis,
    source: Source<'a>,
}

enum Source<'a> {
    InMemory(Box<Conversation>),
    Stream(Stream<'a>),
}

impl<'a> Reading<'a> {
    /// `stream` has to pass each message, in order, to its argument, and then return the conversation without them.
    pub fn of_stream(
        last_active: Millis,
        stream: impl FnOnce(&mut dyn FnMut(Message)) -> Result<Conversation> + 'a,
    ) -> Self {
        Self { last_active, source: Source::Stream(Box::new(stream)) }
    }

    /// Reads all messages into memory.
    pub fn whole(self) -> Result<Conversation> {
        match self.source {
            Source::InMemory(conversation) => Ok(*conversation),
            Source::Stream(stream) => {
                let mut messages = Vec::new();
                let conversation = stream(&mut |message| messages.push(message))?;
                Ok(Conversation { messages, ..conversation })
            }
        }
    }

    /// Calls `should_keep` with each message and its index. The result holds at least the messages for which it
    /// returned true, and those that mark a compaction or hold its summary.
    pub fn keeping(self, mut should_keep: impl FnMut(usize, &Message) -> bool) -> Result<Conversation> {
        match self.source {
            Source::InMemory(conversation) => {
                // Every message stays, whatever the answer. The caller still expects to see each one.
                for (index, message) in conversation.numbered() {
                    should_keep(index, message);
                }
                Ok(*conversation)
            }
            Source::Stream(stream) => {
                let mut kept = BTreeMap::new();
                let mut streamed = 0;
                let conversation = stream(&mut |message| {
                    let index = streamed;
                    if should_keep(index, &message) || message.is_of_compaction() {
                        kept.insert(index, message);
                    }
                    streamed += 1;
                })?;
                Ok(Conversation { kept, streamed, ..conversation })
            }
        }
    }

    /// Calls `visit` with each message and its index, for a caller that needs no message afterwards.
    pub fn each(self, mut visit: impl FnMut(usize, &Message)) -> Result<Conversation> {
        self.keeping(|index, message| {
            visit(index, message);
            false
        })
    }
}

impl From<Conversation> for Reading<'_> {
    fn from(conversation: Conversation) -> Self {
        Self { last_active: conversation.session.last_active, source: Source::InMemory(Box::new(conversation)) }
    }
}
