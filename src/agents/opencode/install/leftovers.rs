//! Files that OpenCode and its package managers leave behind.

use anyhow::Result;

use super::Install;
use super::editions::EDITIONS;
use crate::agents::desktop::{self, DesktopApp};
use crate::model::units::{Age, HOUR};
use crate::model::{Area, Expiry, FileRule, FileSet, Place, Survey, WaitsFor};

/// Installed plugins load without these. OpenCode's own cache folder is another matter: offline it cannot be refilled.
const DOWNLOAD_CACHES: [&str; 3] = [".bun/install/cache", ".npm/_cacache", ".npm/_logs"];

impl Install {
    /// Like the temp folder they are the whole home's, and so count for no fork.
    pub fn download_caches(&self) -> Vec<Place> {
        let home = self.home.dir.iter().filter(|_| !self.edition.is_fork());
        home.flat_map(|home| DOWNLOAD_CACHES.map(|cache| Place::root(home).join(cache))).collect()
    }

    pub fn desktop_app(&self) -> Option<DesktopApp> {
        (!self.edition.is_fork()).then(|| DesktopApp::new(&desktop::OF_OPENCODE, &self.home))
    }
}

/// The title of one. It installs from the same caches, and unpacks into the same temp folder.
fn running_fork(install: &Install) -> Option<&'static str> {
    let mut forks = EDITIONS.iter().filter(|it| it.is_fork()).map(|it| Install::new(it, &install.home));
    forks.find(|fork| fork.is_present() && fork.is_running()).map(|fork| fork.title())
}

pub fn survey_caches(install: &Install, survey: &mut Survey) {
    if install.edition.is_fork() {
        return;
    }
    let in_use_by = running_fork(install);
    if let Some(app) = install.desktop_app() {
        app.survey(survey);
    }
    let rule = |what, expiry| FileRule::new(Area::Caches, "caches", what, expiry);
    let caches = install
        .download_caches()
        .iter()
        .filter_map(|cache| cache.if_filled().transpose())
        .collect::<Result<Vec<_>, _>>();
    let caches = survey.or_report(caches.map_err(Into::into));
    let caches = rule(&"download cache", Expiry::Now).waiting_for(WaitsFor::Agent).over(caches);
    survey.file_sets.push(FileSet { in_use_by, ..caches });
    if let Some(tmp) = &install.home.tmp {
        // A process that is starting has written its library and not loaded it yet.
        let (expiry, waits_for) = if survey.is_running || in_use_by.is_some() {
            (Expiry::After(Age(HOUR)), WaitsFor::Writers)
        } else {
            (Expiry::Now, WaitsFor::Agent)
        };
        survey.add(rule(&"leaked library", expiry).waiting_for(waits_for), Place::root(tmp).files(is_leaked_library));
    }
}

/// `.3f9a…-00000000.so`, which older releases unpack anew at every start.
fn is_leaked_library(name: &str) -> bool {
    let is_hex = |digits: &str| digits.len() >= 8 && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    let middle = name.strip_prefix('.').and_then(|rest| rest.strip_suffix(".so"));
    middle
        .and_then(|middle| middle.split_once('-'))
        .is_some_and(|(hash, counter)| is_hex(hash) && is_hex(counter) && counter.len() == 8)
}
