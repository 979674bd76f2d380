//! When `watch` makes a pass, and what a pass leaves for `health` and for the metrics.

use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::Pass;
use crate::archive::{read_versioned, write_private};
use crate::model::units::{Age, DAY, Millis};
use crate::model::{Notice, Place};

/// How much longer than expected a busy machine may take before a pass counts as overdue.
const GRACE: Millis = 10_000;

pub enum Schedule {
    /// The time from the end of one pass to the start of the next, so that they never overlap.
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
    /// The time between this pass and the one before. It is set only if `next_due` is a guess.
    pub gap: Option<Millis>,
    /// What went wrong, if anything did.
    pub failure: Option<String>,
    pub last_success: Option<Millis>,
    pub freed_bytes: u64,
    pub freed_bytes_total: u64,
    pub passes_total: u64,
    /// The notes and warnings of that pass without their figures, so that the next pass does not repeat them.
    #[serde(rename = "said")]
    pub reported: Vec<String>,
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

    /// The record after one more pass. `clean` knows no schedule and gives no `next_due`. Then the interval of the
    /// `watch` that works in this home is used or, if there is none, a guess.
    pub fn after(&self, pass: &Pass, next_due: Option<Millis>, now: Millis) -> Self {
        let failure = pass.first_failure().map(ToString::to_string);
        let gap = if self.finished > 0 { now - self.finished } else { 0 };
        // With the longer of the last two gaps, an extra pass by hand does not shorten the guess, and an outage is
        // forgotten after two passes.
        let guess = gap.max(self.gap.unwrap_or(0)).max(DAY);
        let is_scheduled = self.gap.is_none() && self.next_due > now;
        let interval = if is_scheduled { self.next_due - self.finished } else { guess };
        let is_guessed = next_due.is_none() && !is_scheduled;
        Self {
            version: 1,
            finished: now,
            duration: Millis::try_from(pass.duration.as_millis()).unwrap_or(Millis::MAX),
            next_due: next_due.unwrap_or(now.saturating_add(interval)),
            gap: is_guessed.then_some(gap),
            last_success: if failure.is_none() { Some(now) } else { self.last_success },
            failure,
            freed_bytes: pass.freed_bytes,
            freed_bytes_total: self.freed_bytes_total.saturating_add(pass.freed_bytes),
            passes_total: self.passes_total.saturating_add(1),
            reported: pass.notices.iter().map(without_figures).collect(),
        }
    }

    pub fn has_said(&self, notice: &Notice) -> bool {
        self.reported.contains(&without_figures(notice))
    }

    /// Whether a whole further pass should have ended by now.
    pub fn is_overdue(&self, now: Millis) -> bool {
        let interval = self.next_due.saturating_sub(self.finished);
        let two_passes = self.duration.saturating_mul(2);
        let allowance = interval.saturating_add(two_passes).saturating_add(GRACE);
        now > self.next_due.saturating_add(allowance)
    }
}

/// The letters of a notice. Its figures change from pass to pass, while it stays the same notice to the reader.
fn without_figures(notice: &Notice) -> String {
    notice.problem.message.replace(|c: char| !c.is_alphabetic(), "")
}
