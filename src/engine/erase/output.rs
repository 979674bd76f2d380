//! Tells which files of command output belong to the erased sessions. Their names say nothing of a session.

use std::collections::HashSet;
use std::io::{self, Read};

use crate::model::text::last_name;
use crate::model::units::{HOUR, Millis};
use crate::model::{Item, SessionInfo};
use crate::transcript::Message;

/// OpenCode puts these words and the file's path into the output that it has shortened.
const BEFORE_PATH: &str = "output saved to";
/// Files are compared by this many bytes at their start.
const START_BYTES: usize = 512;

/// What the sessions say about the output of their commands.
#[derive(Default)]
pub struct Outputs {
    session_ids: Vec<String>,
    file_names: HashSet<String>,
    /// The hash of how each output starts. 2.x writes every output to a file, and names only the long ones.
    starts: HashSet<u64>,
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
            for rest in call.output.split(BEFORE_PATH).skip(1) {
                let path = rest.lines().next().unwrap_or_default().trim_end_matches([']', ' ']);
                self.file_names.insert(last_name(path).to_owned());
            }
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
        let stem = name.split('.').next().unwrap_or_default();
        self.session_ids.iter().any(|id| id == stem) || (self.file_names.contains(&*name) && !is_old)
    }

    /// Takes note of a file that [`Self::names`], because 1.x writes a second one that no session names.
    pub fn add_named_file(&mut self, file: &Item) -> io::Result<()> {
        self.starts.extend(hash_of_file_start(file)?);
        self.extend_span(file.stat.modified);
        Ok(())
    }

    /// Whether the file was written during the sessions, and starts like one of their outputs.
    pub fn resembles(&self, file: &Item) -> io::Result<bool> {
        let is_of_that_time =
            self.span.is_some_and(|(first, last)| (first - HOUR..=last + HOUR).contains(&file.stat.modified));
        Ok(is_of_that_time && hash_of_file_start(file)?.is_some_and(|start| self.starts.contains(&start)))
    }
}

fn hash_of_file_start(file: &Item) -> io::Result<Option<u64>> {
    let mut start = Vec::new();
    file.place.open()?.take(START_BYTES as u64).read_to_end(&mut start)?;
    Ok(hash_of_start(&start))
}

/// Returns `None` for an empty output.
fn hash_of_start(output: &[u8]) -> Option<u64> {
    let start = output[..output.len().min(START_BYTES)].trim_ascii();
    (!start.is_empty()).then(|| xxhash_rust::xxh3::xxh3_64(start))
}
