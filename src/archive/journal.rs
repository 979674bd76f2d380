//! The record of every action: one line before it starts, and one with its outcome.

use std::collections::{BTreeMap, HashMap};
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustix::fs::OFlags;
use serde::{Deserialize, Serialize};

use super::VERSION;
use crate::error::if_found;
use crate::fs::{self, Place};
use crate::units::Millis;

const CURRENT: &str = "journal.jsonl";
const PREVIOUS: &str = "journal.1.jsonl";
/// At this size the current file becomes the previous one, so the journal never takes more than twice that.
const FILE_BYTES: u64 = 4_000_000;
/// The outcome of an action whose second line never came.
pub const STARTED: &str = "started";

/// An action as reports and the journal show it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ActionRecord {
    pub kind: String,
    pub target: String,
    pub bytes: u64,
    pub reason: String,
    pub outcome: String,
    pub agent: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// Why it was deferred or skipped, or how it failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Line {
    version: u32,
    run: String,
    time: Millis,
    command: String,
    /// The identity of the janitor's folder then, which tells a run of this home from one that a clone has inherited.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    home: Option<String>,
    number: usize,
    /// What the disk had got back from the whole pass when the line was written.
    #[serde(default)]
    freed_bytes: u64,
    #[serde(flatten)]
    action: ActionRecord,
}

#[derive(Debug, Serialize)]
pub struct PastRun {
    pub run: String,
    pub time: Millis,
    pub command: String,
    #[serde(skip)]
    pub home: Option<String>,
    pub actions: Vec<ActionRecord>,
    pub freed_bytes: u64,
}

pub struct Journal {
    folder: PathBuf,
    run: String,
    time: Millis,
    command: &'static str,
    next_number: usize,
    pub freed_bytes: u64,
    /// On a full disk, lines wait here until an action has made room.
    unwritten: Vec<u8>,
}

impl Journal {
    pub fn new(own: &Path, run: &str, time: Millis, command: &'static str) -> Self {
        Self {
            folder: own.into(),
            run: run.into(),
            time,
            command,
            next_number: 0,
            freed_bytes: 0,
            unwritten: Vec::new(),
        }
    }

    /// Puts the actions on record as started, and returns the number of the first.
    pub fn begin(&mut self, actions: impl IntoIterator<Item = ActionRecord>) -> usize {
        let first = self.next_number;
        let started = actions.into_iter().map(|action| ActionRecord { outcome: STARTED.into(), ..action });
        self.next_number += self.append(first, started);
        first
    }

    pub fn end(&mut self, first: usize, actions: impl IntoIterator<Item = ActionRecord>) {
        self.append(first, actions);
    }

    fn append(&mut self, first: usize, actions: impl IntoIterator<Item = ActionRecord>) -> usize {
        let (mut count, mut home) = (0, None);
        for (number, action) in (first..).zip(actions) {
            let identify = || fs::create_dirs(&self.folder, 0o700).ok().and_then(|()| fs::identity(&self.folder));
            let line = Line {
                version: VERSION,
                run: self.run.clone(),
                time: self.time,
                command: self.command.into(),
                home: home.get_or_insert_with(identify).clone(),
                number,
                freed_bytes: self.freed_bytes,
                action,
            };
            self.unwritten.extend(serde_json::to_vec(&line).unwrap_or_default());
            self.unwritten.push(b'\n');
            count += 1;
        }
        // The pass flushes once more at its end, and reports the error then.
        let _ = self.flush();
        count
    }

    pub fn flush(&mut self) -> Result<()> {
        if !self.unwritten.is_empty() {
            self.write().with_context(|| format!("cannot write the journal in {}", self.folder.display()))?;
            self.unwritten.clear();
        }
        Ok(())
    }

    fn write(&self) -> std::io::Result<()> {
        fs::create_dirs(&self.folder, 0o700)?;
        let current = Place::root(&self.folder).join(CURRENT);
        let lines = last_lines(&self.unwritten, FILE_BYTES as usize);
        if current.item()?.is_some_and(|item| item.stat.len + lines.len() as u64 > FILE_BYTES) {
            current.rename(PREVIOUS)?;
        }
        let mut file = fs::create_private(&current, OFlags::RDWR | OFlags::APPEND)?;
        // A killed pass may have left half a line, which must not swallow the next one.
        let mut last = [b'\n'];
        file.read_at(&mut last, file.metadata()?.len().saturating_sub(1))?;
        if last != [b'\n'] {
            file.write_all(b"\n")?;
        }
        file.write_all(lines)?;
        file.sync_data()
    }
}

/// As many whole lines from the end as fit into `room` bytes.
fn last_lines(lines: &[u8], room: usize) -> &[u8] {
    let Some(too_early) = lines.len().checked_sub(room + 1) else { return lines };
    memchr::memchr(b'\n', &lines[too_early..]).map_or(&[], |end| &lines[too_early + end + 1..])
}

/// Every pass on record, newest first.
pub fn read(own: &Path) -> Result<Vec<PastRun>> {
    read_lines_with(own, "")
}

/// The passes, with only those of their actions whose lines have `text`.
pub(super) fn read_lines_with(own: &Path, text: &str) -> Result<Vec<PastRun>> {
    let (mut runs, wanted): (Vec<BTreeMap<usize, Line>>, _) = (Vec::new(), memchr::memmem::Finder::new(text));
    for place in [PREVIOUS, CURRENT].map(|name| Place::root(own).join(name)) {
        let Some(file) = if_found(place.open()).with_context(|| format!("cannot read {place}"))? else { continue };
        for line in BufReader::new(file).split(b'\n') {
            let line = Some(line?).filter(|line| wanted.find(line).is_some());
            let Some(line) = line.and_then(|line| serde_json::from_slice::<Line>(&line).ok()) else { continue };
            // One janitor works at a time, so a run's lines stand together, and in their order whatever the clock said.
            match runs.last_mut().filter(|lines| lines.values().next().is_some_and(|first| first.run == line.run)) {
                Some(lines) => _ = lines.insert(line.number, line),
                None => runs.push([(line.number, line)].into()),
            }
        }
    }
    let past = |lines: BTreeMap<usize, Line>| {
        let freed_bytes = lines.values().map(|line| line.freed_bytes).max()?;
        let Line { run, time, command, home, .. } = lines.values().next()?;
        let (run, time, command, home) = (run.clone(), *time, command.clone(), home.clone());
        let actions = lines.into_values().map(|line| line.action).collect();
        Some(PastRun { run, time, command, home, freed_bytes, actions })
    };
    Ok(runs.into_iter().rev().filter_map(past).collect())
}

/// The home that made each run on record. A journal that cannot be read has none.
pub(super) fn homes_by_run(own: &Path) -> HashMap<String, Option<String>> {
    read(own).unwrap_or_default().into_iter().map(|past| (past.run, past.home)).collect()
}

pub(super) fn last_run(own: &Path) -> Option<String> {
    const TAIL_BYTES: u64 = 8192;
    let (mut file, mut tail) = (Place::root(own).join(CURRENT).open().ok()?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(TAIL_BYTES))).ok()?;
    file.read_to_end(&mut tail).ok()?;
    tail.rsplit(|byte| *byte == b'\n').find_map(|line| Some(serde_json::from_slice::<Line>(line).ok()?.run))
}

/// Whether it goes back to the first pass here.
pub(super) fn is_complete(own: &Path) -> bool {
    own.join(CURRENT).exists() && !own.join(PREVIOUS).exists()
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
