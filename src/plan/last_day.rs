//! No cap on size or count takes a file of the last day, which may be all that tells why an agent has just crashed.

use crate::model::text::counted;
use crate::model::units::{Age, DAY, Millis, Size};
use crate::model::{Notice, Place, Problem, Survey};

pub(super) const LAST_DAY: Age = Age(DAY);

/// Whether a cap has to leave this file of an agent. A disk that is nearly full needs the room more.
pub(super) fn is_spared(survey: &Survey, file: &Place, modified: Millis, now: Millis) -> bool {
    !LAST_DAY.has_passed(modified, now) && !survey.nearly_full_folders.contains(&file.folder_above())
}

/// The files that stay although they are over a cap.
#[derive(Default)]
pub(super) struct Excess {
    files: usize,
    bytes: u64,
}

impl Excess {
    pub fn add(&mut self, bytes: u64) {
        self.files += 1;
        self.bytes += bytes;
    }

    /// `cap` is the flag with its value, and `what` says whose files they are.
    pub fn notice(&self, cap: &str, what: &str) -> Option<Notice> {
        if self.files == 0 {
            return None;
        }
        let files = counted(self.files, "file");
        let bytes = Size(self.bytes);
        let problem = Problem::new(format!("{cap} is exceeded by {what}: keeping {files} ({bytes}) from the last day"));
        Some(Notice::note(problem.hint("a cap takes a file once it is a day old, or when the disk is nearly full")))
    }
}
