//! Asking the agents for their surveys, and adding what only the janitor knows: what it has archived and restored, and
//! what the user has protected. Nothing here writes.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::facts::HomeFact;
use super::{Janitor, full_disks};
use crate::agents::Agent;
use crate::archive::{HomeState, packed_share, protected, sample_of, set_aside, spread};
use crate::model::units::{self, Millis};
use crate::model::{
    AgentId, ArchiveFiles, Area, Change, Depth, Failure, Leftover, Level, LogKind, Notice, Policy, Problem, Request,
    Rules, Session, Survey, clock,
};
use crate::plan::{KeepList, KeptTitle, was_just_restored};
use crate::sys;

impl Janitor {
    /// The database or folder of each session that the agent has, by id. It fails if some could not be read.
    pub(super) fn live_sessions(&self, agent: &dyn Agent) -> Result<HashMap<String, PathBuf>> {
        self.map_live_sessions(agent, |session| session.source.to_path_buf())
    }

    /// Like [`Self::live_sessions`], with what `value_of` gives for each session.
    pub(super) fn map_live_sessions<T>(
        &self,
        agent: &dyn Agent,
        value_of: impl Fn(&Session) -> T,
    ) -> Result<HashMap<String, T>> {
        if !agent.is_present() {
            return Ok(HashMap::new());
        }
        let policy = Policy::from(Rules::database_only());
        let survey = self.survey_of(agent, Request { policy: &policy, depth: Depth::Sessions });
        if let Some(error) = survey.notices.into_iter().find(|notice| notice.level == Level::Error) {
            bail!(error.problem);
        }
        Ok(survey.sessions.iter().map(|session| (session.info.id.clone(), value_of(session))).collect())
    }

    /// One survey for each selected agent, in their order.
    pub fn survey(&self, policy: &Policy, depth: Depth) -> Vec<Survey> {
        let mut surveys = Vec::new();
        for agent in &self.agents {
            surveys.push(self.survey_of(agent.as_ref(), Request { policy, depth }));
        }
        if let Some(first) = surveys.first_mut() {
            first.notices.extend(policy.notices.iter().cloned());
        }
        if policy.removes_content() || depth == Depth::Everything {
            check_keep_list(&mut surveys, policy);
        }
        surveys
    }

    pub fn survey_of(&self, agent: &dyn Agent, request: Request) -> Survey {
        // OpenCode is surveyed even before its first start: a new home gets its config, and a wrong mount gets a hint.
        let is_awaited = agent.id() == AgentId::OPENCODE && self.expects(agent.id()) && !self.is_one_of_many;
        if !agent.is_present() && !is_awaited {
            return self.survey_of_absent(agent);
        }
        let mut survey = agent.survey(request);
        if self.home.shared_folders().last().is_some_and(sys::is_agent_starting) {
            survey.set_running(true);
        }
        self.estimate_archive_shares(&mut survey, request.policy);
        if request.wants_estimates() {
            sample_logs(&mut survey);
        }
        survey.nearly_full_folders = full_disks::nearly_full_folders(&survey);
        if survey.has_dated_things() {
            survey.last_activity = self.last_activity();
        }
        if request.policy.rules.goes_by_activity()
            && survey.sessions.iter().any(|session| session.hold.is_none())
            && let Err(error) = self.credit_removed_subagents(&mut survey.sessions)
        {
            survey.doubts.push(Problem::of(HomeFact::SubagentTimesUnknown { cause: Problem::from(&error) }));
        }
        if request.wants_sessions() || request.covers(Area::Media) {
            self.spare_restored(&mut survey);
        }
        if request.wants_sessions() {
            match protected::load(&self.home).context(Failure::ProtectedSessionsUnknown) {
                Ok(ids) => mark_protected(&mut survey.sessions, &ids),
                Err(error) => survey.doubts.push(Problem::from(&error)),
            }
        }
        survey
    }

