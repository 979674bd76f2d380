//! The tool and shell output that OpenCode spills into files.

use anyhow::Result;

use super::Install;
use crate::model::units::{self, Age, HOUR, Millis};
use crate::model::{Area, Backlog, Expiry, FileRule, FileSet, Leftover, Place, clock};

const RULE: FileRule = FileRule::new(Area::Output, "output", &"tool output", Expiry::LikeOutput);
/// Where a folder has more files than this, the expired ones are only counted.
const LISTED_A_FOLDER: usize = 10_000;

pub fn spilled_output(install: &Install, max_age: Age) -> Result<FileSet> {
    let mut set = RULE.over(Vec::<Leftover>::new());
    // The plan goes by the time at which the survey began, and has to find all of a backlog expired.
    let expired_until = || {
        let now = units::now();
        clock::silent_since(install.last_activity(), now).unwrap_or(now).saturating_sub(max_age.0).saturating_sub(HOUR)
    };
    add_folder(&mut set, install.data.join("tool-output"), |name| name.starts_with("tool_"), expired_until)?;
    for project in install.data.join("shell").folders()? {
        let is_named = |name: &str| name.starts_with("sh_") && name.ends_with(".out");
        add_folder(&mut set, project.place, is_named, expired_until)?;
    }
    Ok(set)
}

fn add_folder(
    set: &mut FileSet,
    folder: Place,
    is_named: fn(&str) -> bool,
    expired_until: impl Fn() -> Millis,
) -> Result<()> {
    let (mut listed, mut backlog, mut newest) = (Vec::new(), None, Millis::MIN);
    folder.each_file(is_named, |file| {
        listed.push(Leftover::from(file));
        if backlog.is_none() && listed.len() <= LISTED_A_FOLDER {
            return;
        }
        let unseen = if backlog.is_some() { listed.len() - 1 } else { 0 };
        let start = || Backlog { folder: folder.clone(), is_named, newest: expired_until(), count: 0, bytes: 0 };
        let backlog = backlog.get_or_insert_with(start);
        for file in Vec::from_iter(listed.extract_if(unseen.., |file| backlog.covers(file))) {
            (backlog.count, backlog.bytes) = (backlog.count + 1, backlog.bytes + file.bytes);
            newest = newest.max(file.modified);
        }
    })?;
    listed.sort_unstable_by(|a, b| a.place.relative().as_os_str().cmp(b.place.relative().as_os_str()));
    set.leftovers.append(&mut listed);
    set.backlogs.extend(backlog.filter(|backlog| backlog.count > 0).map(|backlog| Backlog { newest, ..backlog }));
    Ok(())
}
