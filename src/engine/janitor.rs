//! One home, its archive and its agents: what every command starts from.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::agents::{self, Agent, AgentFilter, Sessions, media};
use crate::archive::{Archive, Archived, HomeState, Witness, packed_share, protected, sample_of, spread};
use crate::model::units::{self, Millis};
use crate::model::{
    AgentId, ArchiveFiles, Area, Change, Depth, Notice, Place, Policy, Problem, Request, Session, Survey, busy, clock,
};
use crate::plan::{KeepList, was_just_restored};
use crate::sys::{self, Home, HomeLock};

pub struct Janitor {
    pub home: Home,
    pub archive: Archive,
    /// Those that `--agent` selects. No pass changes the files of another.
    pub agents: Vec<Box<dyn Agent>>,
    pub bystanders: Vec<Box<dyn Agent>>,
    pub selection: AgentFilter,
    /// Of many homes, some are no agent's and never will be, so none is set up for a first start.
    pub is_one_of_many: bool,
}

impl Janitor {
    pub fn new(home: Home, archive_dir: Option<PathBuf>, selection: AgentFilter) -> Self {
        let archive = Archive::at(archive_dir, &home);
        let is_selected = |agent| selection.is_all || selection.named.contains(&agent);
        let (agents, bystanders) = agents::all(&home, &archive).partition(|agent| is_selected(agent.id()));
        Self { home, archive, agents, bystanders, selection, is_one_of_many: false }
    }

    /// Selected or not, present or not.
    pub fn every_agent(&self) -> impl Iterator<Item = &dyn Agent> {
        self.agents.iter().chain(&self.bystanders).map(Box::as_ref)
    }

    pub fn agent(&self, name: &str) -> Option<&dyn Agent> {
        self.every_agent().find(|agent| agent.id().name == name)
    }

    /// Who can put the entry back.
    pub fn owner(&self, entry: &Archived) -> Result<&dyn Sessions> {
        let problem = Problem::new(format!("it belongs to {}, which this release does not know", entry.agent));
        Ok(self
            .agent(&entry.agent)
            .and_then(Agent::sessions)
            .ok_or(problem.hint("restore it with the release that archived it"))?)
    }

