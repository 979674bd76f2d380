//! The tokens that a transcript has on record, and which of them a trim would take with it.

use std::collections::{HashSet, VecDeque};

use super::outline::{Key, key};
use crate::agents::jsonl::{Spending, count, time_of};
use crate::archive::Spend;
use crate::model::units::Millis;
use crate::transcript::Tokens;
use crate::transcript::json::Json;

/// A compaction preserves only the last few replies, so the others are summed up as they come.
const RECENT_REPLIES: usize = 1000;

#[derive(Default)]
pub struct Ledger {
    /// Before the last boundary, and not preserved by it.
    earlier: Spending,
    later: Spending,
    recent: VecDeque<Reply>,
}

/// One answer of the model. It takes a line for each of its blocks, and the last has the final count.
struct Reply {
    id: Option<Key>,
    line: Key,
    model: String,
    time: Millis,
    tokens: Tokens,
}

impl Reply {
    fn add_to(&self, spending: &mut Spending) {
        spending.add(&self.model, self.time, self.tokens);
    }
}

impl Ledger {
    pub fn see_reply(&mut self, line: Json) {
        let (message, id) = (line.get("message"), key(line.get("message").get("id")));
        self.recent.pop_back_if(|last| id.is_some() && last.id == id);
        self.recent.push_back(Reply {
            id,
            line: key(line.get("uuid")).unwrap_or_default(),
            model: message.get("model").string().unwrap_or_default(),
            time: time_of(line).unwrap_or_default(),
            tokens: tokens_of(message),
        });
        let surplus = self.recent.len().saturating_sub(RECENT_REPLIES);
        self.recent.drain(..surplus).for_each(|reply| reply.add_to(&mut self.later));
    }

    pub fn cross_boundary(&mut self, preserved: &HashSet<Key>) {
        self.earlier.absorb(std::mem::take(&mut self.later));
        for reply in self.recent.iter().filter(|reply| !preserved.contains(&reply.line)) {
            reply.add_to(&mut self.earlier);
        }
        self.recent.retain(|reply| preserved.contains(&reply.line));
    }

    pub fn before_boundary(self) -> Vec<Spend> {
        self.earlier.into_records()
    }

    pub fn total(&self) -> Vec<Spend> {
        let mut all = self.earlier.clone();
        all.absorb(self.later.clone());
        self.recent.iter().for_each(|reply| reply.add_to(&mut all));
        all.into_records()
    }
}

pub fn tokens_of(message: Json) -> Tokens {
    let of = |kind| count(message.get("usage").get(kind));
    Tokens {
        input: of("input_tokens"),
        output: of("output_tokens"),
        reasoning: 0,
        cache_read: of("cache_read_input_tokens"),
        cache_write: of("cache_creation_input_tokens"),
    }
}
