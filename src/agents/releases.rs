//! Version numbers, and the installed releases that an agent's updater has left behind.

use std::path::Path;

use anyhow::Result;

use super::facts::AgentFact;
use crate::model::units::{self, Age, DAY};
use crate::model::{Area, Expiry, FileRule, FileSet, Item, Leftover, Place, WaitsFor};
use crate::sys;

/// A release that is newer than the current one may be an update in progress, so it stays for this long.
const UPDATE_TAKES: Age = Age(DAY);

/// The three numbers of a release. A later release compares as greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u64,
    pub minor: u64,
    pub patch: u64,
}

impl Version {
    /// Parses the first three numbers of a text such as `2.1.150` or `0.140.0-alpha.2`.
    pub fn parse(text: &str) -> Option<Self> {
        let mut numbers = text.split(['.', '-', '+']);
        let major = numbers.next()?.parse().ok()?;
        let minor = numbers.next()?.parse().ok()?;
        let patch = numbers.next()?.parse().ok()?;
        Some(Self { major, minor, patch })
    }
}

/// Finds the releases in `folder` that are not current and that no process uses. The current release is the one that
/// `link` leads to. If the link leads to none of them, all of them stay.
pub fn superseded(folder: &Place, link: &Path, category: &'static str) -> Result<FileSet> {
    let releases = folder.list_named(|name| Version::parse(name).is_some())?;
    // The link may hold a path that is only valid in another container, so only the names in that path are compared.
    let target = std::fs::read_link(link).unwrap_or_default();
    let current = releases.iter().find(|release| target.iter().any(|name| *name == *release.place.name()));

    let mut leftovers = Vec::new();
    if let Some(current) = current {
        for release in &releases {
            let leftover = Leftover::from(release.clone());
            let is_older = Version::parse(&release.place.name()) < Version::parse(&current.place.name());
            let may_be_update = !is_older && !UPDATE_TAKES.has_passed(leftover.modified, units::now());
            if release != current && !may_be_update && is_unused(release)? {
                leftovers.push(leftover);
            }
        }
    }
    let rule = FileRule::new(Area::Output, category, &AgentFact::SupersededRelease, Expiry::Now);
    Ok(rule.waiting_for(WaitsFor::Readers).over(leftovers))
}

/// Whether it is certain that no process has a file of the release open.
fn is_unused(release: &Item) -> Result<bool> {
    let files = if release.is_folder() { release.place.files_below()? } else { vec![release.clone()] };
    Ok(files.iter().all(|file| !sys::is_open(&file.place).may_be()))
}
