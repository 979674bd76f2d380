//! The installed packages that OpenCode 2.x no longer loads.
//!
//! It keeps each package in `npm/NAME@SPEC/` of its cache folder. An install is made in `.staging-TIME-ID/` there, and
//! then renamed to `TIME/`, which is called a generation. OpenCode loads the newest generation. It removes older ones
//! only when it updates that same package again, so we apply its rule to the rest.

use std::io;

use super::Install;
use crate::model::units::{self, Age, DAY, HOUR, Millis};
use crate::model::{Item, Place};

const GENERATIONS_KEPT: usize = 2;
pub const GENERATION_LASTS: Age = Age(7 * DAY);
pub const STAGING_LASTS: Age = Age(HOUR);

/// The folders that OpenCode's own rule would remove.
#[derive(Default)]
pub struct UnusedPackages {
    pub superseded: Vec<Item>,
    pub unfinished: Vec<Item>,
}

pub fn unused(install: &Install) -> io::Result<UnusedPackages> {
    let mut unused = UnusedPackages::default();
    let Some(cache) = install.packages_folder() else { return Ok(unused) };
    let now = units::now();
    for package in package_folders(&Place::root(cache).join("npm"))? {
        let mut generations = Vec::new();
        for folder in package.place.folders()? {
            let name = folder.place.name();
            if let Some(time) = parse_time(&name) {
                generations.push((time, folder));
            } else if time_of_staging(&name).is_some_and(|time| STAGING_LASTS.has_passed(time, now)) {
                unused.unfinished.push(folder);
            }
        }
        generations.sort_by_key(|(time, _)| *time);
        generations.truncate(generations.len().saturating_sub(GENERATIONS_KEPT));
        generations.retain(|(time, _)| GENERATION_LASTS.has_passed(*time, now));
        unused.superseded.extend(generations.into_iter().map(|(_, folder)| folder));
    }
    Ok(unused)
}

/// Lists the folder of each package. That of a scoped package, such as `@scope/name@latest`, is one level deeper.
fn package_folders(npm: &Place) -> io::Result<Vec<Item>> {
    let mut packages = Vec::new();
    for folder in npm.folders()? {
        if folder.place.name().starts_with('@') {
            packages.extend(folder.place.folders()?);
        } else {
            packages.push(folder);
        }
    }
    Ok(packages)
}

fn time_of_staging(name: &str) -> Option<Millis> {
    let (time, _id) = name.strip_prefix(".staging-")?.split_once('-')?;
    parse_time(time)
}

fn parse_time(digits: &str) -> Option<Millis> {
    if digits.bytes().all(|byte| byte.is_ascii_digit()) { digits.parse().ok() } else { None }
}
