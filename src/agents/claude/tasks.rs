//! What commands have printed, in the temp folder.
//!
//! ```text
//! claude-UID/PROJECT/SESSION/tasks/ID.output      older releases leave out PROJECT or SESSION, and Windows the UID
//! ```

use std::path::PathBuf;

use anyhow::Result;

use super::layout::{self, is_uuid};
use super::registry::Registry;
use super::{Claude, QUIET};
use crate::model::units::{self, Age, DAY};
use crate::model::{Area, Expiry, FileRule, Item, Place, Stat, Survey};
use crate::sys::{SYSTEM, System};

const TASKS: &str = "claude-output";
const ENDED: FileRule = FileRule::new(Area::Caches, TASKS, &"task output of an ended session", Expiry::After(QUIET));
/// Another home of the same user may share the temp folder, and its open sessions cannot be seen from here.
const UNKNOWN: FileRule = FileRule::new(Area::Caches, TASKS, &"task output", Expiry::After(Age(7 * DAY)));

impl Claude {
    /// Only that of the home's owner: the temp folder is everyone's.
    pub(super) fn temp_folder(&self) -> Option<Place> {
        let (tmp, (user, _)) = (self.home.tmp.as_ref()?, Stat::of(&self.folder.path()).ok()?.owner);
        let name = if SYSTEM == System::Windows { "claude".into() } else { format!("claude-{user}") };
        let folder = Place::root(tmp).join(name).item().ok()??;
        (folder.is_folder() && folder.stat.owner.0 == user).then_some(folder.place)
    }

    pub(super) fn temp_roots(&self) -> Vec<(PathBuf, &'static str)> {
        let Some(folder) = self.temp_folder() else { return Vec::new() };
        let tasks = holders(&folder).into_iter().flatten().filter_map(|it| it.place.join("tasks").item().ok()?);
        let tasks = tasks.filter(Item::is_folder).map(|tasks| (tasks.place.path(), TASKS));
        tasks.chain([(folder.path(), "claude")]).collect()
    }

    pub(super) fn survey_task_output(&self, survey: &mut Survey) {
        let Some(folder) = self.temp_folder() else { return };
        let [ended, unknown] = survey.or_report(self.idle_output(&folder));
        survey.file_sets.extend([ENDED.over(ended), UNKNOWN.over(unknown)]);
    }

    /// Of the sessions that this home has, and of the others.
    fn idle_output(&self, folder: &Place) -> Result<[Vec<Item>; 2]> {
        let holders = holders(folder)?;
        let (registry, sessions) = (Registry::read(&self.folder)?, layout::sessions(&self.folder)?);
        let (mut ended, mut unknown) = (Vec::new(), Vec::new());
        for holder in holders {
            let id = holder.place.name();
            let known = sessions.binary_search_by(|session| session.id.as_str().cmp(&id)).ok().map(|at| &sessions[at]);
            let may_be_open = if is_uuid(&id) { registry.names(&id) } else { !registry.is_empty() };
            if !may_be_open && known.is_none_or(|session| QUIET.has_passed(session.last_active(), units::now())) {
                let output = holder.place.join("tasks").files(|name| name.ends_with(".output"))?;
                if known.is_some() { &mut ended } else { &mut unknown }.extend(output);
            }
        }
        Ok([ended, unknown])
    }
}

/// The folders that may have a `tasks`.
fn holders(temp_folder: &Place) -> Result<Vec<Item>> {
    let mut holders = temp_folder.folders()?;
    for outer in holders.clone() {
        holders.extend(outer.place.folders_named(is_uuid)?);
    }
    Ok(holders)
}