    /// The files that the archive's limits could take.
    pub fn archive_files(&self) -> Result<ArchiveFiles> {
        let is_disk_nearly_full = sys::is_nearly_full(self.archive.folder());
        let last_activity = self.last_activity();
        let mut files = ArchiveFiles { last_activity, is_disk_nearly_full, ..self.archive.expirable()? };
        set_aside::survey(&self.home, &mut files);
        Ok(files)
    }

    /// An empty survey, which says that the agent is missing if the user expects it here.
    fn survey_of_absent(&self, agent: &dyn Agent) -> Survey {
        let id = agent.id();
        let mut survey = Survey::new(id);
        if let Some(dead_link) = super::janitor::dead_link_of(agent) {
            survey.notices.push(dead_link);
        } else if self.expects(id) {
            let folder = agent.roots().into_iter().next().map(|(folder, _)| folder);
            // An agent that has no home to look in is given a place inside our own folder, at which nothing is.
            let has_no_home = folder.as_ref().is_some_and(|folder| folder.starts_with(&self.home.own));
            let fact =
                if has_no_home { HomeFact::NoDataWithoutHome(id) } else { HomeFact::NoData { agent: id, folder } };
            survey.notices.push(Notice::note(Problem::of(fact)));
        }
        survey
    }

    /// Whether the user counts on the agent being here. A home without any agent is new or wrongly mounted, and there
    /// OpenCode is expected even under `--agent all`.
    fn expects(&self, id: AgentId) -> bool {
        self.selection.named.contains(&id) || (id == AgentId::OPENCODE && !self.is_used())
    }

    /// Estimates from samples how much room the archive would take for media. An archive on another disk takes none.
    fn estimate_archive_shares(&self, survey: &mut Survey, policy: &Policy) {
        let media_sets = survey.file_sets.iter().filter(|set| set.rule.area == Area::Media);
        let media: Vec<&Leftover> = media_sets.flat_map(|set| &set.leftovers).collect();
        let samples = spread(&media).filter_map(|item| sample_of(item.place.files_below().ok()?.first()?));
        survey.archive_shares[1] = packed_share(samples);
        if policy.rules.recovery.no_archive || !self.home.shares_disk_with(self.archive.folder()) {
            survey.archive_shares = [0.0; 2];
        }
    }

    /// When any agent in this home last used a session. It is the evidence for the clock, which all agents share, so
    /// the search ends at the first recent session.
    fn last_activity(&self) -> Option<Millis> {
        let mut latest = None;
        for time in self.every_agent().filter_map(|agent| agent.sessions()?.last_activity()) {
            latest = latest.max(Some(time));
            if clock::silent_since(latest, units::now()).is_none() {
                break;
            }
        }
        latest
    }

    /// Counts the activity of archived subagents for their parents. Otherwise a parent would suddenly look older when
    /// its subagent is removed. Fails, after doing what it can, if a part of the archive cannot be read.
    fn credit_removed_subagents(&self, sessions: &mut [Session]) -> Result<()> {
        let (mut entries, errors) = self.archive.standing_of(|session| session.parent.is_some())?;
        entries.retain(|entry| entry.change == Change::DeleteSession);
        // Children are archived before their parents, so one pass over the entries carries each time to the top.
        let mut latest_below: HashMap<&String, Millis> = HashMap::new();
        for entry in &entries {
            let session = &entry.session;
            let latest = session.last_active.max(latest_below.get(&session.id).copied().unwrap_or(0));
            if let Some(parent) = &session.parent {
                let of_parent = latest_below.entry(parent).or_insert(latest);
                *of_parent = latest.max(*of_parent);
            }
        }
        for session in sessions {
            if let Some(&of_subagents) = latest_below.get(&session.info.id) {
                let info = Arc::make_mut(&mut session.info);
                info.last_active = info.last_active.max(of_subagents);
            }
        }
        match errors.into_iter().next() {
            Some(error) => Err(error),
            None => Ok(()),
        }
    }

