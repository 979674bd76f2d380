//! A conversation that is yet to be read, so that its reader can say how much of it to hold in memory.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{Conversation, Message};
use crate::model::units::Millis;

/// Hands over each message in order, and returns the rest of the conversation.
type Stream<'a> = Box<dyn FnOnce(&mut dyn FnMut(Message)) -> Result<Conversation> + 'a>;

pub struct Reading<'a> {
    /// Zero where only the end of the reading tells.
    pub last_active: Millis,
    source: Source<'a>,
}

enum Source<'a> {
    Whole(Box<Conversation>),
    Stream(Stream<'a>),
}

impl<'a> Reading<'a> {
    pub fn of_stream(
        last_active: Millis,
        stream: impl FnOnce(&mut dyn FnMut(Message)) -> Result<Conversation> + 'a,
    ) -> Self {
        Self { last_active, source: Source::Stream(Box::new(stream)) }
    }

    pub fn whole(self) -> Result<Conversation> {
        match self.source {
            Source::Whole(conversation) => Ok(*conversation),
            Source::Stream(stream) => {
                let mut messages = Vec::new();
                let rest = stream(&mut |message| messages.push(message))?;
                Ok(Conversation { messages, ..rest })
            }
        }
    }

    /// Shows `keeps` each message with its index. The result has at least those that it keeps, and the compactions.
    pub fn keeping(self, mut keeps: impl FnMut(usize, &Message) -> bool) -> Result<Conversation> {
        match self.source {
            Source::Whole(conversation) => {
                conversation.numbered().for_each(|(index, message)| _ = keeps(index, message));
                Ok(*conversation)
            }
            Source::Stream(stream) => {
                let (mut kept, mut streamed) = (BTreeMap::new(), 0);
                let rest = stream(&mut |message| {
                    if keeps(streamed, &message) || message.is_of_compaction() {
                        kept.insert(streamed, message);
                    }
                    streamed += 1;
                })?;
                Ok(Conversation { kept, streamed, ..rest })
            }
        }
    }

    /// Like [`Self::keeping`], for a reader that needs no message twice.
    pub fn each(self, mut see: impl FnMut(usize, &Message)) -> Result<Conversation> {
        self.keeping(|index, message| {
            see(index, message);
            false
        })
    }
}

impl From<Conversation> for Reading<'_> {
    fn from(conversation: Conversation) -> Self {
        Self { last_active: conversation.session.last_active, source: Source::Whole(Box::new(conversation)) }
    }
}
