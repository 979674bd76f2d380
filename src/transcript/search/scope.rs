//! The filters that limit a search to some of the messages and some of their texts.

use std::ops::RangeInclusive;

use anyhow::Result;

use crate::model::units::Millis;
use crate::transcript::{Conversation, Effect, Field, Message, Role};

/// Which messages and texts a search looks at. An empty list of roles or fields means all of them.
pub struct Scope {
    pub roles: Vec<Role>,
    pub fields: Vec<Field>,
    pub indexes: RangeInclusive<usize>,
    pub since: Option<Millis>,
    pub until: Option<Millis>,
    pub before: Option<Before>,
}

/// Limits a search to the messages that a compaction took out of the context.
#[derive(Clone, Copy)]
pub enum Before {
    /// The messages before the tail of the latest compaction that took effect.
    Tail,
    /// The messages before the tail of the compaction with this number.
    Compaction(usize),
}

impl Scope {
    /// Whether no filter by role, field, index or time is set. Only then can a session's title alone be a hit.
    pub(super) fn is_unrestricted(&self) -> bool {
        self.roles.is_empty()
            && self.fields.is_empty()
            && self.indexes == (0..=usize::MAX)
            && self.since.is_none()
            && self.until.is_none()
    }

    /// Whether the message passes the filters by index, role and time. One without a time fails any filter by time.
    pub(super) fn includes_message(&self, index: usize, message: &Message) -> bool {
        self.indexes.contains(&index)
            && (self.roles.is_empty() || self.roles.contains(&message.role))
            && self.since.is_none_or(|since| message.time.is_some_and(|time| time >= since))
            && self.until.is_none_or(|until| message.time.is_some_and(|time| time < until))
    }

    pub(super) fn includes_field(&self, field: Field) -> bool {
        self.fields.is_empty() || self.fields.contains(&field)
    }

    /// The index of the first message of this conversation that `before` excludes.
    pub fn end_in(&self, conversation: &Conversation) -> Result<usize> {
        match self.before {
            None => Ok(usize::MAX),
            Some(Before::Tail) => conversation.start_after(conversation.ruling_number()?),
            Some(Before::Compaction(number)) => conversation.start_after(number),
        }
    }

    /// Whether the conversation has the compaction that `before` refers to, and that compaction took effect.
    pub fn applies_to(&self, conversation: &Conversation) -> bool {
        match self.before {
            None => true,
            Some(Before::Tail) => conversation.ruling_compaction().is_some(),
            Some(Before::Compaction(number)) => {
                conversation.compaction(number).is_ok_and(|compaction| compaction.effect != Effect::None)
            }
        }
    }
}
