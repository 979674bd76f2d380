//! Sums up the tokens that a transcript records, and tells which of those records a trim would remove.

use std::collections::{HashSet, VecDeque};

use xxhash_rust::xxh3::xxh3_64;

use crate::agents::jsonl::{Spending, count, time_of};
use crate::archive::Spend;
use crate::model::units::Millis;
use crate::transcript::Tokens;
use crate::transcript::json::Json;

/// This many replies are remembered one by one. A compaction preserves only the last few, so older ones are summed up.
const RECENT_REPLIES: usize = 1000;

/// The hash of an id, such as a message's uuid, which takes less memory than the id. A collision would only make a trim
/// keep a line.
pub type Key = u64;

pub fn key(id: Json) -> Option<Key> {
    id.text().map(|id| xxh3_64(id.as_bytes()))
}

/// The token usage of one transcript, split at its last compaction boundary.
#[derive(Default)]
pub struct Usage {
    /// The sum of the replies that come before the last boundary and that it does not preserve.
    compacted: Spending,
    /// The sum of the other replies, except those in `recent`.
    uncompacted: Spending,
    /// The latest replies, which the next boundary may preserve.
    recent: VecDeque<Reply>,
}

/// One answer of the model.
struct Reply {
    id: Option<Key>,
    /// The uuid of the reply's last line.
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

impl Usage {
    /// Takes a line from the model.
    pub fn add_reply(&mut self, line: Json) {
        let message = line.get("message");
        let id = key(message.get("id"));
        // A reply takes a line for each of its blocks. The last line has the final count, so it replaces the others.
        let continues_reply = id.is_some() && self.recent.back().is_some_and(|previous| previous.id == id);
        if continues_reply {
            self.recent.pop_back();
        }
        self.recent.push_back(Reply {
            id,
            line: key(line.get("uuid")).unwrap_or_default(),
            model: message.get("model").string().unwrap_or_default(),
            time: time_of(line).unwrap_or_default(),
            tokens: tokens_of(message),
        });

        let surplus = self.recent.len().saturating_sub(RECENT_REPLIES);
        for reply in self.recent.drain(..surplus) {
            reply.add_to(&mut self.uncompacted);
        }
    }

    /// Counts all replies so far as compacted, except those whose lines the new boundary preserves.
    pub fn cross_boundary(&mut self, preserved: &HashSet<Key>) {
        let older_replies = std::mem::take(&mut self.uncompacted);
        self.compacted.merge(older_replies);
        for reply in &self.recent {
            if !preserved.contains(&reply.line) {
                reply.add_to(&mut self.compacted);
            }
        }
        self.recent.retain(|reply| preserved.contains(&reply.line));
    }

    /// The usage whose lines a trim removes.
    pub fn before_boundary(self) -> Vec<Spend> {
        self.compacted.into_records()
    }

    /// The usage of the whole transcript.
    pub fn total(&self) -> Vec<Spend> {
        let mut total = self.compacted.clone();
        total.merge(self.uncompacted.clone());
        for reply in &self.recent {
            reply.add_to(&mut total);
        }
        total.into_records()
    }
}

/// The token counts in a message from the model.
pub fn tokens_of(message: Json) -> Tokens {
    let usage = message.get("usage");
    Tokens {
        input: count(usage.get("input_tokens")),
        output: count(usage.get("output_tokens")),
        reasoning: 0,
        cache_read: count(usage.get("cache_read_input_tokens")),
        cache_write: count(usage.get("cache_creation_input_tokens")),
    }
}
