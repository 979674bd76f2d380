//! What installing and updating plugins leaves behind in `plugins/cache`.
//!
//! ```text
//! temp_KIND_TIME_RANDOM/                      a clone that was to be copied into place
//! MARKETPLACE/PLUGIN/VERSION/.orphaned_at     Claude Code's mark on a version that it has replaced
//! MARKETPLACE/PLUGIN/VERSION/.in_use/PID      a file for each process that has loaded the version
//! ```

use std::io;

use anyhow::Result;

use super::facts::ClaudeFact;
use super::leftovers::CACHES;
use super::registry;
use crate::agents::abandoned::{add_unneeded, clone_rule};
use crate::model::text::portable;
use crate::model::units::{Age, DAY};
use crate::model::{Area, Expiry, FileRule, Item, Place, Problem, Survey, WaitsFor};
use crate::sys::read_settings;

const CACHE: &str = "plugins/cache";
/// The files in `plugins` that list the installed plugins.
const PLUGIN_LISTS: [&str; 2] = ["installed_plugins.json", "installed_plugins_v2.json"];
const MARKETPLACE_LIST: &str = "known_marketplaces.json";
/// The time in a clone's name has at least this many digits.
const TIMESTAMP_DIGITS: usize = 10;

const CLONES: FileRule = clone_rule(CACHES, &ClaudeFact::TemporaryPluginClone);
/// Orphaned versions wait until Claude Code has stopped. A session keeps using the version that it began with, and not
/// every session leaves a file in `.in_use`.
const ORPHANS: FileRule =
    FileRule::new(Area::Caches, CACHES, &ClaudeFact::OrphanedPluginVersion, Expiry::After(Age(DAY)))
        .waiting_for(WaitsFor::Agent);

/// Adds the clones and the orphaned versions that nothing needs to the survey. `claude` is Claude Code's main folder.
pub fn survey(claude: &Place, survey: &mut Survey) {
    // The folders are listed before the lists are read, so that the lists show whatever is installed in between.
    let cache = claude.join(CACHE);
    let clones = cache.folders_named(is_clone);
    let orphans = orphaned_versions(&cache);
    let installed = Installed::read(claude);

    add_unneeded(survey, CLONES, clones, |clone| installed.mentions(clone));
    add_unneeded(survey, ORPHANS, orphans, |version| is_version_needed(version, &installed));
}

/// The folders that look abandoned by their name or their mark, whether or not they are still needed. Errors are
/// ignored, because this only serves to measure them.
pub fn abandoned(claude: &Place) -> Vec<Item> {
    let cache = claude.join(CACHE);
    let mut folders = cache.folders_named(is_clone).unwrap_or_default();
    folders.extend(orphaned_versions(&cache).unwrap_or_default());
    folders
}

/// What Claude Code's lists say is installed.
struct Installed {
    /// All lists as compact JSON with forward slashes in their paths, or the reason why one cannot be read.
    text: Result<String, Problem>,
    has_plugin_list: bool,
}

impl Installed {
    fn read(claude: &Place) -> Self {
        let plugins = claude.join("plugins");
        let text = read_lists(&plugins).map_err(|error| Problem::from(&error));
        let has_plugin_list = PLUGIN_LISTS.iter().any(|name| plugins.join(name).path().exists());
        Self { text, has_plugin_list }
    }

    /// Whether a list names the folder or something in it. The lists may hold paths of another container, so only the
    /// part of the path below the cache is looked for.
    fn mentions(&self, folder: &Item) -> Result<bool> {
        let below_cache = folder.place.relative().strip_prefix(CACHE)?;
        let path = portable(&below_cache.to_string_lossy());
        let text = self.text.as_ref().map_err(Problem::clone)?;
        Ok(text.contains(&format!("/{path}\"")) || text.contains(&format!("/{path}/")))
    }
}

fn read_lists(plugins: &Place) -> Result<String> {
    let mut text = String::new();
    for name in PLUGIN_LISTS.into_iter().chain([MARKETPLACE_LIST]) {
        if let Some(list) = read_settings(&plugins.join(name).path(), normalise_list)? {
            text.push_str(&list);
        }
    }
    Ok(text)
}

/// Rewrites JSON so that a path in it has only one spelling.
fn normalise_list(text: &str) -> Result<String> {
    let list: serde_json::Value = serde_json::from_str(text)?;
    Ok(list.to_string().replace("\\\\", "/"))
}

/// Whether a version has to stay although Claude Code has marked it as orphaned.
fn is_version_needed(version: &Item, installed: &Installed) -> Result<bool> {
    if installed.mentions(version)? {
        return Ok(true);
    }
    // Without a list, only an unmarked version beside this one shows that it has been replaced.
    if !installed.has_plugin_list && !has_successor(version)? {
        return Ok(true);
    }
    if is_linked_to(version)? {
        return Ok(true);
    }
    registry::has_live_entry(&version.place.join(".in_use"))
}

fn is_clone(name: &str) -> bool {
    let words: Vec<&str> = name.split('_').collect();
    let ["temp", .., timestamp, _random] = words[..] else { return false };
    timestamp.len() >= TIMESTAMP_DIGITS && timestamp.bytes().all(|byte| byte.is_ascii_digit())
}

fn orphaned_versions(cache: &Place) -> io::Result<Vec<Item>> {
    let mut orphans = Vec::new();
    for marketplace in cache.folders_named(|name| !is_clone(name))? {
        for plugin in marketplace.place.folders()? {
            for version in plugin.place.folders()? {
                if is_marked_as_orphaned(&version) {
                    orphans.push(version);
                }
            }
        }
    }
    Ok(orphans)
}

fn is_marked_as_orphaned(version: &Item) -> bool {
    let Ok(Some(mark)) = version.place.join(".orphaned_at").item() else { return false };
    mark.is_file()
}

/// Whether the same plugin has a version that is not marked as orphaned.
fn has_successor(version: &Item) -> Result<bool> {
    let versions = version.place.folder_above().folders()?;
    Ok(versions.iter().any(|other| !is_marked_as_orphaned(other)))
}

/// Whether a link beside the version leads to it. An installed version may be a link to an older one.
fn is_linked_to(version: &Item) -> Result<bool> {
    let version_name = version.place.name();
    for sibling in version.place.folder_above().list()? {
        if let Ok(target) = sibling.place.path().read_link()
            && target.iter().any(|name| *name == *version_name)
        {
            return Ok(true);
        }
    }
    Ok(false)
}
