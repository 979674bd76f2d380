//! Logs, caches and installed releases, none of which a conversation needs.

use std::path::PathBuf;

use anyhow::Result;

use super::Claude;
use crate::agents::releases;
use crate::fs::{self, Item, Place};
use crate::plan::Area;
use crate::survey::{Expiry, Leftover, Pile, Request, Survey, WaitsFor};
use crate::units::{Age, DAY};

const RELEASES: &str = "claude-releases";

struct Rule {
    folder: &'static str,
    what: &'static str,
    area: Area,
    expiry: Expiry,
    waits_for: WaitsFor,
}

const RULES: [Rule; 4] = [
    Rule {
        folder: "debug",
        what: "debug log",
        area: Area::Logs,
        expiry: Expiry::LikeLogs,
        waits_for: WaitsFor::Writers,
    },
    // A session reads its snapshot before each command, however long it has been open.
    Rule {
        folder: "shell-snapshots",
        what: "shell snapshot",
        area: Area::Output,
        expiry: Expiry::After(Age(7 * DAY)),
        waits_for: WaitsFor::Agent,
    },
    Rule {
        folder: "paste-cache",
        what: "pasted text",
        area: Area::Output,
        expiry: Expiry::LikeOutput,
        waits_for: WaitsFor::Writers,
    },
    Rule {
        folder: "image-cache",
        what: "cached image",
        area: Area::Output,
        expiry: Expiry::LikeOutput,
        waits_for: WaitsFor::Writers,
    },
];

impl Rule {
    fn category(&self) -> &'static str {
        if self.area == Area::Logs { "claude-logs" } else { "claude-caches" }
    }

    fn pile(&self, claude: &Place) -> Result<Pile> {
        let is_closed = |item: &Item| item.is_file() && !fs::may_be_written(item);
        let items = claude.join(self.folder).list()?.into_iter().filter(|item| item.is_folder() || is_closed(item));
        let Self { what, area, expiry, waits_for, .. } = *self;
        Ok(Pile {
            area,
            category: self.category(),
            what,
            expiry,
            waits_for,
            leftovers: items.map(Leftover::from).collect(),
        })
    }
}

impl Claude {
    fn releases(&self) -> Option<PathBuf> {
        Some(self.home.xdg("XDG_DATA_HOME", ".local/share")?.join("claude/versions"))
    }

    pub(super) fn leftover_roots(&self) -> impl Iterator<Item = (PathBuf, &'static str)> {
        let ruled = RULES.iter().map(|rule| (self.folder.join(rule.folder).path(), rule.category()));
        ruled.chain(self.releases().map(|folder| (folder, RELEASES)))
    }

    pub(super) fn survey_leftovers(&self, request: Request, survey: &mut Survey) {
        let ruled = RULES.iter().filter(|rule| request.policy.covers(rule.area)).map(|rule| rule.pile(&self.folder));
        let installed = self.releases().zip(self.home.below(".local/bin/claude"));
        let superseded = installed
            .filter(|_| request.policy.covers(Area::Output))
            .map(|(folder, link)| releases::superseded(&Place::root(folder), &link, RELEASES));
        for pile in ruled.chain(superseded) {
            let pile = survey.or_report(pile.map(Some));
            survey.piles.extend(pile);
        }
    }
}
