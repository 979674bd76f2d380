//! Trims and deletes sessions. The engine calls the steps of [`Removable`] in order, and writes the archive.

use std::collections::HashMap;
use std::io::Write;

use anyhow::{Context, Result, bail, ensure};

use super::facts::JsonlFact;
use super::reader::{Encoding, is_compressed};
use super::trim::Cut;
use super::{Dialect, ExaminedSession, Purpose, Reader, Repeats, is_unchanged, put_in_place, write_replacement};
use crate::agents::{Removable, RunContext, Source};
use crate::archive::{FileHead, Portion, Receipt, Sink, Spend, Window};
use crate::model::{Action, Change, Content, Failure, Item, Place, Reason, Refusal, outdated};
use crate::sys::{AtomicFile, HomeLock};

/// The most bytes of a transcript that go into one record of the archive.
const RECORD_BYTES: u64 = 256 * 1024;
const LONGEST_UTF8_CHARACTER: usize = 4;

/// An agent's folder, as a source that content is removed from.
pub struct SessionFolder<'a, D> {
    pub dialect: &'a D,
    /// The sessions as the survey found them, by id.
    pub examined: &'a HashMap<String, ExaminedSession>,
    pub run: RunContext<'a>,
}

impl<D: Dialect> Source for SessionFolder<'_, D> {
    fn prepare(&self, action: &Action) -> Result<Vec<Result<Box<dyn Removable + '_>>>> {
        let content = action.content().context("it changes no session")?;
        let removable: Box<dyn Removable> = if content.change == Change::DeleteSession {
            Box::new(self.prepare_deletion(content)?)
        } else {
            Box::new(self.prepare_trim(content)?)
        };
        Ok(vec![Ok(removable)])
    }

    /// A trim writes all lines that stay to a temporary file, so up to the whole session is on the disk twice.
    fn weight(&self, action: &Action) -> u64 {
        let session = action.content().and_then(|content| self.examined.get(&content.session.id));
        match session {
            Some(session) => action.bytes.max(session.files.bytes()),
            None => action.bytes,
        }
    }
}

impl<D: Dialect> SessionFolder<'_, D> {
    /// The session as the survey found it. Fails as outdated if its files have changed since.
    fn unchanged_session(&self, id: &str) -> Result<&ExaminedSession> {
        match self.examined.get(id) {
            Some(session) if session.is_unchanged() => Ok(session),
            _ => bail!(outdated(JsonlFact::UsedSinceSurvey)),
        }
    }

    fn prepare_deletion(&self, content: &Content) -> Result<Deletion<'_, D>> {
        let mut family = Vec::new();
        for member in content.family() {
            family.push(self.unchanged_session(&member.id)?);
        }
        Ok(Deletion { home_lock: self.run.lock, dialect: self.dialect, family, parent_lock: None })
    }

    /// Writes the lines that stay to a temporary file.
    fn prepare_trim(&self, content: &Content) -> Result<Trimming<'_, D>> {
        let session = self.unchanged_session(&content.session.id)?;
        let Some((transcript, cut)) = session.cut() else {
            bail!(outdated(JsonlFact::NothingToTrim));
        };
        self.run.require_room(&content.source, transcript.stat.len)?;
        let window = if is_compressed(&transcript.place) {
            compression_window::<D>(std::slice::from_ref(transcript))
        } else {
            Window::USUAL
        };
        let replacement =
            write_replacement(&transcript.place, transcript, window, |out| write_kept_lines(transcript, cut, out))
                .with_context(|| Reason::from(JsonlFact::TrimFailed { transcript: transcript.place.clone() }))?;
        Ok(Trimming {
            home_lock: self.run.lock,
            dialect: self.dialect,
            session,
            transcript,
            cut,
            replacement: Some(replacement),
            session_lock: None,
        })
    }
}

/// Locks the session, and then checks that it has not changed since the survey.
fn lock_unchanged<D: Dialect>(dialect: &D, session: &ExaminedSession) -> Result<D::SessionLock> {
    let lock = dialect.lock_session(&session.info, &session.files.transcripts, Purpose::Removal)?;
    ensure!(session.is_unchanged(), outdated(JsonlFact::UsedSinceSurvey));
    Ok(lock)
}

