//! Decides when the clock may be wrong, in which case everything would look older than it is.
//!
//! The evidence is the times that the agents wrote, because no pass of ours renews those.

use super::units::{Age, DAY, Millis};

/// A clock that is further ahead of the last activity than this is doubted. It is a little under a year, because the
/// year is what people get wrong when they set a clock.
const LONGEST_SILENCE: Age = Age(360 * DAY);
/// A longer gap between two times counts as a jump of the clock. A pause of a year between two sessions happens, but
/// one of two years is more likely a fault of the clock.
const LONGEST_GAP: Age = Age(720 * DAY);

/// The last activity, if the clock is so far ahead of it that it may be wrong.
pub fn silent_since(last_activity: Option<Millis>, now: Millis) -> Option<Millis> {
    last_activity.filter(|last| LONGEST_SILENCE.has_passed(*last, now))
}

/// The last of `times` before the clock jumped by years. Whatever is dated up to then may be much newer than it looks.
pub fn before_jump(times: impl Iterator<Item = Millis>, now: Millis) -> Option<Millis> {
    let mut times: Vec<Millis> = times.filter(|&time| 0 < time && time < now).collect();
    times.push(now);
    times.sort_unstable();
    for pair in times.windows(2).rev() {
        let earlier = pair[0];
        let later = pair[1];
        if LONGEST_GAP.has_passed(earlier, later) {
            return Some(earlier);
        }
    }
    None
}
