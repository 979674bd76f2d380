//! Putting deleted files back, and trimmed lines back between the lines that stayed.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::file::{Output, is_packed};
use super::{Dialect, Purpose, Reader, is_deletion, put_in_place, write_draft};
use crate::agents::Restored;
use crate::archive::{Archived, FileHead, Record, Window};
use crate::model::{Item, Place, Problem, Refusal, busy};
use crate::sys::progress::Progress;
use crate::sys::{self, AtomicFile};

pub fn sessions(
    dialect: &impl Dialect,
    sessions: &[Vec<Archived>],
    run: crate::agents::RunContext,
    done: &mut dyn FnMut(Restored),
) {
    let mut progress = Progress::start(&"restoring", sessions.len() as u64);
    for (count, entries) in (0..).zip(sessions) {
        progress.reach(count);
        done(session(dialect, entries, run));
    }
}

/// Each entry is undone in a step of its own, so a restore that was killed may have left any number of them undone.
fn session(dialect: &impl Dialect, entries: &[Archived], run: crate::agents::RunContext) -> Restored {
    // Older content may have expired. The newest has to be there, and says so itself if it is not.
    let entries: Vec<_> = entries[..1].iter().chain(entries[1..].iter().filter(|old| old.content.is_some())).collect();
    let mut warnings = Vec::new();
    for (at, entry) in entries.iter().enumerate() {
        let undone = match is_deletion(entry.change) {
            true => undelete(dialect, entry, run).map(|more| warnings.extend(more)),
            false => untrim(dialect, entry, run),
        };
        if let Err(error) = undone {
            let was_undone = |entry: &&Archived| is_in_place(dialect, entry).unwrap_or(false);
            ensure!(error.is::<Mismatch>() && entries[at..].iter().any(was_undone), explained(error, entry));
        }
    }
    Ok(warnings)
}

/// The agent's files are not as the removal left them.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Mismatch(String);

fn explained(error: anyhow::Error, entry: &Archived) -> anyhow::Error {
    match error.downcast() {
        Ok(Mismatch(what)) => {
            let hint =
                format!("`show {} --agent {} --dump --all` reads what the archive has", entry.session.id, entry.agent);
            Problem::new(what).hint(hint).into()
        }
        Err(other) => other,
    }
}

/// An archive may have come from elsewhere, and must not reach the agent's settings.
fn place_of<S: Dialect>(dialect: &S, head: &FileHead) -> Result<Place> {
    let is_of_a_session = S::SESSION_FOLDERS.iter().any(|folder| Path::new(&head.file).starts_with(folder));
    ensure!(is_of_a_session, "the archive names a file that is no part of a session: {}", head.file);
    Ok(dialect.folder().join(&head.file))
}

pub(super) fn is_transcript(head: &FileHead) -> bool {
    head.unpacked || head.file.ends_with(".jsonl")
}

/// Whether each of the entry's files has the archived bytes where they were.
pub fn is_in_place(dialect: &impl Dialect, entry: &Archived) -> Result<bool> {
    let (mut is_in_place, mut reader) = (true, None);
    entry.read(|record| {
        match record {
            _ if !is_in_place => {}
            Record::File(head) => {
                reader = Present::of(dialect, &head)?.map(|present| present.reader);
                is_in_place = reader.is_some();
            }
            Record::Bytes { offset, bytes } => {
                is_in_place = reader.as_mut().map_or(Ok(false), |reader| has_at(reader, offset, &bytes))?;
            }
            Record::Row(_) => {}
        }
        Ok(())
    })?;
    Ok(is_in_place)
}

fn has_at(reader: &mut Reader, offset: u64, bytes: &[u8]) -> Result<bool> {
    let mut found = Vec::with_capacity(bytes.len());
    Ok(reader.skip(offset)? && reader.copy(offset.saturating_add(bytes.len() as u64), &mut found)? && found == bytes)
}

/// An archived file as the agent has it now.
struct Present {
    item: Item,
    reader: Reader,
}

impl Present {
    fn of(dialect: &impl Dialect, head: &FileHead) -> Result<Option<Self>> {
        let (place, is_transcript) = (place_of(dialect, head)?, is_transcript(head));
        let item = match place.item()? {
            None if is_transcript && let Some(register) = dialect.register() => register.find(&place)?,
            at_its_place => at_its_place,
        };
        let Some(item) = item else { return Ok(None) };
        let file = item.place.open().with_context(|| format!("cannot read {}", item.place))?;
        Ok(Some(Self { reader: Reader::of(file, is_transcript && is_packed(&item.place))?, item }))
    }
}