fn portion_of(session: &ExaminedSession, bytes: u64, usage: &[Spend]) -> Portion {
    Portion {
        session: session.info.clone(),
        layout: session.layout,
        bytes,
        usage: usage.to_vec(),
        pending_revert: false,
    }
}

/// The removal of the compacted lines from one transcript.
struct Trimming<'a, D: Dialect> {
    home_lock: &'a HomeLock,
    dialect: &'a D,
    session: &'a ExaminedSession,
    transcript: &'a Item,
    cut: &'a Cut,
    /// The temporary file with the lines that stay. It is `None` once it has replaced the transcript.
    replacement: Option<AtomicFile>,
    /// This is held from the recheck on.
    session_lock: Option<D::SessionLock>,
}

impl<D: Dialect> Removable for Trimming<'_, D> {
    fn portions(&self) -> Vec<Portion> {
        vec![portion_of(self.session, self.cut.bytes(), &self.cut.spent)]
    }

    fn read(&self, _portion: usize, sink: &mut Sink) -> Result<()> {
        // The entry gets a hash of what stays up to the compaction. A restore recognises the transcript by that hash,
        // even after the agent has appended to it.
        let replacement = self.replacement.as_ref().context("it has been trimmed")?;
        let kept_lines = Reader::from_file(replacement.file.try_clone()?, Encoding::of(&self.transcript.place))?;
        let rest = kept_lines.beginning(self.cut.compaction_end - self.cut.bytes())?;
        let mut head = head_of(self.transcript)?;
        head.rest = Some(rest);
        sink.file_head(&head)?;

        let mut reader = Reader::open(&self.transcript.place)?;
        for lines in &self.cut.dropped {
            reader.skip_until(lines.start)?;
            archive_bytes(&mut reader, lines.end, sink)?;
        }
        Ok(())
    }

    fn recheck(&mut self) -> Result<()> {
        self.session_lock = Some(lock_unchanged(self.dialect, self.session)?);
        if let Some(catalog) = self.dialect.catalog() {
            catalog.before_change(self.home_lock, std::slice::from_ref(self.transcript), &[])?;
        }
        Ok(())
    }

    fn remove_files(&mut self, receipt: &mut Receipt) -> Result<()> {
        let replacement = self.replacement.take().context("it has been trimmed")?;
        match put_in_place(replacement, &self.transcript.place, self.transcript) {
            Ok(freed_bytes) => {
                receipt.mark_removed(0);
                receipt.freed_bytes += freed_bytes;
                Ok(())
            }
            Err(error) => {
                // If the error came after the rename, the lines are gone, and the archive has to keep them.
                let is_refusal = Refusal::behind(&error).is_some();
                if !is_refusal && !is_unchanged(self.transcript) {
                    receipt.mark_removed(0);
                }
                Err(error)
            }
        }
    }
}

/// The deletion of a session together with its subagents.
struct Deletion<'a, D: Dialect> {
    home_lock: &'a HomeLock,
    dialect: &'a D,
    /// The sessions, with children before their parents.
    family: Vec<&'a ExaminedSession>,
    /// The lock of the topmost session, which is held from the recheck on. The subagents are locked one at a time,
    /// because there may be more of them than file descriptors.
    parent_lock: Option<D::SessionLock>,
}

