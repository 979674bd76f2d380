//! Finds the folders on disks that are nearly full. Only there may a size limit take the files of the last day too.

use std::collections::BTreeSet;

use crate::model::{Expiry, Place, Survey};
use crate::sys;

/// Looks at each folder with files that a size limit covers, because one agent may use several disks.
pub fn nearly_full_folders(survey: &Survey) -> BTreeSet<Place> {
    let logs = survey.logs.iter().map(|log| &log.item.place);
    let capped_sets = survey.file_sets.iter().filter(|set| set.rule.expiry == Expiry::LikeOutput);
    let output = capped_sets.flat_map(|set| &set.leftovers).map(|leftover| &leftover.place);
    let mut folders = BTreeSet::new();
    for file in logs.chain(output) {
        folders.insert(file.folder_above());
    }
    folders.retain(|folder| sys::is_nearly_full(&folder.path()));
    folders
}
