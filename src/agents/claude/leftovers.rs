//! Logs, caches and installed releases, none of which a conversation needs.

use std::path::PathBuf;

use super::Claude;
use crate::agents::{closed_entries, releases};
use crate::model::units::{Age, DAY};
use crate::model::{Area, Expiry, FileRule, Place, Request, Survey, WaitsFor};

const CACHES: &str = "claude-caches";
const RELEASES: &str = "claude-releases";

/// Folders, and the rule for what is in each.
const RULES: [(&str, FileRule); 4] = [
    ("debug", FileRule::new(Area::Logs, "claude-logs", "debug log", Expiry::LikeLogs)),
    // A session reads its snapshot before each command, however long it has been open.
    (
        "shell-snapshots",
        FileRule::new(Area::Output, CACHES, "shell snapshot", Expiry::After(Age(7 * DAY))).waiting_for(WaitsFor::Agent),
    ),
    ("paste-cache", FileRule::new(Area::Output, CACHES, "pasted text", Expiry::LikeOutput)),
    ("image-cache", FileRule::new(Area::Output, CACHES, "cached image", Expiry::LikeOutput)),
];

impl Claude {
    fn releases(&self) -> Option<PathBuf> {
        Some(self.home.xdg("XDG_DATA_HOME", ".local/share")?.join("claude/versions"))
    }

    pub(super) fn leftover_roots(&self) -> impl Iterator<Item = (PathBuf, &'static str)> {
        let ruled = RULES.iter().map(|(folder, rule)| (self.folder.join(folder).path(), rule.category));
        ruled.chain(self.releases().map(|folder| (folder, RELEASES)))
    }

    pub(super) fn survey_leftovers(&self, request: Request, survey: &mut Survey) {
        for (folder, rule) in RULES.into_iter().filter(|(_, rule)| request.covers(rule.area)) {
            survey.add(rule, closed_entries(&self.folder.join(folder)));
        }
        if let Some((folder, link)) = self.releases().zip(self.home.below(".local/bin/claude"))
            && request.covers(Area::Output)
        {
            let superseded = survey.or_report(releases::superseded(&Place::root(folder), &link, RELEASES).map(Some));
            survey.file_sets.extend(superseded);
        }
    }
}
