//! The one way in which content goes: archive a batch, make that durable, check again, and only then remove.
//!
//! A kill leaves a volume without a catalogue, and the next pass asks the agent which of its removals happened.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::ops::Range;

use anyhow::{Context, Result, ensure};

use super::Worker;
use crate::agents::{Removable, Sessions, Source};
use crate::archive::{Digest, Entry, SealedVolume, Sink, VolumeWriter};
use crate::model::units::Size;
use crate::model::{Action, Notice, Outcome, busy, outdated};
use crate::sqlite::{Groups, LARGEST_LIVE_CHANGE, Writer};
use crate::sys;
use crate::sys::progress::Progress;

/// One volume for about this much content.
const BATCH_BYTES: u64 = 64_000_000;
/// Each one that is prepared holds its queries, and its entries are in memory three times.
const BATCH_SESSIONS: usize = 1000;
/// Where sessions are files, each one that is prepared holds descriptors.
const BATCH_FILES: usize = 100;

pub struct Remover<'a> {
    pub source: &'a dyn Source,
    /// Where the source is one.
    pub database: Option<&'a Writer>,
    /// Who knows the pins, where the content is of sessions.
    pub owner: Option<&'a dyn Sessions>,
}

/// Content that is in the volume and not yet removed.
struct Prepared<'a> {
    action: usize,
    positions: Range<usize>,
    content: Box<dyn Removable + 'a>,
}

/// What has come of an action so far.
#[derive(Default)]
struct Tally {
    bytes: u64,
    setback: Option<Outcome>,
}

impl Tally {
    fn note(&mut self, error: &anyhow::Error) {
        self.setback.get_or_insert_with(|| error.into());
    }
}

impl<'a> Remover<'a> {
    /// Carries out and settles the actions.
    pub fn remove(&self, actions: &mut [&mut Action], worker: &mut Worker) {
        // The caller's order is the journal's.
        let mut actions: Vec<&mut Action> = actions.iter_mut().map(|action| &mut **action).collect();
        if self.database.is_none() {
            // Where files refer to each other, ids grow with time, so a fork goes before what it points into.
            actions
                .sort_by_cached_key(|action| action.content().map(|one| (one.change, Reverse(one.session.id.clone()))));
        }
        let (mut progress, mut done) = (Progress::start(&"archiving and removing", actions.len() as u64), 0);
        while done < actions.len() {
            let end = done + self.batch_length(&actions[done..], worker);
            if let Err(error) = self.batch(&mut actions[done..end], worker) {
                // Whoever holds the WAL for one batch holds it for the next.
                let is_stuck = self.database.is_some_and(|database| database.require_small_wal().is_err());
                super::abandon(if is_stuck { &mut actions[done..] } else { &mut actions[done..end] }, &error);
                if is_stuck {
                    return;
                }
            }
            done = end;
            progress.reach(done as u64);
        }
    }

    /// A batch has one kind of change, so that each kind archives what the earlier ones left.
    fn batch_length(&self, actions: &[&mut Action], worker: &Worker) -> usize {
        // The volume takes room on one disk, and the drafts of trimmed files on the other.
        let drafts = actions[0].content().map(|content| &*content.source).filter(|_| self.database.is_none());
        let disks = drafts.into_iter().chain([worker.archive.folder()]).filter(|_| worker.policy.mode.live);
        let spare = disks.flat_map(sys::spare_space).min();
        let (most, mut bytes) = (spare.map_or(BATCH_BYTES, |spare| BATCH_BYTES.min(spare / 2)), 0);
        let fits = |action: &&&mut Action| {
            bytes += self.source.weight(action);
            bytes <= most && action.step.kind() == actions[0].step.kind()
        };
        actions
            .iter()
            .take_while(fits)
            .take(if self.database.is_some() { BATCH_SESSIONS } else { BATCH_FILES })
            .count()
            .max(1)
    }

