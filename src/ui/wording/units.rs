//! The words for why a typed value is not an age, a time or a size.
//!
//! The advice is part of each message, because a mistake on the command line is shown without a hint.

use super::text;
use crate::model::units::UnitError;
use crate::model::{Fact, Text};

impl Fact for UnitError {
    fn text(&self) -> Text {
        match self {
            Self::MissingValue => text!("units-missing-value"),
            Self::NegativeAge { positive } => text!("units-negative-age", positive),
            Self::AgeWithoutUnit { number } => text!("units-age-without-unit", number),
            Self::AmbiguousAgeUnit { number } => text!("units-ambiguous-age-unit", number),
            Self::ZeroAge => text!("units-zero-age"),
            Self::AgeTooLong => text!("units-age-too-long"),
            Self::NotAnAge => text!("units-not-an-age"),
            Self::NotATime => text!("units-not-atime"),
            Self::NegativeSize => text!("units-negative-size"),
            Self::SizeWithoutUnit { number } => text!("units-size-without-unit", number),
            Self::SizeTooLarge => text!("units-size-too-large"),
            Self::NotASize => text!("units-not-asize"),
        }
    }
}

/// Lets the parser of a flag, whose errors are messages, pass this one on with `?`.
impl From<UnitError> for String {
    fn from(error: UnitError) -> Self {
        error.to_string()
    }
}
