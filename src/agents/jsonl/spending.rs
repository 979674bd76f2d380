//! Sums up tokens by day and model, so that the archive can keep the usage on record when the lines are removed.

use std::collections::BTreeMap;

use crate::archive::Spend;
use crate::model::units::{self, DAY, Millis};
use crate::transcript::Tokens;

/// Token counts by day and model.
#[derive(Clone, Debug, Default)]
pub struct Spending(BTreeMap<DayAndModel, Tokens>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct DayAndModel {
    /// The start of the day in UTC.
    day: Millis,
    model: String,
}

impl Spending {
    /// Adds the tokens of one request.
    pub fn add(&mut self, model: &str, time: Millis, tokens: Tokens) {
        if tokens.total() > 0 {
            let key = DayAndModel { day: time - time.rem_euclid(DAY), model: model.into() };
            *self.0.entry(key).or_default() += tokens;
        }
    }

    /// Adds all counts of `other`.
    pub fn merge(&mut self, other: Self) {
        for (key, tokens) in other.0 {
            *self.0.entry(key).or_default() += tokens;
        }
    }

    /// Converts the counts to the archive's records. Transcripts name no prices, so the cost is always zero.
    pub fn into_records(self) -> Vec<Spend> {
        let mut records = Vec::with_capacity(self.0.len());
        for (DayAndModel { day, model }, tokens) in self.0 {
            let Tokens { input, output, reasoning, cache_read, cache_write } = tokens;
            let day = units::day(day);
            records.push(Spend { model, day, cost: 0.0, input, output, reasoning, cache_read, cache_write });
        }
        records
    }
}
