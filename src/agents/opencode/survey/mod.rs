//! Reading everything that the plan needs, and nothing that it does not.

mod cuts;
mod databases;
mod turns;

use std::collections::HashSet;

use anyhow::{Result, anyhow};

use crate::agents::opencode::config::setting;
use crate::agents::opencode::install::legacy::{self, Legacy};
use crate::agents::opencode::install::{leftovers, logs, output, pins};
use crate::agents::opencode::salvage::legacy_rows;
use crate::agents::opencode::snapshots::claims::{self, Claims};
use crate::agents::opencode::snapshots::{self};
use crate::agents::opencode::{OpenCode, undo};
use crate::model::text::counted;
use crate::model::units::{self, Age, DAY, HOUR};
use crate::model::{
    Area, Depth, Expiry, FileRule, Item, Leftover, Notice, Problem, Request, SNAPSHOTS_LAST, STORE_IS_ABANDONED,
    SnapshotSetting, SnapshotStore, Snapshots, StoreUse, Survey,
};

/// git writes to a pack all the time while it makes it.
const PACK_IS_ABANDONED: Age = Age(HOUR);
/// A newer diff may belong to a session in a database that is out of sight.
const DIFF_IS_ABANDONED: Age = Age(7 * DAY);

impl OpenCode {
    pub fn take_survey(&self, request: Request) -> Survey {
        let policy = request.policy;
        self.install.forget_channels();
        let mut survey = Survey { categories: self.install.edition.categories, ..Survey::new(self.install.edition.id) };
        let (absence, is_its_home) = self
            .install
            .absence(policy.mode.precedes_start)
            .map_or((None, true), |(notice, is_home)| (Some(notice), is_home));
        survey.notices.extend(absence);
        survey.notices.extend(self.install.dead_links());
        let is_its_home = is_its_home && !self.install.lacks_a_volume();
        for missing in self.install.home.databases.iter().filter(|path| !path.exists() && !policy.mode.precedes_start) {
            if crate::sys::dead_link(missing).is_none() {
                survey.notices.push(Notice::error(&anyhow!("--db {} does not exist", missing.display())));
            }
        }
        let found = logs::survey(&self.install.data);
        (survey.logs, survey.is_running) =
            if policy.rules.covers(Area::Logs) { survey.or_report(found) } else { found.unwrap_or_default() };

        // Files are listed before the databases are read, so that a session that starts meanwhile is seen.
        let stores = if policy.rules.covers(Area::Snapshots) {
            survey.or_report(snapshots::stores(&self.install))
        } else {
            Vec::new()
        };
        let legacy = survey.or_report(Legacy::list(&self.install.data).map_err(anyhow::Error::from));
        let diffs = if policy.rules.covers(Area::Output) { survey.or_report(self.diffs(&legacy)) } else { Vec::new() };
        let mut config = if is_its_home { setting::survey_config(&self.install, request) } else { Default::default() };
        survey.snapshots = config.setting;
        self.survey_databases(request, &legacy, &mut survey);
        if config.setting == SnapshotSetting::OffOnceEdited
            && let Err(error) = undo::require_disarmable(&self.install, request, &legacy, &survey)
        {
            config.leave_on(error);
        }
        survey.snapshots = config.setting;
        survey.config_to_edit = config.to_edit;
        if policy.mode.only_lists {
            let known: HashSet<&str> = survey.sessions.iter().map(|session| session.info.id.as_str()).collect();
            let found = legacy_rows::legacy_sessions(&self.install, |id| !known.contains(id));
            let found = survey.or_report(found);
            survey.sessions.extend(found);
        }
        if request.wants_sessions() {
            self.survey_pins(request, &mut survey);
        }
        let asked = diffs.iter().chain(legacy.0.keys().filter(|_| policy.rules.drop_imported)).cloned().collect();
        let mut claims = claims::claims(
            &self.install,
            &self.archive,
            &stores,
            asked,
            request.wants(policy.rules.purges_snapshots(), Depth::Everything),
        );
        if survey.snapshots.ends_off() && policy.rules.expires_stores() {
            claims::add_claims_on_expired(&self.install, &self.archive, &mut claims, &stores);
        }
        survey.notices.extend(claims.doubt.iter().map(|cause| {
            let message = format!("no snapshot store or diff counts as unused: {cause}");
            Notice::warning(Problem { message, ..cause.clone() })
        }));
        let only_copies = legacy.0.keys().filter(|id| claims.in_no_database.contains(*id)).count();
        if only_copies > 0 {
            let sessions = counted(only_copies, "session");
            let what = format!("the legacy JSON of {sessions} stays: it is in no database, so it is the only copy");
            survey.notices.push(Notice::note(Problem::new(what)));
        }
        self.survey_stores(request, stores, &claims, &mut survey);
        self.survey_leftovers(request, diffs.iter().filter(|id| claims.in_no_database.contains(*id)), &mut survey);

        survey.notices.append(&mut config.notices);
        survey
    }

