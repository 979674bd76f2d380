//! Lengths of time and lists, which many messages have as a value.

use super::phrase;
use crate::model::Phrase;
use crate::model::units::{DAY, HOUR, Millis};

/// A length of time in whole days, hours or minutes, such as "3 days". A negative one counts as zero.
pub fn roughly(length: Millis) -> Phrase {
    let in_units_of = |unit: Millis| (length.max(0) / unit).unsigned_abs();
    if length >= 2 * DAY {
        phrase!("words-days", count = in_units_of(DAY))
    } else if length >= 2 * HOUR {
        phrase!("words-hours", count = in_units_of(HOUR))
    } else {
        phrase!("words-minutes", count = in_units_of(HOUR / 60))
    }
}

/// A list such as "a, b and c".
pub fn listed(items: impl IntoIterator<Item = impl Into<Phrase>>) -> Phrase {
    let mut items: Vec<Phrase> = items.into_iter().map(Into::into).collect();
    match items.pop() {
        Some(last) if items.is_empty() => last,
        Some(last) => phrase!("words-list", others = Phrase::join(items, ", "), last),
        None => Phrase::default(),
    }
}
