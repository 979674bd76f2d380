//! Restores sessions from the archive. Deleted files are written again, and trimmed lines are put back between the
//! lines that stayed.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::facts::{JsonlFact, Mismatch};
use super::reader::Encoding;
use super::writing::TranscriptWriter;
use super::{COMPRESSED_SUFFIX, Dialect, Purpose, Reader, put_in_place, write_replacement};
use crate::agents::{Restored, RunContext};
use crate::archive::{Archived, FileHead, Record, Window};
use crate::model::{Change, Failure, Item, Place, Problem, Refusal, busy};
use crate::sys::{self, AtomicFile};

/// A compressed transcript of at most this size has no image to repeat.
const TOO_SMALL_FOR_IMAGES: u64 = 64 * 1024;
/// The mode of the agent's folder, if a restore has to create it.
const PRIVATE_FOLDER_MODE: u32 = 0o700;

/// Undoes the archive entries of one session, which come newest first.
pub fn restore_session(dialect: &impl Dialect, entries: &[Archived], run: RunContext) -> Restored {
    // Older entries whose content has expired are skipped. The newest is always tried, and fails if it has expired.
    let mut to_undo = vec![&entries[0]];
    to_undo.extend(entries[1..].iter().filter(|older| older.content.is_some()));

    let mut warnings = Vec::new();
    for (index, entry) in to_undo.iter().enumerate() {
        match undo(dialect, entry, run) {
            Ok(more_warnings) => warnings.extend(more_warnings),
            Err(error) => {
                // Each entry is undone in a step of its own, so a restore that was killed may have undone some of them.
                // If this entry or an older one is back in place, a mismatch only shows that this step is done.
                let is_already_undone = error.is::<Mismatch>()
                    && to_undo[index..].iter().any(|entry| is_in_place(dialect, entry).unwrap_or(false));
                // A trimmed transcript is gone, but an earlier deletion has it. The read-back tells what that lacks.
                let is_replaced = matches!(error.downcast_ref(), Some(Mismatch::RestIsGone { .. }))
                    && to_undo[index..].iter().any(|entry| entry.change == Change::DeleteSession);
                if !is_already_undone && !is_replaced {
                    return Err(with_hint_for_mismatch(error, entry));
                }
            }
        }
    }
    Ok(warnings)
}

fn undo(dialect: &impl Dialect, entry: &Archived, run: RunContext) -> Restored {
    if entry.change == Change::DeleteSession {
        return undo_deletion(dialect, entry, run);
    }
    undo_trim(dialect, entry, run)?;
    Ok(Vec::new())
}

/// If the error is a [`Mismatch`], adds a hint on how to read the archived content all the same.
fn with_hint_for_mismatch(error: anyhow::Error, entry: &Archived) -> anyhow::Error {
    match error.downcast::<Mismatch>() {
        Ok(mismatch) => {
            let session = entry.session.id.clone();
            let agent = entry.agent.clone();
            Problem::of(JsonlFact::CannotRestore { mismatch, session, agent }).into()
        }
        Err(other) => other,
    }
}

/// Where an archived file belongs. Only the session folders are accepted, because an archive may have come from
/// elsewhere and must not be able to write to the agent's settings.
fn place_of<D: Dialect>(dialect: &D, head: &FileHead) -> Result<Place> {
    let is_in_session_folder = D::SESSION_FOLDERS.iter().any(|folder| Path::new(&head.file).starts_with(folder));
    ensure!(is_in_session_folder, Problem::of(JsonlFact::FileOutsideSessions { file: head.file.clone() }));
    Ok(dialect.folder().join(&head.file))
}

/// Whether an archived file consists of JSON lines. Only transcripts are decompressed for the archive.
pub(super) fn is_transcript(head: &FileHead) -> bool {
    head.unpacked || head.file.ends_with(".jsonl")
}

/// Whether each file of the entry exists and has the archived bytes at their original positions.
pub fn is_in_place(dialect: &impl Dialect, entry: &Archived) -> Result<bool> {
    let mut is_in_place = true;
    let mut current_file = None;
    entry.read(|record| {
        if !is_in_place {
            return Ok(());
        }
        match record {
            Record::File(head) => {
                current_file = ExistingFile::find(dialect, &head)?;
                is_in_place = current_file.is_some();
            }
            Record::Bytes { offset, bytes } => match &mut current_file {
                Some(file) => is_in_place = file.has_bytes_at(offset, &bytes)?,
                None => is_in_place = false,
            },
            Record::Row(_) => {}
        }
        Ok(())
    })?;
    Ok(is_in_place)
}