    fn batch(&self, actions: &mut [&mut Action], worker: &mut Worker) -> Result<()> {
        if let Some(database) = self.database {
            database.require_small_wal()?;
            database.require_spare_space()?;
        }
        let version = self.database.map(Writer::data_version).transpose()?;
        let mut tallies: Vec<Tally> = actions.iter().map(|_| Tally::default()).collect();
        let (mut volume, mut waiting) = self
            .archive(actions, &mut tallies, worker)
            .context("nothing was removed, because it could not be archived")?;
        let pins = self.owner.map(|owner| owner.pins()).unwrap_or_default();
        let rules = &worker.policy.rules;
        let is_pinned =
            |one: &mut Prepared| actions[one.action].content().is_some_and(|it| it.may_be_pinned(&pins, rules));
        for one in waiting.extract_if(.., is_pinned) {
            tallies[one.action].note(&outdated("it may have been pinned since the survey"));
        }
        let size = |one: &Prepared| volume.receipt(one.positions.clone()).bytes();
        let sizes: Vec<u64> = waiting.iter().map(size).collect();
        let mut groups = self.database.map(|database| (database, Groups::of(database, sizes)));
        let (mut waiting, mut done, mut stop, mut is_known) = (VecDeque::from(waiting), 0, None, true);
        while !waiting.is_empty() && stop.is_none() {
            let (count, committed) = match &mut groups {
                None => (1, waiting[0].content.recheck()),
                Some((database, groups)) => {
                    let remove = |at: usize| {
                        remove_rows(&mut waiting[at - done], &mut volume, Some(database.data_version()?) != version)
                    };
                    let Some((group, tried)) = groups.next(remove, || self.source.before_commit()) else { break };
                    // A commit that fails may still have happened. The next pass then finds out from the volume.
                    (group.len(), tried.and_then(|transaction| transaction.commit().inspect_err(|_| is_known = false)))
                }
            };
            done += count;
            for one in waiting.drain(..count) {
                match &committed {
                    Ok(()) => self.remove_files(one, &mut volume, &mut tallies, worker),
                    Err(error) => tallies[one.action].note(error),
                }
            }
            stop = if is_known {
                self.database.and_then(|database| database.let_others_write().err())
            } else {
                committed.err()
            };
        }
        if let Some(error) = &stop {
            waiting.iter().for_each(|one| tallies[one.action].note(error));
        }
        for (action, Tally { bytes, setback }) in actions.iter_mut().zip(tallies) {
            if setback.is_none() && action.step.is_archived() {
                action.bytes = bytes;
            }
            action.outcome = setback.unwrap_or(Outcome::Done);
        }
        if is_known {
            worker.settle_volume(volume);
        }
        stop.map_or(Ok(()), Err)
    }

    fn archive(
        &self,
        actions: &[&mut Action],
        tallies: &mut [Tally],
        worker: &mut Worker,
    ) -> Result<(SealedVolume, Vec<Prepared<'a>>)> {
        if !worker.policy.rules.recovery.no_archive {
            let mut sources: Vec<_> = actions.iter().map(|action| action.step.path()).collect();
            sources.dedup();
            for source in sources {
                sys::require_lasting(sys::Saved::Archive, worker.archive.folder(), &source)?;
            }
        }
        let mut volume = worker.start_volume(actions.iter().map(|action| self.source.weight(action)).sum())?;
        let snapshot = self.database.map(|database| database.connection.unchecked_transaction()).transpose()?;
        let mut prepared = Vec::new();
        for (index, action) in actions.iter().enumerate() {
            for content in self.source.prepare(action).unwrap_or_else(|error| vec![Err(error)]) {
                match content.and_then(|content| Ok((self.write(&*content, action, &mut volume, worker)?, content))) {
                    Ok((positions, content)) => prepared.push(Prepared { action: index, positions, content }),
                    Err(error) => tallies[index].note(&error),
                }
            }
        }
        drop(snapshot);
        Ok((volume.seal()?, prepared))
    }

    fn write(
        &self,
        content: &dyn Removable,
        action: &Action,
        volume: &mut VolumeWriter,
        worker: &Worker,
    ) -> Result<Range<usize>> {
        let (portions, first) = (content.portions(), volume.len());
        if let Some(database) = self.database
            && Size(portions.iter().map(|portion| portion.bytes).sum()) > LARGEST_LIVE_CHANGE
        {
            let why = format!(
                "over {LARGEST_LIVE_CHANGE}, too much for one short transaction while {} runs",
                action.agent.title
            );
            ensure!(!database.is_open_elsewhere()?, busy(why));
        }
        for (index, portion) in portions.into_iter().enumerate() {
            let stays = format!("cannot archive {}, so it stays", portion.session.id);
            let entry = Entry::new(portion, action, worker.home)?;
            volume.add(entry, content.window(index), |sink| content.read(index, sink)).context(stays)?;
        }
        Ok(first..volume.len())
    }

    fn remove_files(&self, mut one: Prepared, volume: &mut SealedVolume, tallies: &mut [Tally], worker: &mut Worker) {
        let (mut receipt, tally) = (volume.receipt(one.positions.clone()), &mut tallies[one.action]);
        if let Err(error) = one.content.remove_files(&mut receipt) {
            tally.note(&error);
        }
        if self.database.is_some() {
            // Rows count at their own size: it is the shrinking that returns them to the disk.
            (0..one.positions.len()).for_each(|portion| receipt.mark_removed(portion));
            tally.bytes += receipt.bytes();
        } else {
            tally.bytes += receipt.freed_bytes;
        }
        worker.freed_bytes += receipt.freed_bytes;
        worker.notices.extend(receipt.warnings.iter().map(|warning| Notice::warning(warning.into())));
    }
}

/// If anyone has written to the database meanwhile, it first makes sure that the volume has exactly what goes.
fn remove_rows(one: &mut Prepared, volume: &mut SealedVolume, may_have_changed: bool) -> Result<()> {
    let receipt = volume.receipt(one.positions.clone());
    if may_have_changed {
        one.content.recheck()?;
        for (index, entry) in receipt.entries().iter().enumerate() {
            let mut digest = Digest::new(std::io::sink());
            one.content.read(index, &mut Sink::new(&mut digest, &entry.session.id))?;
            ensure!(digest.hex() == entry.frame.xxh3, outdated("it changed while it was being archived"));
        }
    }
    one.content.remove_rows(&receipt)
}
