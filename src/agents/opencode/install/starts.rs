//! From which side of a shared folder each OpenCode was started. Each one logs its config folder as it sees it.
//!
//! Logs are rotated and removed, so what they have said is kept in a file of ours. That file also says which starts
//! are over: all of them are, whenever no database has a `-shm` or `-wal` file.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::archive::{read_versioned, write_private};
use crate::model::{Item, Place, Starts};
use crate::sys::{self, Side};

/// The words that matter stand near the beginning of a line.
const LONGEST_LINE: u64 = 8192;
/// This much of its beginning tells a log from the one that had its name before.
const HEAD_BYTES: u64 = 128;
/// The newest starts are remembered one by one, so that their later lines can be placed.
const REMEMBERED_SINGLY: usize = 200;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StartRecord {
    version: u32,
    /// How far each log has been read, by its name.
    positions: BTreeMap<String, Position>,
    /// Oldest first.
    starts: Vec<Start>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Position {
    offset: u64,
    /// A hash of the log's first bytes, up to the offset.
    head: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Start {
    /// The `run=` of its lines or, where each start has a log of its own, the name of that.
    id: String,
    /// An idle 2.x has not logged it yet.
    config: Option<String>,
    is_over: bool,
}

impl StartRecord {
    /// Without the record, every start that the logs still show counts again.
    pub fn load(file: &Place) -> Self {
        read_versioned(file).ok().flatten().unwrap_or_default()
    }

    pub fn save(mut self, file: &Place) -> Result<()> {
        self.forget_repeats();
        if self.positions.is_empty() && self.starts.is_empty() {
            return Ok(());
        }
        self.version = 1;
        if self == Self::load(file) { Ok(()) } else { write_private(file, &self) }
    }

    /// Takes in the lines that are new in these logs.
    pub fn read(&mut self, logs: &[Item]) -> Result<()> {
        let mut positions = BTreeMap::new();
        for log in logs {
            let name = log.place.name().into_owned();
            let known = self.positions.get(&name).copied().filter(|known| is_start_of(log, *known));
            let offset = self.read_from(log, known.map_or(0, |known| known.offset))?;
            positions.insert(name, position_in(log, offset)?);
        }
        self.positions = positions;
        Ok(())
    }

    /// Counts these logs as read, without reading them.
    pub fn pass_over<'a>(&mut self, logs: impl IntoIterator<Item = &'a Item>) -> Result<()> {
        for log in logs {
            self.positions.insert(log.place.name().into_owned(), position_in(log, log.stat.len)?);
        }
        Ok(())
    }

    /// For when no OpenCode has a database open.
    pub fn end_all(&mut self, logs: &[Item]) -> Result<()> {
        self.end_where(|_| true);
        self.positions.clear();
        self.pass_over(logs)
    }

    /// Ends the starts whose config folder meets the condition.
    pub fn end_where(&mut self, is_over: impl Fn(Option<&str>) -> bool) {
        for start in &mut self.starts {
            start.is_over |= is_over(start.config.as_deref());
        }
    }

    pub fn verdict(&self, side_of: impl Fn(&str) -> Side) -> Starts {
        let running = self.starts.iter().filter(|start| !start.is_over);
        let configs: HashSet<Option<&str>> = running.map(|start| start.config.as_deref()).collect();
        let on_other_side = configs.iter().flatten().filter(|config| side_of(config) == Side::Other);
        if let Some(config) = on_other_side.min() {
            return Starts::OtherSide { config: (*config).to_owned() };
        }
        let is_ours = |config: &Option<&str>| config.is_some_and(|config| side_of(config) == Side::This);
        // With no start at all, somebody has opened the database without writing to the log.
        if !configs.is_empty() && configs.iter().all(is_ours) { Starts::ThisSide } else { Starts::Unknown }
    }

    /// Returns the offset up to which it has read.
    fn read_from(&mut self, log: &Item, mut offset: u64) -> Result<u64> {
        if offset == log.stat.len {
            return Ok(offset);
        }
        let name = log.place.name();
        let mut file = log.place.open()?;
        if let Some(plain) = name.strip_suffix(".zst") {
            self.read_lines(plain, BufReader::new(zstd::Decoder::new(file)?))?;
            return Ok(log.stat.len);
        }
        file.seek(SeekFrom::Start(offset))?;
        offset += self.read_lines(&name, BufReader::with_capacity(1 << 16, file))?;
        Ok(offset)
    }

    /// Returns the bytes of the whole lines. A line that is still being written is read again next time.
    fn read_lines(&mut self, log_name: &str, mut lines: impl BufRead) -> Result<u64> {
        let mut places: HashMap<String, usize> =
            self.starts.iter().enumerate().map(|(index, start)| (start.id.clone(), index)).collect();
        let mut line = Vec::new();
        let mut whole_bytes = 0;
        loop {
            line.clear();
            let mut length = lines.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)?;
            let is_cut = !line.ends_with(b"\n");
            if is_cut && (length as u64) < LONGEST_LINE {
                self.take_in(log_name, &String::from_utf8_lossy(&line), &mut places);
                return Ok(whole_bytes);
            }
            if is_cut {
                length += lines.skip_until(b'\n')?;
            }
            self.take_in(log_name, &String::from_utf8_lossy(&line), &mut places);
            whole_bytes += length as u64;
            sys::progress::tick();
        }
    }

    fn take_in(&mut self, log_name: &str, line: &str, places: &mut HashMap<String, usize>) {
        let Some(id) = start_id(log_name, line) else { return };
        let index = match places.get(id) {
            Some(index) => *index,
            None => {
                places.insert(id.to_owned(), self.starts.len());
                self.starts.push(Start { id: id.to_owned(), config: None, is_over: false });
                self.starts.len() - 1
            }
        };
        let start = &mut self.starts[index];
        start.is_over = line.contains(r#" message="shutdown started""#);
        if start.config.is_none() {
            start.config = config_folder(line);
        }
    }

    /// Of the older starts it is enough to know one that may still run for each config folder.
    fn forget_repeats(&mut self) {
        let newest = self.starts.split_off(self.starts.len().saturating_sub(REMEMBERED_SINGLY));
        let mut configs = HashSet::new();
        self.starts.retain(|start| !start.is_over && configs.insert(start.config.clone()));
        self.starts.extend(newest);
    }
}

fn position_in(log: &Item, offset: u64) -> Result<Position> {
    let mut head = Vec::new();
    log.place.open()?.take(offset.min(HEAD_BYTES)).read_to_end(&mut head)?;
    Ok(Position { offset, head: xxhash_rust::xxh3::xxh3_64(&head) })
}

/// Whether the log has only grown since it was read up to there.
fn is_start_of(log: &Item, known: Position) -> bool {
    known.offset <= log.stat.len && position_in(log, known.offset).is_ok_and(|now| now == known)
}

/// Which start wrote the line. The further lines of a message that has several belong to none.
fn start_id<'a>(log_name: &'a str, line: &'a str) -> Option<&'a str> {
    if line.starts_with("timestamp=") {
        let run = line.split(' ').take(4).find_map(|field| field.strip_prefix("run="));
        return Some(run.unwrap_or(log_name));
    }
    // Up to 1.15 a line begins with its level. A rotated part of a log is named after that log.
    let has_level = ["DEBUG ", "INFO ", "WARN ", "ERROR "].iter().any(|level| line.starts_with(level));
    if has_level { log_name.split('.').next() } else { None }
}

/// 1.x names each file of the folder that it tries to load, and 2.x the folder that it watches.
fn config_folder(line: &str) -> Option<String> {
    let (before, rest) = line.split_once(" path=")?;
    let path = if before.ends_with(r#"message="watcher subscribe""#) {
        rest.split_once(" type=directory")?.0
    } else if before.ends_with("message=loading") || before.ends_with("service=config") {
        let file = rest.trim_end().trim_end_matches(" loading");
        file.rsplit_once(['/', '\\'])?.0.trim_end_matches('\\')
    } else {
        return None;
    };
    match path.strip_prefix('"') {
        Some(quoted) => Some(quoted.trim_end_matches('"').replace(r"\\", r"\")),
        None => Some(path.to_owned()),
    }
}
