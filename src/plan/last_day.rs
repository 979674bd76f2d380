//! No cap on size or count takes a file of the last day, because it may be all that tells why an agent has just crashed.

use super::Plan;
use super::facts::{Cap, PlanNotice};
use crate::model::units::{Age, DAY, Millis, Size};
use crate::model::{Place, Survey};

pub(super) const LAST_DAY: Age = Age(DAY);

/// Whether a cap has to leave this file of an agent. On a disk that is nearly full, the room matters more.
pub(super) fn is_spared(survey: &Survey, file: &Place, modified: Millis, now: Millis) -> bool {
    let is_of_last_day = !LAST_DAY.has_passed(modified, now);
    is_of_last_day && !survey.nearly_full_folders.contains(&file.folder_above())
}

/// Counts the files that stay although they are over a cap.
#[derive(Default)]
pub(super) struct Excess {
    files: usize,
    bytes: u64,
}

impl Excess {
    /// Counts one more file, of this size.
    pub fn add(&mut self, bytes: u64) {
        self.files += 1;
        self.bytes += bytes;
    }

    /// Tells the user that `cap` is exceeded, if any file was counted.
    pub fn report(&self, cap: Cap, plan: &mut Plan) {
        if self.files > 0 {
            plan.note(PlanNotice::CapExceeded { cap, files: self.files, size: Size(self.bytes) });
        }
    }
}
