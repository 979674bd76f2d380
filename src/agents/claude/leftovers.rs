//! Logs, caches and installed releases, none of which a conversation needs.

use std::path::PathBuf;

use anyhow::Result;

use super::{Claude, plugins};
use crate::agents::logs::{Form, LogFolder};
use crate::agents::{closed_entries, releases};
use crate::model::units::{Age, DAY};
use crate::model::{Area, Expiry, FileRule, Item, Place, Request, Survey, WaitsFor};
use crate::sys::{SYSTEM, System};

pub const LOGS: &str = "claude-logs";
pub const CACHES: &str = "claude-caches";
const RELEASES: &str = "claude-releases";

/// Folders, and the rule for what is in each.
const RULES: [(&str, FileRule); 3] = [
    // A session reads its snapshot before each command, however long it has been open.
    (
        "shell-snapshots",
        FileRule::new(Area::Output, CACHES, &"shell snapshot", Expiry::After(Age(7 * DAY)))
            .waiting_for(WaitsFor::Agent),
    ),
    ("paste-cache", FileRule::new(Area::Output, CACHES, &"pasted text", Expiry::LikeOutput)),
    ("image-cache", FileRule::new(Area::Output, CACHES, &"cached image", Expiry::LikeOutput)),
];

impl Claude {
    fn releases(&self) -> Option<PathBuf> {
        Some(self.home.xdg("XDG_DATA_HOME", ".local/share")?.join("claude/versions"))
    }

    /// It has a folder for each project, with `errors` and an `mcp-logs-SERVER` for each server.
    fn project_logs(&self) -> Option<PathBuf> {
        let folder = self.home.caches()?.join("claude-cli-nodejs");
        Some(if SYSTEM == System::Windows { folder.join("Cache") } else { folder })
    }

    pub(super) fn leftover_roots(&self) -> Vec<(PathBuf, &'static str)> {
        let ruled = RULES.iter().map(|(folder, rule)| (*folder, rule.category));
        let inside = ruled.chain([("debug", LOGS)]);
        let mut roots: Vec<_> = inside.map(|(folder, category)| (self.folder.join(folder).path(), category)).collect();
        roots.extend(self.releases().map(|folder| (folder, RELEASES)));
        roots.extend(self.project_logs().map(|folder| (folder, LOGS)));
        if self.folder.path().is_dir() {
            let spare = self.config_copies().into_iter().flatten().chain(plugins::abandoned(&self.folder));
            roots.extend(spare.map(|item| (item.place.path(), CACHES)).chain(self.temp_roots()));
        }
        roots
    }

    pub(super) fn in_project_logs(&self) -> Result<Vec<Item>> {
        let mut entries = Vec::new();
        for project in self.project_logs().map(|all| Place::root(all).folders()).transpose()?.unwrap_or_default() {
            entries.extend(project.place.list()?);
        }
        Ok(entries)
    }

    pub(super) fn all_log_folders(&self) -> Result<Vec<LogFolder>> {
        let places = self.in_project_logs()?.into_iter().filter(holds_logs).map(|folder| folder.place);
        let form_of = |name: &str| (!name.starts_with('.')).then_some(Form::Reopened);
        Ok(places.chain([self.folder.join("debug")]).map(|place| LogFolder { place, form_of }).collect())
    }

    pub(super) fn survey_leftovers(&self, request: Request, survey: &mut Survey) {
        for (folder, rule) in RULES.into_iter().filter(|(_, rule)| request.covers(rule.area)) {
            survey.add(rule, closed_entries(&self.folder.join(folder)));
        }
        if request.wants_area(Area::Caches) {
            plugins::survey(&self.folder, survey);
            self.survey_config_copies(survey);
            self.survey_task_output(survey);
        }
        if let Some((folder, link)) = self.releases().zip(self.home.below(".local/bin/claude"))
            && request.covers(Area::Output)
        {
            let superseded = survey.or_report(releases::superseded(&Place::root(folder), &link, RELEASES).map(Some));
            survey.file_sets.extend(superseded);
        }
    }
}

pub fn holds_logs(in_project: &Item) -> bool {
    in_project.is_folder() && (in_project.place.name().contains("mcp-logs-") || in_project.place.name() == "errors")
}
