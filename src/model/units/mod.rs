//! Ages, sizes and times, as people type and read them.

mod parse;

use std::fmt;
use std::time::Duration;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

pub use self::parse::UnitError;

/// Milliseconds since 1970, which is how the agents store time.
pub type Millis = i64;

const MINUTE: Millis = 60_000;
pub const HOUR: Millis = 60 * MINUTE;
pub const DAY: Millis = 24 * HOUR;

/// The format of [`stamp`], and the length of what it gives.
const STAMP_FORMAT: &str = "%Y%m%d-%H%M%S-%3f";
const STAMP_LENGTH: usize = "20260301-093000-125".len();

pub fn now() -> Millis {
    Timestamp::now().as_millisecond()
}

/// A positive length of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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

impl fmt::Display for Age {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let millis = self.0;
        if millis % DAY == 0 {
            write!(f, "{}d", millis / DAY)
        } else if millis < HOUR && millis % MINUTE == 0 {
            // `humantime` would write `5m`, which is refused as input because it could also mean months.
            write!(f, "{}min", millis / MINUTE)
        } else {
            humantime::format_duration(self.duration()).fmt(f)
        }
    }
}

/// A point in time. It is typed as a date or a time in ISO 8601, in UTC unless it has an offset, or as an age.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment(pub Millis);

/// A number of bytes. `MB` is a million, `MiB` is 2^20.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size(pub u64);

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&humansize::format_size(self.0, humansize::DECIMAL.decimal_places(1)))
    }
}

fn format_utc(time: Millis, pattern: &str) -> String {
    match Timestamp::from_millisecond(time) {
        Ok(timestamp) => timestamp.strftime(pattern).to_string(),
        Err(_) => "unknown".into(),
    }
}

/// The date in UTC, such as `2026-03-01`.
pub fn day(time: Millis) -> String {
    format_utc(time, "%Y-%m-%d")
}

/// The date and time in UTC, such as `2026-03-01 09:30`.
pub fn minute(time: Millis) -> String {
    format_utc(time, "%Y-%m-%d %H:%M")
}

/// The time in ISO 8601, such as `2026-03-01T09:30:00Z`.
pub fn iso(time: Millis) -> String {
    format_utc(time, "%Y-%m-%dT%H:%M:%SZ")
}

/// The time as in `20260301-093000-125`, which sorts by time and is a valid file name everywhere.
pub fn stamp(time: Millis) -> String {
    format_utc(time, STAMP_FORMAT)
}

/// The time that [`stamp`] has written as this text, or `None` if it is no stamp.
pub fn from_stamp(stamp: &str) -> Option<Millis> {
    if stamp.len() != STAMP_LENGTH {
        return None;
    }
    let time = DateTime::strptime(STAMP_FORMAT, stamp).ok()?;
    let timestamp = Offset::UTC.to_timestamp(time).ok()?;
    Some(timestamp.as_millisecond())
}
