//! The `index.lock` that a killed git leaves in a store.
//!
//! git never takes over a lock that it finds, and OpenCode does not remove one. So from then on every snapshot that
//! 1.x takes of the project fails, and Undo of the later turns leaves the files as they are. 2.2 is not held up by it.

use anyhow::Result;

use crate::model::units::{self, Age, HOUR};
use crate::model::{Item, Place};
use crate::sys;

/// git holds the lock for one command, which takes minutes at most even in a large project.
pub const LOCK_IS_STALE: Age = Age(HOUR);

/// Lists the index locks in a store that are old, and that no process is known to have open.
pub fn stale_locks(store: &Place) -> Result<Vec<Item>> {
    let now = units::now();
    let mut stale = Vec::new();
    for git_dir in super::git_dirs(store)? {
        if let Some(lock) = git_dir.join("index.lock").item()?
            && lock.is_file()
            && LOCK_IS_STALE.has_passed(lock.stat.modified, now)
            && !sys::may_be_written(&lock)
        {
            stale.push(lock);
        }
    }
    Ok(stale)
}
