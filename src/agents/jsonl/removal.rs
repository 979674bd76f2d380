//! Trimming and deleting: archive a batch, make that durable, and only then touch the agent's files.

use std::cmp::Reverse;
use std::collections::HashMap;

use anyhow::{Context, Result, ensure};

use super::file::is_packed;
use super::{Cut, Examined, Purpose, Reader, Store, is_deletion, is_unchanged, put_in_place, write_draft};
use crate::apply::{Worker, abandon};
use crate::archive::{Entry, FileHead, Sink, Status, Volume, VolumeWriter};
use crate::error::{Refusal, outdated};
use crate::fs::{Draft, Item, Place};
use crate::plan::{Action, Content};
use crate::progress::Progress;
use crate::survey::Notice;

/// One archive file for about this much. It also bounds the room that the drafts of trimmed transcripts take.
const BATCH_BYTES: u64 = 64_000_000;
/// Each draft holds descriptors.
const BATCH_ACTIONS: usize = 100;
const RECORD_BYTES: u64 = 256 * 1024;

pub fn apply<S: Store>(
    store: &S,
    examined: &HashMap<String, Examined>,
    actions: &mut [&mut Action],
    worker: &mut Worker,
) {
    let mut actions: Vec<&mut Action> = actions.iter_mut().map(|action| &mut **action).collect();
    // Where sessions refer to each other, ids grow with time, so a fork goes before what it points into.
    actions.sort_by_cached_key(|action| action.content().map(|one| (one.change, Reverse(one.session.id.clone()))));
    let mut progress = Progress::start("archiving and removing", actions.len() as u64);
    let (mut done, mut bytes, mut count) = (0, 0, 0);
    let is_same_batch = |last: &&mut Action, _: &&mut Action| {
        let whole = last.content().and_then(|content| examined.get(&content.session.id)).map(|one| one.files.bytes());
        (bytes, count) = (bytes + last.bytes.max(whole.unwrap_or(0)), count + 1);
        let has_room = bytes < BATCH_BYTES && count < BATCH_ACTIONS;
        (bytes, count) = if has_room { (bytes, count) } else { (0, 0) };
        has_room
    };
    for batch in actions.chunk_by_mut(is_same_batch) {
        if let Err(error) = (Batch { store, examined }).apply(batch, worker) {
            abandon(batch, &error.context("nothing was removed, because it could not be archived"));
        }
        done += batch.len() as u64;
        progress.reach(done);
    }
}

struct Batch<'a, S> {
    store: &'a S,
    examined: &'a HashMap<String, Examined>,
}