    pub fn conversation<'a>(&self, agent: &str, id: &'a str) -> Result<crate::transcript::Reading<'a>> {
        self.agent(agent).and_then(Agent::conversations).context("its agent is not known")?.read(id)
    }

    /// For a user who looked for a session and found none: the agents here that `--agent` left out.
    pub fn overlooked(&self) -> Vec<Notice> {
        [self.left_out(|agent| agent.conversations().is_some()), self.archives_out_of_reach()].concat()
    }

    /// The same for a command that is about databases.
    pub fn overlooked_databases(&self) -> Vec<Notice> {
        self.left_out(|agent| agent.doctor().is_some())
    }

    /// For a command that makes no survey, and has found nothing.
    pub fn dead_links(&self) -> Vec<Notice> {
        self.agents.iter().filter_map(|agent| dead_link_of(agent.as_ref())).collect()
    }

    fn left_out(&self, matters: fn(&dyn Agent) -> bool) -> Vec<Notice> {
        let note = |id: AgentId| {
            let problem = Problem::new(format!("{} is in this home too, and was left out", id.title));
            Notice::note(problem.hint(format!("add --agent {} or --agent all", id.name)))
        };
        let others = self.bystanders.iter().filter(|agent| matters(agent.as_ref()) && agent.is_present());
        others.map(|agent| note(agent.id())).collect()
    }

    pub fn archives_out_of_reach(&self) -> Vec<Notice> {
        let note = |archive: &Archive| {
            let what = format!("an earlier pass archived to {}, which cannot be read here", archive.folder().display());
            Notice::note(Problem::new(what).hint("mount it there, or give the place where it is now as --archive-dir"))
        };
        self.archive.elsewhere().iter().filter(|archive| archive.folder().read_dir().is_err()).map(note).collect()
    }

    /// One survey for each selected agent. `--keep` may name a session of any, so it is checked against them all.
    pub fn survey(&self, policy: &Policy, depth: Depth) -> Vec<Survey> {
        let survey = |agent: &dyn Agent| self.survey_of(agent, Request { policy, depth });
        let mut surveys: Vec<_> = self.agents.iter().map(Box::as_ref).map(survey).collect();
        if let Some(first) = surveys.first_mut() {
            first.notices.extend(policy.notices.iter().cloned());
        }
        if policy.removes_content() || depth == Depth::Everything {
            let sessions = surveys.iter().flat_map(|survey| &survey.sessions).map(|session| &session.info);
            let (warnings, doubts) = KeepList::of(&policy.rules.keep).unmatched(sessions);
            for survey in &mut surveys {
                survey.doubts.extend(doubts.clone());
            }
            if let Some(last) = surveys.last_mut().filter(|_| policy.removes_content()) {
                last.notices.extend(warnings);
            }
        }
        surveys
    }

    pub fn survey_of(&self, agent: &dyn Agent, request: Request) -> Survey {
        // A new home gets OpenCode's config before the first start, and a wrong mount gets its hint.
        let is_awaited = agent.id() == AgentId::OPENCODE && self.expects(agent.id()) && !self.is_one_of_many;
        if !agent.is_present() && !is_awaited {
            if let Some(dead_link) = dead_link_of(agent) {
                return Survey { notices: vec![dead_link], ..Survey::new(agent.id()) };
            }
            let missing = format!("found no {} data", agent.id().title);
            let note = Notice::note(match agent.roots().first() {
                Some((path, _)) if path.starts_with(&self.home.own) => Problem::new(missing)
                    .hint("name its home with --home; --data-dir, --config-dir, --state-dir and --db are for OpenCode"),
                Some((path, _)) => Problem::new(format!("{missing} in {}", path.display())),
                None => Problem::new(missing),
            });
            return Survey {
                notices: Vec::from_iter(self.expects(agent.id()).then_some(note)),
                ..Survey::new(agent.id())
            };
        }
        let mut survey = agent.survey(request);
        if self.home.shared_folders().last().is_some_and(sys::is_agent_starting) {
            survey.set_running(true);
        }
        let media: Vec<_> =
            survey.file_sets.iter().filter(|set| set.rule.area == Area::Media).flat_map(|set| &set.leftovers).collect();
        let samples = spread(&media).filter_map(|one| sample_of(one.place.files_below().ok()?.first()?));
        survey.archive_shares[1] = packed_share(samples);
        if request.policy.rules.recovery.no_archive || !self.home.shares_disk_with(self.archive.folder()) {
            survey.archive_shares = [0.0; 2];
        }
        survey.nearly_full_folders = super::full_disks::nearly_full_folders(&survey);
        if survey.has_dated_things() {
            survey.last_activity = self.last_activity();
        }
        if request.policy.rules.goes_by_activity() && !survey.sessions.is_empty() {
            let credited = self.credit_removed_subagents(&mut survey.sessions);
            survey.doubts.extend(credited.err().map(|error| {
                let problem = Problem::from(&error.context("it is not known when archived subagents were last active"));
                Problem { hint: problem.hint.or(Some("move that file out of the archive's folder".into())), ..problem }
            }));
        }
        if request.wants_sessions() || request.covers(Area::Media) {
            self.spare_restored(&mut survey);
        }
        if request.wants_sessions() {
            match protected::load(&self.home).context("it is not known which sessions were protected in `pick`") {
                Ok(ids) => mark_protected(&mut survey.sessions, &ids),
                Err(error) => survey.doubts.push((&error).into()),
            }
        }
        survey
    }

    /// It waits for its turn, so that no pass goes by an older list.
    pub fn protect(&self, session: &str, is_protected: bool) -> Result<()> {
        let _turn = self.lock_home(&crate::model::Rules::database_only().into())?;
        protected::set(&self.home, session, is_protected)
    }

    fn spare_restored(&self, survey: &mut Survey) {
        let memories: Result<Vec<_>> = self.home.own_folders().map(|own| HomeState::load(&own)).collect();
        let now = units::now();
        let memories =
            memories.and_then(|memories| match memories.iter().filter_map(|one| one.forgotten_until).max() {
                Some(until) if was_just_restored(Some(until), now) => anyhow::bail!(
                    Problem::new(format!("the record up to {} was damaged", units::day(until)))
                        .hint("they act again 30 days after that; `delete` takes sessions by name meanwhile")
                ),
                _ => Ok(memories),
            });
        let memories = match memories.context("it is not known which sessions have been restored") {
            Ok(memories) => memories,
            Err(error) => {
                survey.file_sets.retain(|set| set.rule.area != Area::Media);
                return survey.doubts.push((&error).into());
            }
        };
        let restored = |id: &str| memories.iter().filter_map(|memory| memory.restored.get(id).copied()).max();
        let now = clock::silent_since(survey.last_activity, now).unwrap_or(now);
        for session in &mut survey.sessions {
            session.restored = restored(&session.info.id);
        }
        for set in survey.file_sets.iter_mut().filter(|set| set.rule.area == Area::Media) {
            set.leftovers.retain(|media| !was_just_restored(restored(&self.home.shown(&media.place.path())), now));
        }
        for database in &mut survey.databases {
            database.orphan_events.retain(|(id, _)| !was_just_restored(restored(id), now));
        }
    }

    /// The clock is the machine's, so any agent's recent session vouches for it. The first such ends the search.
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

    /// What the archive's limits could take.
    pub fn archive_files(&self) -> Result<ArchiveFiles> {
        let is_disk_nearly_full = sys::is_nearly_full(self.archive.folder());
        Ok(ArchiveFiles { last_activity: self.last_activity(), is_disk_nearly_full, ..self.archive.expirable()? })
    }

    /// Nothing is written into a folder that was mounted by mistake.
    pub fn may_keep_records(&self) -> bool {
        self.home.own.exists() || self.is_used()
    }

    /// A home without any agent is new or wrongly mounted, so there `all` means the same as the default.
    fn expects(&self, id: AgentId) -> bool {
        self.selection.named.contains(&id) || (id == AgentId::OPENCODE && !self.is_used())
    }

    /// A family's last activity includes subagents that are gone, or removing one would age its parent at a stroke.
    fn credit_removed_subagents(&self, sessions: &mut [Session]) -> Result<()> {
        let (mut entries, errors) = self.archive.standing_of(|session| session.parent.is_some())?;
        entries.retain(|entry| entry.change == Change::DeleteSession);
        // Children are archived before their parents, so one sweep carries each time to the top.
        let mut below: HashMap<&String, Millis> = HashMap::new();
        for session in entries.iter().map(|entry| &entry.session) {
            let latest = session.last_active.max(below.get(&session.id).copied().unwrap_or(0));
            if let Some(parent) = &session.parent {
                below.entry(parent).and_modify(|time| *time = latest.max(*time)).or_insert(latest);
            }
        }
        for Session { info, .. } in sessions {
            info.last_active = info.last_active.max(below.get(&info.id).copied().unwrap_or(0));
        }
        errors.into_iter().next().map_or(Ok(()), Err)
    }

    /// The last step of a pass, still under the home's lock.
    pub fn wind_up(&self) {
        for owner in self.agents.iter().filter_map(|agent| agent.sessions()) {
            owner.wind_up();
        }
    }

    /// Waits until no other janitor works here, then tidies up after one that was killed.
    pub fn lock_home(&self, policy: &Policy) -> Result<(HomeLock, Vec<Notice>)> {
        sys::require_known_mounts().context(
            Problem::new("nothing is changed, because this kernel tells mount points only in /proc")
                .hint("mount /proc"),
        )?;
        let lock = HomeLock::acquire(self.home.shared_folders(), policy.mode).context("cannot lock the home")?;
        let lock = lock.ok_or_else(|| busy("a live pass is at work in this home, so the cleaning is left to it"))?;
        self.agents.iter().filter_map(|agent| agent.sessions()).for_each(|owner| owner.tidy_up(&lock, &policy.rules));
        sys::remove_temporary_files(&Place::root(&self.home.own));
        let (mended, mut errors) = (HomeState::mend(&self.home.own), Vec::new());
        let rules = &policy.rules;
        let may_archive = rules.covers(Area::Database) || rules.covers(Area::Media) || rules.looks_after_undo();
        if may_archive {
            sys::remove_temporary_files(&Place::root(self.archive.folder()));
            errors = self.archive.settle_interrupted(self).unwrap_or_else(|error| vec![error]);
        }
        Ok((lock, mended.into_iter().chain(errors.iter().map(Problem::from)).map(Notice::warning).collect()))
    }
}

