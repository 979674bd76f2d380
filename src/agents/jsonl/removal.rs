//! What a trim and a deletion take from a session's files.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};

use super::file::is_packed;
use super::{Cut, Dialect, Examined, Purpose, Reader, Repeats, is_deletion, is_unchanged, put_in_place, write_draft};
use crate::agents::{Removable, RunContext, Source};
use crate::archive::{FileHead, Portion, Receipt, Sink, Window};
use crate::model::{Action, Item, Place, Refusal, outdated};
use crate::sys::AtomicFile;

const RECORD_BYTES: u64 = 256 * 1024;
const USED: &str = "it has been used since the survey";

pub struct Folder<'a, S> {
    pub dialect: &'a S,
    pub examined: &'a HashMap<String, Examined>,
    pub run: RunContext<'a>,
}

impl<S: Dialect> Source for Folder<'_, S> {
    fn prepare(&self, action: &Action) -> Result<Vec<Result<Box<dyn Removable + '_>>>> {
        let (content, dialect) = (action.content().context("it changes no session")?, self.dialect);
        let unchanged =
            |id| self.examined.get(id).filter(|session| session.is_unchanged()).ok_or_else(|| outdated(USED));
        if is_deletion(content.change) {
            let family = content.family().map(|member| unchanged(&member.id)).collect::<Result<_>>()?;
            return Ok(vec![Ok(Box::new(Deletion { lock: self.run.lock, dialect, family, claim: None }))]);
        }
        let session = unchanged(&content.session.id)?;
        let (transcript, cut) = session.cut().ok_or_else(|| outdated("there is nothing to trim"))?;
        self.run.require_room(&content.source, transcript.stat.len)?;
        let window = if is_packed(&transcript.place) { window::<S>([transcript]) } else { Window::USUAL };
        let draft = write_draft(&transcript.place, transcript, window, |out| write_kept(transcript, cut, out))
            .with_context(|| format!("cannot trim {}, so it stays as it is", transcript.place))?;
        Ok(vec![Ok(Box::new(Trimming {
            lock: self.run.lock,
            dialect,
            session,
            transcript,
            cut,
            draft: Some(draft),
            claim: None,
        }))])
    }

    /// A trim writes a draft of all that stays.
    fn weight(&self, action: &Action) -> u64 {
        let session = action.content().and_then(|content| self.examined.get(&content.session.id));
        action.bytes.max(session.map_or(0, |session| session.files.bytes()))
    }
}

impl Examined {
    fn is_unchanged(&self) -> bool {
        self.files.all().all(is_unchanged)
    }

    fn claim<S: Dialect>(&self, dialect: &S) -> Result<S::Claim> {
        let claim = dialect.claim(&self.info, &self.files.transcripts, Purpose::Removal)?;
        ensure!(self.is_unchanged(), outdated(USED));
        Ok(claim)
    }

    fn portion(&self, bytes: u64, usage: &[crate::archive::Spend]) -> Portion {
        Portion { session: self.info.clone(), layout: self.layout, bytes, usage: usage.to_vec(), pending_revert: false }
    }
}

struct Trimming<'a, S: Dialect> {
    lock: &'a crate::sys::HomeLock,
    dialect: &'a S,
    session: &'a Examined,
    transcript: &'a Item,
    cut: &'a Cut,
    /// What stays, until it has taken the transcript's place.
    draft: Option<AtomicFile>,
    claim: Option<S::Claim>,
}

