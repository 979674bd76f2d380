//! One home, its archive and its agents: what every command starts from.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::facts::HomeFact;
use super::run::Run;
use crate::agents::{self, Agent, AgentFilter, Sessions, media};
use crate::archive::{Archive, Archived, Witness, protected};
use crate::model::{Change, Failure, Notice, Policy, Problem, Rules};
use crate::sys::{self, Home};
use crate::transcript::Reading;

pub struct Janitor {
    pub home: Home,
    pub archive: Archive,
    /// The agents that `--agent` selects. No pass changes the files of any other.
    pub agents: Vec<Box<dyn Agent>>,
    /// The agents that `--agent` leaves out.
    pub bystanders: Vec<Box<dyn Agent>>,
    pub selection: AgentFilter,
    /// Whether this is one of the homes of `--homes`. Some of those are no agent's and never will be, so none is set
    /// up for a first start.
    pub is_one_of_many: bool,
}

impl Janitor {
    pub fn new(home: Home, archive_dir: Option<PathBuf>, selection: AgentFilter) -> Self {
        let archive = Archive::at(archive_dir, &home);
        let is_selected = |agent| selection.is_all || selection.named.contains(&agent);
        let (agents, bystanders) = agents::all(&home, &archive).partition(|agent| is_selected(agent.id()));
        Self { home, archive, agents, bystanders, selection, is_one_of_many: false }
    }

    /// Every agent that this release knows, whether or not it is selected or has files here.
    pub fn every_agent(&self) -> impl Iterator<Item = &dyn Agent> {
        self.agents.iter().chain(&self.bystanders).map(Box::as_ref)
    }

    pub fn agent(&self, name: &str) -> Option<&dyn Agent> {
        self.every_agent().find(|agent| agent.id().name == name)
    }

    /// The selected agents whose sessions can be changed.
    pub(super) fn session_owners(&self) -> impl Iterator<Item = &dyn Sessions> {
        self.agents.iter().filter_map(|agent| agent.sessions())
    }

    /// The agent that can put the archived entry back.
    pub fn owner(&self, entry: &Archived) -> Result<&dyn Sessions> {
        match self.agent(&entry.agent).and_then(Agent::sessions) {
            Some(owner) => Ok(owner),
            None => bail!(Problem::of(HomeFact::UnknownAgent { name: entry.agent.clone() })),
        }
    }

    pub fn conversation<'a>(&self, agent: &str, id: &'a str) -> Result<Reading<'a>> {
        let conversations = self.agent(agent).and_then(Agent::conversations).context(Failure::UnknownAgent)?;
        conversations.read(id)
    }

    /// Notes for a user who looked for a session and found none: the agents and archives that were not searched.
    pub fn overlooked(&self) -> Vec<Notice> {
        let mut notices = self.agents_left_out(|agent| agent.conversations().is_some());
        notices.extend(self.archives_out_of_reach());
        notices
    }

    /// A note for each database among the selected agents' files that no command reads.
    pub fn unread_databases(&self) -> Vec<Notice> {
        self.agents.iter().filter_map(|agent| agent.conversations()).flat_map(|agent| agent.unread()).collect()
    }

    /// Notes for a command that works on databases: the agents that have one here and are not selected.
    pub fn overlooked_databases(&self) -> Vec<Notice> {
        self.agents_left_out(|agent| agent.doctor().is_some())
    }

    /// An error for each selected agent whose folder is a link that leads nowhere. A survey reports these by itself.
    pub fn dead_links(&self) -> Vec<Notice> {
        self.agents.iter().filter_map(|agent| dead_link_of(agent.as_ref())).collect()
    }

    /// A note for each folder that an earlier pass archived to, and that cannot be read now.
    pub fn archives_out_of_reach(&self) -> Vec<Notice> {
        let mut notices = Vec::new();
        for archive in &self.archive.elsewhere() {
            if archive.folder().read_dir().is_err() {
                notices
                    .push(Notice::note(Problem::of(HomeFact::ArchiveOutOfReach { folder: archive.folder().into() })));
            }
        }
        notices
    }

    fn agents_left_out(&self, is_relevant: fn(&dyn Agent) -> bool) -> Vec<Notice> {
        let left_out = self.bystanders.iter().filter(|agent| is_relevant(agent.as_ref()) && agent.is_present());
        left_out.map(|agent| Notice::note(Problem::of(HomeFact::AgentLeftOut(agent.id())))).collect()
    }

    /// Protects a session from the rules, or ends that. It takes the home's lock, so that no pass goes by an older list.
    pub fn protect(&self, session: &str, is_protected: bool) -> Result<()> {
        let policy = Policy::from(Rules::database_only());
        let _run = Run::start(self, "pick", &policy)?;
        protected::set(&self.home, session, is_protected)
    }

    /// Whether our own folder may be written. Nothing is written into a folder that was mounted by mistake.
    pub fn may_keep_records(&self) -> bool {
        self.home.own.exists() || self.is_used()
    }

    /// For each of these entries, which have one source, whether the agent still has everything in it.
    fn source_still_holds(&self, entries: &[Archived]) -> Result<Vec<Result<bool>>> {
        let first = &entries[0];
        let agent = self.agent(&first.agent).context(Failure::UnknownAgent)?;
        if first.change == Change::RemoveMedia {
            return Ok(entries.iter().map(|entry| media::is_in_place(entry, agent, &self.home)).collect());
        }
        self.owner(first)?.still_holds(entries)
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
        let mut answers = Vec::with_capacity(entries.len());
        for of_one_source in entries.chunk_by(|a, b| a.has_source_of(b)) {
            match self.source_still_holds(of_one_source) {
                Ok(found) => answers.extend(found),
                Err(error) => answers.extend(of_one_source.iter().map(|_| Err(Problem::from(&error).into()))),
            }
        }
        answers
    }
}

/// An error if the agent's conversations are behind a link that leads nowhere. Then its volume is missing, and the
/// agent must not count as absent.
pub(super) fn dead_link_of(agent: &dyn Agent) -> Option<Notice> {
    agent.conversations()?;
    let (folder, _) = agent.roots().into_iter().next()?;
    let dead_link = sys::dead_link(&folder)?;
    Some(Notice::error(&dead_link.into()))
}
