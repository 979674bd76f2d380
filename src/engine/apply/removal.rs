//! The one way in which content goes: archive a batch, make that durable, check again, and only then remove.
//!
//! A kill leaves a volume without a catalogue, and the next pass asks the agent which of its removals happened.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::ops::Range;

use anyhow::{Context, Result, ensure};

use super::{Worker, abandon};
use crate::agents::{Removable, RunContext, Sessions, Source};
use crate::archive::{Digest, Entry, SealedVolume, Sink, VolumeWriter};
use crate::engine::facts::PassFact;
use crate::model::units::Size;
use crate::model::{Action, Failure, Notice, Outcome, busy, outdated};
use crate::sqlite::{Groups, LARGEST_LIVE_CHANGE, Writer};
use crate::sys;
use crate::sys::progress::Progress;

/// A batch is what goes into one volume. It has at most about this much content.
const BATCH_BYTES: u64 = 64_000_000;
/// Volumes expire whole, so under `--archive-max-size` each gets at most this part of the limit.
const VOLUMES_PER_LIMIT: u64 = 4;
/// Each volume costs several waits for the disk, so no limit makes a batch smaller than this.
const LEAST_BATCH_BYTES: u64 = 500_000;
/// Each prepared session of a database holds its queries, and its entries are in memory three times.
const BATCH_SESSIONS: usize = 1000;
/// Where sessions are files, each prepared one holds file descriptors.
const BATCH_FILES: usize = 100;

/// Archives and removes content from one source.
pub struct Remover<'a> {
    pub context: RunContext<'a>,
    pub source: &'a dyn Source,
    /// The connection, if the source is a database.
    pub database: Option<&'a Writer>,
    /// The agent that knows the pins, if the content belongs to sessions.
    pub owner: Option<&'a dyn Sessions>,
}

/// Content that is in the volume and has not been removed yet.
struct Prepared<'a> {
    /// The index of its action in the batch.
    action: usize,
    /// The positions of its entries in the volume.
    positions: Range<usize>,
    content: Box<dyn Removable + 'a>,
}

/// What has come of an action so far. One action may stand for several pieces of content.
#[derive(Default)]
struct Tally {
    bytes: u64,
    /// The outcome of the first piece that could not be removed.
    setback: Option<Outcome>,
}

impl Tally {
    fn add_error(&mut self, error: &anyhow::Error) {
        self.setback.get_or_insert_with(|| error.into());
    }
}

/// A batch whose volume is safely on the disk.
struct Batch<'a> {
    volume: SealedVolume,
    /// The content that is still to be removed.
    pending: VecDeque<Prepared<'a>>,
    /// One for each action.
    tallies: Vec<Tally>,
}

/// Why the removals of a batch stopped before its end.
enum Interruption {
    /// The database takes no further transaction now. It is known what has been removed.
    Stuck(anyhow::Error),
    /// A commit has failed, and may still have happened. The next pass finds that out from the volume.
    UncertainCommit(anyhow::Error),
}

impl<'a> Remover<'a> {
    /// Carries out the actions, a batch at a time, and sets their outcomes.
    pub fn remove(&self, actions: &mut [&mut Action], worker: &mut Worker) {
        // This list is sorted, and the caller's keeps the order that the journal has.
        let mut actions: Vec<&mut Action> = actions.iter_mut().map(|action| &mut **action).collect();
        if self.database.is_none() {
            // Files may refer to each other. Ids grow with time, so this removes a fork before what it points into.
            actions.sort_by_cached_key(|action| {
                action.content().map(|content| (content.change, Reverse(content.session.id.clone())))
            });
        }
        let mut progress = Progress::start(&PassFact::ArchivingAndRemoving, actions.len() as u64);
        let mut start = 0;
        while start < actions.len() {
            let end = start + self.batch_length(&actions[start..], worker);
            if let Err(error) = self.remove_batch(&mut actions[start..end], worker) {
                // A reader that keeps the WAL from being checkpointed for one batch does so for the next too.
                let is_wal_stuck = self.database.is_some_and(|database| database.require_small_wal().is_err());
                if is_wal_stuck {
                    abandon(&mut actions[start..], &error);
                    return;
                }
                abandon(&mut actions[start..end], &error);
            }
            start = end;
            progress.reach(start as u64);
        }
    }

    /// How many of these actions make the next batch. It has one kind of change only, so that each kind archives what
    /// the earlier ones have left.
    fn batch_length(&self, actions: &[&mut Action], worker: &Worker) -> usize {
        let most_bytes = self.most_bytes_in_a_batch(actions[0], worker);
        let most_actions = if self.database.is_some() { BATCH_SESSIONS } else { BATCH_FILES };
        let kind = actions[0].step.kind();
        let mut bytes = 0;
        let mut length = 0;
        for action in actions.iter().take(most_actions) {
            bytes += self.source.weight(action);
            if bytes > most_bytes || action.step.kind() != kind {
                break;
            }
            length += 1;
        }
        length.max(1)
    }