impl<S: Dialect> Removable for Trimming<'_, S> {
    fn portions(&self) -> Vec<Portion> {
        vec![self.session.portion(self.cut.bytes(), &self.cut.spent)]
    }

    fn read(&self, _portion: usize, sink: &mut Sink) -> Result<()> {
        let Self { transcript, cut, .. } = self;
        let kept = self.draft.as_ref().context("it has been trimmed")?.file.try_clone()?;
        let rest = Reader::of(kept, is_packed(&transcript.place))?.beginning(cut.end - cut.bytes())?;
        let mut head = head_of(transcript)?;
        head.rest = Some(rest);
        sink.file_head(&head)?;
        let mut reader = Reader::open(&transcript.place)?;
        for lines in &cut.dropped {
            reader.skip(lines.start)?;
            archive_bytes(&mut reader, lines.end, sink)?;
        }
        Ok(())
    }

    fn recheck(&mut self) -> Result<()> {
        self.claim = Some(self.session.claim(self.dialect)?);
        self.dialect
            .register()
            .map_or(Ok(()), |register| register.release(self.lock, std::slice::from_ref(self.transcript), &[]))
    }

    fn remove_files(&mut self, receipt: &mut Receipt) -> Result<()> {
        let draft = self.draft.take().context("it has been trimmed")?;
        let replaced = put_in_place(draft, &self.transcript.place, self.transcript);
        // An error may have come after the rename.
        if !replaced.as_ref().is_err_and(|error| Refusal::behind(error).is_some() || is_unchanged(self.transcript)) {
            receipt.mark_removed(0);
        }
        receipt.freed_bytes += replaced?;
        Ok(())
    }
}

struct Deletion<'a, S: Dialect> {
    lock: &'a crate::sys::HomeLock,
    dialect: &'a S,
    /// Children before parents.
    family: Vec<&'a Examined>,
    /// Only the parent's is held throughout: there may be more subagents than descriptors.
    claim: Option<S::Claim>,
}

impl<S: Dialect> Removable for Deletion<'_, S> {
    fn portions(&self) -> Vec<Portion> {
        self.family.iter().map(|session| session.portion(session.files.bytes(), &session.spent)).collect()
    }

    fn window(&self, portion: usize) -> Window {
        window::<S>(&self.family[portion].files.transcripts)
    }

    fn read(&self, portion: usize, sink: &mut Sink) -> Result<()> {
        let Examined { files, info, .. } = self.family[portion];
        files.companions.iter().try_for_each(|file| sink.whole_file(file))?;
        for transcript in &files.transcripts {
            sink.file_head(&head_of(transcript)?)?;
            archive_bytes(&mut Reader::open(&transcript.place)?, u64::MAX, sink)?;
        }
        self.dialect.register().map_or(Ok(()), |register| register.archive_rows(&info.id, sink))
    }

    fn recheck(&mut self) -> Result<()> {
        let Some((parent, subagents)) = self.family.split_last() else { return Ok(()) };
        self.claim = Some(parent.claim(self.dialect)?);
        subagents.iter().try_for_each(|subagent| subagent.claim(self.dialect).map(drop))?;
        let ids: Vec<&str> = self.family.iter().map(|session| session.info.id.as_str()).collect();
        let transcripts: Vec<_> = self.family.iter().flat_map(|session| session.files.transcripts.clone()).collect();
        self.dialect.register().map_or(Ok(()), |register| register.release(self.lock, &transcripts, &ids))
    }

    fn remove_files(&mut self, receipt: &mut Receipt) -> Result<()> {
        for (portion, session) in self.family.iter().enumerate() {
            let is_subagent = portion + 1 < self.family.len();
            let _claim = is_subagent.then(|| session.claim(self.dialect)).transpose()?;
            // The transcript goes first, so that a kill leaves no session with parts missing.
            for file in session.files.all().rev() {
                ensure!(is_unchanged(file), outdated(USED));
                receipt.freed_bytes += file.place.remove().with_context(|| format!("cannot remove {}", file.place))?;
                receipt.mark_removed(portion);
            }
            session.files.folders.iter().for_each(remove_empty_folders);
            if let Some(register) = self.dialect.register() {
                receipt.warnings.extend(register.delete_rows(self.lock, &session.info.id).err());
            }
        }
        Ok(())
    }
}

/// A transcript that cannot be read fails in the next step, which says so.
fn window<'a, S: Dialect>(transcripts: impl IntoIterator<Item = &'a Item>) -> Window {
    let repeats = transcripts.into_iter().filter(|_| S::REPEATS_IMAGES).filter_map(|it| Repeats::in_file(it).ok());
    repeats.map(|repeats| repeats.window).max().unwrap_or_default()
}

fn head_of(transcript: &Item) -> Result<FileHead> {
    let place = &transcript.place;
    let mut head = FileHead::of(place, &place.open()?)?;
    head.unpacked = is_packed(place);
    // The entry describes the transcript as it was examined.
    head.size = transcript.stat.len;
    head.modified = transcript.stat.modified;
    Ok(head)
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
