//! The words for why a typed value is not an age, a time or a size.
//!
//! The advice is part of each message, because a mistake on the command line is shown without a hint.

use crate::model::units::UnitError;
use crate::model::{Fact, Text};

impl Fact for UnitError {
    fn text(&self) -> Text {
        match self {
            Self::MissingValue => Text::new("the value is missing"),
            Self::NegativeAge { positive } => {
                Text::new(format!("an age cannot be negative; for that long ago write {positive}"))
            }
            Self::AgeWithoutUnit { number } => {
                Text::new(format!("{number} has no unit; write {number}h, {number}d or {number}months"))
            }
            Self::AmbiguousAgeUnit { number } => {
                Text::new(format!("m could be minutes or months; write {number}min or {number}months"))
            }
            Self::ZeroAge => Text::new("an age of zero would match everything; the shortest is 1s"),
            Self::AgeTooLong => Text::new("that age is too long"),
            Self::NotAnAge => Text::new("not an age; write it like 90min, 12h, 30d, 2weeks, 6months or 1y"),
            Self::NotATime => Text::new("not a time; write it like 2026-03-01, 2026-03-01T09:30+02:00 or 3d"),
            Self::NegativeSize => Text::new("a size cannot be negative; write it like 500MB or 2GiB"),
            Self::SizeWithoutUnit { number } => {
                Text::new(format!("{number} has no unit; write {number}B, {number}MB or {number}GB"))
            }
            Self::SizeTooLarge => Text::new("that size is too large"),
            Self::NotASize => Text::new("not a size; write it like 500MB, 1.5GB or 2GiB"),
        }
    }
}

/// Lets the parser of a flag, whose errors are messages, pass this one on with `?`.
impl From<UnitError> for String {
    fn from(error: UnitError) -> Self {
        error.to_string()
    }
}
