//! Carrying out a plan. Each group of actions is in the journal before it starts.

mod database;
mod files;
mod logs;
mod removal;
mod shrink;

use std::path::Path;

use anyhow::{Context, Result};

use self::removal::Remover;
use super::run::Run;
use crate::agents::facts::AgentFact;
use crate::agents::media::Media;
use crate::agents::{Agent, RunContext, Sessions, Source};
use crate::archive::journal::ActionRecord;
use crate::archive::{Archive, SealedVolume, VolumeWriter, set_aside};
use crate::model::units::Millis;
use crate::model::{Action, ActionKind, Notice, Outcome, Policy, Step, WaitsFor, Work, busy};
use crate::sqlite::Writer;
use crate::sys::Home;

/// Carries out the actions of one run, and adds up what they achieve.
pub struct Worker<'a> {
    run: &'a Run<'a>,
    home: &'a Home,
    policy: &'a Policy,
    archive: &'a Archive,
    /// When an agent last used a session, from the survey. It is later than the run's time if the clock is behind.
    pub last_activity: Option<Millis>,
    /// What the disk has got back. It is measured, and so is not the sum of the actions if a database could not shrink.
    freed_bytes: u64,
    /// What the archive, the backups and a growing database have taken on the same disk.
    spent_bytes: u64,
    pub archived_bytes: u64,
    pub backup_bytes: u64,
    pub notices: Vec<Notice>,
    /// The actions that the plan or the user's approval kept from starting. The journal lists them at its end.
    pub unstarted: Vec<ActionRecord>,
    volume_count: u32,
}

impl<'a> Worker<'a> {
    pub fn new(run: &'a Run<'a>) -> Self {
        Self {
            run,
            home: &run.janitor.home,
            policy: run.policy,
            archive: &run.janitor.archive,
            last_activity: None,
            freed_bytes: 0,
            spent_bytes: 0,
            archived_bytes: 0,
            backup_bytes: 0,
            notices: Vec::new(),
            unstarted: Vec::new(),
            volume_count: 0,
        }
    }

    /// Carries out the planned actions in order, and sets their outcomes. One that fails does not stop the others.
    pub fn apply(&mut self, agent: &dyn Agent, actions: &mut [Action]) {
        if let Some(approval) = &self.policy.choice.approval {
            approval.confine(actions);
        }
        for action in actions.iter().filter(|action| !action.is_planned()) {
            self.unstarted.push(ActionRecord::of(action, self.home));
        }
        for group in actions.chunk_by_mut(|a, b| Group::of(&a.step) == Group::of(&b.step)) {
            let mut planned: Vec<&mut Action> = group.iter_mut().filter(|action| action.is_planned()).collect();
            if planned.is_empty() {
                continue;
            }
            let started = self.run.begin(journal_records(&planned, self.home));
            if let Err(error) = self.apply_group(started.context(), agent, &mut planned) {
                abandon(&mut planned, &error);
            }
            self.run.set_freed_bytes(self.gain());
            started.end(journal_records(&planned, self.home));
        }
    }

    /// What the disk has gained.
    pub fn gain(&self) -> u64 {
        self.freed_bytes.saturating_sub(self.spent_bytes)
    }

    fn apply_group(&mut self, context: RunContext, agent: &dyn Agent, actions: &mut [&mut Action]) -> Result<()> {
        let first_step = actions[0].step.clone();
        let owner = || agent.sessions().context("the agent has no sessions");
        match Group::of(&first_step) {
            Group::Files => {
                for action in actions {
                    self.apply_to_files(agent, action);
                }
            }
            Group::Media => {
                let remover = Remover { context, source: &Media(self.home), database: None, owner: None };
                remover.remove(actions, self);
            }
            Group::Source(folder) if folder.is_dir() => self.remove_content(context, owner()?, None, actions)?,
            Group::Source(file) => database::apply(context, file, actions, self, owner()?),
            Group::OfAgent(_) => {
                let steps: Vec<&Step> = actions.iter().map(|action| &action.step).collect();
                let results = owner()?.tend(&steps, context)?;
                for (action, result) in actions.iter_mut().zip(results) {
                    self.settle(action, result);
                }
            }
        }
        Ok(())
    }

