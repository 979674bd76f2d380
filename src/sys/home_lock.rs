//! How janitors on one home take turns, and what they tell each other. All of it is signs that the kernel keeps
//! for the home's folders, which need no room, and which end with their holder.

use std::io;
use std::path::Path;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use super::{FolderLock, process, progress};
use crate::model::Mode;

// These are the signs.
/// The holder works beside the agent, so a start need not wait for it.
const LIVE: u64 = 0;
/// `run` has just started an agent, which may open its database at any moment.
const STARTING: u64 = 1;
/// The holder moves its sign along this stretch whenever it has made progress.
const HEARTBEAT: std::ops::Range<u64> = 16..FolderLock::SIGNS;

const RETRY: Duration = Duration::from_millis(20);
/// The sign of a start outlives a short command by less than this.
const SIGN_LINGERS: Duration = Duration::from_millis(200);

/// Keeps other janitors out.
pub struct HomeLock {
    _folders: Arc<Vec<FolderLock>>,
}

impl HomeLock {
    /// Locks those of `folders` that exist, in order. `None` if a live pass has outlasted the lock_timeout.
    pub fn acquire<'a>(folders: impl IntoIterator<Item = &'a Path>, mode: Mode) -> io::Result<Option<Self>> {
        let (folders, started, mut heartbeat) = (open_distinct(folders), Instant::now(), None);
        for folder in &folders {
            let mut has_waited = false;
            while !folder.try_lock_folder()? {
                if !std::mem::replace(&mut has_waited, true) {
                    progress::tell(progress::Step::Waiting(&"waiting for another opencode-janitor to finish"));
                }
                if mode.lock_timeout.is_some_and(|most| started.elapsed() > most) && shows(folder, LIVE) {
                    return Ok(None);
                }
                // Waiting for one that gets on with its work is progress too.
                let latest = folder.first_of(HEARTBEAT).or(heartbeat);
                if std::mem::replace(&mut heartbeat, latest) != latest {
                    progress::tick();
                }
                std::thread::sleep(RETRY);
            }
            if mode.live {
                // Without the sign, a start only waits longer.
                let _ = folder.put_up(LIVE);
            }
        }
        let folders = Arc::new(folders);
        beat_on(Arc::downgrade(&folders));
        Ok(Some(Self { _folders: folders }))
    }

    /// Whether a janitor is at work there right now.
    pub fn is_held<'a>(folders: impl IntoIterator<Item = &'a Path>) -> bool {
        open_distinct(folders).iter().any(FolderLock::is_folder_locked)
    }
}

fn beat_on(folders: Weak<Vec<FolderLock>>) {
    let mut positions = HEARTBEAT.cycle();
    progress::on_each_advance(move || {
        let (folders, at) = (folders.upgrade()?, positions.next()?);
        for folder in folders.iter() {
            let _ = folder.take_down(HEARTBEAT).and_then(|()| folder.put_up(at));
        }
        Some(())
    });
}

/// Puts up the sign of a start. It stays up for as long as any process has these handles.
pub fn announce_start<'a>(folders: impl IntoIterator<Item = &'a Path>) -> Vec<process::Handle> {
    let announced = open_distinct(folders).into_iter().filter(|folder| folder.put_up(STARTING).is_ok());
    announced.flat_map(FolderLock::into_handles).collect()
}

/// Whether `run` has just started an agent whose home or data folder is at or above `path`.
pub fn is_agent_starting(path: &Path) -> bool {
    let (folders, asked) = (open_distinct(path.ancestors()), Instant::now());
    while folders.iter().any(|folder| shows(folder, STARTING)) {
        if asked.elapsed() > SIGN_LINGERS {
            log::debug!("`run` has just started an agent in this home");
            return true;
        }
        std::thread::sleep(RETRY);
    }
    false
}

fn shows(folder: &FolderLock, sign: u64) -> bool {
    folder.first_of(sign..sign + 1).is_some()
}

fn open_distinct<'a>(folders: impl IntoIterator<Item = &'a Path>) -> Vec<FolderLock> {
    let mut ids = std::collections::HashSet::new();
    let opened = folders.into_iter().filter_map(|folder| FolderLock::open(folder).ok());
    opened.filter(|folder| folder.id().map_or(true, |id| ids.insert(id))).collect()
}
