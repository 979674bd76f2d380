//! Deciding whether a file may be in use, also where the system cannot say whether it is open.

use crate::model::units::{self, Age, DAY};
use crate::model::{Answer, Item};

/// Whether some process may be writing to the file.
pub fn may_be_written(file: &Item) -> bool {
    may_be_in_use(super::is_open_for_writing(&file.place), file)
}

/// Whether the file may be in use, given the system's answer to whether it `is_open`.
///
/// The system cannot tell on macOS or on a shared folder. There a file counts as in use until it has not been written
/// for a day.
pub(super) fn may_be_in_use(is_open: Answer, file: &Item) -> bool {
    match is_open {
        Answer::Yes => true,
        Answer::No => false,
        Answer::CannotTell => !Age(DAY).has_passed(file.stat.modified, units::now()),
    }
}
