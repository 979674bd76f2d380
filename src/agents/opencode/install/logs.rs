//! `log/`: one file for each start up to 1.15, and one `opencode.log` for all processes since.

use anyhow::Result;

use crate::agents::logs::{self, Form, LogFolder};
use crate::model::units::{self, Age, HOUR};
use crate::model::{Log, Place};

/// `2026-03-01T093000`.
fn is_start_time(stem: &str) -> bool {
    let pattern = b"0000-00-00T000000";
    stem.len() == pattern.len()
        && stem
            .bytes()
            .zip(pattern)
            .all(|(byte, &wanted)| if wanted == b'0' { byte.is_ascii_digit() } else { byte == wanted })
}

fn form_of(name: &str) -> Option<Form> {
    match name.rsplit_once('.')? {
        ("opencode" | "dev" | "daemon", "log") => Some(Form::Shared),
        (channel, "log") if channel.starts_with("opencode-") => Some(Form::Shared),
        (stem, "log") if is_start_time(stem) => Some(Form::HeldOpen),
        (_, "heapsnapshot") => Some(Form::Whole),
        _ => None,
    }
}

pub fn folders(data: &Place) -> [LogFolder; 2] {
    let trace = |name: &str| name.ends_with(".jsonl").then_some(Form::Whole);
    [LogFolder { place: data.join("log"), form_of }, LogFolder { place: data.join("log/direct"), form_of: trace }]
}

/// The logs, and whether a process is writing to one. That is the only sign of an idle OpenCode 1.3.
pub fn survey(data: &Place) -> Result<(Vec<Log>, bool)> {
    let (mut logs, has_writer) = logs::survey(&folders(data), false)?;
    // 2.x cuts a log itself, under such a lock.
    for lock in data.join("log").list_named(|name| name.ends_with(".log.trim"))? {
        if !Age(HOUR).has_passed(lock.stat.modified, units::now()) {
            logs.retain(|log| lock.place.name().strip_suffix(".trim") != Some(&log.item.place.name()));
        }
    }
    Ok((logs, has_writer))
}
