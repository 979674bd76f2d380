//! Carrying out a plan. Each group of actions is in the journal before it starts.

mod database;
mod files;
mod logs;
mod removal;

use std::path::Path;

use anyhow::{Context, Result};

use self::removal::Remover;
use crate::agents::media::Media;
use crate::agents::{Agent, RunContext, Sessions, Source};
use crate::archive::journal::{ActionRecord, Journal};
use crate::archive::{Archive, SealedVolume, VolumeWriter};
use crate::model::units::Millis;
use crate::model::{Action, Notice, Outcome, Policy, Step, WaitsFor, Work, busy};
use crate::sqlite::Writer;
use crate::sys::Home;

/// What one pass needs in order to write, and what it has achieved.
pub struct Worker<'a> {
    pub lock: &'a crate::sys::HomeLock,
    pub home: &'a Home,
    pub policy: &'a Policy,
    pub archive: &'a Archive,
    pub now: Millis,
    /// As the survey has it. It is later than `now` if the clock is behind.
    pub last_activity: Option<Millis>,
    pub run: String,
    pub journal: Journal,
    /// Measured on the disk, and so not the sum of the actions where a database could not shrink.
    pub freed_bytes: u64,
    /// What it has put on the same disk.
    pub spent_bytes: u64,
    pub archived_bytes: u64,
    pub backup_bytes: u64,
    pub notices: Vec<Notice>,
    /// The actions that the plan or the approval has settled, for the journal.
    pub unstarted: Vec<ActionRecord>,
    volumes: u32,
}

impl<'a> Worker<'a> {
    pub fn new(
        lock: &'a crate::sys::HomeLock,
        home: &'a Home,
        archive: &'a Archive,
        policy: &'a Policy,
        command: &'static str,
        now: Millis,
    ) -> Self {
        let run = archive.new_run(now);
        let journal = Journal::new(&home.own, &run, now, command);
        Self {
            lock,
            home,
            policy,
            archive,
            now,
            last_activity: None,
            run,
            journal,
            freed_bytes: 0,
            spent_bytes: 0,
            archived_bytes: 0,
            backup_bytes: 0,
            notices: Vec::new(),
            unstarted: Vec::new(),
            volumes: 0,
        }
    }

    /// Carries out the planned actions in order. One that fails does not stop the others.
    pub fn apply(&mut self, agent: &dyn Agent, actions: &mut [Action]) {
        if let Some(approval) = &self.policy.choice.approval {
            approval.confine(actions);
        }
        let settled = actions.iter().filter(|action| !action.is_planned());
        self.unstarted.extend(settled.map(|action| ActionRecord::of(action, self.home)));
        for group in actions.chunk_by_mut(|a, b| Group::of(&a.step) == Group::of(&b.step)) {
            let mut planned: Vec<&mut Action> = group.iter_mut().filter(|action| action.is_planned()).collect();
            if planned.is_empty() {
                continue;
            }
            let number = self.journal.begin(records(&planned, self.home));
            if let Err(error) = self.apply_group(agent, &mut planned) {
                abandon(&mut planned, &error);
            }
            self.journal.freed_bytes = self.gain();
            self.journal.end(number, records(&planned, self.home));
        }
    }

    fn apply_group(&mut self, agent: &dyn Agent, actions: &mut [&mut Action]) -> Result<()> {
        let (first, owner) = (actions[0].step.clone(), || agent.sessions().context("the agent has no sessions"));
        match Group::of(&first) {
            Group::Files => actions.iter_mut().for_each(|action| self.apply_to_files(agent, action)),
            Group::Media => Remover { source: &Media(self.home), database: None, owner: None }.remove(actions, self),
            Group::Source(folder) if folder.is_dir() => self.remove_from(owner()?, None, actions)?,
            Group::Source(file) => database::apply(file, actions, self, owner()?),
            Group::Own(_) => {
                let results =
                    owner()?.tend(&Vec::from_iter(actions.iter().map(|action| &action.step)), self.as_run())?;
                actions.iter_mut().zip(results).for_each(|(action, result)| self.settle(action, result));
            }
        }
        Ok(())
    }

    fn remove_from(
        &mut self,
        owner: &dyn Sessions,
        database: Option<&Writer>,
        actions: &mut [&mut Action],
    ) -> Result<()> {
        let (id, policy, lock) = (&self.run.clone(), self.policy, self.lock);
        let mut remove = |source: &dyn Source| Remover { source, database, owner: Some(owner) }.remove(actions, self);
        owner.open(database, RunContext { id, policy, lock }, &mut remove)
    }

