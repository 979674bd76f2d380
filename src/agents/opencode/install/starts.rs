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

/// Only this many bytes of a line are looked at. The words that matter stand near its beginning.
const LONGEST_LINE: u64 = 8192;
/// This many bytes at its beginning tell a log from an earlier one that had the same name.
const HEAD_BYTES: u64 = 128;
/// This many of the newest starts are all kept in the record, so that their later lines can be matched with them.
const REMEMBERED_SINGLY: usize = 200;
const READ_BUFFER_BYTES: usize = 64 * 1024;

/// The starts that the logs have shown so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StartRecord {
    version: u32,
    /// How far each log has been read, by its name.
    positions: BTreeMap<String, Position>,
    /// The starts, oldest first.
    starts: Vec<Start>,
}

/// How far a log has been read.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Position {
    offset: u64,
    /// A hash of the log's first bytes, up to the offset.
    head: u64,
}

/// One start of an OpenCode process.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Start {
    /// The `run=` of its lines or, where each start has a log of its own, the name of that.
    id: String,
    /// The config folder as that process sees it. An idle 2.x has not logged it yet.
    config: Option<String>,
    is_over: bool,
}

impl StartRecord {
    /// Reads the record. If it is missing or unreadable, every start that the logs still show counts again.
    pub fn load(file: &Place) -> Self {
        read_versioned(file).ok().flatten().unwrap_or_default()
    }

    /// Writes the record, unless it is empty or the file has it already.
    pub fn save(mut self, file: &Place) -> Result<()> {
        self.forget_repeats();
        if self.positions.is_empty() && self.starts.is_empty() {
            return Ok(());
        }
        self.version = 1;
        if self == Self::load(file) {
            return Ok(());
        }
        write_private(file, &self)
    }

    pub fn has_starts(&self) -> bool {
        !self.starts.is_empty()
    }

    /// Takes in the lines that are new in these logs.
    pub fn read(&mut self, logs: &[Item]) -> Result<()> {
        let mut positions = BTreeMap::new();
        for log in logs {
            let name = log.place.name().into_owned();
            let first_new_byte = match self.positions.get(&name) {
                Some(&known) if has_only_grown(log, known) => known.offset,
                _ => 0,
            };
            let read_up_to = self.read_from(log, first_new_byte)?;
            positions.insert(name, position_in(log, read_up_to)?);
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

    /// Ends every start, and counts the logs as read. This is for when no OpenCode has a database open.
    pub fn end_all(&mut self, logs: &[Item]) -> Result<()> {
        self.end_where(|_| true);
        self.positions.clear();
        self.pass_over(logs)
    }

    /// Ends the starts whose config folder meets the condition.
    pub fn end_where(&mut self, is_over: impl Fn(Option<&str>) -> bool) {
        for start in &mut self.starts {
            if is_over(start.config.as_deref()) {
                start.is_over = true;
            }
        }
    }

    /// Says on which side the starts were that are not over. `side_of` tells that from a config folder.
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

    /// Reads a log from `offset` on, and returns the offset up to which it has read. A compressed log is read whole.
    fn read_from(&mut self, log: &Item, offset: u64) -> Result<u64> {
        if offset == log.stat.len {
            return Ok(offset);
        }
        let name = log.place.name();
        let mut file = log.place.open()?;
        if let Some(original_name) = name.strip_suffix(".zst") {
            self.read_lines(original_name, BufReader::new(zstd::Decoder::new(file)?))?;
            return Ok(log.stat.len);
        }
        file.seek(SeekFrom::Start(offset))?;
        let bytes_read = self.read_lines(&name, BufReader::with_capacity(READ_BUFFER_BYTES, file))?;
        Ok(offset + bytes_read)
    }

    /// Reads all lines, and returns the number of bytes in the complete ones. A line that is still being written is
    /// thus read again next time.
    fn read_lines(&mut self, log_name: &str, mut lines: impl BufRead) -> Result<u64> {
        let mut index_by_id: HashMap<String, usize> =
            self.starts.iter().enumerate().map(|(index, start)| (start.id.clone(), index)).collect();
        let mut line = Vec::new();
        let mut whole_bytes = 0;
        loop {
            line.clear();
            let mut length = lines.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)?;
            let is_cut = !line.ends_with(b"\n");
            if is_cut && (length as u64) < LONGEST_LINE {
                self.parse_line(log_name, &String::from_utf8_lossy(&line), &mut index_by_id);
                return Ok(whole_bytes);
            }
            if is_cut {
                length += lines.skip_until(b'\n')?;
            }
            self.parse_line(log_name, &String::from_utf8_lossy(&line), &mut index_by_id);
            whole_bytes += length as u64;
            sys::progress::tick();
        }
    }

    /// Records what one line says about its start. `index_by_id` has the index of each start in `self.starts`.
    fn parse_line(&mut self, log_name: &str, line: &str, index_by_id: &mut HashMap<String, usize>) {
        let Some(id) = start_id(log_name, line) else { return };
        let index = match index_by_id.get(id) {
            Some(index) => *index,
            None => {
                index_by_id.insert(id.to_owned(), self.starts.len());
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

    /// Keeps the record small. Of the older starts it is enough to know, for each config folder, one that may still
    /// run.
    fn forget_repeats(&mut self) {
        let older_count = self.starts.len().saturating_sub(REMEMBERED_SINGLY);
        let newest = self.starts.split_off(older_count);
        let older = std::mem::take(&mut self.starts);
        let mut seen_configs = HashSet::new();
        for start in older.into_iter().filter(|start| !start.is_over) {
            let is_first_with_its_config = seen_configs.insert(start.config.clone());
            if is_first_with_its_config {
                self.starts.push(start);
            }
        }
        self.starts.extend(newest);
    }
}

fn position_in(log: &Item, offset: u64) -> Result<Position> {
    let mut head = Vec::new();
    log.place.open()?.take(offset.min(HEAD_BYTES)).read_to_end(&mut head)?;
    Ok(Position { offset, head: xxhash_rust::xxh3::xxh3_64(&head) })
}

/// Whether the log is still the one that was read up to `known`, and has not been cut or replaced since.
fn has_only_grown(log: &Item, known: Position) -> bool {
    known.offset <= log.stat.len && position_in(log, known.offset).is_ok_and(|now| now == known)
}

/// Returns the id of the start that wrote the line. If a message has several lines, only the first one has an id.
fn start_id<'a>(log_name: &'a str, line: &'a str) -> Option<&'a str> {
    if line.starts_with("timestamp=") {
        let run = line.split(' ').take(4).find_map(|field| field.strip_prefix("run="));
        return Some(run.unwrap_or(log_name));
    }
    // Up to 1.15 a line begins with its level. A rotated part of a log is named after that log.
    let has_level = ["DEBUG ", "INFO ", "WARN ", "ERROR "].iter().any(|level| line.starts_with(level));
    if has_level { log_name.split('.').next() } else { None }
}

/// Returns the config folder that a line names, if any.
///
/// 1.x logs each file of the folder that it tries to load, and 2.x the folder that it watches.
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