    /// Keeps the rules from taking again what the user has just restored.
    fn spare_restored(&self, survey: &mut Survey) {
        let now = units::now();
        let states = match self.states_of_restores(now).context(Failure::RestoredSessionsUnknown) {
            Ok(states) => states,
            Err(error) => {
                // The doubt holds back the rules for sessions. Media have no such rule, so they leave the survey.
                survey.file_sets.retain(|set| set.rule.area != Area::Media);
                survey.doubts.push(Problem::from(&error));
                return;
            }
        };
        let restored_at = |id: &str| states.iter().filter_map(|state| state.restored.get(id).copied()).max();
        let trusted_now = clock::silent_since(survey.last_activity, now).unwrap_or(now);
        let is_spared = |id: &str| was_just_restored(restored_at(id), trusted_now);
        for session in &mut survey.sessions {
            session.restored = restored_at(&session.info.id);
        }
        for set in survey.file_sets.iter_mut().filter(|set| set.rule.area == Area::Media) {
            set.leftovers.retain(|media| !is_spared(&self.home.shown(&media.place.path())));
        }
        for database in &mut survey.databases {
            database.orphan_events.retain(|(id, _)| !is_spared(id));
        }
    }

    /// Whether anything was restored so recently that the rules still spare it, or that cannot be told.
    pub(super) fn may_have_just_restored(&self) -> bool {
        let now = units::now();
        let Ok(states) = self.states_of_restores(now) else { return true };
        let mut times = states.iter().flat_map(|state| state.restored.values());
        times.any(|&time| was_just_restored(Some(time), now))
    }

    /// The state in each of our folders. Fails if one has recently lost its record of what was restored.
    fn states_of_restores(&self, now: Millis) -> Result<Vec<HomeState>> {
        let mut states = Vec::new();
        for folder in self.home.own_folders() {
            states.push(HomeState::load(&folder)?);
        }
        if let Some(until) = states.iter().filter_map(|state| state.forgotten_until).max()
            && was_just_restored(Some(until), now)
        {
            bail!(Problem::of(HomeFact::RestoreRecordDamaged { until }));
        }
        Ok(states)
    }
}

/// Finds out how well each log would compress.
fn sample_logs(survey: &mut Survey) {
    for log in survey.logs.iter().filter(|log| matches!(log.kind, LogKind::Active { .. } | LogKind::Closed)) {
        if let Some(sample) = sample_of(&log.item) {
            survey.log_shares.insert(log.item.place.clone(), packed_share([sample]));
        }
    }
}

/// `--keep` and `--keep-title` may name a session of any agent, so an item counts as unmatched only if no survey has it.
fn check_keep_list(surveys: &mut [Survey], policy: &Policy) {
    let sessions = surveys.iter().flat_map(|survey| &survey.sessions).map(|session| &*session.info);
    let (mut warnings, doubts) = KeepList::of(&policy.rules.keep).unmatched(sessions.clone());
    for title in KeptTitle::all(&policy.rules.keep_title) {
        warnings.extend(title.unmatched(sessions.clone()));
    }
    for survey in surveys.iter_mut() {
        survey.doubts.extend(doubts.clone());
    }
    if policy.removes_content()
        && let Some(last) = surveys.last_mut()
    {
        last.notices.extend(warnings);
    }
}

/// Marks the sessions that were protected in `pick`. The plan passes a protection on to subagents, but it cannot do
/// that for a parent that is no longer in the survey, so those subagents are marked here.
fn mark_protected(sessions: &mut [Session], protected_ids: &BTreeSet<String>) {
    let mut absent_ids: BTreeSet<&String> = protected_ids.iter().collect();
    for session in sessions.iter() {
        absent_ids.remove(&session.info.id);
    }
    for session in sessions {
        let has_absent_parent = session.info.parent.as_ref().is_some_and(|parent| absent_ids.contains(parent));
        session.is_protected |= protected_ids.contains(&session.info.id) || has_absent_parent;
    }
}
