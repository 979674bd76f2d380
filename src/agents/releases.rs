//! Installed releases that an agent's updater has left behind.

use std::path::Path;

use anyhow::Result;

use crate::model::units::{self, Age, DAY};
use crate::model::{Area, Expiry, FileRule, FileSet, Item, Leftover, Place, WaitsFor};
use crate::sys;

/// A release that is newer than the current one may be an update in progress.
const UPDATE_TAKES: Age = Age(DAY);

/// The first three numbers of `0.140.0-alpha.2` or `2.1.150`.
pub fn version(text: &str) -> Option<[u64; 3]> {
    let mut numbers = text.split(['.', '-', '+']).map(|number| number.parse().ok());
    Some([numbers.next()??, numbers.next()??, numbers.next()??])
}

/// The releases in `folder` that `link` does not lead to and no process uses. Without that link, none.
pub fn superseded(folder: &Place, link: &Path, category: &'static str) -> Result<FileSet> {
    let releases = folder.list_named(|name| version(name).is_some())?;
    // The link may hold a path of another container, so only the names in it count.
    let target = std::fs::read_link(link).unwrap_or_default();
    let current = releases.iter().find(|release| target.iter().any(|name| *name == *release.place.name()));
    let mut leftovers = Vec::new();
    for (release, current) in releases.iter().filter_map(|release| Some((release, current?))) {
        let leftover = Leftover::from(release.clone());
        let is_past = version(&release.place.name()) < version(&current.place.name())
            || UPDATE_TAKES.has_passed(leftover.modified, units::now());
        if release != current && is_past && is_unused(release)? {
            leftovers.push(leftover);
        }
    }
    let what = &"release that is neither current nor running" as crate::model::Remark;
    Ok(FileRule::new(Area::Output, category, what, Expiry::Now).waiting_for(WaitsFor::Readers).over(leftovers))
}

fn is_unused(release: &Item) -> Result<bool> {
    let files = if release.is_folder() { release.place.files_below()? } else { vec![release.clone()] };
    Ok(files.iter().all(|file| !sys::is_open(&file.place).may_be()))
}
