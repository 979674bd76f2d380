//! Ages, sizes and times, as people type and read them.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use jiff::Timestamp;

/// Milliseconds since 1970, which is how the agents store time.
pub type Millis = i64;

pub const HOUR: Millis = 3_600_000;
pub const DAY: Millis = 24 * HOUR;

pub fn now() -> Millis {
    Timestamp::now().as_millisecond()
}

/// A positive length of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Age(pub Millis);

impl Age {
    /// Whether `then` lies further back than this age.
    pub fn has_passed(self, then: Millis, now: Millis) -> bool {
        now.saturating_sub(then) > self.0
    }

    pub fn duration(self) -> Duration {
        Duration::from_millis(self.0.unsigned_abs())
    }
}

impl FromStr for Age {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let text = typed.trim().to_lowercase();
        require_value(&text)?;
        if let Some(positive) = text.strip_prefix('-') {
            return Err(format!("an age cannot be negative; for that long ago write {positive}"));
        }
        if text.parse::<f64>().is_ok_and(|number| number != 0.0) {
            return Err(format!("{text} has no unit; write {text}h, {text}d or {text}months"));
        }
        if text.split(|c: char| !c.is_alphabetic()).any(|unit| unit == "m") {
            let count: String = text.chars().take_while(char::is_ascii_digit).collect();
            return Err(format!("m could be minutes or months; write {count}min or {count}months"));
        }
        let duration = humantime::parse_duration(&text)
            .map_err(|_| "not an age; write it like 90min, 12h, 30d, 2weeks, 6months or 1y")?;
        match Millis::try_from(duration.as_millis()) {
            Ok(0) => Err("an age of zero would match everything; the shortest is 1s".into()),
            Ok(millis) => Ok(Self(millis)),
            Err(_) => Err("that age is too long".into()),
        }
    }
}

/// Values may start with a dash so that a negative one gets its own message. A missing one then takes the next flag.
fn require_value(text: &str) -> Result<(), String> {
    if text.starts_with("--") { Err("the value is missing".into()) } else { Ok(()) }
}

impl fmt::Display for Age {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            whole if whole % DAY == 0 => write!(f, "{}d", whole / DAY),
            whole if whole < HOUR && whole % 60_000 == 0 => write!(f, "{}min", whole / 60_000),
            _ => humantime::format_duration(self.duration()).fmt(f),
        }
    }
}

/// A point in time: a date or a time in ISO 8601, in UTC unless it has an offset, or an age.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment(pub Millis);

impl FromStr for Moment {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let text = typed.trim();
        if let Ok(time) = text.parse::<Timestamp>().or_else(|_| {
            let time = if text.contains([':', 'T']) { text.to_owned() } else { format!("{text}T00:00") };
            format!("{time}Z").parse()
        }) {
            return Ok(Self(time.as_millisecond()));
        }
        let age: Age =
            text.parse().map_err(|_| "not a time; write it like 2026-03-01, 2026-03-01T09:30+02:00 or 3d")?;
        Ok(Self(now().saturating_sub(age.0)))
    }
}

/// A number of bytes. `MB` is a million, `MiB` is 2^20.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size(pub u64);

impl FromStr for Size {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let text = typed.trim();
        require_value(text)?;
        if text.starts_with('-') {
            return Err("a size cannot be negative; write it like 500MB or 2GiB".into());
        }
        if text.parse::<f64>().is_ok() {
            return Err(format!("{text} has no unit; write {text}B, {text}MB or {text}GB"));
        }
        parse_size::parse_size(text).map(Self).map_err(|error| match error {
            parse_size::Error::PosOverflow => "that size is too large".into(),
            _ => "not a size; write it like 500MB, 1.5GB or 2GiB".into(),
        })
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&humansize::format_size(self.0, humansize::DECIMAL.decimal_places(1)))
    }
}

fn format_utc(time: Millis, pattern: &str) -> String {
    Timestamp::from_millisecond(time).map_or_else(|_| "unknown".into(), |time| time.strftime(pattern).to_string())
}

/// `2026-03-01`, in UTC.
pub fn day(time: Millis) -> String {
    format_utc(time, "%Y-%m-%d")
}

/// `2026-03-01 09:30`, in UTC.
pub fn minute(time: Millis) -> String {
    format_utc(time, "%Y-%m-%d %H:%M")
}

/// `2026-03-01T09:30:00Z`.
pub fn iso(time: Millis) -> String {
    format_utc(time, "%Y-%m-%dT%H:%M:%SZ")
}

/// `20260301-093000-125`: sorts by time, and is a valid file name everywhere.
pub fn stamp(time: Millis) -> String {
    format_utc(time, "%Y%m%d-%H%M%S-%3f")
}

pub fn from_stamp(stamp: &str) -> Option<Millis> {
    let time = jiff::civil::DateTime::strptime("%Y%m%d-%H%M%S-%3f", stamp).ok().filter(|_| stamp.len() == 19)?;
    Some(jiff::tz::Offset::UTC.to_timestamp(time).ok()?.as_millisecond())
}

/// "3 days", "5 hours": roughly how far back `then` lies.
pub fn since(then: Millis, now: Millis) -> String {
    match now.saturating_sub(then).max(0) {
        long if long >= 2 * DAY => crate::model::text::counted(long / DAY, "day"),
        hours if hours >= 2 * HOUR => crate::model::text::counted(hours / HOUR, "hour"),
        short => crate::model::text::counted(short / 60_000, "minute"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ages_are_read_as_people_type_them() {
        for typed in ["30d", "30 days", " 30D ", "720h", "4weeks 2days"] {
            assert_eq!(typed.parse(), Ok(Age(30 * DAY)), "{typed}");
        }
        assert_eq!("6min".parse(), Ok(Age(360_000)));
    }

    #[test]
    fn ambiguous_or_dangerous_ages_are_refused_with_the_choices() {
        let refusal = |typed: &str| typed.parse::<Age>().unwrap_err();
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
