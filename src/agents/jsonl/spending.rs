//! Tokens by model and day, for the archive to keep on record when their lines go.

use std::collections::BTreeMap;

use crate::archive::Spend;
use crate::model::units::{self, DAY, Millis};
use crate::transcript::Tokens;

#[derive(Clone, Debug, Default)]
pub struct Spending(BTreeMap<(Millis, String), Tokens>);

impl Spending {
    pub fn add(&mut self, model: &str, time: Millis, tokens: Tokens) {
        if tokens.total() > 0 {
            *self.0.entry((time - time.rem_euclid(DAY), model.into())).or_default() += tokens;
        }
    }

    pub fn absorb(&mut self, other: Self) {
        other.0.into_iter().for_each(|(key, tokens)| *self.0.entry(key).or_default() += tokens);
    }

    /// Transcripts name no prices, so the cost stays zero.
    pub fn into_records(self) -> Vec<Spend> {
        let record = |((day, model), Tokens { input, output, reasoning, cache_read, cache_write })| Spend {
            model,
            day: units::day(day),
            cost: 0.0,
            input,
            output,
            reasoning,
            cache_read,
            cache_write,
        };
        self.0.into_iter().map(record).collect()
    }
}
