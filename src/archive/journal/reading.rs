//! Reading past runs from the journal. A line that cannot be parsed is passed over, since a kill may leave half of one.

use std::collections::{BTreeMap, HashMap};
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Context, Result};

use super::{ActionRecord, CURRENT_FILE, Line, PREVIOUS_FILE, Verdict};
use crate::model::units::Millis;
use crate::model::{Failure, OutcomeKind, Place, RunOutcome, if_found};

#[derive(Debug)]
pub struct PastRun {
    pub run: String,
    pub time: Millis,
    pub command: String,
    /// The identity that the janitor's folder had during the run.
    pub home: Option<String>,
    pub actions: Vec<ActionRecord>,
    pub freed_bytes: u64,
    pub verdict: Verdict,
}

/// The lines of one run by their number. The line with an action's outcome replaces the one with its start.
type RunLines = BTreeMap<usize, Line>;

/// Every run on record, newest first. The order is that of the lines, whatever the clock said.
pub fn read(own: &Path) -> Result<Vec<PastRun>> {
    read_lines_with(own, "")
}

/// The runs as they appear from only those lines that contain `text`. The other lines are not parsed, which is faster.
pub fn read_lines_with(own: &Path, text: &str) -> Result<Vec<PastRun>> {
    let finder = memchr::memmem::Finder::new(text);
    let mut runs: Vec<RunLines> = Vec::new();
    let mut index_of_run: HashMap<String, usize> = HashMap::new();
    for name in [PREVIOUS_FILE, CURRENT_FILE] {
        let place = Place::root(own).join(name);
        let Some(file) = if_found(place.open()).with_context(|| Failure::to_read(&place))? else {
            continue;
        };
        for bytes in BufReader::new(file).split(b'\n') {
            let bytes = bytes?;
            if finder.find(&bytes).is_none() {
                continue;
            }
            let Ok(line) = serde_json::from_slice::<Line>(&bytes) else {
                continue;
            };
            let index = *index_of_run.entry(line.run.clone()).or_insert(runs.len());
            if index == runs.len() {
                runs.push(RunLines::new());
            }
            runs[index].insert(line.number, line);
        }
    }
    Ok(runs.into_iter().rev().filter_map(past_run).collect())
}

fn past_run(lines: RunLines) -> Option<PastRun> {
    let last = lines.values().next_back()?;
    let mut run = PastRun {
        run: last.run.clone(),
        time: last.time,
        command: last.command.clone(),
        home: last.home.clone(),
        actions: Vec::new(),
        freed_bytes: last.freed_bytes,
        verdict: Verdict::default(),
    };

    if let Some(verdict) = last.verdict.clone() {
        run.verdict = verdict;
        // The run has ended, so an action that shows as started has only lost the line with its outcome.
        let actions = lines.into_values().filter_map(|line| line.action);
        run.actions = actions.filter(|action| action.outcome != OutcomeKind::Started).collect();
        return Some(run);
    }

    // Format 1 has no verdicts, so there only an unfinished action shows that a run was interrupted.
    if last.version > 1 {
        run.verdict.outcome = RunOutcome::Interrupted;
    }
    run.freed_bytes = lines.values().map(|line| line.freed_bytes).max()?;
    run.actions = lines.into_values().filter_map(|line| line.action).collect();
    for action in &run.actions {
        run.verdict.add(action);
    }
    Some(run)
}

/// The id of the newest run. Only the end of the journal is read.
pub fn last_run(own: &Path) -> Option<String> {
    const TAIL_BYTES: u64 = 8192;
    let mut file = Place::root(own).join(CURRENT_FILE).open().ok()?;
    let tail_start = file.metadata().ok()?.len().saturating_sub(TAIL_BYTES);
    file.seek(SeekFrom::Start(tail_start)).ok()?;
    let mut tail = Vec::new();
    file.read_to_end(&mut tail).ok()?;
    let last_line = tail.rsplit(|byte| *byte == b'\n').find_map(|line| serde_json::from_slice::<Line>(line).ok())?;
    Some(last_line.run)
}

/// Whether the journal goes back to the first run in this home, with no lines dropped.
pub fn is_complete(own: &Path) -> bool {
    own.join(CURRENT_FILE).exists() && !own.join(PREVIOUS_FILE).exists()
}