/// An action that is in the archive and not yet carried out.
enum Prepared<'a> {
    /// The number is the entry's position in the volume.
    Trim(usize, &'a Examined, &'a Item, Draft),
    /// Children before parents.
    Deletion(Vec<(usize, &'a Examined)>),
}

impl<'a, S: Store> Batch<'a, S> {
    fn apply(&self, actions: &mut [&mut Action], worker: &mut Worker) -> Result<()> {
        let whole = |action: &&mut Action| {
            let session = action.content().and_then(|content| self.examined.get(&content.session.id));
            action.bytes.max(session.map_or(0, |session| session.files.bytes()))
        };
        let bytes = actions.iter().map(whole).sum();
        worker.require_room(&self.store.folder().path(), bytes)?;
        let (mut writer, mut prepared) = (worker.start_volume(bytes)?, Vec::new());
        for action in actions {
            let Some(content) = action.content() else { continue };
            match self.prepare(content, &action.reason, &mut writer, worker) {
                Ok(one) => prepared.push((action, one)),
                Err(error) => action.settle(Err(error)),
            }
        }
        let mut volume = writer.finish()?;
        volume.entries.iter_mut().for_each(|entry| entry.status = Status::NotRemoved);
        let pins = self.store.pins();
        for (action, one) in prepared {
            let result = match one {
                _ if action.content().is_some_and(|content| content.may_be_pinned(pins.as_ref().ok())) => {
                    Err(outdated("it may have been pinned since the survey"))
                }
                Prepared::Trim(position, session, transcript, draft) => {
                    self.trim(session, transcript, draft, &mut volume.entries[position])
                }
                Prepared::Deletion(family) => self.delete(&family, &mut volume, worker),
            };
            worker.settle(action, result);
        }
        worker.settle_volume(&volume);
        Ok(())
    }

    fn prepare(
        &self,
        content: &Content,
        reason: &str,
        volume: &mut VolumeWriter,
        worker: &Worker,
    ) -> Result<Prepared<'a>> {
        let entry = |session: &Examined, bytes, usage: &[_]| Entry {
            agent: S::ID.name().into(),
            source: worker.home.shown(&content.source),
            source_identity: crate::fs::identity(&content.source),
            layout: session.layout.into(),
            change: content.change,
            session: session.info.clone(),
            reason: reason.into(),
            bytes,
            usage: usage.to_vec(),
            pending_revert: false,
            status: Status::Removed,
            frame: Default::default(),
        };
        if is_deletion(content.change) {
            let mut family = Vec::new();
            for member in content.descendants.iter().chain([&content.session]) {
                let session = self.unchanged(&member.id)?;
                let entry = entry(session, session.files.bytes(), &session.spent);
                let position = volume.add(entry, |sink| self.archive_whole(session, sink));
                family.push((position.with_context(|| format!("cannot archive {}, so it stays", member.id))?, session));
            }
            return Ok(Prepared::Deletion(family));
        }
        let session = self.unchanged(&content.session.id)?;
        let (transcript, cut) = session.cut().ok_or_else(|| outdated("there is nothing to trim"))?;
        let mut work = || -> Result<Prepared> {
            let draft = write_draft(&transcript.place, transcript, |out| write_kept(transcript, cut, out))?;
            let archive = |sink: &mut Sink| archive_dropped(transcript, cut, &draft, sink);
            Ok(Prepared::Trim(
                volume.add(entry(session, cut.bytes(), &cut.spent), archive)?,
                session,
                transcript,
                draft,
            ))
        };
        work().with_context(|| format!("cannot trim {}, so it stays as it is", transcript.place))
    }

    fn unchanged(&self, id: &str) -> Result<&'a Examined> {
        let session = self.examined.get(id).filter(|session| session.files.all().all(is_unchanged));
        session.ok_or_else(|| outdated("it has been used since the survey"))
    }

    fn archive_whole(&self, session: &Examined, sink: &mut Sink) -> Result<()> {
        session.files.companions.iter().try_for_each(|file| sink.whole_file(file))?;
        for transcript in &session.files.transcripts {
            sink.file_head(&head_of(transcript)?)?;
            archive_bytes(&mut Reader::open(&transcript.place)?, u64::MAX, sink)?;
        }
        self.store.archive_rows(&session.info.id, sink)
    }

    fn trim(&self, session: &Examined, transcript: &Item, draft: Draft, entry: &mut Entry) -> Result<u64> {
        let _claim = self.store.claim(&session.info, &session.files.transcripts, Purpose::Removal)?;
        self.unchanged(&session.info.id)?;
        self.store.release(std::slice::from_ref(transcript), &[])?;
        let replaced = put_in_place(draft, &transcript.place, transcript);
        // An error may have come after the rename.
        if !replaced.as_ref().is_err_and(|error| error.is::<Refusal>() || is_unchanged(transcript)) {
            entry.status = Status::Removed;
        }
        replaced
    }

    fn delete(&self, family: &[(usize, &Examined)], volume: &mut Volume, worker: &mut Worker) -> Result<u64> {
        let ids: Vec<&str> = family.iter().map(|(_, session)| session.info.id.as_str()).collect();
        let claim = |session: &Examined| {
            let claim = self.store.claim(&session.info, &session.files.transcripts, Purpose::Removal)?;
            self.unchanged(&session.info.id).map(|_| claim)
        };
        // The parent's claim is held throughout. There may be more subagents than descriptors.
        let Some(((_, parent), subagents)) = family.split_last() else { return Ok(0) };
        let _parents_claim = claim(parent)?;
        subagents.iter().try_for_each(|(_, subagent)| claim(subagent).map(drop))?;
        let transcripts: Vec<_> = family.iter().flat_map(|(_, session)| session.files.transcripts.clone()).collect();
        self.store.release(&transcripts, &ids)?;
        let mut freed = 0;
        for (position, session) in family {
            let _claim = (session.info.id != parent.info.id).then(|| claim(session)).transpose()?;
            // The transcript goes first, so that a kill leaves no session with parts missing.
            for file in session.files.all().rev() {
                ensure!(is_unchanged(file), outdated("it has been used since the survey"));
                freed += file.place.remove().with_context(|| format!("cannot remove {}", file.place))?;
                volume.entries[*position].status = Status::Removed;
            }
            session.files.folders.iter().for_each(remove_empty_folders);
            let rows = self.store.delete_rows(&session.info.id);
            worker.notices.extend(rows.err().map(|error| Notice::warning((&error).into())));
        }
        Ok(freed)
    }
}

fn head_of(transcript: &Item) -> Result<FileHead> {
    let place = &transcript.place;
    let name = place.relative().to_str().with_context(|| format!("the name of {place} is not UTF-8"))?;
    Ok(FileHead { unpacked: is_packed(place), ..FileHead::new(name.into(), &transcript.stat) })
}

fn write_kept(transcript: &Item, cut: &Cut, out: &mut dyn std::io::Write) -> Result<()> {
    let mut reader = Reader::open(&transcript.place)?;
    for lines in &cut.dropped {
        reader.copy(lines.start, out)?;
        reader.skip(lines.end)?;
    }
    reader.copy(u64::MAX, out)?;
    Ok(())
}

fn archive_dropped(transcript: &Item, cut: &Cut, draft: &Draft, sink: &mut Sink) -> Result<()> {
    let rest = Reader::of(draft.file.try_clone()?, is_packed(&transcript.place))?.beginning(cut.end - cut.bytes())?;
    sink.file_head(&FileHead { rest: Some(rest), ..head_of(transcript)? })?;
    let mut reader = Reader::open(&transcript.place)?;
    for lines in &cut.dropped {
        reader.skip(lines.start)?;
        archive_bytes(&mut reader, lines.end, sink)?;
    }
    Ok(())
}

/// A record that ended inside a character could not be stored as text.
fn archive_bytes(reader: &mut Reader, end: u64, sink: &mut Sink) -> Result<()> {
    let mut record = Vec::new();
    loop {
        let offset = reader.position() - record.len() as u64;
        let has_more = reader.copy(end.min(offset + RECORD_BYTES), &mut record)? && reader.position() < end;
        let starts_character = |byte: &u8| byte & 0xc0 != 0x80;
        let held_back = record.iter().rev().take(4).position(starts_character).filter(|_| has_more);
        let length = record.len() - held_back.map_or(0, |from_end| from_end + 1);
        sink.bytes(offset, &record[..length])?;
        if !has_more {
            return Ok(());
        }
        record.drain(..length);
    }
}

fn remove_empty_folders(folder: &Place) {
    folder.folders().iter().flatten().for_each(|inner| remove_empty_folders(&inner.place));
    folder.remove_if_empty();
}
