//! Surveys the logs of any agent. The agent says where its logs are and how it writes them. The limits on their size
//! and age are the same for all agents, and are applied by the plan.

use std::cmp::Reverse;
use std::io::Read;
use std::path::PathBuf;

use anyhow::Result;

use super::facts::AgentFact;
use crate::model::units::{self, Age, DAY, Millis};
use crate::model::{Answer, Item, Log, LogKind, Place, Remark};
use crate::sys;

/// OpenCode's terminal UI holds this many logs open. Where the kernel cannot tell which logs are open, this many of
/// the newest are assumed to be.
const OPEN_AT_ONCE: usize = 2;
/// A running agent may still append to a [`Form::Reopened`] log that it has written to within this time.
const MAY_BE_REOPENED: Age = Age(DAY);
/// The time of a log's first line is looked for in this many bytes.
const START_BYTES: usize = 64;
const TIME_LENGTH: usize = "2026-03-01T09:30:00".len();

/// How an agent writes one log file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Any of the agent's processes may append lines at any moment.
    Shared,
    /// One process appends lines, and holds the file open.
    HeldOpen,
    /// One process appends lines, and opens the file again for each write.
    Reopened,
    /// The file is only useful as a whole, as a heap dump is.
    Whole,
}

/// A folder in which an agent keeps logs.
pub struct LogFolder {
    pub place: Place,
    /// Tells from a file's name how it is written. Returns `None` for a file that is not a log.
    pub form_of: fn(&str) -> Option<Form>,
}

impl LogFolder {
    /// Whether a file of this name is a log, either compressed or not.
    fn is_log(&self, name: &str) -> bool {
        self.is_compressed_log(name) || self.is_plain_log(name)
    }

    fn is_plain_log(&self, name: &str) -> bool {
        (self.form_of)(name).is_some()
    }

    /// Whether this is a name that we give to a log when we compress it: `NAME.zst`, or `STEM.STAMP.log.zst`.
    fn is_compressed_log(&self, name: &str) -> bool {
        let Some(plain) = name.strip_suffix(".zst") else { return false };
        if self.is_plain_log(plain) {
            return true;
        }
        let Some(stamped) = plain.strip_suffix(".log") else { return false };
        let Some((stem, _stamp)) = stamped.rsplit_once('.') else { return false };
        self.is_plain_log(stem) || self.is_plain_log(&format!("{stem}.log"))
    }
}

/// A log of lines that is not compressed, and that a process may therefore still append to.
struct LineLog {
    item: Item,
    form: Form,
}

/// Returns the logs in `folders`, and whether a process is seen to have one of them open for writing. `is_running`
/// says whether the agent is running.
pub fn survey(folders: &[LogFolder], is_running: bool) -> Result<(Vec<Log>, bool)> {
    let mut logs = Vec::new();
    let mut line_logs = Vec::new();
    for folder in folders {
        for item in folder.place.files(|name| folder.is_log(name))? {
            let name = item.place.name().into_owned();
            let form = if folder.is_compressed_log(&name) { None } else { (folder.form_of)(&name) };
            match form {
                None => logs.push(Log { item, kind: LogKind::Compressed }),
                Some(Form::Whole) => {
                    if !sys::may_be_written(&item) {
                        logs.push(Log { item, kind: LogKind::Whole });
                    }
                }
                Some(form) => line_logs.push(LineLog { item, form }),
            }
        }
    }

    line_logs.sort_by_key(|log| Reverse(log.item.stat.modified));
    let mut has_writer = false;
    for (position, LineLog { item, form }) in line_logs.into_iter().enumerate() {
        let is_among_newest = position < OPEN_AT_ONCE;
        let is_open = sys::is_open_for_writing(&item.place);
        log::debug!("is {} open for writing: {is_open:?}", item.place);
        if is_open == Answer::Yes || (is_among_newest && sys::is_seen_open(&item.place.path())) {
            has_writer = true;
        }

        let may_be_opened = match form {
            Form::Shared => true,
            Form::Reopened => is_running && !MAY_BE_REOPENED.has_passed(item.stat.modified, units::now()),
            Form::HeldOpen | Form::Whole => false,
        };
        let is_active = may_be_opened || (is_open.may_be() && (is_among_newest || sys::may_be_written(&item)));
        let kind = if is_active { LogKind::Active { began: time_of_first_line(&item) } } else { LogKind::Closed };
        logs.push(Log { item, kind });
    }
    Ok((logs, has_writer))
}

/// Lists what is in `folders` and is neither a log nor another of those folders, for [`super::Agent::left_alone`].
pub fn strangers(folders: &[LogFolder]) -> Vec<(PathBuf, Remark)> {
    let mut unknown: Vec<(PathBuf, Remark)> = Vec::new();
    for folder in folders {
        for item in folder.place.list().unwrap_or_default() {
            let is_known = if item.is_folder() {
                folders.iter().any(|other| other.place == item.place)
            } else {
                folder.is_log(&item.place.name())
            };
            if !is_known {
                unknown.push((item.place.path(), &AgentFact::NotAKnownLog));
            }
        }
    }
    unknown
}

/// A line starts with a time such as `2026-03-01T09:30:00.000Z`, perhaps after `timestamp=` or after a log level.
fn time_of_first_line(log: &Item) -> Option<Millis> {
    let mut buffer = [0; START_BYTES];
    let length = log.place.open().ok()?.read(&mut buffer).ok()?;
    let start = String::from_utf8_lossy(&buffer[..length]);
    let time = start.split([' ', '=']).find_map(parse_time)?;
    let timestamp = jiff::tz::Offset::UTC.to_timestamp(time).ok()?;
    Some(timestamp.as_millisecond())
}

fn parse_time(word: &str) -> Option<jiff::civil::DateTime> {
    word.get(..TIME_LENGTH)?.parse().ok()
}
