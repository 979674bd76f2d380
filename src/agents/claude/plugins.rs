//! What installing and updating plugins leaves in `plugins/cache`.
//!
//! ```text
//! temp_KIND_TIME_RANDOM/                      a clone that was to be copied into place
//! MARKETPLACE/PLUGIN/VERSION/.orphaned_at     Claude Code's mark on a version that it has replaced
//! MARKETPLACE/PLUGIN/VERSION/.in_use/PID      one for each process that has loaded it
//! ```

use std::io;

use anyhow::Result;

use super::leftovers::CACHES;
use super::registry::Registry;
use crate::agents::abandoned::{add_unneeded, clone_rule};
use crate::model::text::portable;
use crate::model::units::{Age, DAY};
use crate::model::{Area, Expiry, FileRule, Item, Place, Problem, Survey, WaitsFor};
use crate::sys::read_settings;

const CACHE: &str = "plugins/cache";
const LISTS: [&str; 3] = ["installed_plugins.json", "installed_plugins_v2.json", "known_marketplaces.json"];

/// A session keeps the version that it began with, and not every one leaves a file in `.in_use`.
const ORPHANS: FileRule = FileRule::new(Area::Caches, CACHES, &"orphaned plugin version", Expiry::After(Age(DAY)))
    .waiting_for(WaitsFor::Agent);

pub fn survey(claude: &Place, survey: &mut Survey) {
    // Listed first, so that what is installed meanwhile is seen in the lists.
    let (clones, orphans) = (claude.join(CACHE).folders_named(is_clone), orphans(&claude.join(CACHE)));
    let lists = lists(claude).map_err(|error| Problem::from(&error));
    let has_list = LISTS[..2].iter().any(|name| claude.join("plugins").join(name).path().exists());
    // The lists may hold the paths of another container, so only their ends count.
    let is_listed = |folder: &Item| -> Result<bool> {
        let below_cache = portable(&folder.place.relative().strip_prefix(CACHE)?.to_string_lossy());
        let lists = lists.as_ref().map_err(Problem::clone)?;
        Ok(['"', '/'].iter().any(|end| lists.contains(&format!("/{below_cache}{end}"))))
    };
    add_unneeded(survey, clone_rule(CACHES, &"temporary plugin clone"), clones, is_listed);
    add_unneeded(survey, ORPHANS, orphans, |version| {
        let may_be_installed = is_listed(version)? || (!has_list && !has_successor(version)?);
        Ok(may_be_installed || is_linked_to(version)? || Registry::has_user(&version.place.join(".in_use"))?)
    });
}

/// What looks so by its name or its mark, as far as it can be read.
pub fn abandoned(claude: &Place) -> impl Iterator<Item = Item> {
    [claude.join(CACHE).folders_named(is_clone), orphans(&claude.join(CACHE))].into_iter().flatten().flatten()
}

fn is_clone(name: &str) -> bool {
    let is_time = |digits: &str| digits.len() >= 10 && digits.bytes().all(|byte| byte.is_ascii_digit());
    matches!(name.split('_').collect::<Vec<_>>()[..], ["temp", .., time, _] if is_time(time))
}

fn orphans(cache: &Place) -> io::Result<Vec<Item>> {
    let mut orphans = Vec::new();
    for marketplace in cache.folders_named(|name| !is_clone(name))? {
        for plugin in marketplace.place.folders()? {
            for version in plugin.place.folders()? {
                orphans.extend(is_marked(&version).then_some(version));
            }
        }
    }
    Ok(orphans)
}

fn is_marked(version: &Item) -> bool {
    version.place.join(".orphaned_at").item().is_ok_and(|mark| mark.is_some_and(|mark| mark.is_file()))
}

fn has_successor(version: &Item) -> Result<bool> {
    Ok(!version.place.folder_above().folders()?.iter().all(is_marked))
}

/// What is installed, as compact JSON with plain slashes.
fn lists(claude: &Place) -> Result<String> {
    let parse = |text: &str| Ok(serde_json::from_str::<serde_json::Value>(text)?.to_string().replace("\\\\", "/"));
    let read = |name| Ok(read_settings(&claude.join("plugins").join(name).path(), parse)?.unwrap_or_default());
    LISTS.into_iter().map(read).collect()
}

/// An installed version may be a link to an older one.
fn is_linked_to(version: &Item) -> Result<bool> {
    let leads_here = |other: &Item| {
        other.place.path().read_link().is_ok_and(|target| target.iter().any(|name| *name == *version.place.name()))
    };
    Ok(version.place.folder_above().list()?.iter().any(leads_here))
}