    fn apply_to_files(&mut self, agent: &dyn Agent, action: &mut Action) {
        let result = match &action.step {
            Step::Remove { waits_for: WaitsFor::Agent, .. } if agent.is_running() => {
                Err(busy(format!("{} has started", agent.id().title)))
            }
            Step::Remove { leftovers, waits_for, .. } => {
                files::remove_all(leftovers, *waits_for, &mut self.freed_bytes)
            }
            Step::RemoveBacklog(backlog) => files::remove_backlog(backlog, &mut self.freed_bytes),
            Step::ExpireArchive(volume) => volume.remove().with_context(|| format!("cannot remove {volume}")),
            Step::CompressLog(log) => logs::compress(log),
            Step::RotateLog { log, keep, stale_since } => logs::rotate(log, *keep, *stale_since, self.now),
            _ => return,
        };
        self.settle(action, result);
    }

    /// Records the outcome of an action whose bytes are what the disk got back.
    fn settle(&mut self, action: &mut Action, result: Result<u64>) {
        self.freed_bytes += result.as_ref().map_or(0, |bytes| *bytes);
        action.settle(result);
    }

    /// What the disk has gained.
    pub fn gain(&self) -> u64 {
        self.freed_bytes.saturating_sub(self.spent_bytes)
    }

    fn spend(&mut self, folder: &Path, bytes: u64) {
        if self.home.shares_disk_with(folder) {
            self.spent_bytes += bytes;
        }
    }

    fn as_run(&self) -> RunContext<'_> {
        RunContext { id: &self.run, policy: self.policy, lock: self.lock }
    }

    /// For content of about `bytes`, which may not compress at all.
    fn start_volume(&mut self, bytes: u64) -> Result<VolumeWriter> {
        self.as_run()
            .require_room(self.archive.folder(), if self.policy.rules.recovery.no_archive { 0 } else { bytes })?;
        self.volumes += 1;
        let time = self.now.max(self.last_activity.unwrap_or(0));
        VolumeWriter::start(self.archive, &self.run, self.volumes, time, !self.policy.rules.recovery.no_archive)
    }

    /// Records what became of each entry. If that fails, the next pass finds it out from the volume.
    fn settle_volume(&mut self, volume: SealedVolume) {
        if let Err(error) = self.archive.settle(&volume) {
            self.notices.push(Notice::error(&error));
        }
        let (content, catalogue) = self.archive.size_of(&volume);
        self.archived_bytes += content;
        self.spend(self.archive.folder(), content + catalogue);
    }
}

/// Gives every action that is still planned the same outcome.
fn abandon(actions: &mut [&mut Action], error: &anyhow::Error) {
    for action in actions.iter_mut().filter(|action| action.is_planned()) {
        action.outcome = Outcome::from(error);
    }
}

#[derive(PartialEq, Eq)]
enum Group<'a> {
    Files,
    Media,
    /// A database, or a folder of sessions.
    Source(&'a Path),
    /// Steps of one kind that only the agent knows.
    Own(&'static str),
}

impl<'a> Group<'a> {
    fn of(step: &'a Step) -> Self {
        match step {
            Step::Remove { .. }
            | Step::RemoveBacklog(_)
            | Step::CompressLog(_)
            | Step::RotateLog { .. }
            | Step::ExpireArchive(_) => Self::Files,
            Step::RemoveMedia { .. } => Self::Media,
            Step::Database(path, _) => Self::Source(path),
            Step::Content(content) => Self::Source(&content.source),
            Step::CompressTranscript(_)
            | Step::DisableSnapshots(_)
            | Step::EnableSnapshots(_)
            | Step::RemoveStore(_)
            | Step::ExpireStore(_)
            | Step::PurgeStore(_) => Self::Own(step.kind()),
        }
    }
}

/// A checkpoint changes no data and follows almost every restart, so it is kept out of the journal.
fn records<'r>(actions: &'r [&mut Action], home: &'r Home) -> impl Iterator<Item = ActionRecord> + 'r {
    let recorded = actions.iter().filter(|action| !matches!(action.step, Step::Database(_, Work::Checkpoint)));
    recorded.map(|action| ActionRecord::of(action, home))
}