/// The file that the agent has now in the place of an archived one.
pub(super) struct ExistingFile {
    pub item: Item,
    reader: Reader,
}

impl ExistingFile {
    pub fn find(dialect: &impl Dialect, head: &FileHead) -> Result<Option<Self>> {
        let place = place_of(dialect, head)?;
        let mut found = place.item()?;
        // The agent may have moved or compressed a transcript.
        if found.is_none()
            && is_transcript(head)
            && let Some(catalog) = dialect.catalog()
        {
            found = catalog.find(&place)?;
        }
        let Some(item) = found else { return Ok(None) };

        let file = item.place.open().with_context(|| Failure::to_read(&item.place))?;
        // Other files are archived byte for byte, whatever their names end with.
        let encoding = if is_transcript(head) { Encoding::of(&item.place) } else { Encoding::Plain };
        let reader = Reader::from_file(file, encoding)?;
        Ok(Some(Self { item, reader }))
    }

    /// Whether the file has these bytes at `offset`. Calls have to come in the order of their offsets.
    pub fn has_bytes_at(&mut self, offset: u64, expected: &[u8]) -> Result<bool> {
        if !self.reader.skip_until(offset)? {
            return Ok(false);
        }
        let end = offset.saturating_add(expected.len() as u64);
        let mut found = Vec::with_capacity(expected.len());
        let is_complete = self.reader.copy_until(end, &mut found)?;
        Ok(is_complete && found == expected)
    }
}

/// Replaces the trimmed transcript with one that has the archived lines again.
fn undo_trim(dialect: &impl Dialect, entry: &Archived, run: RunContext) -> Result<()> {
    let head = entry.first_file()?;
    let Some(ExistingFile { item: trimmed, reader }) = ExistingFile::find(dialect, &head)? else {
        bail!(Mismatch::RestIsGone { file: head.file });
    };
    let rest = head.rest.as_ref().context(Failure::TrimIsUnrecorded)?;
    if reader.beginning(rest.size)? != *rest {
        bail!(Mismatch::RewrittenSinceTrim { transcript: trimmed.place });
    }

    // A transcript that was compressed after the trim is restored uncompressed, as it was before.
    let target = match trimmed.place.name().strip_suffix(COMPRESSED_SUFFIX) {
        Some(plain_name) if !head.unpacked => trimmed.place.with_name(plain_name),
        _ => trimmed.place.clone(),
    };
    run.require_room(&target.path(), trimmed.stat.len.saturating_add(entry.bytes))?;
    let replacement = write_replacement(&target, &trimmed, window_for(&head), |out| {
        interleave(Reader::open(&trimmed.place)?, entry, out)
    })?;

    let transcripts = std::slice::from_ref(&trimmed);
    let _lock = dialect.lock_session(&entry.session, transcripts, Purpose::Restore { live: run.policy.mode.live })?;
    if let Some(catalog) = dialect.catalog() {
        catalog.before_change(run.lock, transcripts, &[])?;
    }
    match put_in_place(replacement, &target, &trimmed) {
        Ok(_freed_bytes) => Ok(()),
        Err(error) if Refusal::behind(&error).is_some() => Err(busy(JsonlFact::BeingWritten)),
        Err(error) => Err(error),
    }
}

/// Writes the lines that a trim kept to `out`, with the entry's archived lines between them at their old positions.
pub(super) fn interleave(mut kept: Reader, entry: &Archived, out: &mut dyn Write) -> Result<()> {
    let mut restored_bytes = 0;
    entry.read(|record| {
        let Record::Bytes { offset, bytes } = record else { return Ok(()) };
        // The offset is one in the original transcript, which also had the lines that have been restored so far.
        let offset_in_kept = match offset.checked_sub(restored_bytes) {
            Some(position) if position >= kept.position() => position,
            _ => bail!(Failure::ArchivedLinesOverlap),
        };
        let has_reached_offset = kept.copy_until(offset_in_kept, out)?;
        ensure!(has_reached_offset, Failure::ArchivedLinesPastEnd);
        out.write_all(&bytes)?;
        restored_bytes += bytes.len() as u64;
        Ok(())
    })?;
    kept.copy_rest(out)?;
    Ok(())
}