    /// Beside a running agent, a batch takes at most half of the room that can be spared.
    fn most_bytes_in_a_batch(&self, first: &Action, worker: &Worker) -> u64 {
        let most_bytes = match worker.policy.rules.recovery.archive_max_size {
            Some(limit) => (limit.0 / VOLUMES_PER_LIMIT).clamp(LEAST_BATCH_BYTES, BATCH_BYTES),
            None => BATCH_BYTES,
        };
        if !worker.policy.mode.live {
            return most_bytes;
        }
        let mut folders = vec![worker.archive.folder()];
        // A trimmed file is written anew beside the old one, which may be on another disk than the volume.
        if let (None, Some(content)) = (self.database, first.content()) {
            folders.push(&content.source);
        }
        match folders.into_iter().flat_map(sys::spare_space).min() {
            Some(spare) => most_bytes.min(spare / 2),
            None => most_bytes,
        }
    }

    fn remove_batch(&self, actions: &mut [&mut Action], worker: &mut Worker) -> Result<()> {
        let mut version_before = None;
        if let Some(database) = self.database {
            database.require_small_wal()?;
            database.require_spare_space()?;
            version_before = Some(database.data_version()?);
        }
        let mut batch = self.archive(actions, worker).context(Failure::NothingRemovedUnarchived)?;
        self.leave_pinned(&mut batch, actions, worker);

        let interruption = match self.database.zip(version_before) {
            Some((database, version_before)) => self.remove_from_database(database, version_before, &mut batch, worker),
            None => {
                self.remove_from_folder(&mut batch, worker);
                None
            }
        };
        if let Some(Interruption::Stuck(error) | Interruption::UncertainCommit(error)) = &interruption {
            for prepared in &batch.pending {
                batch.tallies[prepared.action].add_error(error);
            }
        }
        for (action, tally) in actions.iter_mut().zip(batch.tallies) {
            if tally.setback.is_none() && action.step.is_archived() {
                action.bytes = tally.bytes;
            }
            action.outcome = tally.setback.unwrap_or(Outcome::Done);
        }
        match interruption {
            // The volume gets no catalogue, which is what tells the next pass to look.
            Some(Interruption::UncertainCommit(error)) => Err(error),
            Some(Interruption::Stuck(error)) => {
                worker.settle_volume(batch.volume);
                Err(error)
            }
            None => {
                worker.settle_volume(batch.volume);
                Ok(())
            }
        }
    }

