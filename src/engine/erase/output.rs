//! Tells which files of command output belong to the erased sessions. Their names say nothing of a session.

use std::collections::HashSet;
use std::io::{self, Read, Seek, SeekFrom};

use crate::model::text::last_name;
use crate::model::units::{HOUR, Millis};
use crate::model::{Item, SessionInfo};
use crate::transcript::Message;

/// OpenCode puts these words and the file's path into the output that it has shortened.
const BEFORE_PATH: &str = "output saved to";
/// Files are compared by this many bytes at their start, or at their end.
const COMPARED_BYTES: usize = 512;

/// What the sessions say about the output of their commands.
#[derive(Default)]
pub struct Outputs {
    session_ids: Vec<String>,
    file_names: HashSet<String>,
    /// The hash of how each output starts. 2.x writes every output to a file, and names only the long ones.
    starts: HashSet<u64>,
    /// The hash of how each named file ends. It may lack the start of the output, which its second file has.
    ends: HashSet<u64>,
    /// When the first message was written, and when the last.
    span: Option<(Millis, Millis)>,
}

impl Outputs {
    pub fn add_session(&mut self, session: &SessionInfo) {
        self.session_ids.push(session.id.clone());
        self.extend_span(session.last_active);
    }

    pub fn add_message(&mut self, message: &Message) {
        if let Some(time) = message.time {
            self.extend_span(time);
        }
        for call in message.tool_calls() {
            self.starts.extend(hash_of_start(call.output.as_bytes()));
            self.file_names.extend(named_files(&call.output).map(String::from));
        }
    }

    fn extend_span(&mut self, time: Millis) {
        let (first, last) = self.span.unwrap_or((time, time));
        self.span = Some((first.min(time), last.max(time)));
    }

    /// Whether a session names the file, or the file's name has a session. A file that is older than the sessions was
    /// only quoted by one.
    pub fn names(&self, file: &Item) -> bool {
        let name = file.place.name();
        let is_old = self.span.is_none_or(|(first, _)| file.stat.modified < first - HOUR);
        self.session_ids.iter().any(|id| id == stem_of(&name)) || (self.file_names.contains(&*name) && !is_old)
    }

    /// Takes note of a file that [`Self::names`], because 1.x writes a second one that no session names.
    pub fn add_named_file(&mut self, file: &Item) -> io::Result<()> {
        self.starts.extend(hash_in_file(file, 0)?);
        self.ends.extend(hash_of_file_end(file)?);
        self.extend_span(file.stat.modified);
        Ok(())
    }

    /// Whether the file was written during the sessions, and starts or ends like one of their outputs.
    pub fn resembles(&self, file: &Item) -> io::Result<bool> {
        let is_of_that_time =
            self.span.is_some_and(|(first, last)| (first - HOUR..=last + HOUR).contains(&file.stat.modified));
        if !is_of_that_time {
            return Ok(false);
        }
        let starts_alike = hash_in_file(file, 0)?.is_some_and(|start| self.starts.contains(&start));
        Ok(starts_alike || hash_of_file_end(file)?.is_some_and(|end| self.ends.contains(&end)))
    }
}

/// The names of the files in which a tool's shortened output says that the whole of it is.
pub fn named_files(output: &str) -> impl Iterator<Item = &str> {
    let lines = output.split(BEFORE_PATH).skip(1).map(|rest| rest.lines().next().unwrap_or_default());
    lines.map(|line| last_name(line.trim_end_matches([']', ' '])))
}

/// A file of diffs has its session's id there.
pub fn stem_of(name: &str) -> &str {
    name.split('.').next().unwrap_or_default()
}

fn hash_of_file_end(file: &Item) -> io::Result<Option<u64>> {
    hash_in_file(file, file.stat.len.saturating_sub(COMPARED_BYTES as u64))
}

fn hash_in_file(file: &Item, offset: u64) -> io::Result<Option<u64>> {
    let mut opened = file.place.open()?;
    opened.seek(SeekFrom::Start(offset))?;
    let mut bytes = Vec::new();
    opened.take(COMPARED_BYTES as u64).read_to_end(&mut bytes)?;
    Ok(hash_of_start(&bytes))
}

/// Returns `None` for an empty output.
fn hash_of_start(output: &[u8]) -> Option<u64> {
    let start = output[..output.len().min(COMPARED_BYTES)].trim_ascii();
    (!start.is_empty()).then(|| xxhash_rust::xxh3::xxh3_64(start))
}
