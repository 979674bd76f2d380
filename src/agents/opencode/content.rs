//! Removing content: archive a batch, make that durable, and only then change the database.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Context, Result, ensure};

use super::database::Db;
use super::imported::OldCopies;
use super::legacy::{self, Legacy};
use super::removal::{Edit, Removal};
use super::{OpenCode, events, sessions, snapshots};
use crate::apply::database::{Owner, explained};
use crate::apply::{Worker, abandon};
use crate::archive::{Digest, Entry, Sink, Status, Volume, VolumeWriter};
use crate::error::{busy, outdated};
use crate::plan::{Action, Change, Content, Outcome, Step, Work};
use crate::progress::Progress;
use crate::sqlite::{Access, Sweep, Transaction, Writer};
use crate::survey::{Notice, SessionInfo};
use crate::units::Size;

/// One archive file, and offline one transaction, for about this much content.
const BATCH_BYTES: u64 = 64_000_000;
/// What can be checked and deleted in one transaction without making the agent wait noticeably.
pub const LARGEST_LIVE_CHANGE: Size = Size(32_000_000);

impl Owner for OpenCode {
    fn recognise(&self, writer: &Writer) -> Result<Option<Sweep>> {
        events::redundant(&Db::recognise(&writer.connection)?)
    }

    fn change_sessions(&self, writer: &Writer, actions: &mut [&mut Action], worker: &mut Worker) {
        let changed = (|| {
            let (db, legacy) = (&Db::recognise(&writer.connection)?, &Legacy::list(&self.data)?);
            // What goes with a session, and when it was last used, are looked up in these.
            writer.require_sound_indexes(&Vec::from_iter(
                db.generations.iter().flat_map(|one| [one.sessions, one.messages]),
            ))?;
            let surgery = Surgery { agent: self, writer, db, legacy, identity: crate::fs::identity(writer.path()) };
            match actions[0].step.clone() {
                Step::Database(_, Work::DisarmUndo { spared }) => surgery.disarm_undo(actions[0], &spared, worker)?,
                _ => surgery.in_batches(actions, worker),
            }
            Ok(())
        })();
        if let Err(error) = changed {
            abandon(actions, &explained(error, writer.path()));
        }
    }
}

struct Surgery<'a> {
    agent: &'a OpenCode,
    writer: &'a Writer,
    db: &'a Db<'a>,
    legacy: &'a Legacy,
    identity: Option<String>,
}

/// An action that is in the archive and not yet carried out.
struct Prepared<'a> {
    action: usize,
    content: Content,
    /// With each one's position in the volume.
    removals: Vec<(usize, Removal<'a>)>,
}

impl<'a> Surgery<'a> {
    /// One action for the whole database, carried out as one for each session.
    fn disarm_undo(&self, whole: &mut Action, spared: &[String], worker: &mut Worker) -> Result<()> {
        let action_for = |session| {
            let content = Content {
                change: Change::DisarmUndo,
                source: whole.step.path(),
                session,
                descendants: Vec::new(),
                is_chosen: true,
            };
            Action { step: Step::Content(Box::new(content)), ..whole.clone() }
        };
        let mut actions: Vec<Action> =
            snapshots::armed_sessions(self.db, spared)?.into_iter().map(action_for).collect();
        self.in_batches(&mut actions.iter_mut().collect::<Vec<_>>(), worker);
        whole.outcome = actions
            .into_iter()
            .map(|action| action.outcome)
            .find(|outcome| *outcome != Outcome::Done)
            .unwrap_or(Outcome::Done);
        Ok(())
    }

    /// A batch has one kind of change, so that each kind archives what the earlier ones left.
    fn in_batches(&self, actions: &mut [&mut Action], worker: &mut Worker) {
        let mut progress = Progress::start("archiving and removing", actions.len() as u64);
        let (mut done, mut bytes, most) = (0, 0, worker.room_for_a_batch(BATCH_BYTES));
        let is_same_batch = |a: &&mut Action, b: &&mut Action| {
            bytes += a.bytes;
            let is_same = a.step.kind() == b.step.kind() && bytes + b.bytes <= most;
            bytes *= u64::from(is_same);
            is_same
        };
        let mut stop = None;
        for batch in actions.chunk_by_mut(is_same_batch) {
            if let Some(error) = stop.take().or_else(|| self.batch(batch, worker).err()) {
                abandon(batch, &error);
                // Whoever is in the way of one batch is in the way of the next.
                stop = Some(error).filter(|_| self.writer.require_foldable_wal().is_err());
            }
            done += batch.len() as u64;
            progress.reach(done);
        }
    }

