//! Compressing closed logs, and copying and truncating open ones.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};

use anyhow::{Context, Result, ensure};

use crate::model::units::{Millis, stamp};
use crate::model::{Place, Stat, busy, outdated};
use crate::sys::{self, AtomicFile, Open, Permissions};

const LEVEL: i32 = 3;
/// How far into the kept end we look for the start of a line.
const LINE_SEARCH: u64 = 64 * 1024;

pub fn compress(log: &Place) -> Result<u64> {
    let work = || -> Result<u64> {
        let before = log.item()?.ok_or_else(|| outdated("it is gone already"))?;
        let is_closed = || log.item().is_ok_and(|now| now.as_ref() == Some(&before)) && !sys::may_be_written(&before);
        ensure!(is_closed(), busy("it has been opened again"));
        let mut compressed = log.with_name(format!("{}.zst", log.name()));
        // A session that goes on begins a log of the same name.
        if compressed.item()?.is_some_and(|earlier| earlier.stat.modified != before.stat.modified) {
            compressed = stamped(log, before.stat.modified);
        }
        let file = log.open()?;
        let permissions = Permissions::of(&file)?;
        let written = write_compressed(file, &compressed, &permissions, before.stat.modified)?;
        if !is_closed() {
            compressed.remove()?;
            return Err(busy("it has been opened again"));
        }
        Ok(log.remove()?.saturating_sub(written))
    };
    work().with_context(|| format!("cannot compress {log}, so it stays"))
}

/// Keeps the last `keep` bytes in a compressed file, and empties the log in place. It reads nothing else.
pub fn rotate(log: &Place, keep: u64, stale_since: Option<Millis>, now: Millis) -> Result<u64> {
    let work = || -> Result<u64> {
        let mut file = log.open_as(Open::ReadAppend)?;
        // On Windows a handle that appends cannot cut.
        let (before, cutter) = (Stat::of_open(&file)?, log.open_as(Open::Write)?);
        ensure!(Stat::of_open(&cutter)?.id == before.id, outdated("it has been replaced"));
        ensure!(stale_since.is_none_or(|time| time == before.modified), outdated("it has new lines"));
        let rotated = stamped(log, now);
        let start = before.len.saturating_sub(keep);
        let permissions = Permissions::of(&file)?;
        let copy =
            |file: &File| write_compressed(tail(file, start, before.len)?, &rotated, &permissions, before.modified);
        let written = match (keep > 0).then(|| copy(&file)) {
            None => 0,
            // The part that goes makes the room for the part that stays.
            Some(Err(error))
                if error.kind() == io::ErrorKind::StorageFull && sys::punch_hole(&file, 0, start).is_ok() =>
            {
                copy(&file)?
            }
            Some(copied) => copied?,
        };
        // Lines that came during the copy go back in, so only those of the instant of truncation can be lost.
        let mut late = Vec::new();
        file.seek(SeekFrom::Start(before.len))?;
        (&file).take(keep.max(LINE_SEARCH)).read_to_end(&mut late)?;
        cutter.set_len(0)?;
        file.write_all(&late)?;
        Ok(before.disk.saturating_sub(written + late.len() as u64))
    };
    work().with_context(|| format!("cannot rotate {log}"))
}

fn stamped(log: &Place, time: Millis) -> Place {
    log.with_name(format!("{}.{}.log.zst", log.name().trim_end_matches(".log"), stamp(time)))
}

/// The bytes from `start` to `end`, beginning at a whole line where there is one.
fn tail(mut file: &File, start: u64, end: u64) -> io::Result<impl Read> {
    let mut skipped = 0;
    if start > 0 {
        file.seek(SeekFrom::Start(start - 1))?;
        let mut partial = Vec::new();
        BufReader::new(file.take(LINE_SEARCH.min(end - start))).read_until(b'\n', &mut partial)?;
        skipped = if partial.ends_with(b"\n") { partial.len() as u64 - 1 } else { 0 };
    }
    file.seek(SeekFrom::Start(start + skipped))?;
    Ok(file.take(end - start - skipped))
}

/// The new file gets the log's permissions, and its time so that it expires when the log would have.
fn write_compressed(source: impl Read, target: &Place, permissions: &Permissions, modified: Millis) -> io::Result<u64> {
    let draft = AtomicFile::like(target, permissions)?;
    zstd::stream::copy_encode(source, &draft.file, LEVEL)?;
    draft.set_modified(modified)?;
    let written = Stat::of_open(&draft.file)?.disk;
    draft.commit()?;
    Ok(written)
}
