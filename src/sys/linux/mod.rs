//! The calls that only Linux has. `unix/plain.rs` does without each of them.

mod leases;
mod mount_table;
mod page_cache;
pub mod process;
mod stat;

use std::io;
use std::os::fd::AsFd;

use rustix::fs::{FlockOperation, flock};

pub use self::{leases::*, mount_table::require_known_mounts, page_cache::*, stat::stat_at};

/// Takes the folder for this janitor alone, if it is free.
pub fn try_lock_folder(folder: impl AsFd) -> io::Result<bool> {
    match flock(folder, FlockOperation::NonBlockingLockExclusive) {
        Err(rustix::io::Errno::WOULDBLOCK) => Ok(false),
        taken => Ok(taken.map(|()| true)?),
    }
}

pub fn is_folder_locked(folder: impl AsFd) -> bool {
    flock(folder, FlockOperation::NonBlockingLockShared).is_err()
}