    fn batch(&self, actions: &mut [&mut Action], worker: &mut Worker) -> Result<()> {
        self.writer.require_foldable_wal()?;
        let version = self.writer.data_version()?;
        let (mut volume, prepared) =
            self.archive(actions, worker).context("nothing was removed, because it could not be archived")?;
        volume.entries.iter_mut().for_each(|entry| entry.status = Status::NotRemoved);
        let pins = self.agent.pins();
        let (pinned, prepared): (Vec<_>, Vec<_>) =
            prepared.into_iter().partition(|one| one.content.may_be_pinned(pins.as_ref().ok()));
        for one in pinned {
            actions[one.action].settle(Err(outdated("it may have been pinned since the survey")));
        }
        let a_transaction = if self.writer.access == Access::Guest { 1 } else { prepared.len().max(1) };
        for group in prepared.chunks(a_transaction) {
            match self.change_rows(group, &volume, version, worker) {
                // A commit that fails may still have happened. The volume then stays unsettled, for the next pass.
                Ok(transaction) => transaction.commit()?,
                Err(error) => {
                    group.iter().for_each(|one| actions[one.action].outcome = Outcome::from(&error));
                    continue;
                }
            }
            for one in group {
                let mut bytes = 0;
                for (position, removal) in &one.removals {
                    volume.entries[*position].status = Status::Removed;
                    bytes += volume.entries[*position].bytes;
                    remove_files(removal, worker);
                }
                actions[one.action].settle(Ok(bytes));
            }
            if let Err(error) = self.writer.make_way() {
                worker.settle_volume(&volume);
                return Err(error);
            }
        }
        worker.settle_volume(&volume);
        Ok(())
    }

    fn archive(&self, actions: &mut [&mut Action], worker: &mut Worker) -> Result<(Volume, Vec<Prepared<'a>>)> {
        let mut volume = worker.start_volume(actions.iter().map(|action| action.bytes).sum())?;
        let snapshot = self.writer.connection.unchecked_transaction()?;
        let mut prepared = Vec::new();
        for (index, action) in actions.iter_mut().enumerate() {
            let Some(content) = action.content().cloned() else { continue };
            match self.archive_one(&content, &action.reason, &mut volume, worker) {
                Ok(removals) => prepared.push(Prepared { action: index, content, removals }),
                Err(error) => action.settle(Err(error)),
            }
        }
        drop(snapshot);
        Ok((volume.finish()?, prepared))
    }

    fn archive_one(
        &self,
        content: &Content,
        reason: &str,
        volume: &mut VolumeWriter,
        worker: &Worker,
    ) -> Result<Vec<(usize, Removal<'a>)>> {
        let mut measured = Vec::new();
        for session in self.check(content)? {
            let removal = self.removal(content.change, &session.id, worker)?;
            measured.push((removal.measure()?.bytes, session, removal));
        }
        let bytes: u64 = measured.iter().map(|(bytes, ..)| bytes).sum();
        let is_too_large = bytes > LARGEST_LIVE_CHANGE.0 && self.writer.has_company()?;
        ensure!(
            !is_too_large,
            busy(format!("over {LARGEST_LIVE_CHANGE}, too much for one short transaction while OpenCode runs"))
        );
        let mut removals = Vec::new();
        for (bytes, session, removal) in measured.into_iter().filter(|(bytes, ..)| *bytes > 0) {
            // The cost of an old copy is still on record in the new one.
            let counted_in = self.db.generation_of(&session.id)?.filter(|_| content.change != Change::DropImported);
            let mut pending_revert = false;
            for generation in self.db.generations.iter().filter(|_| content.change == Change::DeleteSession) {
                pending_revert |= self.db.has_pending_revert(generation, &session.id)?;
            }
            let entry = Entry {
                agent: crate::agents::AgentId::Opencode.name().into(),
                source: worker.home.shown(&content.source),
                source_identity: self.identity.clone(),
                layout: self.db.name().into(),
                pending_revert,
                change: content.change,
                reason: reason.into(),
                usage: counted_in.map(|generation| removal.usage(generation)).transpose()?.unwrap_or_default(),
                session,
                bytes,
                status: Status::Removed,
                frame: Default::default(),
            };
            removals.push((volume.add(entry, |sink| removal.write(sink))?, removal));
        }
        Ok(removals)
    }

