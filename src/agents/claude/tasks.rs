//! The output of the commands that Claude Code has run, which it keeps in the temp folder.
//!
//! ```text
//! claude-UID/PROJECT/SESSION/tasks/ID.output
//! ```
//!
//! Older releases leave out `PROJECT` or `SESSION`. On Windows, the top folder has no `UID` in its name.

use std::path::PathBuf;

use anyhow::Result;

use super::facts::ClaudeFact;
use super::layout::{self, is_uuid};
use super::registry::Registry;
use super::{Claude, IDLE_AFTER};
use crate::agents::jsonl::{Dialect, SessionFiles};
use crate::model::units::{self, Age, DAY};
use crate::model::{Area, Expiry, FileRule, Item, Place, Stat, Survey};
use crate::sys::{SYSTEM, System};

/// The category that `scan` counts the output under.
const OUTPUT: &str = "claude-output";
const OF_ENDED_SESSIONS: FileRule =
    FileRule::new(Area::Caches, OUTPUT, &ClaudeFact::TaskOutputOfEndedSession, Expiry::After(IDLE_AFTER));
/// The output of unknown sessions stays longer. Another home of the same user may share the temp folder, and its open
/// sessions cannot be seen from here.
const OF_UNKNOWN_SESSIONS: FileRule =
    FileRule::new(Area::Caches, OUTPUT, &ClaudeFact::TaskOutput, Expiry::After(Age(7 * DAY)));

/// The output files of the sessions that are not seen to be in use.
#[derive(Default)]
struct IdleOutput {
    /// The output of sessions that this home has.
    of_ended_sessions: Vec<Item>,
    of_unknown_sessions: Vec<Item>,
}

impl Claude {
    /// Claude Code's folder in the temp folder. All users share the temp folder, so it only counts if it has the same
    /// owner as Claude Code's main folder.
    pub(super) fn temp_folder(&self) -> Option<Place> {
        let tmp = self.home.tmp.as_ref()?;
        let (user, _) = Stat::of(&self.folder.path()).ok()?.owner;
        let name = if SYSTEM == System::Windows { "claude".into() } else { format!("claude-{user}") };
        let Ok(Some(folder)) = Place::root(tmp).join(name).item() else { return None };
        let (folder_owner, _) = folder.stat.owner;
        if folder.is_folder() && folder_owner == user { Some(folder.place) } else { None }
    }

    /// Claude Code's paths in the temp folder, each with the category that `scan` counts it under.
    pub(super) fn temp_roots(&self) -> Vec<(PathBuf, &'static str)> {
        let Some(folder) = self.temp_folder() else { return Vec::new() };
        let mut roots = Vec::new();
        for parent in task_parents(&folder).unwrap_or_default() {
            if let Ok(Some(tasks)) = parent.place.join("tasks").item()
                && tasks.is_folder()
            {
                roots.push((tasks.place.path(), OUTPUT));
            }
        }
        roots.push((folder.path(), Self::ID.name));
        roots
    }

    /// The folders with the output of the sessions whose ids are `wanted`.
    pub(super) fn task_folders(&self, wanted: impl Fn(&str) -> bool) -> Result<Vec<Place>> {
        let Some(folder) = self.temp_folder() else { return Ok(Vec::new()) };
        let mut folders = Vec::new();
        for parent in task_parents(&folder)?.iter().filter(|parent| wanted(&parent.place.name())) {
            folders.extend(parent.place.join("tasks").item()?.map(|tasks| tasks.place));
        }
        Ok(folders)
    }

    pub(super) fn survey_task_output(&self, survey: &mut Survey) {
        let Some(folder) = self.temp_folder() else { return };
        let output = survey.or_report(self.idle_output(&folder));
        survey.file_sets.push(OF_ENDED_SESSIONS.over(output.of_ended_sessions));
        survey.file_sets.push(OF_UNKNOWN_SESSIONS.over(output.of_unknown_sessions));
    }

    fn idle_output(&self, temp_folder: &Place) -> Result<IdleOutput> {
        let parents = task_parents(temp_folder)?;
        let registry = Registry::read(&self.folder)?;
        let sessions = layout::sessions(&self.folder)?;

        let mut output = IdleOutput::default();
        for parent in parents {
            let name = parent.place.name();
            // A folder that is not named after a session may be used by any running Claude Code.
            let may_be_open = if is_uuid(&name) { registry.may_have_open(&name) } else { !registry.is_empty() };
            let session = find_session(&sessions, &name);
            let is_recent = session.is_some_and(|session| !IDLE_AFTER.has_passed(session.last_active(), units::now()));
            if may_be_open || is_recent {
                continue;
            }
            let files = parent.place.join("tasks").files(|name| name.ends_with(".output"))?;
            if session.is_some() {
                output.of_ended_sessions.extend(files);
            } else {
                output.of_unknown_sessions.extend(files);
            }
        }
        Ok(output)
    }
}

fn find_session<'a>(sorted_sessions: &'a [SessionFiles], id: &str) -> Option<&'a SessionFiles> {
    let index = sorted_sessions.binary_search_by(|session| session.id.as_str().cmp(id)).ok()?;
    Some(&sorted_sessions[index])
}

/// The folders that may contain a `tasks` folder: those at the top, and the sessions' folders inside them.
fn task_parents(temp_folder: &Place) -> Result<Vec<Item>> {
    let top_folders = temp_folder.folders()?;
    let mut parents = top_folders.clone();
    for folder in top_folders {
        parents.extend(folder.place.folders_named(is_uuid)?);
    }
    Ok(parents)
}
