//! Appending one run's lines to the journal.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{ActionRecord, CURRENT_FILE, Line, PREVIOUS_FILE, Verdict};
use crate::archive::VERSION;
use crate::model::units::Millis;
use crate::model::{Failure, OutcomeKind, Place, RunOutcome};
use crate::sys::{self, FileExt, Open};

/// At this size the current file becomes the previous one, so the journal never takes more than twice as much.
const MAX_FILE_BYTES: usize = 4_000_000;
const MAX_ERRORS: usize = 5;

pub struct Journal {
    folder: PathBuf,
    run: String,
    time: Millis,
    command: &'static str,
    /// What the disk has gained from the run so far. Every line has this figure.
    pub freed_bytes: u64,
    /// The identity of `folder`. It is looked up for the first line, because that creates the folder.
    identity: Option<String>,
    next_number: usize,
    verdict: Verdict,
    /// On a full disk, lines wait here until an action has made room.
    unwritten: Vec<u8>,
}

impl Journal {
    /// `own` is the janitor's folder in the home. Nothing is written until there is a line.
    pub fn new(own: &Path, run: &str, time: Millis, command: &'static str) -> Self {
        Self {
            folder: own.into(),
            run: run.into(),
            time,
            command,
            freed_bytes: 0,
            identity: None,
            next_number: 0,
            verdict: Verdict::default(),
            unwritten: Vec::new(),
        }
    }

    /// Records the actions as started, and returns the number of the first.
    pub fn begin(&mut self, actions: impl IntoIterator<Item = ActionRecord>) -> usize {
        let first_number = self.next_number;
        for action in actions {
            let started = ActionRecord { outcome: OutcomeKind::Started, ..action };
            self.add_line(self.next_number, Some(started), None);
            self.next_number += 1;
        }
        // If this fails, `finish` tries again and reports the error.
        let _ = self.flush();
        first_number
    }

    /// Records the outcomes of the actions for which `begin` has returned `first_number`.
    pub fn end(&mut self, first_number: usize, actions: impl IntoIterator<Item = ActionRecord>) {
        for (number, action) in (first_number..).zip(actions) {
            self.verdict.add(&action);
            self.add_line(number, Some(action), None);
        }
        // If this fails, `finish` tries again and reports the error.
        let _ = self.flush();
    }

    /// Records the actions that never started, and the verdict. A run that started nothing and met no error leaves no
    /// line.
    pub fn finish(&mut self, unstarted: Vec<ActionRecord>, errors: impl IntoIterator<Item = String>) -> Result<()> {
        self.verdict.errors = errors.into_iter().take(MAX_ERRORS).collect();
        if !self.verdict.errors.is_empty() {
            self.verdict.worsen_to(RunOutcome::Failed);
        }
        for action in &unstarted {
            self.verdict.add(action);
        }
        if self.next_number > 0 || self.verdict.outcome == RunOutcome::Failed {
            let mut number = self.next_number;
            for action in unstarted {
                self.add_line(number, Some(action), None);
                number += 1;
            }
            self.add_line(number, None, Some(self.verdict.clone()));
        }
        self.flush()
    }

    fn add_line(&mut self, number: usize, action: Option<ActionRecord>, verdict: Option<Verdict>) {
        if self.identity.is_none() && sys::create_dirs(&self.folder, 0o700).is_ok() {
            self.identity = sys::identity(&self.folder);
        }
        let line = Line {
            version: VERSION,
            run: self.run.clone(),
            time: self.time,
            command: self.command.into(),
            home: self.identity.clone(),
            number,
            freed_bytes: self.freed_bytes,
            action,
            verdict,
        };
        self.unwritten.extend(serde_json::to_vec(&line).unwrap_or_default());
        self.unwritten.push(b'\n');
        self.drop_lines_that_cannot_fit();
    }

    /// No more than one file's worth is ever written at once, so older lines need not stay in memory. They are dropped
    /// in batches, because each time the rest has to be moved.
    fn drop_lines_that_cannot_fit(&mut self) {
        if self.unwritten.len() > MAX_FILE_BYTES + MAX_FILE_BYTES / 4 {
            let kept_bytes = last_lines(&self.unwritten, MAX_FILE_BYTES).len();
            self.unwritten.drain(..self.unwritten.len() - kept_bytes);
        }
    }

    fn flush(&mut self) -> Result<()> {
        if !self.unwritten.is_empty() {
            self.write().with_context(|| Failure::CannotWriteJournal(self.folder.display().to_string()))?;
            self.unwritten = Vec::new();
        }
        Ok(())
    }

    fn write(&self) -> std::io::Result<()> {
        sys::create_dirs(&self.folder, 0o700)?;
        let current = Place::root(&self.folder).join(CURRENT_FILE);
        let lines = last_lines(&self.unwritten, MAX_FILE_BYTES);
        let would_overflow = |length: u64| length + lines.len() as u64 > MAX_FILE_BYTES as u64;
        if current.item()?.is_some_and(|file| would_overflow(file.stat.len)) {
            current.rename(PREVIOUS_FILE)?;
        }
        let mut file = sys::create_private(&current, Open::ReadAppend)?;
        // A killed run may have left half a line, which must not swallow the next one.
        let mut last_byte = [b'\n'];
        file.read_at(&mut last_byte, file.metadata()?.len().saturating_sub(1))?;
        if last_byte != [b'\n'] {
            file.write_all(b"\n")?;
        }
        file.write_all(lines)?;
        sys::sync(&file)
    }
}

/// As many whole lines from the end as fit into `room` bytes.
fn last_lines(lines: &[u8], room: usize) -> &[u8] {
    if lines.len() <= room {
        return lines;
    }
    // One byte more is looked at, since it may be the line break before a line that just fits.
    let tail = &lines[lines.len() - room - 1..];
    match memchr::memchr(b'\n', tail) {
        Some(line_break) => &tail[line_break + 1..],
        None => &[],
    }
}

#[cfg(test)]
mod tests {
    use super::last_lines;

    #[test]
    fn more_than_fits_is_cut_between_lines() {
        let kept = [9, 8, 7, 4, 3].map(|room| last_lines(b"one\ntwo\n", room));
        assert_eq!(kept, [&b"one\ntwo\n"[..], b"one\ntwo\n", b"two\n", b"two\n", b""]);
    }
}
