//! Searches files of any size for marks, and takes marks out of them.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};

use serde_json::Value;

use super::marks::{Kind, LONGEST_MARK, Marks};
use crate::model::Place;
use crate::sys::{self, AtomicFile, Open, Permissions, progress};

const CHUNK_BYTES: u64 = 1 << 20;
/// The widest window that the archive compresses with, as a power of two.
const WIDEST_WINDOW: u32 = 31;
/// Where a line names its session: in the history of Claude Code, in that of Codex, and in Codex's index of names.
const SESSION_FIELDS: [&str; 3] = ["sessionId", "session_id", "id"];

fn is_compressed(place: &Place) -> bool {
    place.name().ends_with(".zst")
}

/// The content of the file, unpacked if it is one that we have compressed.
fn content(place: &Place) -> io::Result<Box<dyn Read>> {
    let file = place.open()?;
    if !is_compressed(place) {
        return Ok(Box::new(file));
    }
    let mut decoder = zstd::Decoder::new(file)?;
    decoder.window_log_max(WIDEST_WINDOW)?;
    Ok(Box::new(decoder))
}

/// Whether the file has a mark of one of these kinds.
pub fn has_marks(place: &Place, marks: &Marks, kinds: &[Kind]) -> io::Result<bool> {
    let mut content = content(place)?;
    let mut window = Vec::new();
    while content.by_ref().take(CHUNK_BYTES).read_to_end(&mut window)? > 0 {
        if marks.are_in(&window, kinds) {
            return Ok(true);
        }
        // The end of this chunk stays, so that a mark is found that reaches into the next one.
        window.drain(..window.len().saturating_sub(LONGEST_MARK));
        progress::tick();
    }
    Ok(false)
}

/// Overwrites the marks of these kinds in the file, and reads it back. Returns whether it had any.
///
/// The file keeps its time, by which it expires. A plain one is changed in place, since a process may be appending.
pub fn blank(place: &Place, marks: &Marks, kinds: &[Kind]) -> io::Result<bool> {
    if !has_marks(place, marks, kinds)? {
        return Ok(false);
    }
    if is_compressed(place) {
        let copy = draft_like(place)?;
        let mut encoder = zstd::Encoder::new(&copy.file, zstd::DEFAULT_COMPRESSION_LEVEL)?;
        each_blanked_chunk(place, marks, kinds, |_, blanked| encoder.write_all(blanked))?;
        encoder.finish()?;
        copy.set_modified_like(&place.open()?)?;
        copy.commit()?;
    } else {
        blank_in_place(place, marks, kinds)?;
    }
    if has_marks(place, marks, kinds)? {
        return Err(io::Error::other("the text is still there when it is read back"));
    }
    Ok(true)
}

fn blank_in_place(place: &Place, marks: &Marks, kinds: &[Kind]) -> io::Result<()> {
    let mut file: &File = &place.open_as(Open::ReadWrite)?;
    let modified = file.metadata()?.modified()?;
    let mut offset = 0;
    each_blanked_chunk(place, marks, kinds, |original, blanked| {
        if original != blanked {
            file.seek(SeekFrom::Start(offset))?;
            file.write_all(blanked)?;
        }
        offset += original.len() as u64;
        Ok(())
    })?;
    // Only the owner may set the time. Without it the file merely expires later.
    let _ = file.set_modified(modified);
    sys::sync(file)
}

/// Passes the file's content to `visit` in order, each chunk as it is and with its marks overwritten.
fn each_blanked_chunk(
    place: &Place,
    marks: &Marks,
    kinds: &[Kind],
    mut visit: impl FnMut(&[u8], &[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let mut content = content(place)?;
    let (mut original, mut blanked) = (Vec::new(), Vec::new());
    loop {
        let is_at_end = (content.by_ref().take(CHUNK_BYTES).read_to_end(&mut original)? as u64) < CHUNK_BYTES;
        blanked.extend_from_slice(&original[blanked.len()..]);
        marks.blank(&original, &mut blanked, kinds);
        if is_at_end {
            return visit(&original, &blanked);
        }
        // A mark may start in the last bytes, so those wait for the next chunk.
        let finished = original.len() - LONGEST_MARK;
        visit(&original[..finished], &blanked[..finished])?;
        original.drain(..finished);
        blanked.drain(..finished);
        progress::tick();
    }
}

/// Drops from a history of prompts each line that is of the sessions. Returns whether it had any.
pub fn drop_prompts(place: &Place, marks: &Marks) -> io::Result<bool> {
    let lines = || place.open().map(|file| BufReader::new(file).split(b'\n'));
    let mut has_any = false;
    for line in lines()? {
        has_any |= is_prompt_of_sessions(&line?, marks);
    }
    if !has_any {
        return Ok(false);
    }
    let copy = draft_like(place)?;
    let mut kept = BufWriter::new(&copy.file);
    for line in lines()? {
        let line = line?;
        if !is_prompt_of_sessions(&line, marks) {
            kept.write_all(&line)?;
            kept.write_all(b"\n")?;
        }
    }
    kept.flush()?;
    drop(kept);
    copy.commit()?;
    Ok(true)
}

fn is_prompt_of_sessions(line: &[u8], marks: &Marks) -> bool {
    let entry: Value = serde_json::from_slice(line).unwrap_or_default();
    if let Some(session) = SESSION_FIELDS.iter().find_map(|field| entry[field].as_str()) {
        // The line may be all that is left of another session, whatever words it has.
        return marks.are_in(session.as_bytes(), &[Kind::SessionId]);
    }
    // OpenCode notes no session, so a short prompt is known only by being the same. 1.x calls it `input`.
    let is_same = |field: &&str| entry[field].as_str().is_some_and(|prompt| marks.was_typed(prompt));
    marks.are_in(line, &[Kind::Key, Kind::Line, Kind::SessionId]) || ["input", "text"].iter().any(is_same)
}

fn draft_like(place: &Place) -> io::Result<AtomicFile> {
    AtomicFile::like(place, &Permissions::of(&place.open()?)?)
}
