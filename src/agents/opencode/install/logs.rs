//! Finding the logs in the folder `log/`. Up to 1.15 each start has a file of its own, and since then all processes
//! share `opencode.log`.

use anyhow::Result;

use crate::agents::logs::{self, Form, LogFolder};
use crate::model::units::{self, Age, HOUR};
use crate::model::{Log, Place};

/// A lock `<log>.trim` that is older than this is taken to be left over from a process that has ended.
const TRIM_LOCK_LIFETIME: Age = Age(HOUR);

/// Whether a file's name without its extension is a time such as `2026-03-01T093000`.
fn is_start_time(stem: &str) -> bool {
    // A zero stands for any digit.
    let pattern = b"0000-00-00T000000";
    let fits = |(byte, &wanted): (u8, &u8)| if wanted == b'0' { byte.is_ascii_digit() } else { byte == wanted };
    stem.len() == pattern.len() && stem.bytes().zip(pattern).all(fits)
}

/// Tells from its name what kind of log a file in `log/` is, if it is one.
fn form_of_log(name: &str) -> Option<Form> {
    match name.rsplit_once('.')? {
        ("opencode" | "dev" | "daemon", "log") => Some(Form::Shared),
        (channel, "log") if channel.starts_with("opencode-") => Some(Form::Shared),
        (stem, "log") if is_start_time(stem) => Some(Form::HeldOpen),
        (_, "heapsnapshot") => Some(Form::Whole),
        _ => None,
    }
}

/// Does the same for a file in `log/direct/`, which has traces.
fn form_of_trace(name: &str) -> Option<Form> {
    if name.ends_with(".jsonl") { Some(Form::Whole) } else { None }
}

/// Returns the folders of logs in the data folder.
pub fn folders(data: &Place) -> [LogFolder; 2] {
    [
        LogFolder { place: data.join("log"), form_of: form_of_log },
        LogFolder { place: data.join("log/direct"), form_of: form_of_trace },
    ]
}

/// Returns the logs, and whether a process is writing to one. That is the only sign of an idle OpenCode 1.3.
pub fn survey(data: &Place) -> Result<(Vec<Log>, bool)> {
    let (mut logs, has_writer) = logs::survey(&folders(data), false)?;
    // 2.x cuts a log itself, and holds the lock `<log>.trim` meanwhile. Such a log is left to it.
    for lock in data.join("log").list_named(|name| name.ends_with(".log.trim"))? {
        if TRIM_LOCK_LIFETIME.has_passed(lock.stat.modified, units::now()) {
            continue;
        }
        if let Some(locked_name) = lock.place.name().strip_suffix(".trim") {
            logs.retain(|log| log.item.place.name() != locked_name);
        }
    }
    Ok((logs, has_writer))
}
