//! Finding the caches and temporary files that OpenCode and its package managers leave behind.

use std::io;

use anyhow::Result;

use super::Install;
use super::editions::EDITIONS;
use super::facts::LeftoverKind;
use super::packages::{self, GENERATION_LASTS, STAGING_LASTS};
use crate::agents::desktop::{self, DesktopApp};
use crate::model::units::{Age, HOUR};
use crate::model::{Area, Expiry, FileRule, FileSet, Item, Place, Survey, WaitsFor};
use crate::sys;

/// The download caches of the package managers, below the home. Installed plugins load without them. OpenCode's own
/// cache folder is not among them, because what it still loads from there cannot be fetched again offline.
const DOWNLOAD_CACHES: [&str; 3] = [".bun/install/cache", ".npm/_cacache", ".npm/_logs"];

const DOWNLOAD_CACHE_RULE: FileRule =
    FileRule::new(Area::Caches, "caches", &LeftoverKind::DownloadCache, Expiry::Now).waiting_for(WaitsFor::Agent);

/// A running OpenCode may still load files from the generation that was the newest when it started.
const SUPERSEDED_PACKAGES: FileRule =
    FileRule::new(Area::Caches, "caches", &LeftoverKind::SupersededPackage, Expiry::After(GENERATION_LASTS))
        .waiting_for(WaitsFor::Agent);
const UNFINISHED_INSTALLS: FileRule =
    FileRule::new(Area::Caches, "caches", &LeftoverKind::UnfinishedInstall, Expiry::After(STAGING_LASTS))
        .waiting_for(WaitsFor::Agent);

/// A server that is starting has its folder and no lock in it yet, so new folders have to stay.
const JAVA_INDEXES: FileRule =
    FileRule::new(Area::Caches, "caches", &LeftoverKind::JavaIndex, Expiry::After(Age(HOUR)));

const LIBRARY_EXTENSIONS: [&str; 4] = ["so", "dylib", "dll", "node"];

impl Install {
    /// Returns the download caches. Like the temp folder they belong to the whole home, so they count for OpenCode
    /// and for no fork.
    pub fn download_caches(&self) -> Vec<Place> {
        if self.edition.is_fork() {
            return Vec::new();
        }
        let Some(home) = &self.home.dir else { return Vec::new() };
        DOWNLOAD_CACHES.iter().map(|cache| Place::root(home).join(cache)).collect()
    }

    /// Returns OpenCode's desktop app, whether or not it is installed. A fork has none.
    pub fn desktop_app(&self) -> Option<DesktopApp> {
        if self.edition.is_fork() {
            return None;
        }
        Some(DesktopApp::new(&desktop::OF_OPENCODE, &self.home))
    }
}

/// Adds the files that `--caches` removes to the survey.
pub fn survey_caches(install: &Install, survey: &mut Survey) {
    if install.edition.is_fork() {
        return;
    }
    // A fork installs from the same caches, and unpacks into the same temp folder.
    let running_fork = running_fork(install);
    if let Some(app) = install.desktop_app() {
        app.survey(survey);
    }

    let caches = survey.or_report(filled_download_caches(install));
    survey.file_sets.push(FileSet { in_use_by: running_fork, ..DOWNLOAD_CACHE_RULE.over(caches) });

    let unused = survey.or_report(packages::unused(install).map_err(Into::into));
    survey.file_sets.push(SUPERSEDED_PACKAGES.over(unused.superseded));
    survey.file_sets.push(UNFINISHED_INSTALLS.over(unused.unfinished));

    if let Some(tmp) = &install.home.tmp {
        survey.add(JAVA_INDEXES, unused_java_indexes(&Place::root(tmp)));

        let mut rule = FileRule::new(Area::Caches, "caches", &LeftoverKind::LeakedLibrary, Expiry::Now);
        if survey.is_running || running_fork.is_some() {
            // A process that is starting has written its library and not loaded it yet, so new ones have to stay.
            rule.expiry = Expiry::After(Age(HOUR));
            rule.waits_for = WaitsFor::Writers;
        } else {
            rule.waits_for = WaitsFor::Agent;
        }
        survey.add(rule, Place::root(tmp).files(is_leaked_library));
    }
}

/// Returns the title of a fork that is running in this home, if there is one.
fn running_fork(install: &Install) -> Option<&'static str> {
    for edition in EDITIONS.iter().filter(|edition| edition.is_fork()) {
        let fork = Install::new(edition, &install.home);
        if fork.is_present() && fork.is_running() {
            return Some(fork.title());
        }
    }
    None
}

fn filled_download_caches(install: &Install) -> Result<Vec<Item>> {
    let mut filled = Vec::new();
    for cache in install.download_caches() {
        if let Some(folder) = cache.if_filled()? {
            filled.push(folder);
        }
    }
    Ok(filled)
}

/// Lists the folders of the Java language servers that have ended. 1.x makes a new one whenever it starts that server.
fn unused_java_indexes(tmp: &Place) -> io::Result<Vec<Item>> {
    let mut folders = tmp.folders_named(is_java_index)?;
    folders.retain(|folder| !may_have_server(folder));
    Ok(folders)
}

/// Whether the name is `opencode-jdtls-data` with the six characters that `mkdtemp` adds.
fn is_java_index(name: &str) -> bool {
    let Some(random) = name.strip_prefix("opencode-jdtls-data") else { return false };
    random.len() == 6 && random.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// Whether a server may be using the folder. It can outlive its OpenCode, or belong to that of another home.
fn may_have_server(folder: &Item) -> bool {
    if sys::is_locked(&folder.place.join(".metadata/.lock")).may_be() {
        return true;
    }
    match folder.place.files_below() {
        Ok(files) => files.iter().any(sys::may_be_written),
        Err(_) => true,
    }
}

/// Whether the name is like `.3f9a…-00000000.so`. Older releases unpack such a library anew at every start.
fn is_leaked_library(name: &str) -> bool {
    let Some((stem, extension)) = name.strip_prefix('.').and_then(|rest| rest.rsplit_once('.')) else { return false };
    let Some((hash, counter)) = stem.split_once('-') else { return false };
    LIBRARY_EXTENSIONS.contains(&extension) && hash.len() >= 8 && is_hex(hash) && counter.len() == 8 && is_hex(counter)
}

fn is_hex(digits: &str) -> bool {
    digits.bytes().all(|byte| byte.is_ascii_hexdigit())
}
