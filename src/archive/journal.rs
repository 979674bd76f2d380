//! The record of every pass: a line before each action starts, one with its outcome, and one with the pass's verdict.

use std::collections::{BTreeMap, HashMap};
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::VERSION;
use crate::model::units::Millis;
use crate::model::{AgentId, Outcome, Place, if_found};
use crate::sys::{self, FileExt, Open};

const CURRENT: &str = "journal.jsonl";
const PREVIOUS: &str = "journal.1.jsonl";
/// At this size the current file becomes the previous one, so the journal never takes more than twice that.
const FILE_BYTES: u64 = 4_000_000;
const ERRORS_KEPT: usize = 5;
/// The outcome of an action whose second line never came.
const STARTED: &str = "started";
pub const INTERRUPTED: &str = "interrupted";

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
    /// For `remove`: what kind of files, as `--only` calls them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub area: Option<String>,
}

/// How a whole run ended. It is the run's last line, so it outlasts the others in a journal that has to drop some.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Verdict {
    pub outcome: String,
    /// How many actions of each kind there were.
    pub kinds: BTreeMap<String, u64>,
    /// What went wrong outside any action.
    pub errors: Vec<String>,
}

impl Verdict {
    fn count(&mut self, action: &ActionRecord) {
        *self.kinds.entry(action.kind.clone()).or_default() += 1;
        self.worsen(match action.outcome.as_str() {
            STARTED => INTERRUPTED,
            "failed" => "failed",
            "deferred" => "partly done",
            _ => "done",
        });
    }

    fn worsen(&mut self, outcome: &str) {
        let rank = |outcome: &str| ["done", "partly done", "failed", INTERRUPTED].iter().position(|it| *it == outcome);
        if rank(outcome) > rank(&self.outcome) {
            self.outcome = outcome.into();
        }
    }
}

#[derive(Serialize, Deserialize)]
struct JournalLine {
    version: u32,
    run: String,
    time: Millis,
    command: String,
    /// The identity of the janitor's folder then, which tells a run of this home from one that a clone has inherited.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    home: Option<String>,
    number: usize,
    /// What the disk had gained from the whole pass when the line was written.
    #[serde(default)]
    freed_bytes: u64,
    #[serde(flatten)]
    action: Option<ActionRecord>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    verdict: Option<Verdict>,
}

#[derive(Debug)]
pub struct PastRun {
    pub run: String,
    pub time: Millis,
    pub command: String,
    pub home: Option<String>,
    pub actions: Vec<ActionRecord>,
    pub freed_bytes: u64,
    pub verdict: Verdict,
}

impl ActionRecord {
    /// Of work on a whole file that is no action of a pass.
    pub fn of_file(kind: &str, agent: AgentId, file: &Path, home: &sys::Home, reason: &str, outcome: &Outcome) -> Self {
        Self {
            kind: kind.into(),
            target: home.shown(file),
            bytes: file.metadata().map_or(0, |file| file.len()),
            reason: reason.into(),
            outcome: outcome.name().into(),
            agent: agent.name.into(),
            title: None,
            detail: outcome.detail(),
            area: None,
        }
    }

    pub fn of(action: &crate::model::Action, home: &sys::Home) -> Self {
        let session = action.content().map(|content| &content.session);
        Self {
            kind: action.step.kind().into(),
            target: session.map_or_else(|| home.shown(&action.step.path()), |session| session.id.clone()),
            bytes: action.bytes,
            reason: action.reason.to_string(),
            outcome: action.outcome.name().into(),
            agent: action.agent.name.into(),
            title: session.map(|session| session.title.clone()),
            area: (action.step.kind() == "remove")
                .then(|| action.area.map_or(action.category.into(), |area| format!("{area:?}").to_lowercase())),
            detail: action.outcome.detail(),
        }
    }
}

pub struct Journal {
    folder: PathBuf,
    run: String,
    time: Millis,
    command: &'static str,
    next_number: usize,
    verdict: Verdict,
    pub freed_bytes: u64,
    /// On a full disk, lines wait here until an action has made room.
    unwritten: Vec<u8>,
}

impl Journal {
    pub fn new(own: &Path, run: &str, time: Millis, command: &'static str) -> Self {
        let (folder, run, verdict) = (own.into(), run.into(), Verdict::default());
        Self { folder, run, time, command, next_number: 0, verdict, freed_bytes: 0, unwritten: Vec::new() }
    }

    /// Puts the actions on record as started, and returns the number of the first.
    pub fn begin(&mut self, actions: impl IntoIterator<Item = ActionRecord>) -> usize {
        let first = self.next_number;
        let started =
            actions.into_iter().map(|action| (Some(ActionRecord { outcome: STARTED.into(), ..action }), None));
        self.next_number += self.append(first, started);
        first
    }

    pub fn end(&mut self, first: usize, actions: impl IntoIterator<Item = ActionRecord>) {
        let mut verdict = std::mem::take(&mut self.verdict);
        self.append(
            first,
            actions.into_iter().inspect(|action| verdict.count(action)).map(|action| (Some(action), None)),
        );
        self.verdict = verdict;
    }

    /// Adds the actions that never started, and the verdict. A run that did nothing and met no fault leaves no line.
    pub fn finish(&mut self, unstarted: Vec<ActionRecord>, errors: impl IntoIterator<Item = String>) -> Result<()> {
        self.verdict.errors = errors.into_iter().take(ERRORS_KEPT).collect();
        if !self.verdict.errors.is_empty() {
            self.verdict.worsen("failed");
        }
        unstarted.iter().for_each(|action| self.verdict.count(action));
        if self.next_number > 0 || self.verdict.outcome == "failed" {
            let lines = unstarted.into_iter().map(|action| (Some(action), None));
            self.append(self.next_number, lines.chain([(None, Some(self.verdict.clone()))]));
        }
        self.flush()
    }

