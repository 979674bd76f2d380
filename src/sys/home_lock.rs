//! The lock that lets only one janitor at a time work on a home, and the flags by which janitors inform each other.
//!
//! The kernel keeps the lock and the flags for the home's folders (see `FolderLock`). They need no disk space, and
//! they end with the process that holds them.

use std::collections::HashSet;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use super::facts::FileFact;
use super::progress::{self, Step};
use super::{FolderLock, process};
use crate::model::{Mode, Problem};

/// The holder of the lock is a live pass. It works beside the agent, so a start of the agent need not wait for it.
const LIVE_FLAG: u64 = 0;
/// `run` has just started an agent, which may open its database at any moment.
const STARTING_FLAG: u64 = 1;
/// The holder of the lock keeps one of these flags set, and moves on to the next whenever it has made progress.
const HEARTBEAT_FLAGS: Range<u64> = 16..FolderLock::FLAG_COUNT;

const RETRY_INTERVAL: Duration = Duration::from_millis(20);
/// When `run` starts a command that ends at once, the starting flag is cleared within this time.
const STARTING_FLAG_GRACE: Duration = Duration::from_millis(200);

/// Keeps other janitors out of a home until it is dropped.
pub struct HomeLock {
    _folders: Arc<Vec<FolderLock>>,
}

impl HomeLock {
    /// Locks those of `folders` that exist, in order, and waits for any that another janitor holds.
    ///
    /// Returns `None` if the mode's lock timeout has passed and the other janitor is a live pass.
    pub fn acquire<'a>(folders: impl IntoIterator<Item = &'a Path>, mode: Mode) -> anyhow::Result<Option<Self>> {
        let folders = open_distinct(folders);
        let mut waiter = Waiter { started: Instant::now(), timeout: mode.lock_timeout, last_heartbeat: None };
        for folder in &folders {
            let is_locked = waiter.lock(folder).map_err(explain_lock_error)?;
            if !is_locked {
                return Ok(None);
            }
            if mode.live {
                // If the flag cannot be set, a start of the agent only waits longer.
                let _ = folder.set_flag(LIVE_FLAG);
            }
        }
        let folders = Arc::new(folders);
        start_heartbeat(Arc::downgrade(&folders));
        Ok(Some(Self { _folders: folders }))
    }

    /// Whether a janitor holds the lock on any of these folders right now.
    pub fn is_held<'a>(folders: impl IntoIterator<Item = &'a Path>) -> bool {
        open_distinct(folders).iter().any(FolderLock::is_locked)
    }
}

fn explain_lock_error(error: io::Error) -> anyhow::Error {
    if super::means_no_locks(&error) { Problem::of(FileFact::LocksAreUnsupported).into() } else { error.into() }
}

/// The state of the wait for a home's folders. One timeout covers all of them.
struct Waiter {
    started: Instant,
    timeout: Option<Duration>,
    /// The heartbeat flag that the other janitor had set when it was last seen.
    last_heartbeat: Option<u64>,
}

impl Waiter {
    /// Locks the folder as soon as it is free. Returns false if it gives up waiting for a live pass.
    fn lock(&mut self, folder: &FolderLock) -> io::Result<bool> {
        let mut has_told_user = false;
        while !folder.try_lock()? {
            if !has_told_user {
                progress::tell(Step::Waiting(&FileFact::WaitingForHomeLock));
                has_told_user = true;
            }
            let has_timed_out = self.timeout.is_some_and(|timeout| self.started.elapsed() > timeout);
            if has_timed_out && is_flag_set(folder, LIVE_FLAG) {
                return Ok(false);
            }
            // The other janitor's progress counts as ours, so that whoever waits for us does not give up.
            let heartbeat = folder.first_set_flag(HEARTBEAT_FLAGS);
            if heartbeat.is_some() && heartbeat != self.last_heartbeat {
                self.last_heartbeat = heartbeat;
                progress::tick();
            }
            std::thread::sleep(RETRY_INTERVAL);
        }
        Ok(true)
    }
}

/// Moves the heartbeat flag on whenever this process makes progress, until the lock is dropped.
fn start_heartbeat(folders: Weak<Vec<FolderLock>>) {
    let mut flags = HEARTBEAT_FLAGS.cycle();
    progress::on_each_advance(move || {
        let folders = folders.upgrade()?;
        let flag = flags.next()?;
        for folder in folders.iter() {
            if folder.clear_flags(HEARTBEAT_FLAGS).is_ok() {
                let _ = folder.set_flag(flag);
            }
        }
        Some(())
    });
}

/// Sets the flag that says that an agent is starting. It stays set for as long as any process has these handles.
pub fn announce_start<'a>(folders: impl IntoIterator<Item = &'a Path>) -> Vec<process::Handle> {
    let mut handles = Vec::new();
    for folder in open_distinct(folders) {
        if folder.set_flag(STARTING_FLAG).is_ok() {
            handles.extend(folder.into_handles());
        }
    }
    handles
}

/// Whether `run` has just started an agent whose home or data folder is at or above `path`.
pub fn is_agent_starting(path: &Path) -> bool {
    let folders = open_distinct(path.ancestors());
    let started = Instant::now();
    while folders.iter().any(|folder| is_flag_set(folder, STARTING_FLAG)) {
        if started.elapsed() > STARTING_FLAG_GRACE {
            log::debug!("`run` has just started an agent in this home");
            return true;
        }
        std::thread::sleep(RETRY_INTERVAL);
    }
    false
}

fn is_flag_set(folder: &FolderLock, flag: u64) -> bool {
    folder.first_set_flag(flag..flag + 1).is_some()
}

/// Opens the folders that can be opened. A folder that is named twice is opened once, or we would wait for ourselves.
fn open_distinct<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Vec<FolderLock> {
    let mut seen_ids = HashSet::new();
    let mut folders = Vec::new();
    for path in paths {
        let Ok(folder) = FolderLock::open(path) else { continue };
        let is_new = match folder.id() {
            Ok(id) => seen_ids.insert(id),
            Err(_) => true,
        };
        if is_new {
            folders.push(folder);
        }
    }
    folders
}