    /// Makes the changes in a transaction that the caller commits. If anyone has written since `version`, it
    /// first makes sure that the archive still has exactly what is about to go.
    fn change_rows(
        &self,
        group: &[Prepared],
        volume: &Volume,
        version: i64,
        worker: &Worker,
    ) -> Result<Transaction<'a>> {
        self.writer.transaction(|| self.change_rows_now(group, volume, version, worker))
    }

    fn change_rows_now(&self, group: &[Prepared], volume: &Volume, version: i64, worker: &Worker) -> Result<()> {
        let mut shared = BTreeSet::new();
        for one in group {
            if self.writer.data_version()? != version {
                self.check(&one.content)?;
                for entry in one.removals.iter().map(|(position, _)| &volume.entries[*position]) {
                    let mut digest = Digest::new(std::io::sink());
                    self.removal(entry.change, &entry.session.id, worker)?
                        .write(&mut Sink::new(&mut digest, &entry.session.id))?;
                    ensure!(digest.hex() == entry.frame.xxh3, outdated("it changed while it was being archived"));
                }
            }
            for (_, removal) in &one.removals {
                shared.extend(removal.carry_out()?);
            }
        }
        shared.iter().try_for_each(|row| row.delete_if_unused(self.db, self.writer.access == Access::Exclusive))
    }

    /// The action's sessions as they are now, if that is still what the plan saw.
    fn check(&self, content: &Content) -> Result<Vec<SessionInfo>> {
        if content.change == Change::RemoveOrphanEvents {
            ensure!(events::are_orphans(self.db, &content.session.id)?, outdated("its session is back"));
            return Ok(vec![content.session.clone()]);
        }
        let planned = || content.descendants.iter().chain([&content.session]);
        let family: HashSet<&String> = planned().map(|session| &session.id).collect();
        let check_one = |planned: &SessionInfo| {
            let now = sessions::info(self.db, &planned.id)?.ok_or_else(|| outdated("it is gone already"))?;
            ensure!(
                now.last_active <= planned.last_active && now.title == planned.title,
                outdated("it has been used since the survey")
            );
            if content.change == Change::DeleteSession {
                ensure!(
                    sessions::children(self.db, &now.id)?.iter().all(|child| family.contains(child)),
                    outdated("it has a new subagent")
                );
                if let Some(why) = sessions::holds(self.db, Some(&now.id))?.into_values().find(|_| !content.is_chosen) {
                    return Err(outdated(why));
                }
            }
            Ok(now)
        };
        planned().map(check_one).collect()
    }

    fn removal(&self, change: Change, session: &str, worker: &Worker) -> Result<Removal<'a>> {
        let (db, data) = (self.db, &self.agent.data);
        Ok(match change {
            Change::RemoveOrphanEvents => Removal::orphan_events(db, session)?,
            Change::TrimSession => Removal::trim(db, session, &db.generations, true)?,
            Change::DropImported => OldCopies::of(db, data, self.legacy, session)?.removal,
            Change::DisarmUndo => Removal::of_edits(db, session, vec![Edit::undo_lists()]),
            Change::RemoveMedia => anyhow::bail!("OpenCode keeps no media"),
            Change::DeleteSession => {
                let mut removal = Removal::whole(db, session)?;
                removal.files.extend(legacy::diff_file(data, session)?);
                removal.files.extend(self.legacy.session(data, session)?.unwrap_or_default().into_files());
                removal
            }
            Change::StripDiffs => {
                let limit = worker.policy.max_diff_size.context("no limit for patches is set")?;
                let mut removal = Removal::of_edits(db, session, Edit::diffs_over(db, limit)?);
                removal.files.extend(legacy::diff_file(data, session)?.filter(|file| file.stat.len > limit.0));
                removal
            }
        })
    }
}

/// The rows are gone by now, so a file that stays is only a warning. One that has changed since is not ours to take.
fn remove_files(removal: &Removal, worker: &mut Worker) {
    for file in &removal.files {
        let is_as_archived = file.place.item().is_ok_and(|now| {
            now.is_some_and(|now| (now.stat.len, now.stat.modified) == (file.stat.len, file.stat.modified))
        });
        match is_as_archived.then(|| file.place.remove().with_context(|| format!("cannot remove {}", file.place))) {
            Some(Ok(bytes)) => worker.freed_bytes += bytes,
            Some(Err(error)) => worker.notices.push(Notice::warning((&error).into())),
            None => {}
        }
        // Only legacy JSON has a folder for each session and message.
        if file.place.relative().components().count() > 3 {
            file.place.folder_above().remove_if_empty();
        }
    }
}