fn untrim(dialect: &impl Dialect, entry: &Archived, run: crate::agents::RunContext) -> Result<()> {
    let head = entry.first_file()?;
    let Some(Present { item, reader }) = Present::of(dialect, &head)? else {
        bail!(Mismatch(format!("the rest of the session, {}, is gone", head.file)));
    };
    let rest = head.rest.as_ref().context("the archive does not say what the trim left")?;
    ensure!(
        reader.beginning(rest.size)? == *rest,
        Mismatch(format!("{} has been rewritten since the trim", item.place))
    );
    // A transcript that was compressed after the trim comes back plain, as it was.
    let target = match item.place.name().strip_suffix(super::PACKED) {
        Some(plain) if !head.unpacked => item.place.with_name(plain),
        _ => item.place.clone(),
    };
    let draft =
        write_draft(&target, &item, window_for(&head), |out| interleave(Reader::open(&item.place)?, entry, out))?;
    let transcripts = std::slice::from_ref(&item);
    let _claim = dialect.claim(&entry.session, transcripts, Purpose::Restore { live: run.policy.mode.live })?;
    if let Some(register) = dialect.register() {
        register.release(run.lock, transcripts, &[])?;
    }
    match put_in_place(draft, &target, &item) {
        Err(error) if Refusal::behind(&error).is_some() => Err(busy("it is being written to")),
        replaced => replaced.map(drop),
    }
}

pub(super) fn interleave(mut kept: Reader, entry: &Archived, out: &mut dyn Write) -> Result<()> {
    let mut put_back = 0;
    entry.read(|record| {
        if let Record::Bytes { offset, bytes } = record {
            let end = offset.checked_sub(put_back).filter(|end| *end >= kept.position());
            ensure!(kept.copy(end.context("its archived lines overlap")?, out)?, "its archived lines lie past its end");
            out.write_all(&bytes)?;
            put_back += bytes.len() as u64;
        }
        Ok(())
    })?;
    kept.copy(u64::MAX, out)?;
    Ok(())
}

fn undelete(dialect: &impl Dialect, entry: &Archived, run: crate::agents::RunContext) -> Restored {
    let _claim = dialect.claim(&entry.session, &[], Purpose::Restore { live: run.policy.mode.live })?;
    let (mut file, mut rows, mut places) = (Returning::Ignored, Vec::new(), Vec::new());
    entry.read(|record| {
        match record {
            Record::File(head) => {
                std::mem::replace(&mut file, Returning::Ignored).finish(dialect)?;
                let place = place_of(dialect, &head)?;
                file = Returning::start(dialect, head, &places)?;
                places.push(place);
            }
            Record::Bytes { offset, bytes } => file.take(offset, &bytes)?,
            Record::Row(row) => rows.push(row),
        }
        Ok(())
    })?;
    file.finish(dialect)?;
    dialect.register().map_or(Ok(Vec::new()), |register| register.restore_rows(run.lock, &rows))
}

/// A deleted file on its way back. Nothing that has taken its name is overwritten.
enum Returning {
    Missing {
        head: FileHead,
        draft: AtomicFile,
        out: Output,
    },
    /// A transcript that is there, and has to be the archived one.
    Compared(Present),
    Ignored,
}

impl Returning {
    /// A transcript can have several files. One of the `earlier` ones does not stand in for this one.
    fn start(dialect: &impl Dialect, head: FileHead, earlier: &[Place]) -> Result<Self> {
        match Present::of(dialect, &head)?.filter(|present| !earlier.contains(&present.item.place)) {
            Some(present) if is_transcript(&head) => return Ok(Self::Compared(present)),
            Some(_) => return Ok(Self::Ignored),
            None => {}
        }
        let place = place_of(dialect, &head)?;
        let start = || {
            sys::create_dirs(&dialect.folder().path(), 0o700)?;
            let draft = head.draft_at(&place)?;
            Output::new(&draft, head.unpacked.then(|| window_for(&head))).map(|out| (draft, out))
        };
        let (draft, out) = start().with_context(|| format!("cannot write {place}"))?;
        Ok(Self::Missing { head, draft, out })
    }

    fn take(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        match self {
            Self::Missing { out, .. } => out.write_all(bytes)?,
            Self::Compared(Present { item, reader }) => {
                ensure!(
                    has_at(reader, offset, bytes)?,
                    Mismatch(format!("another {} has taken its place", item.place))
                );
            }
            Self::Ignored => {}
        }
        Ok(())
    }

    fn finish(self, dialect: &impl Dialect) -> Result<()> {
        let Self::Missing { head, draft, out } = self else { return Ok(()) };
        out.finish()?;
        if let Some(register) = dialect.register()
            && is_transcript(&head)
        {
            register.admit(Reader::of(draft.file.try_clone()?, head.unpacked)?)?;
        }
        draft.set_modified(dialect.time_on_return(head.modified))?;
        Ok(draft.commit()?)
    }
}

/// Its repeats are not known before it is written, but a file that was small when compressed has no image to repeat.
fn window_for(head: &FileHead) -> Window {
    if head.size > 64 * 1024 { Window::WIDEST } else { Window::USUAL }
}
