//! Compressing closed logs, and copying and truncating open ones.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};

use anyhow::{Context, Result, bail, ensure};

use crate::engine::facts::PassFact;
use crate::model::units::{Millis, stamp};
use crate::model::{Failure, Item, Place, Stat, busy, outdated};
use crate::sys::{self, AtomicFile, Open, Permissions};

const COMPRESSION_LEVEL: i32 = 3;
/// How far into the kept end of a log we look for the start of a line.
const LINE_SEARCH_BYTES: u64 = 64 * 1024;

/// Replaces a closed log with a compressed copy, and returns the bytes freed.
pub fn compress(log: &Place) -> Result<u64> {
    try_compress(log).with_context(|| Failure::CannotCompress(log.to_string()))
}

/// Keeps the last `keep` bytes in a compressed file, and empties the log in place. It reads nothing else of the log.
///
/// If the log is emptied for its age, `stale_since` is the time of its last line. Returns the bytes freed.
pub fn rotate(log: &Place, keep: u64, stale_since: Option<Millis>, now: Millis) -> Result<u64> {
    try_rotate(log, keep, stale_since, now).with_context(|| Failure::CannotRotate(log.to_string()))
}

fn try_compress(log: &Place) -> Result<u64> {
    let Some(before) = log.item()? else { bail!(outdated(PassFact::LogIsGone)) };
    ensure!(is_still_closed(&before), busy(PassFact::LogWasReopened));
    let mut compressed = log.with_name(format!("{}.zst", log.name()));
    // A session that goes on begins a log of the same name, whose copy must not replace the earlier one.
    if compressed.item()?.is_some_and(|earlier| earlier.stat.modified != before.stat.modified) {
        compressed = stamped_name(log, before.stat.modified);
    }
    let file = log.open()?;
    let permissions = Permissions::of(&file)?;
    let written_bytes = write_compressed(file, &compressed, &permissions, before.stat.modified)?;
    if !is_still_closed(&before) {
        compressed.remove()?;
        bail!(busy(PassFact::LogWasReopened));
    }
    Ok(log.remove()?.saturating_sub(written_bytes))
}

/// Whether the log is unchanged, and nothing may be writing to it.
fn is_still_closed(log: &Item) -> bool {
    let is_unchanged = log.place.item().is_ok_and(|now| now.as_ref() == Some(log));
    is_unchanged && !sys::may_be_written(log)
}

fn try_rotate(log: &Place, keep: u64, stale_since: Option<Millis>, now: Millis) -> Result<u64> {
    let mut file = log.open_as(Open::ReadAppend)?;
    let before = Stat::of_open(&file)?;
    // On Windows, a handle that appends cannot truncate.
    let for_truncating = log.open_as(Open::Write)?;
    ensure!(Stat::of_open(&for_truncating)?.id == before.id, outdated(PassFact::LogWasReplaced));
    ensure!(stale_since.is_none_or(|time| time == before.modified), outdated(PassFact::LogHasNewLines));

    let mut written_bytes = 0;
    if keep > 0 {
        written_bytes = save_end(&file, &before, keep, &stamped_name(log, now))?;
    }
    // Lines that came during the copy go back in, so only those of the instant of truncation can be lost.
    let mut late_lines = Vec::new();
    file.seek(SeekFrom::Start(before.len))?;
    (&file).take(keep.max(LINE_SEARCH_BYTES)).read_to_end(&mut late_lines)?;
    for_truncating.set_len(0)?;
    file.write_all(&late_lines)?;
    Ok(before.disk.saturating_sub(written_bytes + late_lines.len() as u64))
}

/// Compresses the last `keep` bytes of the log into `target`, and returns what that takes on the disk.
fn save_end(log: &File, stat: &Stat, keep: u64, target: &Place) -> io::Result<u64> {
    let start = stat.len.saturating_sub(keep);
    let permissions = Permissions::of(log)?;
    let copy = || write_compressed(whole_lines(log, start, stat.len)?, target, &permissions, stat.modified);
    match copy() {
        // On a full disk, the part that goes makes the room for the part that stays.
        Err(error) if error.kind() == io::ErrorKind::StorageFull && sys::punch_hole(log, 0, start).is_ok() => copy(),
        copied => copied,
    }
}

/// The name of a compressed part of the log, with a time in it.
fn stamped_name(log: &Place, time: Millis) -> Place {
    log.with_name(format!("{}.{}.log.zst", log.name().trim_end_matches(".log"), stamp(time)))
}

/// The bytes from `start` to `end`. If `start` is in the middle of a line, they begin with the next line.
fn whole_lines(mut file: &File, start: u64, end: u64) -> io::Result<impl Read> {
    let mut skipped = 0;
    if start > 0 {
        // The byte before `start` is a line break if a line begins right there.
        file.seek(SeekFrom::Start(start - 1))?;
        let mut rest_of_line = Vec::new();
        BufReader::new(file.take(LINE_SEARCH_BYTES.min(end - start))).read_until(b'\n', &mut rest_of_line)?;
        if rest_of_line.ends_with(b"\n") {
            skipped = rest_of_line.len() as u64 - 1;
        }
    }
    file.seek(SeekFrom::Start(start + skipped))?;
    Ok(file.take(end - start - skipped))
}

/// The new file gets the log's permissions, and its time so that it expires when the log would have.
/// Returns what it takes on the disk.
fn write_compressed(source: impl Read, target: &Place, permissions: &Permissions, modified: Millis) -> io::Result<u64> {
    let copy = AtomicFile::like(target, permissions)?;
    zstd::stream::copy_encode(source, &copy.file, COMPRESSION_LEVEL)?;
    copy.set_modified(modified)?;
    let written_bytes = Stat::of_open(&copy.file)?.disk;
    copy.commit()?;
    Ok(written_bytes)
}