/// Writes the files of a deleted session again, and then its rows in the agent's catalog.
fn undo_deletion(dialect: &impl Dialect, entry: &Archived, run: RunContext) -> Restored {
    let _lock = dialect.lock_session(&entry.session, &[], Purpose::Restore { live: run.policy.mode.live })?;
    run.require_room(&dialect.folder().path(), entry.bytes)?;
    let mut current_file: Option<FileRestore> = None;
    let mut earlier_places = Vec::new();
    let mut rows = Vec::new();
    entry.read(|record| {
        match record {
            Record::File(head) => {
                if let Some(previous_file) = current_file.take() {
                    previous_file.finish(dialect)?;
                }
                let place = place_of(dialect, &head)?;
                current_file = Some(FileRestore::start(dialect, head, &earlier_places)?);
                earlier_places.push(place);
            }
            Record::Bytes { offset, bytes } => {
                if let Some(file) = &mut current_file {
                    file.add_bytes(offset, &bytes)?;
                }
            }
            Record::Row(row) => rows.push(row),
        }
        Ok(())
    })?;
    if let Some(last_file) = current_file {
        last_file.finish(dialect)?;
    }
    match dialect.catalog() {
        Some(catalog) => catalog.restore_rows(run.lock, &rows),
        None => Ok(Vec::new()),
    }
}

/// The restore of one deleted file. A file that has taken its name is never overwritten.
enum FileRestore {
    /// The file is missing, and is being written to a temporary file.
    Write { head: FileHead, temporary: AtomicFile, writer: TranscriptWriter },
    /// A transcript of that name exists. It has to have the archived bytes, or the restore fails.
    Compare(ExistingFile),
    /// A file of that name exists and is no transcript, so it stays as it is.
    Skip,
}

impl FileRestore {
    /// `earlier_places` are those of the entry's files before this one. A transcript can exist as several files, such
    /// as a plain and a compressed one, and one that has just been restored must not be mistaken for this one.
    fn start(dialect: &impl Dialect, head: FileHead, earlier_places: &[Place]) -> Result<Self> {
        if let Some(existing) = ExistingFile::find(dialect, &head)?
            && !earlier_places.contains(&existing.item.place)
        {
            return Ok(if is_transcript(&head) { Self::Compare(existing) } else { Self::Skip });
        }
        let place = place_of(dialect, &head)?;
        Self::start_writing(dialect, head, &place).with_context(|| Failure::to_write(&place))
    }

    fn start_writing(dialect: &impl Dialect, head: FileHead, place: &Place) -> Result<Self> {
        sys::create_dirs(&dialect.folder().path(), PRIVATE_FOLDER_MODE)?;
        let temporary = head.draft_at(place)?;
        let writer = TranscriptWriter::new(&temporary, original_encoding(&head), window_for(&head))?;
        Ok(Self::Write { head, temporary, writer })
    }

    fn add_bytes(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        match self {
            Self::Write { writer, .. } => writer.write_all(bytes)?,
            Self::Compare(existing) => {
                if !existing.has_bytes_at(offset, bytes)? {
                    bail!(Mismatch::NameIsTaken { transcript: existing.item.place.clone() });
                }
            }
            Self::Skip => {}
        }
        Ok(())
    }

    /// Gives a written file its name, unless it is a transcript that the agent could not resume.
    fn finish(self, dialect: &impl Dialect) -> Result<()> {
        let Self::Write { head, temporary, writer } = self else { return Ok(()) };
        writer.finish()?;
        if let Some(catalog) = dialect.catalog()
            && is_transcript(&head)
        {
            let transcript = Reader::from_file(temporary.file.try_clone()?, original_encoding(&head))?;
            catalog.require_resumable(transcript)?;
        }
        temporary.set_modified(dialect.restored_time(head.modified))?;
        temporary.commit()?;
        Ok(())
    }
}

/// How the file was stored before it was archived. The archive holds a compressed transcript decompressed.
fn original_encoding(head: &FileHead) -> Encoding {
    if head.unpacked { Encoding::Compressed } else { Encoding::Plain }
}

/// The window with which to compress a restored transcript. Its repeats are not known before it has been written, so
/// every transcript that may hold an image gets the widest.
fn window_for(head: &FileHead) -> Window {
    if head.size > TOO_SMALL_FOR_IMAGES { Window::WIDEST } else { Window::USUAL }
}