    /// Writes the content of the actions into a new volume, and makes that durable.
    fn archive(&self, actions: &[&mut Action], worker: &mut Worker) -> Result<Batch<'a>> {
        if !worker.policy.rules.recovery.no_archive {
            let mut sources: Vec<_> = actions.iter().map(|action| action.step.path()).collect();
            sources.dedup();
            for source in sources {
                sys::require_lasting(sys::Saved::Archive, worker.archive.folder(), &source)?;
            }
        }
        let bytes = actions.iter().map(|action| self.source.weight(action)).sum();
        let mut volume = worker.start_volume(self.context, bytes)?;
        // All rows are read in one transaction, so that they show one state of the database.
        let read_transaction = self.database.map(|database| database.connection.unchecked_transaction()).transpose()?;
        let mut pending = VecDeque::new();
        let mut tallies: Vec<Tally> = actions.iter().map(|_| Tally::default()).collect();
        for (index, action) in actions.iter().enumerate() {
            let pieces = self.source.prepare(action).unwrap_or_else(|error| vec![Err(error)]);
            for piece in pieces {
                let written = piece.and_then(|content| {
                    let positions = self.write(&*content, action, &mut volume, worker)?;
                    Ok(Prepared { action: index, positions, content })
                });
                match written {
                    Ok(prepared) => pending.push_back(prepared),
                    Err(error) => tallies[index].add_error(&error),
                }
            }
        }
        drop(read_transaction);
        Ok(Batch { volume: volume.seal()?, pending, tallies })
    }

    /// Adds one piece of content to the volume, and returns the positions of its entries.
    fn write(
        &self,
        content: &dyn Removable,
        action: &Action,
        volume: &mut VolumeWriter,
        worker: &Worker,
    ) -> Result<Range<usize>> {
        let portions = content.portions();
        let size = Size(portions.iter().map(|portion| portion.bytes).sum());
        if let Some(database) = self.database
            && size > LARGEST_LIVE_CHANGE
        {
            let too_large = PassFact::ChangeTooLargeForLive { limit: LARGEST_LIVE_CHANGE, agent: action.agent };
            ensure!(!database.is_open_elsewhere()?, busy(too_large));
        }
        let first_position = volume.len();
        for (index, portion) in portions.into_iter().enumerate() {
            let session_id = portion.session.id.clone();
            let entry = Entry::new(portion, action, worker.home)?;
            volume
                .add(entry, content.window(index), |sink| content.read(index, sink))
                .with_context(|| Failure::CannotArchive(session_id.to_string()))?;
        }
        Ok(first_position..volume.len())
    }

    /// Takes out of the batch what the user may have pinned since the survey.
    fn leave_pinned(&self, batch: &mut Batch, actions: &[&mut Action], worker: &Worker) {
        let pins = self.owner.map(|owner| owner.pins()).unwrap_or_default();
        batch.pending.retain(|prepared| {
            let content = actions[prepared.action].content();
            let may_be_pinned = content.is_some_and(|content| content.may_be_pinned(&pins, &worker.policy.rules));
            if may_be_pinned {
                batch.tallies[prepared.action].add_error(&outdated(PassFact::MayBePinnedNow));
            }
            !may_be_pinned
        });
    }

    /// Each session is checked again and removed by itself.
    fn remove_from_folder(&self, batch: &mut Batch, worker: &mut Worker) {
        while let Some(mut prepared) = batch.pending.pop_front() {
            match prepared.content.recheck() {
                Ok(()) => self.remove_files(prepared, batch, worker),
                Err(error) => batch.tallies[prepared.action].add_error(&error),
            }
        }
    }

    /// Several sessions share a transaction, and their files go after its commit.
    /// `version_before` is the database's data version from before the batch was archived.
    fn remove_from_database(
        &self,
        database: &Writer,
        version_before: i64,
        batch: &mut Batch,
        worker: &mut Worker,
    ) -> Option<Interruption> {
        let sizes: Vec<u64> =
            batch.pending.iter().map(|prepared| batch.volume.receipt(prepared.positions.clone()).bytes()).collect();
        let mut groups = Groups::of(database, sizes);
        // The groups count from the start of the batch, and `pending` loses those that are finished.
        let mut finished = 0;
        loop {
            let remove_one = |index: usize| {
                let may_have_changed = database.data_version()? != version_before;
                remove_rows(&mut batch.pending[index - finished], &mut batch.volume, may_have_changed)
            };
            let (group, transaction) = groups.next(remove_one, || self.source.before_commit())?;
            let setback = match transaction.map(|transaction| transaction.commit()) {
                Ok(Ok(())) => None,
                Ok(Err(error)) => return Some(Interruption::UncertainCommit(error)),
                Err(rolled_back) => Some(rolled_back),
            };
            finished += group.len();
            let of_group: Vec<Prepared> = batch.pending.drain(..group.len()).collect();
            for prepared in of_group {
                match &setback {
                    None => self.remove_files(prepared, batch, worker),
                    Some(error) => batch.tallies[prepared.action].add_error(error),
                }
            }
            if let Err(error) = database.let_others_write() {
                return Some(Interruption::Stuck(error));
            }
        }
    }

    /// The last step for one piece of content. In a database, its rows are gone already.
    fn remove_files(&self, mut prepared: Prepared, batch: &mut Batch, worker: &mut Worker) {
        let mut receipt = batch.volume.receipt(prepared.positions.clone());
        let tally = &mut batch.tallies[prepared.action];
        if let Err(error) = prepared.content.remove_files(&mut receipt) {
            tally.add_error(&error);
        }
        if self.database.is_some() {
            for portion in 0..prepared.positions.len() {
                receipt.mark_removed(portion);
            }
            // Rows count at their own size, because it is the shrinking that returns them to the disk.
            tally.bytes += receipt.bytes();
        } else {
            tally.bytes += receipt.freed_bytes;
        }
        worker.freed_bytes += receipt.freed_bytes;
        worker.notices.extend(receipt.warnings.iter().map(|warning| Notice::warning(warning.into())));
    }
}

/// Deletes the rows inside the caller's transaction. If anyone has written to the database since they were archived, it
/// first makes sure that the volume has exactly what goes.
fn remove_rows(prepared: &mut Prepared, volume: &mut SealedVolume, may_have_changed: bool) -> Result<()> {
    let receipt = volume.receipt(prepared.positions.clone());
    if may_have_changed {
        prepared.content.recheck()?;
        for (index, entry) in receipt.entries().iter().enumerate() {
            let mut digest = Digest::new(std::io::sink());
            prepared.content.read(index, &mut Sink::new(&mut digest, &entry.session.id))?;
            ensure!(digest.hex() == entry.frame.xxh3, outdated(PassFact::ChangedWhileArchived));
        }
    }
    prepared.content.remove_rows(&receipt)
}
