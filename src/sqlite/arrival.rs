//! Noticing that an agent has started while we work on its database.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::model::{Item, Place};
use crate::sys;

/// On Windows a probe holds a lock for an instant, and an agent that keeps meeting it fails to start.
const BETWEEN_LOOKS: Duration = Duration::from_millis(25);

/// The agent's logs as they were when we began. A start on the other side of a shared folder changes them.
pub(super) struct LogWatch {
    folder: Place,
    at_first: Vec<(String, u64)>,
}

impl LogWatch {
    pub fn begin(folder: PathBuf) -> Self {
        let folder = Place::root(folder);
        Self { at_first: lengths_in(&folder), folder }
    }

    pub fn has_changed(&self) -> bool {
        lengths_in(&self.folder) != self.at_first
    }
}

fn lengths_in(folder: &Place) -> Vec<(String, u64)> {
    let logs = folder.files(|name| name.ends_with(".log")).unwrap_or_default();
    let name_and_length = |log: &Item| (log.place.name().into_owned(), log.stat.len);
    logs.iter().map(name_and_length).collect()
}

pub(super) struct Lookout {
    database: Arc<File>,
    logs: Option<LogWatch>,
    /// When we last looked, and whether the agent was there.
    last_look: Mutex<Option<(Instant, bool)>>,
}

impl Lookout {
    pub fn new(database: Arc<File>, logs: Option<LogWatch>) -> Self {
        Self { database, logs, last_look: Mutex::new(None) }
    }

    pub fn sees_agent(&self) -> io::Result<bool> {
        let has_lock = sys::has_sqlite_lock_beside_ours(&self.database)?;
        Ok(has_lock || self.sees_new_log_lines())
    }

    pub fn sees_new_log_lines(&self) -> bool {
        self.logs.as_ref().is_some_and(LogWatch::has_changed)
    }

    /// For a loop that asks all the time. The answer may be a moment old, and is yes where it cannot be told.
    pub fn has_just_seen_agent(&self) -> bool {
        let mut last_look = self.last_look.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((looked_at, was_there)) = *last_look
            && looked_at.elapsed() < BETWEEN_LOOKS
        {
            return was_there;
        }
        let is_there = self.sees_agent().unwrap_or(true);
        *last_look = Some((Instant::now(), is_there));
        is_there
    }
}
