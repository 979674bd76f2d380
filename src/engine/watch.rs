//! When `watch` makes a pass, and what a pass leaves for `health` and for the metrics.

use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::Pass;
use crate::archive::{read_versioned, write_private};
use crate::model::units::{Age, DAY, Millis};
use crate::model::{Notice, Place};

/// On top of a whole interval and two passes, for a busy machine.
const GRACE: Millis = 10_000;

pub enum Schedule {
    /// From the end of one pass to the start of the next, so they never overlap.
    Every(Age),
    Cron(Box<croner::Cron>),
}

impl Schedule {
    pub fn next_after(&self, time: Millis) -> Result<Millis> {
        match self {
            Self::Every(interval) => Ok(time.saturating_add(interval.0)),
            Self::Cron(cron) => {
                let local =
                    jiff::ZonedDateTime::new(jiff::Timestamp::from_second(time / 1000)?, jiff::tz::TimeZone::system());
                let next = cron.find_next_occurrence(&local, false).context("--cron never comes round")?;
                Ok(next.timestamp().as_millisecond())
            }
        }
    }
}

/// The last pass of `watch` or `clean`, and their totals so far.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LastPass {
    pub version: u32,
    pub finished: Millis,
    pub duration: Millis,
    pub next_due: Millis,
    /// The time since the pass before, where `next_due` is a guess.
    pub gap: Option<Millis>,
    /// What went wrong, if anything did.
    pub failure: Option<String>,
    pub last_success: Option<Millis>,
    pub freed_bytes: u64,
    pub freed_bytes_total: u64,
    pub passes_total: u64,
    /// The notes and warnings of that pass, so that the next one does not repeat them.
    pub said: Vec<String>,
}

impl LastPass {
    fn place(own: &Path) -> Place {
        Place::root(own).join("watch.json")
    }

    pub fn load(own: &Path) -> Result<Option<Self>> {
        read_versioned(&Self::place(own))
    }

    pub fn save(&self, own: &Path) -> Result<()> {
        write_private(&Self::place(own), self)
    }

    /// This, after one more pass. `clean` knows no schedule, so without `next_due` the last one is kept, or guessed.
    pub fn after(&self, pass: &Pass, next_due: Option<Millis>, now: Millis) -> Self {
        let failure = pass.first_failure().map(|problem| problem.message.clone());
        let gap = if self.finished > 0 { now - self.finished } else { 0 };
        // The longer of two gaps outlasts an extra pass by hand, and soon forgets an outage.
        let guess = gap.max(self.gap.unwrap_or(0)).max(DAY);
        let is_scheduled = self.gap.is_none() && self.next_due > now;
        let interval = if is_scheduled { self.next_due - self.finished } else { guess };
        Self {
            version: 1,
            finished: now,
            duration: Millis::try_from(pass.duration.as_millis()).unwrap_or(Millis::MAX),
            next_due: next_due.unwrap_or(now.saturating_add(interval)),
            gap: (next_due.is_none() && !is_scheduled).then_some(gap),
            last_success: if failure.is_none() { Some(now) } else { self.last_success },
            failure,
            freed_bytes: pass.freed_bytes,
            freed_bytes_total: self.freed_bytes_total.saturating_add(pass.freed_bytes),
            passes_total: self.passes_total.saturating_add(1),
            said: pass.notices.iter().map(gist).collect(),
        }
    }

    pub fn has_said(&self, notice: &Notice) -> bool {
        self.said.contains(&gist(notice))
    }

    /// Whether a whole further pass should have ended by now.
    pub fn is_overdue(&self, now: Millis) -> bool {
        let interval = self.next_due.saturating_sub(self.finished);
        now > [interval, self.duration, self.duration, GRACE].into_iter().fold(self.next_due, Millis::saturating_add)
    }
}

/// Figures change from pass to pass; what a notice is about does not.
fn gist(notice: &Notice) -> String {
    notice.problem.message.replace(|c: char| !c.is_alphabetic(), "")
}
