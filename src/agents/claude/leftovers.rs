//! Claude Code's logs, caches and installed releases. No conversation needs any of them.

use std::path::PathBuf;

use anyhow::Result;

use super::facts::ClaudeFact;
use super::{Claude, plugins};
use crate::agents::logs::{Form, LogFolder};
use crate::agents::{closed_entries, releases};
use crate::model::units::{Age, DAY};
use crate::model::{Area, Expiry, FileRule, Item, Notice, Place, Request, Survey, WaitsFor};
use crate::sys::{SYSTEM, System};

// The categories of `scan`.
pub const LOGS: &str = "claude-logs";
pub const CACHES: &str = "claude-caches";
const RELEASES: &str = "claude-releases";

/// These wait until Claude Code has stopped, because a session reads its shell snapshot before each command, however
/// long it has been open.
const SHELL_SNAPSHOTS: FileRule =
    FileRule::new(Area::Output, CACHES, &ClaudeFact::ShellSnapshot, Expiry::After(Age(7 * DAY)))
        .waiting_for(WaitsFor::Agent);

/// The cache folders, each with the rule for what is in it.
const CACHE_FOLDERS: [(&str, FileRule); 3] = [
    ("shell-snapshots", SHELL_SNAPSHOTS),
    ("paste-cache", FileRule::new(Area::Output, CACHES, &ClaudeFact::PastedText, Expiry::LikeOutput)),
    ("image-cache", FileRule::new(Area::Output, CACHES, &ClaudeFact::CachedImage, Expiry::LikeOutput)),
];

impl Claude {
    fn releases_folder(&self) -> Option<PathBuf> {
        let data = self.home.xdg("XDG_DATA_HOME", ".local/share")?;
        Some(data.join("claude/versions"))
    }

    /// The folder that has a subfolder of logs for each project.
    fn project_logs_folder(&self) -> Option<PathBuf> {
        let folder = self.home.caches()?.join("claude-cli-nodejs");
        if SYSTEM == System::Windows { Some(folder.join("Cache")) } else { Some(folder) }
    }

    /// The paths of the leftovers, each with the category that `scan` counts it under.
    pub(super) fn leftover_roots(&self) -> Vec<(PathBuf, &'static str)> {
        let mut roots = Vec::new();
        for (folder, rule) in CACHE_FOLDERS {
            roots.push((self.folder.join(folder).path(), rule.category));
        }
        roots.push((self.folder.join("debug").path(), LOGS));
        if let Some(folder) = self.releases_folder() {
            roots.push((folder, RELEASES));
        }
        if let Some(folder) = self.project_logs_folder() {
            roots.push((folder, LOGS));
        }
        if self.folder.path().is_dir() {
            for copy in self.config_copies().unwrap_or_default() {
                roots.push((copy.place.path(), CACHES));
            }
            for folder in plugins::abandoned(&self.folder) {
                roots.push((folder.place.path(), CACHES));
            }
            roots.extend(self.temp_roots());
        }
        roots
    }

    /// Lists everything in the projects' subfolders of [`Self::project_logs_folder`].
    pub(super) fn project_log_entries(&self) -> Result<Vec<Item>> {
        let Some(folder) = self.project_logs_folder() else { return Ok(Vec::new()) };
        let mut entries = Vec::new();
        for project in Place::root(folder).folders()? {
            entries.extend(project.place.list()?);
        }
        Ok(entries)
    }

    pub(super) fn all_log_folders(&self) -> Result<Vec<LogFolder>> {
        let mut folders = Vec::new();
        for entry in self.project_log_entries()? {
            if is_log_folder(&entry) {
                folders.push(LogFolder { place: entry.place, form_of: log_form });
            }
        }
        folders.push(LogFolder { place: self.folder.join("debug"), form_of: log_form });
        Ok(folders)
    }

    pub(super) fn survey_leftovers(&self, request: Request, survey: &mut Survey) {
        for (folder, rule) in CACHE_FOLDERS {
            if request.covers(rule.area) {
                survey.add(rule, closed_entries(&self.folder.join(folder)));
            }
        }
        if request.wants_area(Area::Caches) {
            plugins::survey(&self.folder, survey);
            self.survey_config_copies(survey);
            self.survey_task_output(survey);
        }
        if request.covers(Area::Output) {
            self.survey_releases(survey);
        }
    }

    fn survey_releases(&self, survey: &mut Survey) {
        let Some(folder) = self.releases_folder() else { return };
        let Some(link_to_current) = self.home.below(".local/bin/claude") else { return };
        match releases::superseded(&Place::root(folder), &link_to_current, RELEASES) {
            Ok(superseded) => survey.file_sets.push(superseded),
            Err(error) => survey.notices.push(Notice::error(&error)),
        }
    }
}

/// Every file in a log folder is a log, unless it is hidden.
fn log_form(name: &str) -> Option<Form> {
    if name.starts_with('.') { None } else { Some(Form::Reopened) }
}

/// Whether one of [`Claude::project_log_entries`] holds logs. A project has `errors`, and an `mcp-logs-SERVER` for each
/// of its MCP servers.
pub fn is_log_folder(entry: &Item) -> bool {
    let name = entry.place.name();
    entry.is_folder() && (name.contains("mcp-logs-") || name == "errors")
}
