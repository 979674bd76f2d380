//! The logs of any agent. It says where they are and what they are called; the limits are the same for all.

use std::io::Read;
use std::path::PathBuf;

use anyhow::Result;

use crate::model::units::{self, Age, DAY, Millis};
use crate::model::{Answer, Item, Log, LogKind, Place};
use crate::sys;

/// OpenCode's terminal UI holds this many logs open. It counts where the kernel cannot tell which are.
const OPEN_AT_ONCE: usize = 2;

pub const IS_NO_LOG: crate::model::Remark = &"is not a log that this release knows";

/// How an agent writes one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Lines that any of its processes may add to at any moment.
    Shared,
    /// Lines of one process, which holds the file open.
    HeldOpen,
    /// Lines of one process, which opens the file for each write.
    Reopened,
    /// Of no use in part, such as a heap dump.
    Whole,
}

pub struct LogFolder {
    pub place: Place,
    /// By a file's name. `None` is for a file that is no log.
    pub form_of: fn(&str) -> Option<Form>,
}

impl LogFolder {
    fn has(&self, name: &str) -> bool {
        self.is_compressed_log(name) || (self.form_of)(name).is_some()
    }

    /// Whether we made it of a log: `NAME.zst`, or `STEM.STAMP.log.zst`.
    fn is_compressed_log(&self, name: &str) -> bool {
        let is_log = |name: &str| (self.form_of)(name).is_some();
        let Some(plain) = name.strip_suffix(".zst") else { return false };
        let stamped = plain.strip_suffix(".log").and_then(|rest| rest.rsplit_once('.'));
        is_log(plain) || stamped.is_some_and(|(stem, _)| is_log(stem) || is_log(&format!("{stem}.log")))
    }
}

/// The logs in `folders`, and whether a process has one open for writing.
pub fn survey(folders: &[LogFolder], is_running: bool) -> Result<(Vec<Log>, bool)> {
    let (mut logs, mut files, mut has_writer) = (Vec::new(), Vec::new(), false);
    for folder in folders {
        for item in folder.place.files(|name| folder.has(name))? {
            let name = item.place.name().into_owned();
            match (folder.form_of)(&name).filter(|_| !folder.is_compressed_log(&name)) {
                Some(Form::Whole) if sys::may_be_written(&item) => {}
                Some(Form::Whole) => logs.push(Log { item, kind: LogKind::Whole }),
                Some(form) => files.push((item, form)),
                None => logs.push(Log { item, kind: LogKind::Compressed }),
            }
        }
    }
    files.sort_by_key(|(file, _)| std::cmp::Reverse(file.stat.modified));
    for (newer, (item, form)) in files.into_iter().enumerate() {
        let is_open = sys::is_open_for_writing(&item.place);
        log::debug!("is {} open for writing: {is_open:?}", item.place);
        has_writer |= is_open == Answer::Yes || (newer < OPEN_AT_ONCE && sys::is_seen_open(&item.place.path()));
        let may_be_open = form == Form::Shared
            || (form == Form::Reopened && is_running && !Age(DAY).has_passed(item.stat.modified, units::now()))
            || (is_open.may_be() && (newer < OPEN_AT_ONCE || sys::may_be_written(&item)));
        let kind = if may_be_open { LogKind::Active { began: first_time(&item) } } else { LogKind::Closed };
        logs.push(Log { item, kind });
    }
    Ok((logs, has_writer))
}

/// What else is in `folders`, as for [`super::Agent::left_alone`].
pub fn strangers(folders: &[LogFolder]) -> Vec<(PathBuf, crate::model::Remark)> {
    let is_stranger = |folder: &LogFolder, item: &Item| match item.is_folder() {
        true => !folders.iter().any(|inner| inner.place == item.place),
        false => !folder.has(&item.place.name()),
    };
    let in_one = |folder: &LogFolder| {
        Vec::from_iter(folder.place.list().into_iter().flatten().filter(|item| is_stranger(folder, item)))
    };
    folders.iter().flat_map(in_one).map(|item| (item.place.path(), IS_NO_LOG)).collect()
}

/// Lines start with `2026-03-01T09:30:00.000Z`, perhaps after `timestamp=` or a level.
fn first_time(log: &Item) -> Option<Millis> {
    let mut start = [0; 64];
    let read = log.place.open().ok()?.read(&mut start).ok()?;
    let parse = |word: &str| word.get(..19)?.parse::<jiff::civil::DateTime>().ok();
    let time = String::from_utf8_lossy(&start[..read]).split([' ', '=']).find_map(parse)?;
    Some(jiff::tz::Offset::UTC.to_timestamp(time).ok()?.as_millisecond())
}
