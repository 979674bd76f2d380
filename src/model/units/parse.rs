//! Parses the ages, times and sizes that people type.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;

use super::{Age, Millis, Moment, Size, now};
use crate::model::Fact;

/// Why a typed value is not an age, a time or a size.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UnitError {
    MissingValue,
    /// `positive` is what was typed, without the minus sign.
    NegativeAge {
        positive: String,
    },
    AgeWithoutUnit {
        number: String,
    },
    /// The unit is `m`, which could mean minutes or months.
    AmbiguousAgeUnit {
        number: String,
    },
    ZeroAge,
    AgeTooLong,
    NotAnAge,
    NotATime,
    NegativeSize,
    SizeWithoutUnit {
        number: String,
    },
    SizeTooLarge,
    NotASize,
}

impl fmt::Display for UnitError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text().message.fmt(f)
    }
}

impl std::error::Error for UnitError {}

impl FromStr for Age {
    type Err = UnitError;

    fn from_str(typed: &str) -> Result<Self, UnitError> {
        let text = typed.trim().to_lowercase();
        require_value(&text)?;
        if let Some(positive) = text.strip_prefix('-') {
            return Err(UnitError::NegativeAge { positive: positive.to_owned() });
        }
        // A bare zero is left to the checks below, since a unit would not mend it.
        if text.parse::<f64>().is_ok_and(|number| number != 0.0) {
            return Err(UnitError::AgeWithoutUnit { number: text });
        }
        let mut units = text.split(|character: char| !character.is_alphabetic());
        if units.any(|unit| unit == "m") {
            let number = text.chars().take_while(char::is_ascii_digit).collect();
            return Err(UnitError::AmbiguousAgeUnit { number });
        }
        let duration = humantime::parse_duration(&text).map_err(|_| UnitError::NotAnAge)?;
        match Millis::try_from(duration.as_millis()) {
            Ok(0) => Err(UnitError::ZeroAge),
            Ok(millis) => Ok(Self(millis)),
            Err(_) => Err(UnitError::AgeTooLong),
        }
    }
}

impl FromStr for Moment {
    type Err = UnitError;

    fn from_str(typed: &str) -> Result<Self, UnitError> {
        let text = typed.trim();
        if let Some(timestamp) = parse_timestamp(text) {
            return Ok(Self(timestamp.as_millisecond()));
        }
        let age: Age = text.parse().map_err(|_| UnitError::NotATime)?;
        Ok(Self(now().saturating_sub(age.0)))
    }
}

/// Parses ISO 8601. A time without an offset is in UTC, and a date without a time stands for its midnight.
fn parse_timestamp(text: &str) -> Option<Timestamp> {
    if let Ok(timestamp) = text.parse() {
        return Some(timestamp);
    }
    let has_time = text.contains([':', 'T']);
    let completed = if has_time { format!("{text}Z") } else { format!("{text}T00:00Z") };
    completed.parse().ok()
}

impl FromStr for Size {
    type Err = UnitError;

    fn from_str(typed: &str) -> Result<Self, UnitError> {
        let text = typed.trim();
        require_value(text)?;
        if text.starts_with('-') {
            return Err(UnitError::NegativeSize);
        }
        if text.parse::<f64>().is_ok() {
            return Err(UnitError::SizeWithoutUnit { number: text.to_owned() });
        }
        match parse_size::parse_size(text) {
            Ok(bytes) => Ok(Self(bytes)),
            Err(parse_size::Error::PosOverflow) => Err(UnitError::SizeTooLarge),
            Err(_) => Err(UnitError::NotASize),
        }
    }
}

/// Refuses a flag in the place of a value.
///
/// The command line lets these values start with a dash, so that a negative one gets its own message. As a result, a
/// flag whose value is missing takes the next flag for it.
fn require_value(text: &str) -> Result<(), UnitError> {
    if text.starts_with("--") { Err(UnitError::MissingValue) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::units::DAY;

    #[test]
    fn ages_are_read_as_people_type_them() {
        for typed in ["30d", "30 days", " 30D ", "720h", "4weeks 2days"] {
            assert_eq!(typed.parse(), Ok(Age(30 * DAY)), "{typed}");
        }
        assert_eq!("6min".parse(), Ok(Age(360_000)));
    }

    #[test]
    fn ambiguous_or_dangerous_ages_are_refused_with_the_choices() {
        let refusal = |typed: &str| typed.parse::<Age>().unwrap_err().to_string();
        assert!(refusal("6m").ends_with("write 6min or 6months"));
        assert!(refusal("6 M").ends_with("write 6min or 6months"));
        assert!(refusal("-3d").ends_with("write 3d"));
        assert!(refusal("30").ends_with("write 30h, 30d or 30months"));
        assert!(refusal("0d").contains("would match everything"));
        assert!(refusal("soon").starts_with("not an age"));
    }

    #[test]
    fn times_are_utc_unless_they_say_otherwise() {
        for typed in ["1970-01-02", "1970-01-02 00:00", "1970-01-02T00:00:00Z", "1970-01-02T02:00+02:00"] {
            assert_eq!(typed.parse(), Ok(Moment(DAY)), "{typed}");
        }
        for typed in ["01/02/2024", "2026-02-30", "30", ""] {
            assert!(typed.parse::<Moment>().is_err(), "{typed}");
        }
    }

    #[test]
    fn sizes_are_read_as_people_type_them() {
        for (typed, bytes) in [("2GB", 2_000_000_000), ("2 GiB", 2 << 30), ("500mb", 500_000_000), ("1.5k", 1500)] {
            assert_eq!(typed.parse(), Ok(Size(bytes)), "{typed}");
        }
        for typed in ["30", "-1GB", "99999999EB", "1,5GB", "big", ""] {
            assert!(typed.parse::<Size>().is_err(), "{typed}");
        }
    }
}
