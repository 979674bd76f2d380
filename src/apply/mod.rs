//! The only part that writes. Each group of actions is in the journal before it starts.

pub mod database;
pub mod files;
mod logs;
pub mod media;

use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::agents::Agent;
use crate::archive::journal::{ActionRecord, Journal};
use crate::archive::{Archive, Volume, VolumeWriter};
use crate::error::busy;
use crate::fs;
use crate::home::Home;
use crate::plan::{Action, Outcome, Policy, Step, Work};
use crate::survey::{Notice, WaitsFor};
use crate::units::{Millis, Size};

/// What one pass needs in order to write, and what it has achieved.
pub struct Worker<'a> {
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
    pub fn new(home: &'a Home, archive: &'a Archive, policy: &'a Policy, command: &'static str, now: Millis) -> Self {
        let run = archive.new_run(now);
        let journal = Journal::new(&home.own, &run, now, command);
        Self {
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
        self.policy.approval.iter().for_each(|approval| approval.confine(actions));
        self.unstarted
            .extend(actions.iter().filter(|action| !action.is_planned()).map(|action| record(action, self.home)));
        for group in actions.chunk_by_mut(|a, b| Group::of(&a.step) == Group::of(&b.step)) {
            let mut planned: Vec<&mut Action> = group.iter_mut().filter(|action| action.is_planned()).collect();
            let Some(first) = planned.first() else { continue };
            let (is_generic, is_media) =
                (Group::of(&first.step) == Group::Files, Group::of(&first.step) == Group::Media);
            let number = self.journal.begin(records(&planned, self.home));
            if is_generic {
                planned.iter_mut().for_each(|action| self.apply_to_files(agent, action));
            } else if is_media {
                media::remove(&mut planned, self);
            } else {
                agent.apply(&mut planned, self);
            }
            self.journal.freed_bytes = self.gain();
            self.journal.end(number, records(&planned, self.home));
        }
    }

    fn apply_to_files(&mut self, agent: &dyn Agent, action: &mut Action) {
        let result = match &action.step {
            Step::Remove { waits_for: WaitsFor::Agent, .. } if agent.is_running() => {
                Err(busy(format!("{} has started", agent.id().title())))
            }
            Step::Remove { leftovers, waits_for, .. } => {
                files::remove_all(leftovers, *waits_for, &mut self.freed_bytes)
            }
            Step::ExpireArchive(volume) => volume.remove().with_context(|| format!("cannot remove {volume}")),
            Step::CompressLog(log) => logs::compress(log),
            Step::RotateLog { log, keep, stale_since } => logs::rotate(log, *keep, *stale_since, self.now),
            _ => return,
        };
        self.settle(action, result);
    }

    /// Records the outcome of an action whose bytes are what the disk got back.
    pub fn settle(&mut self, action: &mut Action, result: Result<u64>) {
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

    /// A live pass never takes the room that the agent needs.
    pub fn require_room(&self, path: &Path, bytes: u64) -> Result<()> {
        let would_fill = self.policy.live && fs::spare_space(path).is_ok_and(|spare| spare < bytes);
        ensure!(!would_fill, busy(format!("up to {} would nearly fill the disk", Size(bytes))));
        Ok(())
    }

    /// At most `usual`, and less where a live pass is short of room.
    pub fn room_for_a_batch(&self, usual: u64) -> u64 {
        let spare = fs::spare_space(self.archive.folder()).ok().filter(|_| self.policy.live);
        spare.map_or(usual, |spare| usual.min(spare / 2))
    }

    /// For content of about `bytes`, which may not compress at all.
    pub fn start_volume(&mut self, bytes: u64) -> Result<VolumeWriter> {
        self.require_room(self.archive.folder(), if self.policy.way_back.no_archive { 0 } else { bytes })?;
        self.volumes += 1;
        let time = self.now.max(self.last_activity.unwrap_or(0));
        VolumeWriter::start(self.archive, &self.run, self.volumes, time, !self.policy.way_back.no_archive)
    }

    /// Records what became of each entry. If that fails, the next pass finds it out from the volume.
    pub fn settle_volume(&mut self, volume: &Volume) {
        if let Err(error) = self.archive.settle(volume) {
            self.notices.push(Notice::error(&error));
        }
        let (content, catalogue) = self.archive.size_of(volume);
        self.archived_bytes += content;
        self.spend(self.archive.folder(), content + catalogue);
    }
}

/// Gives every action that is still planned the same outcome.
pub fn abandon(actions: &mut [&mut Action], error: &anyhow::Error) {
    for action in actions.iter_mut().filter(|action| action.is_planned()) {
        action.outcome = Outcome::from(error);
    }
}

#[derive(PartialEq, Eq)]
enum Group<'a> {
    Files,
    Media,
    Database(&'a Path),
    Other(&'static str),
}

impl<'a> Group<'a> {
    fn of(step: &'a Step) -> Self {
        match step {
            Step::Remove { .. } | Step::CompressLog(_) | Step::RotateLog { .. } | Step::ExpireArchive(_) => Self::Files,
            Step::RemoveMedia { .. } => Self::Media,
            Step::Database(path, _) => Self::Database(path),
            Step::Content(content) => Self::Database(&content.source),
            Step::CompressTranscript(_) | Step::DisableSnapshots(_) | Step::RemoveStore(_) | Step::PurgeStore(_) => {
                Self::Other(step.kind())
            }
        }
    }
}

/// Folding in a WAL changes no data and follows almost every restart, so it is kept out of the journal.
fn records<'r>(actions: &'r [&mut Action], home: &'r Home) -> impl Iterator<Item = ActionRecord> + 'r {
    actions
        .iter()
        .filter(|action| !matches!(action.step, Step::Database(_, Work::FoldWal)))
        .map(|action| record(action, home))
}

pub fn record(action: &Action, home: &Home) -> ActionRecord {
    let session = action.content().map(|content| &content.session);
    ActionRecord {
        kind: action.step.kind().into(),
        target: session.map_or_else(|| home.shown(&action.step.path()), |session| session.id.clone()),
        bytes: action.bytes,
        reason: action.reason.clone(),
        outcome: action.outcome.name().into(),
        agent: action.agent.name().into(),
        title: session.map(|session| session.title.clone()),
        detail: action.outcome.detail().map(str::to_owned),
    }
}
