//! The survey: reading everything that the plan needs to know about OpenCode's data, and nothing that it does not.

pub mod changes;
mod cuts;
mod databases;
pub mod facts;
mod glance;
mod sessions;
mod stores;
mod turns;

use std::collections::HashSet;

use anyhow::Result;

use self::facts::SurveyFact;
use crate::agents::opencode::config::setting::{self, ConfigSurvey};
use crate::agents::opencode::install::legacy::{self, Legacy};
use crate::agents::opencode::install::{leftovers, logs, output, pins};
use crate::agents::opencode::salvage::legacy_rows;
use crate::agents::opencode::snapshots::claims::{self, Claims};
use crate::agents::opencode::{OpenCode, snapshots, undo};
use crate::model::units::{Age, DAY};
use crate::model::{Area, Depth, Expiry, FileRule, Item, Notice, Problem, Request, SnapshotSetting, Survey};
use crate::sys;

/// A newer diff may belong to a session in a database that is out of sight.
const DIFF_IS_ABANDONED: Age = Age(7 * DAY);

const ORPHAN_DIFFS: FileRule =
    FileRule::new(Area::Output, "storage", &SurveyFact::OrphanDiff, Expiry::After(DIFF_IS_ABANDONED));

impl OpenCode {
    pub fn take_survey(&self, request: Request) -> Survey {
        self.install.forget_channels();
        let mut survey = Survey { categories: self.install.edition.categories, ..Survey::new(self.install.edition.id) };
        let is_its_home = self.survey_home(request, &mut survey);
        self.survey_logs(request, &mut survey);

        // Files are listed before the databases are read. A session that starts meanwhile is then seen in its
        // database, and its files do not look unused.
        let mut stores = Vec::new();
        if request.covers(Area::Snapshots) {
            stores = survey.or_report(snapshots::stores(&self.install));
        }
        let legacy = survey.or_report(Legacy::list(&self.install.data).map_err(anyhow::Error::from));
        let mut with_diff_file = Vec::new();
        if request.covers(Area::Output) {
            with_diff_file = survey.or_report(self.sessions_with_diff_file(&legacy));
        }

        let mut config =
            if is_its_home { setting::survey_config(&self.install, request) } else { ConfigSurvey::default() };
        survey.snapshots = config.setting;
        self.survey_databases(request, &legacy, &mut survey);
        if config.setting == SnapshotSetting::OffOnceEdited
            && let Err(error) = undo::require_disarmable(&self.install, request, &legacy, &survey)
        {
            config.leave_on(error);
        }
        survey.snapshots = config.setting;
        survey.config_to_edit = config.to_edit;

        if request.policy.mode.only_lists {
            self.add_legacy_sessions(&mut survey);
        }
        if request.wants_sessions() {
            self.survey_pins(request, &mut survey);
        }
        let claims = self.survey_claims(request, &stores, &with_diff_file, &legacy, &mut survey);
        stores::survey(&self.install, request, stores, &claims, &mut survey);
        if request.covers(Area::Output) {
            self.survey_spilled_output(request, &mut survey);
            self.survey_orphan_diffs(&with_diff_file, &claims, &mut survey);
        }
        if request.wants_area(Area::Caches) {
            leftovers::survey_caches(&self.install, &mut survey);
        }

        survey.notices.append(&mut config.notices);
        survey
    }

    /// Reports what is missing from the home. Returns whether this is the home that the agent runs in, with all of its
    /// data in sight. Only then may its config be edited.
    fn survey_home(&self, request: Request, survey: &mut Survey) -> bool {
        let precedes_start = request.policy.mode.precedes_start;
        let mut is_its_home = true;
        if let Some((notice, is_home)) = self.install.absence(precedes_start) {
            survey.notices.push(notice);
            is_its_home = is_home;
        }
        survey.notices.extend(self.install.dead_links());
        survey.notices.extend(self.install.database_without_locks());
        // An agent that is about to start creates the database that it was told to use.
        if !precedes_start {
            for path in &self.install.home.databases {
                if !path.exists() && sys::dead_link(path).is_none() {
                    let problem = Problem::of(SurveyFact::NamedDatabaseIsMissing { path: path.clone() });
                    survey.notices.push(Notice::error(&problem.into()));
                }
            }
        }
        is_its_home && !self.install.lacks_a_volume()
    }

