//! The system calls that only Linux has. `unix/plain.rs` provides the same names without them.

mod leases;
mod mount_table;
mod page_cache;
pub mod process;
mod stat;

use std::io;
use std::os::fd::AsFd;

use rustix::fs::{FlockOperation, flock};

pub use self::{leases::*, mount_table::require_known_mounts, page_cache::*, stat::stat_at};

/// Takes an exclusive lock on the folder. Returns false at once if another janitor holds it.
pub fn try_lock_folder(folder: impl AsFd) -> io::Result<bool> {
    match flock(folder, FlockOperation::NonBlockingLockExclusive) {
        Ok(()) => Ok(true),
        Err(rustix::io::Errno::WOULDBLOCK) => Ok(false),
        Err(error) => Err(error.into()),
    }
}

/// Whether a janitor holds the lock on the folder. Any error counts as yes.
pub fn is_folder_locked(folder: impl AsFd) -> bool {
    flock(folder, FlockOperation::NonBlockingLockShared).is_err()
}