impl<D: Dialect> Removable for Deletion<'_, D> {
    fn portions(&self) -> Vec<Portion> {
        self.family.iter().map(|session| portion_of(session, session.files.bytes(), &session.spent)).collect()
    }

    fn window(&self, portion: usize) -> Window {
        compression_window::<D>(&self.family[portion].files.transcripts)
    }

    fn read(&self, portion: usize, sink: &mut Sink) -> Result<()> {
        let session = self.family[portion];
        for file in &session.files.companions {
            sink.whole_file(file)?;
        }
        for transcript in &session.files.transcripts {
            sink.file_head(&head_of(transcript)?)?;
            let mut reader = Reader::open(&transcript.place)?;
            archive_bytes(&mut reader, u64::MAX, sink)?;
        }
        if let Some(catalog) = self.dialect.catalog() {
            catalog.archive_rows(&session.info.id, sink)?;
        }
        Ok(())
    }

    fn recheck(&mut self) -> Result<()> {
        let Some((parent, subagents)) = self.family.split_last() else { return Ok(()) };
        self.parent_lock = Some(lock_unchanged(self.dialect, parent)?);
        for subagent in subagents {
            // This lock is released at once, and taken again when the subagent's files are removed.
            lock_unchanged(self.dialect, subagent)?;
        }
        if let Some(catalog) = self.dialect.catalog() {
            let ids: Vec<&str> = self.family.iter().map(|session| session.info.id.as_str()).collect();
            let transcripts: Vec<_> =
                self.family.iter().flat_map(|session| session.files.transcripts.clone()).collect();
            catalog.before_change(self.home_lock, &transcripts, &ids)?;
        }
        Ok(())
    }

    fn remove_files(&mut self, receipt: &mut Receipt) -> Result<()> {
        for (portion, session) in self.family.iter().enumerate() {
            let is_subagent = portion + 1 < self.family.len();
            let _subagent_lock = if is_subagent { Some(lock_unchanged(self.dialect, session)?) } else { None };
            // The transcripts are removed first, so that a kill never leaves a session with parts missing.
            for file in session.files.all().rev() {
                ensure!(is_unchanged(file), outdated(JsonlFact::UsedSinceSurvey));
                receipt.freed_bytes += file.place.remove().with_context(|| Failure::to_remove(&file.place))?;
                receipt.mark_removed(portion);
            }
            for folder in &session.files.folders {
                remove_empty_folders(folder);
            }
            if let Some(catalog) = self.dialect.catalog()
                && let Err(error) = catalog.delete_rows(self.home_lock, &session.info.id)
            {
                receipt.warnings.push(error);
            }
        }
        Ok(())
    }
}

/// The compression window that is wide enough for the repeated images in all of these transcripts.
fn compression_window<D: Dialect>(transcripts: &[Item]) -> Window {
    if !D::REPEATS_IMAGES {
        return Window::default();
    }
    // A transcript that cannot be read is ignored here. It fails again in the next step, which reports the error.
    let repeats = transcripts.iter().filter_map(|transcript| Repeats::in_file(transcript).ok());
    repeats.map(|repeats| repeats.window).max().unwrap_or_default()
}

/// The record that introduces a transcript in the archive.
fn head_of(transcript: &Item) -> Result<FileHead> {
    let place = &transcript.place;
    let mut head = FileHead::of(place, &place.open()?)?;
    head.unpacked = is_compressed(place);
    // The entry describes the transcript as it was examined.
    head.size = transcript.stat.len;
    head.modified = transcript.stat.modified;
    Ok(head)
}

fn write_kept_lines(transcript: &Item, cut: &Cut, out: &mut dyn Write) -> Result<()> {
    let mut reader = Reader::open(&transcript.place)?;
    for lines in &cut.dropped {
        reader.copy_until(lines.start, out)?;
        reader.skip_until(lines.end)?;
    }
    reader.copy_rest(out)?;
    Ok(())
}

/// Archives the bytes from the reader's position up to `end`, in records of limited size.
fn archive_bytes(reader: &mut Reader, end: u64, sink: &mut Sink) -> Result<()> {
    let mut record = Vec::new();
    loop {
        let offset = reader.position() - record.len() as u64;
        let is_filled = reader.copy_until(end.min(offset + RECORD_BYTES), &mut record)?;
        let has_more = is_filled && reader.position() < end;
        if !has_more {
            sink.bytes(offset, &record)?;
            return Ok(());
        }
        // A record that ended inside a character could not be stored as text. The last character may be incomplete,
        // so it is moved to the next record.
        let length = start_of_last_character(&record).unwrap_or(record.len());
        sink.bytes(offset, &record[..length])?;
        record.drain(..length);
    }
}

/// Returns `None` if the bytes do not end in UTF-8.
fn start_of_last_character(bytes: &[u8]) -> Option<usize> {
    let is_continuation = |byte: u8| byte & 0b1100_0000 == 0b1000_0000;
    let earliest = bytes.len().saturating_sub(LONGEST_UTF8_CHARACTER);
    (earliest..bytes.len()).rfind(|index| !is_continuation(bytes[*index]))
}

/// Removes the folder and those below it, as far as they hold no files.
fn remove_empty_folders(folder: &Place) {
    for subfolder in folder.folders().unwrap_or_default() {
        remove_empty_folders(&subfolder.place);
    }
    folder.remove_if_empty();
}
