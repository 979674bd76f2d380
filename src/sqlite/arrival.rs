//! Notices that an agent has started while we work on its database.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::model::Place;
use crate::sys;

/// The shortest time between two probes in a loop. On Windows a probe holds a lock for an instant, and an agent that
/// keeps meeting that lock fails to start.
const PROBE_INTERVAL: Duration = Duration::from_millis(25);

/// Watches the agent's log files. An agent that starts on the other side of a shared folder changes them, even where
/// its locks do not reach us.
pub(super) struct LogWatch {
    folder: Place,
    logs_at_start: Vec<LogFile>,
}

#[derive(PartialEq)]
struct LogFile {
    name: String,
    len: u64,
}

impl LogWatch {
    pub fn begin(folder: PathBuf) -> Self {
        let folder = Place::root(folder);
        Self { logs_at_start: logs_in(&folder), folder }
    }

    /// Whether a log has appeared, gone or changed its length since the watch began.
    pub fn has_changed(&self) -> bool {
        logs_in(&self.folder) != self.logs_at_start
    }
}

fn logs_in(folder: &Place) -> Vec<LogFile> {
    let logs = folder.files(|name| name.ends_with(".log")).unwrap_or_default();
    logs.iter().map(|log| LogFile { name: log.place.name().into_owned(), len: log.stat.len }).collect()
}

/// Watches for an agent that opens the database, by its locks and, on a shared folder, by its logs.
pub(super) struct AgentWatch {
    database: Arc<File>,
    logs: Option<LogWatch>,
    last_probe: Mutex<Option<Probe>>,
}

#[derive(Clone, Copy)]
struct Probe {
    time: Instant,
    saw_agent: bool,
}

impl AgentWatch {
    pub fn new(database: Arc<File>, logs: Option<LogWatch>) -> Self {
        Self { database, logs, last_probe: Mutex::new(None) }
    }

    /// Whether another process has a lock on the database, or the agent has written to its logs.
    pub fn sees_agent(&self) -> io::Result<bool> {
        let has_lock = sys::has_sqlite_lock_beside_ours(&self.database)?;
        Ok(has_lock || self.sees_new_log_lines())
    }

    pub fn sees_new_log_lines(&self) -> bool {
        self.logs.as_ref().is_some_and(LogWatch::has_changed)
    }

    /// Whether the agent is there, for a loop that asks all the time. The answer may be a moment old, and a probe
    /// that fails counts as having seen the agent.
    pub fn has_just_seen_agent(&self) -> bool {
        let mut last_probe = self.last_probe.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(probe) = *last_probe
            && probe.time.elapsed() < PROBE_INTERVAL
        {
            return probe.saw_agent;
        }
        let saw_agent = self.sees_agent().unwrap_or(true);
        *last_probe = Some(Probe { time: Instant::now(), saw_agent });
        saw_agent
    }
}