    /// Archives and removes content from `database` or, without one, from the agent's folder of sessions.
    fn remove_content(
        &mut self,
        context: RunContext,
        owner: &dyn Sessions,
        database: Option<&Writer>,
        actions: &mut [&mut Action],
    ) -> Result<()> {
        owner.open(database, context, &mut |source: &dyn Source| {
            Remover { context, source, database, owner: Some(owner) }.remove(actions, self);
        })
    }

    fn apply_to_files(&mut self, agent: &dyn Agent, action: &mut Action) {
        let result = match &action.step {
            Step::Remove { waits_for: WaitsFor::Agent, .. } if agent.is_running() => {
                Err(busy(AgentFact::HasStarted(agent.id())))
            }
            Step::Remove { leftovers, waits_for, .. } => self.count_removal(files::remove_all(leftovers, *waits_for)),
            Step::RemoveBacklog(backlog) => self.count_removal(files::remove_backlog(backlog)),
            Step::ExpireArchive(file) => set_aside::expire(file),
            Step::CompressLog(log) => logs::compress(log),
            Step::RotateLog { log, keep, stale_since } => logs::rotate(log, *keep, *stale_since, self.run.now),
            _ => return,
        };
        self.settle(action, result);
    }

    /// The result of the action. If it has failed, what its other files have freed is still counted.
    fn count_removal(&mut self, removed: files::Removed) -> Result<u64> {
        let Some(error) = removed.first_error else { return Ok(removed.freed_bytes) };
        self.freed_bytes += removed.freed_bytes;
        Err(error)
    }

    /// Sets the outcome of an action, whose result is the bytes that the disk got back.
    fn settle(&mut self, action: &mut Action, result: Result<u64>) {
        if let Ok(bytes) = result {
            self.freed_bytes += bytes;
        }
        action.settle(result);
    }

    /// Counts bytes that were written into `folder` against the gain, if that is on the home's disk.
    fn spend(&mut self, folder: &Path, bytes: u64) {
        if self.home.shares_disk_with(folder) {
            self.spent_bytes += bytes;
        }
    }

    /// Starts a volume for content of about `bytes`. The room is checked as if that did not compress at all.
    fn start_volume(&mut self, context: RunContext, bytes: u64) -> Result<VolumeWriter> {
        let keeps_content = !self.policy.rules.recovery.no_archive;
        context.require_room(self.archive.folder(), if keeps_content { bytes } else { 0 })?;
        self.volume_count += 1;
        // Under a clock that is behind, a volume would look old as soon as the clock is put right.
        let time = self.run.now.max(self.last_activity.unwrap_or(0));
        VolumeWriter::start(self.archive, &self.run.id, self.volume_count, time, keeps_content)
    }

    /// Writes the volume's catalogue, which says what became of each entry. If that fails, the next pass finds it out.
    fn settle_volume(&mut self, volume: SealedVolume) {
        if let Err(error) = self.archive.settle(&volume) {
            self.notices.push(Notice::error(&error));
        }
        let (content_bytes, catalogue_bytes) = self.archive.size_of(&volume);
        self.archived_bytes += content_bytes;
        self.spend(self.archive.folder(), content_bytes + catalogue_bytes);
    }
}

/// Gives every action that is still planned the outcome of this error.
fn abandon(actions: &mut [&mut Action], error: &anyhow::Error) {
    for action in actions.iter_mut().filter(|action| action.is_planned()) {
        action.outcome = Outcome::from(error);
    }
}

/// Neighbouring actions of the same group are journaled and carried out together.
#[derive(PartialEq, Eq)]
enum Group<'a> {
    /// Logs, and other files that are not archived.
    Files,
    Media,
    /// Work on one database, or on one folder of sessions.
    Source(&'a Path),
    /// Steps of one kind that only the agent knows how to do.
    OfAgent(ActionKind),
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
            | Step::PurgeStore(_) => Self::OfAgent(step.kind()),
        }
    }
}

/// A checkpoint changes no data and follows almost every restart, so it is kept out of the journal.
fn journal_records<'r>(actions: &'r [&mut Action], home: &'r Home) -> impl Iterator<Item = ActionRecord> + 'r {
    let recorded = actions.iter().filter(|action| !matches!(action.step, Step::Database(_, Work::Checkpoint)));
    recorded.map(|action| ActionRecord::of(action, home))
}
