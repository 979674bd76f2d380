//! The glance: what a start has to know to tell that nothing has changed, without opening a database.

use std::ffi::OsStr;

use crate::agents::opencode::OpenCode;
use crate::agents::opencode::config::setting;
use crate::agents::opencode::install::{leftovers, pins};
use crate::model::{Area, Request, Survey};
use crate::sqlite;
use crate::sys::{self, Fingerprint};

impl OpenCode {
    /// Surveys the logs, the config and the caches, and adds to `fingerprint` all else that a whole survey goes by.
    pub fn take_glance(&self, request: Request, fingerprint: &mut Fingerprint) -> Option<Survey> {
        let data = self.install.data.path();
        let databases = self.install.databases();
        // A shared folder may answer with metadata that it has cached.
        let is_shared = databases.iter().any(|path| sys::untrusted_locks(path).is_some());
        if is_shared || databases.is_empty() || sys::is_nearly_full(&data) {
            return None;
        }

        let mut survey = Survey { categories: self.install.edition.categories, ..Survey::new(self.install.edition.id) };
        if !self.survey_home(request, &mut survey) {
            return None;
        }
        self.survey_logs(request, &mut survey);
        if request.wants_area(Area::Caches) {
            leftovers::survey_caches(&self.install, &mut survey);
        }
        let mut config = setting::survey_config(&self.install, request);
        fingerprint.add(&(config.setting, &config.to_edit));
        survey.notices.append(&mut config.notices);

        if request.wants_sessions() {
            let pins = pins::pinned_sessions(&self.install);
            survey.doubts.extend(pins.obstacle(&request.policy.rules));
            let mut pinned: Vec<&String> = pins.ids.iter().collect();
            pinned.sort();
            fingerprint.add(&pinned);
        }
        for database in &databases {
            fingerprint.add_path(database);
            // An empty WAL counts as none, because merely opening a database makes one.
            if sqlite::wal_len(database) > 0 {
                fingerprint.add_path(&sqlite::with_suffix(database, "-wal"));
            }
        }
        fingerprint.add_entries(&data, 0, &|name| !changes_without_work(name));
        fingerprint.add_entries(&data.join("storage"), 0, &|_| true);
        fingerprint.add_entries(&data.join("shell"), 0, &|_| true);
        // Git changes the folder of a repository whenever it writes to it, and a project has one for each worktree.
        fingerprint.add_entries(&data.join("snapshot"), 1, &|_| true);
        Some(survey)
    }
}

/// Whether an entry of the data folder changes when OpenCode is merely started and stopped, or when the janitor is.
fn changes_without_work(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    name == "log" || name == sys::OWN_FOLDER_NAME || name.ends_with(".db-shm") || name.ends_with(".db-wal")
}