    /// The sessions that have a diff file and no legacy JSON.
    fn diffs(&self, legacy: &Legacy) -> Result<Vec<String>> {
        let names = legacy::diffs_folder(&self.install.data).names()?;
        let ids = names.iter().filter_map(|name| name.strip_suffix(".json"));
        Ok(ids.filter(|id| id.starts_with("ses_") && !legacy.0.contains_key(*id)).map(str::to_owned).collect())
    }

    fn survey_pins(&self, request: Request, survey: &mut Survey) {
        let pins = pins::pinned_sessions(&self.install);
        for session in &mut survey.sessions {
            session.is_pinned = pins.ids.contains(&session.info.id);
        }
        survey.doubts.extend(pins.obstacle(&request.policy.rules));
    }

    fn survey_stores(&self, request: Request, stores: Vec<Item>, claims: &Claims, survey: &mut Survey) {
        let rule = |what, expiry| FileRule::new(Area::Snapshots, "snapshots", what, expiry);
        let mut packs = Vec::new();
        for store in stores {
            let (rules, needed_by) = (&request.policy.rules, claims.stores[&*store.place.name()].clone());
            let last_active = claims.last_active.get(&*store.place.name()).copied().unwrap_or(0);
            let mut own_packs = survey.or_report(snapshots::temporary_packs(&store.place));
            let touched = snapshots::last_touched(&store);
            let expires = needed_by == StoreUse::Sessions && survey.snapshots.ends_off() && rules.expires_stores();
            let may_go = match needed_by {
                _ if expires && SNAPSHOTS_LAST.has_passed(touched, units::now()) => true,
                StoreUse::Nothing => STORE_IS_ABANDONED.has_passed(touched, units::now()),
                StoreUse::Sessions => {
                    let is_too_old = |age: Age| age.has_passed(touched.max(last_active), units::now());
                    let is_due = rules.snapshots == Snapshots::Purge || rules.snapshot_max_age.is_some_and(is_too_old);
                    request.wants(rules.purges_snapshots() && is_due, Depth::Everything)
                }
                StoreUse::Held(_) | StoreUse::CannotTell => false,
            };
            let unmeasured = Leftover { place: store.place.clone(), bytes: 0, modified: touched, doubt: None };
            let mut folder =
                if may_go || rules.snapshot_max_size.is_some() { Leftover::from(store) } else { unmeasured };
            let abandoned = own_packs.iter().filter(|pack| PACK_IS_ABANDONED.has_passed(pack.modified, units::now()));
            let is_unwritten_for = |age: Age| age.has_passed(folder.modified, units::now());
            let is_abandoned = needed_by == StoreUse::Nothing && is_unwritten_for(STORE_IS_ABANDONED);
            // They go with their store, which would look freshly written if they went first.
            if is_abandoned || (expires && !survey.is_running && is_unwritten_for(SNAPSHOTS_LAST)) {
                own_packs.clear();
            } else {
                folder.bytes = folder.bytes.saturating_sub(abandoned.map(|pack| pack.bytes).sum());
            }
            survey.stores.push(SnapshotStore { last_used: folder.modified.max(last_active), folder, needed_by });
            packs.append(&mut own_packs);
        }
        survey.file_sets.push(rule(&"abandoned git pack", Expiry::After(PACK_IS_ABANDONED)).over(packs));
        let trash = self.install.data.join("snapshot").list_named(|name| name.starts_with(snapshots::TRASH_PREFIX));
        survey.file_sets.push(rule(&"rest of a removed store", Expiry::Now).over(trash.unwrap_or_default()));
    }

    fn survey_leftovers<'a>(
        &self,
        request: Request,
        orphan_diffs: impl Iterator<Item = &'a String>,
        survey: &mut Survey,
    ) {
        if request.covers(Area::Output) {
            let output =
                survey.or_report(output::spilled_output(&self.install, request.policy.rules.output_max_age).map(Some));
            survey.file_sets.extend(output);
            let mut orphans: Vec<_> =
                orphan_diffs.filter_map(|id| legacy::diff_file(&self.install.data, id).ok()?).collect();
            orphans.sort_by(|a, b| a.place.cmp(&b.place));
            let (what, expiry) =
                (&"diff of a session that is gone," as crate::model::Remark, Expiry::After(DIFF_IS_ABANDONED));
            survey.file_sets.push(FileRule::new(Area::Output, "storage", what, expiry).over(orphans));
        }
        if request.wants_area(Area::Caches) {
            leftovers::survey_caches(&self.install, survey);
        }
    }
}