    fn append(&mut self, first: usize, lines: impl Iterator<Item = (Option<ActionRecord>, Option<Verdict>)>) -> usize {
        let (mut count, mut home) = (0, None);
        for (number, (action, verdict)) in (first..).zip(lines) {
            let identify = || sys::create_dirs(&self.folder, 0o700).ok().and_then(|()| sys::identity(&self.folder));
            let line = JournalLine {
                version: VERSION,
                run: self.run.clone(),
                time: self.time,
                command: self.command.into(),
                home: home.get_or_insert_with(identify).clone(),
                number,
                freed_bytes: self.freed_bytes,
                action,
                verdict,
            };
            self.unwritten.extend(serde_json::to_vec(&line).unwrap_or_default());
            self.unwritten.push(b'\n');
            // No more than this is ever written at once.
            if self.unwritten.len() as u64 > FILE_BYTES + FILE_BYTES / 4 {
                let too_early = self.unwritten.len() - last_lines(&self.unwritten, FILE_BYTES as usize).len();
                self.unwritten.drain(..too_early);
            }
            count += 1;
        }
        // `finish` flushes once more, and reports the error then.
        let _ = self.flush();
        count
    }

    fn flush(&mut self) -> Result<()> {
        if !self.unwritten.is_empty() {
            self.write().with_context(|| format!("cannot write the journal in {}", self.folder.display()))?;
            self.unwritten = Vec::new();
        }
        Ok(())
    }

    fn write(&self) -> std::io::Result<()> {
        sys::create_dirs(&self.folder, 0o700)?;
        let current = Place::root(&self.folder).join(CURRENT);
        let lines = last_lines(&self.unwritten, FILE_BYTES as usize);
        if current.item()?.is_some_and(|item| item.stat.len + lines.len() as u64 > FILE_BYTES) {
            current.rename(PREVIOUS)?;
        }
        let mut file = sys::create_private(&current, Open::ReadAppend)?;
        // A killed pass may have left half a line, which must not swallow the next one.
        let mut last = [b'\n'];
        file.read_at(&mut last, file.metadata()?.len().saturating_sub(1))?;
        if last != [b'\n'] {
            file.write_all(b"\n")?;
        }
        file.write_all(lines)?;
        sys::sync(&file)
    }
}

/// As many whole lines from the end as fit into `room` bytes.
fn last_lines(lines: &[u8], room: usize) -> &[u8] {
    let Some(too_early) = lines.len().checked_sub(room + 1) else { return lines };
    memchr::memchr(b'\n', &lines[too_early..]).map_or(&[], |end| &lines[too_early + end + 1..])
}

/// Every pass on record, newest first, in the order of their lines whatever the clock said.
pub fn read(own: &Path) -> Result<Vec<PastRun>> {
    read_lines_with(own, "")
}

/// The passes, as far as their lines that have `text` tell.
pub(super) fn read_lines_with(own: &Path, text: &str) -> Result<Vec<PastRun>> {
    let (mut runs, mut positions) = (Vec::<BTreeMap<usize, JournalLine>>::new(), HashMap::new());
    let wanted = memchr::memmem::Finder::new(text);
    for place in [PREVIOUS, CURRENT].map(|name| Place::root(own).join(name)) {
        let Some(file) = if_found(place.open()).with_context(|| format!("cannot read {place}"))? else { continue };
        for line in BufReader::new(file).split(b'\n') {
            let line = Some(line?).filter(|line| wanted.find(line).is_some());
            let Some(line) = line.and_then(|line| serde_json::from_slice::<JournalLine>(&line).ok()) else { continue };
            let position = *positions.entry(line.run.clone()).or_insert(runs.len());
            runs.resize_with(runs.len().max(position + 1), BTreeMap::new);
            runs[position].insert(line.number, line);
        }
    }
    Ok(runs.into_iter().rev().filter_map(past_run).collect())
}

fn past_run(lines: BTreeMap<usize, JournalLine>) -> Option<PastRun> {
    let last = lines.values().next_back()?;
    let (run, time, command, home) = (last.run.clone(), last.time, last.command.clone(), last.home.clone());
    // Format 1 has no verdicts, and an unfinished action is its only sign of an interruption.
    let (given, lacks_one) = (last.verdict.clone(), last.version > 1);
    let freed_bytes =
        if given.is_some() { last.freed_bytes } else { lines.values().map(|line| line.freed_bytes).max()? };
    let mut actions: Vec<_> = lines.into_values().filter_map(|line| line.action).collect();
    // In a run that ended, such a line has only outlived the one with its outcome.
    actions.retain(|action| given.is_none() || action.outcome != STARTED);
    let verdict = given.unwrap_or_else(|| {
        let mut verdict =
            Verdict { outcome: if lacks_one { INTERRUPTED } else { "done" }.into(), ..Verdict::default() };
        actions.iter().for_each(|action| verdict.count(action));
        verdict
    });
    Some(PastRun { run, time, command, home, freed_bytes, actions, verdict })
}

pub(super) fn last_run(own: &Path) -> Option<String> {
    const TAIL_BYTES: u64 = 8192;
    let (mut file, mut tail) = (Place::root(own).join(CURRENT).open().ok()?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(TAIL_BYTES))).ok()?;
    file.read_to_end(&mut tail).ok()?;
    tail.rsplit(|byte| *byte == b'\n').find_map(|line| Some(serde_json::from_slice::<JournalLine>(line).ok()?.run))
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
