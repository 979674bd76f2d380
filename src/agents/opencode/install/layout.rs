//! Where the folders of an installation are, what `scan` counts them as, and which of them no rule touches.

use std::path::PathBuf;

use anyhow::Result;

use super::facts::LeftAlone;
use super::packages;
use super::{Install, legacy, pins};
use crate::agents::{Trace, editors, logs};
use crate::model::{Place, Remark, SessionInfo};
use crate::sqlite::with_suffix;

/// The folders in the data folder that have a category of their own in `scan`, each with that category.
const CATEGORIES_IN_DATA: [(&str, &str); 5] = [
    ("log", "logs"),
    ("snapshot", "snapshots"),
    ("tool-output", "output"),
    ("shell", "output"),
    ("storage", "storage"),
];

/// The folders in the data folder that no rule touches, each with the reason.
const LEFT_ALONE_IN_DATA: [(&str, Remark); 3] =
    [("worktree", &LeftAlone::Worktrees), ("repos", &LeftAlone::Repositories), ("bin", &LeftAlone::Tools)];

impl Install {
    /// Returns the files and folders of this installation, each with the category that `scan` counts it under.
    ///
    /// The paths may overlap, because a file counts under the deepest one that contains it.
    pub fn categories(&self) -> Vec<(PathBuf, &'static str)> {
        let mut roots = vec![(self.data.path(), "other")];
        for (name, category) in CATEGORIES_IN_DATA {
            roots.push((self.data.path().join(name), category));
        }
        for database in self.readable_databases() {
            for suffix in ["", "-wal", "-shm"] {
                roots.push((with_suffix(&database, suffix), "database"));
            }
        }
        if let Some(state) = self.state_folder() {
            roots.push((state, "other"));
        }
        if let Some(config) = &self.home.config {
            roots.push((config.clone(), "config"));
        }
        if let Some(packages) = self.packages_folder() {
            roots.push((packages, "packages"));
        }
        for cache in self.download_caches() {
            roots.push((cache.path(), "caches"));
        }
        // If these cannot be listed, they count as packages, and the survey reports the cause.
        let unused = packages::unused(self).unwrap_or_default();
        for folder in unused.superseded.iter().chain(&unused.unfinished) {
            roots.push((folder.place.path(), "caches"));
        }
        for folder in self.extension_folders() {
            roots.push((folder.join("tasks"), "tasks"));
            roots.push((folder, "other"));
        }
        if let Some(app) = self.desktop_app() {
            roots.extend(app.roots());
        }

        // A fork has categories of its own, such as `kilo-logs` for `logs`.
        for (_, category) in &mut roots {
            *category = self.edition.id.category(self.edition.categories, category);
        }
        roots
    }

    /// Returns the places in which OpenCode leaves text of these sessions, besides their own rows.
    pub fn traces(&self, sessions: &[SessionInfo]) -> Result<Vec<Trace>> {
        let data = &self.data;
        let mut traces = Vec::new();
        traces.extend(self.databases().into_iter().map(|path| Trace::Database { path, log_table: None }));
        traces.extend(super::logs::folders(data).map(|folder| Trace::Logs(folder.place)));
        traces.extend([data.join("tool-output"), legacy::diffs_folder(data)].map(Trace::Output));
        traces.extend(data.join("shell").folders()?.into_iter().map(|project| Trace::Output(project.place)));

        for state in pins::state_folders(self).into_iter().filter(|folder| folder.is_dir()).map(Place::root) {
            traces.push(Trace::History(state.join("prompt-history.jsonl")));
            // A stashed prompt is a draft of which there is no other copy, so it is not dropped.
            traces.push(Trace::State(state.join("prompt-stash.jsonl")));
            // 2.x keeps the titles of its open tabs, in a folder for each release channel.
            for channel in state.folders()? {
                traces.push(Trace::State(channel.place.join("tui/tabs.json")));
            }
        }
        let is_their_project = |name: &str| sessions.iter().any(|session| session.project_id == name);
        let stores = data.join("snapshot").folders_named(is_their_project)?;
        traces.extend(stores.into_iter().map(|store| Trace::Snapshots(store.place)));
        Ok(traces)
    }

    /// Returns the folder that `--state-dir` names or, without that, the usual one in the home.
    ///
    /// This does not follow `XDG_STATE_HOME`. The search for pinned sessions has its own, wider list of folders.
    pub fn state_folder(&self) -> Option<PathBuf> {
        if let Some(named) = &self.home.state {
            return Some(named.clone());
        }
        let states = self.home.below(".local/state")?;
        Some(states.join(self.edition.id.name))
    }

    /// Returns OpenCode's own cache folder, into which it installs packages.
    pub(super) fn packages_folder(&self) -> Option<PathBuf> {
        let caches = self.home.xdg("XDG_CACHE_HOME", ".cache")?;
        Some(caches.join(self.edition.id.name))
    }

    /// Returns the folders that this edition's extension may have in the editors, whether or not they exist.
    fn extension_folders(&self) -> Vec<PathBuf> {
        let Some(extension) = self.edition.extension else { return Vec::new() };
        editors::extension_folders(&self.home, extension)
    }

    /// Returns the files and folders that no rule touches, each with the reason.
    ///
    /// The list only explains to the user why their space is not freed. Adding a path to it does not protect the path.
    pub fn beyond_rules(&self) -> Vec<(PathBuf, Remark)> {
        let mut left_alone: Vec<(PathBuf, Remark)> = Vec::new();
        for (name, reason) in LEFT_ALONE_IN_DATA {
            left_alone.push((self.data.join(name).path(), reason));
        }
        if let Some(config) = &self.home.config {
            left_alone.push((config.clone(), &LeftAlone::Settings));
        }
        if let Some(packages) = self.packages_folder() {
            left_alone.push((packages, &LeftAlone::Packages));
        }
        for folder in self.extension_folders() {
            left_alone.push((folder.join("tasks"), &LeftAlone::ExtensionTasks));
        }
        left_alone.extend(logs::strangers(&super::logs::folders(&self.data)));
        if let Some(app) = self.desktop_app() {
            left_alone.extend(app.left_alone());
        }
        left_alone
    }
}
