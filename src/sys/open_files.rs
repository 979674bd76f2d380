//! What follows from the system's answer to whether a file is open.

use crate::model::units::{self, Age, DAY};
use crate::model::{Answer, Item};

pub fn may_be_written(file: &Item) -> bool {
    may_be_in_use(super::is_open_for_writing(&file.place), file)
}

/// Where the system cannot tell, as on macOS and on every shared folder, only a day without a write shows that a
/// file is left alone.
pub(super) fn may_be_in_use(is_open: Answer, file: &Item) -> bool {
    match is_open {
        Answer::CannotTell => !Age(DAY).has_passed(file.stat.modified, units::now()),
        known => known == Answer::Yes,
    }
}
