//! When to doubt the clock. The evidence is the times that the agents wrote, which no pass of ours renews.

use super::units::{Age, DAY, Millis};

/// A little under a year, because the year is what people get wrong when they set a clock.
const LONGEST_SILENCE: Age = Age(360 * DAY);
/// A pause of a year between two sessions happens. One of two years is more likely the clock's.
const LONGEST_GAP: Age = Age(720 * DAY);

/// The last activity, if the clock is so far ahead of it that it may be wrong.
pub fn silent_since(last_activity: Option<Millis>, now: Millis) -> Option<Millis> {
    last_activity.filter(|last| LONGEST_SILENCE.has_passed(*last, now))
}

/// The last of `times` before the clock jumped by years. Whatever is dated up to then may be much newer than it looks.
pub fn before_jump(times: impl Iterator<Item = Millis>, now: Millis) -> Option<Millis> {
    let mut times: Vec<Millis> = times.filter(|time| (1..now).contains(time)).chain([now]).collect();
    times.sort_unstable();
    times.windows(2).rfind(|pair| LONGEST_GAP.has_passed(pair[0], pair[1])).map(|pair| pair[0])
}
