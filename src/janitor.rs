//! One home, its archive and its agents: what every command starts from.

use std::collections::HashMap;

use anyhow::{Context, Result};

use crate::agents::{Agent, AgentId, Selection};
use crate::apply::media;
use crate::archive::{Archive, Memory, Status};
use crate::error::{Problem, usage};
use crate::fs::{self, JanitorLock, Place};
use crate::home::Home;
use crate::plan::{Area, Change, Policy, was_just_restored};
use crate::survey::{Depth, Notice, Request, Session, Survey};
use crate::units::{self, Millis};

pub struct Janitor {
    pub home: Home,
    pub archive: Archive,
    /// Those that `--agent` selects. No pass changes the files of another.
    pub agents: Vec<Box<dyn Agent>>,
    pub bystanders: Vec<Box<dyn Agent>>,
    pub selection: Selection,
}

impl Janitor {
    pub fn new(home: Home, archive_dir: Option<std::path::PathBuf>, selection: Selection) -> Self {
        let archive = Archive::at(archive_dir.unwrap_or_else(|| home.own.join("archive")));
        let all = AgentId::all().map(|id| id.in_home(&home, &archive));
        let (agents, bystanders) = all.partition(|agent| selection.includes(agent.id()));
        Self { home, archive, agents, bystanders, selection }
    }

    /// Selected or not, present or not.
    pub fn every_agent(&self) -> impl Iterator<Item = &dyn Agent> {
        self.agents.iter().chain(&self.bystanders).map(Box::as_ref)
    }

    pub fn agent(&self, name: &str) -> Option<&dyn Agent> {
        self.every_agent().find(|agent| agent.id().name() == name)
    }

    /// For a user who looked for a session and found none: the agents here that `--agent` left out.
    pub fn overlooked(&self) -> Vec<Notice> {
        let note = |id: AgentId| {
            let problem = Problem::new(format!("{} is in this home too, and was left out", id.title()));
            Notice::note(problem.hint(format!("add --agent {} or --agent all", id.name())))
        };
        let others = self.bystanders.iter().filter(|agent| agent.has_conversations() && agent.is_present());
        others.map(|agent| note(agent.id())).collect()
    }

    pub fn survey(&self, policy: &Policy, depth: Depth) -> Vec<Survey> {
        self.agents.iter().map(|agent| self.survey_of(agent.as_ref(), Request { policy, depth })).collect()
    }

    pub fn survey_of(&self, agent: &dyn Agent, request: Request) -> Survey {
        let mut survey = match agent.is_present() {
            true => agent.survey(request),
            false if self.expects(agent.id()) => agent.survey_absent(request),
            false => return Survey::new(agent.id()),
        };
        if !request.wants_sessions() && !request.policy.covers(Area::Media) {
            return survey;
        }
        if request.policy.has_content_rule() {
            self.credit_removed_subagents(&mut survey.sessions);
        }
        match Memory::load(&self.home.own) {
            Ok(Memory { restored, .. }) => {
                survey
                    .sessions
                    .iter_mut()
                    .for_each(|session| session.restored = restored.get(&session.info.id).copied());
                let now = units::now();
                for pile in survey.piles.iter_mut().filter(|pile| pile.area == Area::Media) {
                    let restored = |place: &Place| restored.get(&self.home.shown(&place.path())).copied();
                    pile.leftovers.retain(|media| !was_just_restored(restored(&media.place), now));
                }
                for database in &mut survey.databases {
                    database.orphan_events.retain(|(id, _)| !was_just_restored(restored.get(id).copied(), now));
                }
            }
            Err(error) => {
                survey.sessions.iter_mut().for_each(|session| session.restored = Some(units::now()));
                survey.notices.push(Notice::error(&error.context("every session counts as just restored")));
            }
        }
        survey
    }

    /// A home without any agent is new or wrongly mounted, so there `all` means the same as the default.
    fn expects(&self, id: AgentId) -> bool {
        self.selection.named.contains(&id) || (id == AgentId::Opencode && !self.every_agent().any(Agent::is_present))
    }

    /// A family's last activity includes subagents that are gone, or removing one would age its parent at a stroke.
    fn credit_removed_subagents(&self, sessions: &mut [Session]) {
        let (mut entries, _) = self.archive.standing().unwrap_or_default();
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
    }

    /// Fails for a file that the user names as output, if writing it could destroy an agent's data or ours.
    pub fn require_free_to_overwrite(&self, file: &std::path::Path) -> Result<()> {
        let Ok(real) = file.canonicalize() else { return Ok(()) };
        let agents = AgentId::all().map(|id| id.in_home(&self.home, &self.archive));
        let roots = agents.flat_map(|agent| agent.roots()).map(|(root, _)| root);
        let mut guarded =
            roots.chain([self.home.own.clone(), self.archive.folder().into()]).flat_map(|root| root.canonicalize());
        let refusal =
            || usage(format!("{} is a file of an agent or of the archive, and is not overwritten", file.display()));
        if guarded.any(|root| real.starts_with(root)) { Err(refusal()) } else { Ok(()) }
    }

    /// Waits until no other janitor works here, then tidies up after one that was killed.
    pub fn take_turn(&self) -> Result<(JanitorLock, Vec<Notice>)> {
        let waiting = || crate::progress::waiting("waiting for another opencode-janitor to finish");
        let lock = JanitorLock::acquire(self.home.shared_folders(), waiting).context("cannot lock the home")?;
        self.agents.iter().for_each(|agent| agent.tidy_up());
        for folder in [&self.home.own, self.archive.folder()] {
            fs::remove_drafts(&Place::root(folder));
        }
        let errors = match self.archive.unsettled() {
            Ok(names) => names.iter().filter_map(|name| self.settle(name).err()).collect(),
            Err(error) => vec![error],
        };
        Ok((lock, errors.iter().map(|error| Notice::warning(error.into())).collect()))
    }

    /// Finds out from the agent's own files which of a volume's removals happened.
    fn settle(&self, name: &str) -> Result<()> {
        let mut volume = self.archive.volume(name)?;
        for archived in volume.clone().into_entries() {
            let Some(agent) = self.agent(&archived.agent) else { return Ok(()) };
            let is_in_place = match archived.change {
                Change::RemoveMedia => media::is_in_place(&archived, agent, &self.home)?,
                _ => agent.still_holds(&archived)?,
            };
            if is_in_place {
                volume.entries[archived.position].status = Status::NotRemoved;
            }
        }
        self.archive.settle(&volume)
    }
}