impl Witness for Janitor {
    fn source(&self, entry: &Archived) -> Option<PathBuf> {
        let agent = self.agent(&entry.agent)?;
        match entry.change {
            Change::RemoveMedia => Some(media::origin(entry, agent, &self.home).ok()?.path()),
            _ => agent.sessions()?.source_of(entry),
        }
    }

    fn still_holds(&self, entries: &[Archived]) -> Vec<Result<bool>> {
        let ask = |entries: &[Archived]| {
            let agent = self.agent(&entries[0].agent).context("its agent is not known")?;
            match entries[0].change {
                Change::RemoveMedia => {
                    Ok(entries.iter().map(|one| media::is_in_place(one, agent, &self.home)).collect())
                }
                _ => self.owner(&entries[0])?.still_holds(entries),
            }
        };
        let answers = |entries: &[Archived]| {
            ask(entries).unwrap_or_else(|error| entries.iter().map(|_| Err(Problem::from(&error).into())).collect())
        };
        entries.chunk_by(|a, b| a.has_source_of(b)).flat_map(answers).collect()
    }
}

/// An agent whose conversations are behind a link that leads nowhere is not absent: its volume is.
fn dead_link_of(agent: &dyn Agent) -> Option<Notice> {
    agent.conversations()?;
    let (folder, _) = agent.roots().into_iter().next()?;
    Some(Notice::error(&sys::dead_link(&folder)?.into()))
}

/// The plan passes a protection on to subagents, but cannot for a parent that has gone.
fn mark_protected(sessions: &mut [Session], ids: &BTreeSet<String>) {
    let mut gone: BTreeSet<&String> = ids.iter().collect();
    for session in &*sessions {
        gone.remove(&session.info.id);
    }
    for Session { info, is_protected, .. } in sessions {
        *is_protected |= ids.contains(&info.id) || info.parent.as_ref().is_some_and(|parent| gone.contains(parent));
    }
}