    /// The logs are read even if the pass leaves them alone, because they show whether the agent is running.
    fn survey_logs(&self, request: Request, survey: &mut Survey) {
        let found = logs::survey(&self.install.data);
        let (logs, is_running) =
            if request.covers(Area::Logs) { survey.or_report(found) } else { found.unwrap_or_default() };
        survey.logs = logs;
        survey.is_running = is_running;
    }

    /// The ids of the sessions that have a diff file and no legacy JSON.
    fn sessions_with_diff_file(&self, legacy: &Legacy) -> Result<Vec<String>> {
        let names = legacy::diffs_folder(&self.install.data).names()?;
        let ids = names.iter().filter_map(|name| name.strip_suffix(".json"));
        Ok(ids.filter(|id| id.starts_with("ses_") && !legacy.0.contains_key(*id)).map(str::to_owned).collect())
    }

    /// Adds the sessions that only legacy JSON has.
    fn add_legacy_sessions(&self, survey: &mut Survey) {
        let known: HashSet<&str> = survey.sessions.iter().map(|session| session.info.id.as_str()).collect();
        let found = legacy_rows::legacy_sessions(&self.install, |id| !known.contains(id));
        let sessions = survey.or_report(found);
        survey.sessions.extend(sessions);
    }

    fn survey_pins(&self, request: Request, survey: &mut Survey) {
        let pins = pins::pinned_sessions(&self.install);
        for session in &mut survey.sessions {
            session.is_pinned = pins.ids.contains(&session.info.id);
        }
        survey.doubts.extend(pins.obstacle(&request.policy.rules));
    }

    /// Asks the databases which stores they still need, and which of the sessions that have files they still have.
    fn survey_claims(
        &self,
        request: Request,
        stores: &[Item],
        with_diff_file: &[String],
        legacy: &Legacy,
        survey: &mut Survey,
    ) -> Claims {
        let rules = &request.policy.rules;
        let mut sessions: HashSet<String> = with_diff_file.iter().cloned().collect();
        if rules.drop_imported {
            sessions.extend(legacy.0.keys().cloned());
        }
        let is_for_purge = request.wants(rules.purges_snapshots(), Depth::Everything);
        let mut claims = claims::claims(&self.install, &self.archive, stores, sessions, is_for_purge);
        if survey.snapshots.ends_off() && rules.expires_stores() {
            claims::add_claims_on_expired(&self.install, &self.archive, &mut claims, stores);
        }
        if survey.snapshots.ends_off() && request.wants(rules.expires_stores(), Depth::Everything) {
            let expired = stores.iter().filter(|store| claims.has_expired(store));
            let projects: Vec<String> = expired.map(|store| store.place.name().into_owned()).collect();
            let precedes_start = request.policy.mode.precedes_start;
            survey.lasting_stores = undo::expiry::lasting_stores(&self.install, &projects, precedes_start);
        }

        if let Some(cause) = claims.doubt.clone() {
            survey.notices.push(Notice::warning(Problem::of(SurveyFact::NothingCountsAsUnused { cause })));
        }
        let only_copies = legacy.0.keys().filter(|id| claims.in_no_database.contains(*id)).count();
        if only_copies > 0 {
            survey.notices.push(Notice::note(Problem::of(SurveyFact::LegacyJsonIsOnlyCopy { sessions: only_copies })));
        }
        claims
    }

    fn survey_spilled_output(&self, request: Request, survey: &mut Survey) {
        match output::spilled_output(&self.install, request.policy.rules.output_max_age) {
            Ok(files) => survey.file_sets.push(files),
            Err(error) => survey.notices.push(Notice::error(&error)),
        }
    }

    /// Adds the diff files of the sessions that no database has.
    fn survey_orphan_diffs(&self, with_diff_file: &[String], claims: &Claims, survey: &mut Survey) {
        let mut orphans = Vec::new();
        for id in with_diff_file.iter().filter(|id| claims.in_no_database.contains(*id)) {
            if let Ok(Some(file)) = legacy::diff_file(&self.install.data, id) {
                orphans.push(file);
            }
        }
        orphans.sort_by(|a, b| a.place.cmp(&b.place));
        survey.file_sets.push(ORPHAN_DIFFS.over(orphans));
    }
}
