//! `log/`: one file for each start up to 1.15, and one `opencode.log` for all processes since.

use std::io::Read;

use anyhow::Result;

use crate::model::units::{self, Age, HOUR, Millis};
use crate::model::{Answer, Item, Log, LogKind, Place};
use crate::sys;

/// Any process may open these at any moment.
const SHARED_LOGS: [&str; 2] = ["opencode.log", "dev.log"];
/// A terminal UI holds this many timestamped logs open.
const OPEN_AT_ONCE: usize = 2;

/// `2026-03-01T093000`.
fn is_start_time(stem: &str) -> bool {
    let pattern = b"0000-00-00T000000";
    stem.len() == pattern.len()
        && stem
            .bytes()
            .zip(pattern)
            .all(|(byte, &wanted)| if wanted == b'0' { byte.is_ascii_digit() } else { byte == wanted })
}

fn is_plain_log(name: &str) -> bool {
    SHARED_LOGS.contains(&name) || name.strip_suffix(".log").is_some_and(is_start_time)
}

/// What we made of one: `STEM.log.zst` or `STEM.STAMP.log.zst`.
fn is_rotated_log(name: &str) -> bool {
    name.strip_suffix(".log.zst")
        .and_then(|stems| stems.split('.').next())
        .is_some_and(|stem| is_plain_log(&format!("{stem}.log")))
}

/// The logs, and whether a process is writing to one. That is the only sign of an idle OpenCode 1.3.
pub fn survey(data: &Place) -> Result<(Vec<Log>, bool)> {
    let folder = data.join("log");
    // 2.x cuts its log itself, under this lock.
    let is_being_cut = folder
        .join("opencode.log.trim")
        .item()?
        .is_some_and(|lock| !Age(HOUR).has_passed(lock.stat.modified, units::now()));
    let mut files = folder.files(|name| is_plain_log(name) || is_rotated_log(name))?;
    files.sort_by_key(|file| std::cmp::Reverse(file.stat.modified));
    let (mut logs, mut has_writer, mut plain_logs) = (Vec::new(), false, 0);
    for item in files {
        let name = item.place.name().into_owned();
        if is_rotated_log(&name) {
            logs.push(Log { item, kind: LogKind::Compressed });
            continue;
        }
        let is_open = sys::is_open_for_writing(&item.place);
        log::debug!("is {} open for writing: {is_open:?}", item.place);
        plain_logs += 1;
        has_writer |= is_open == Answer::Yes || (plain_logs <= OPEN_AT_ONCE && sys::is_seen_open(&item.place.path()));
        let may_be_open = SHARED_LOGS.contains(&name.as_str())
            || (is_open.may_be() && (plain_logs <= OPEN_AT_ONCE || sys::may_be_written(&item)));
        let kind = if may_be_open { LogKind::Active { began: first_time(&item) } } else { LogKind::Closed };
        logs.extend((!is_being_cut || name != SHARED_LOGS[0]).then_some(Log { item, kind }));
    }
    Ok((logs, has_writer))
}

/// Lines start with `timestamp=2026-03-01T09:30:00.000Z`, or with a level and then such a time.
fn first_time(log: &Item) -> Option<Millis> {
    let mut start = [0; 64];
    let read = log.place.open().ok()?.read(&mut start).ok()?;
    let parse = |word: &str| word.get(..19)?.parse::<jiff::civil::DateTime>().ok();
    let time = String::from_utf8_lossy(&start[..read]).split([' ', '=']).find_map(parse)?;
    Some(jiff::tz::Offset::UTC.to_timestamp(time).ok()?.as_millisecond())
}
