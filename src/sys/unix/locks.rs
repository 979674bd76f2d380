//! Kernel locks, which every container on one host sees.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::{AsFd, AsRawFd};

use rustix::process::{Flock, FlockOffsetType, FlockType, fcntl_getlk};

use crate::model::{Answer, Place};

/// SQLite's pending, reserved and shared bytes. A WAL connection holds a read lock there while it is open.
const SQLITE_LOCKS: Range<u64> = 0x4000_0000..0x4000_0200;

/// Takes a shared lock on these bytes, or fails at once. It belongs to the descriptor and not to the process, so it
/// neither merges with SQLite's locks nor ends when another descriptor of the file is closed.
pub fn share_bytes(file: impl AsFd, bytes: Range<u64>) -> io::Result<()> {
    set_lock(file, bytes, libc::F_RDLCK as _)
}

/// Keeps every SQLite out of the database, also this process's, until the file is closed. It fails at once if one is in.
pub fn take_sqlite_locks(file: &File) -> io::Result<()> {
    set_lock(file, SQLITE_LOCKS, libc::F_WRLCK as _)
}

pub fn unlock_bytes(file: impl AsFd, bytes: Range<u64>) -> io::Result<()> {
    set_lock(file, bytes, UNLOCKED)
}

const UNLOCKED: libc::c_short = libc::F_UNLCK as _;

fn set_lock(file: impl AsFd, bytes: Range<u64>, kind: libc::c_short) -> io::Result<()> {
    let lock = record_lock(bytes, kind);
    // SAFETY: the descriptor is open, and the call only reads `lock`.
    match unsafe { libc::fcntl(file.as_fd().as_raw_fd(), libc::F_OFD_SETLK, &raw const lock) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// Where a lock that another holds on these bytes begins.
pub(super) fn first_locked_byte(file: impl AsFd, bytes: Range<u64>) -> io::Result<Option<u64>> {
    let mut lock = record_lock(bytes, libc::F_WRLCK as _);
    // SAFETY: the descriptor is open, and the call only fills in `lock`.
    match unsafe { libc::fcntl(file.as_fd().as_raw_fd(), libc::F_OFD_GETLK, &raw mut lock) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok((lock.l_type != UNLOCKED).then_some(lock.l_start.cast_unsigned())),
    }
}

fn record_lock(bytes: Range<u64>, kind: libc::c_short) -> libc::flock {
    let (l_start, l_len) = (bytes.start.cast_signed(), (bytes.end - bytes.start).cast_signed());
    libc::flock { l_type: kind, l_whence: libc::SEEK_SET as _, l_start, l_len, l_pid: 0 }
}

/// Call it before the first connection to a database. Here no process sees its own locks, so there is nothing to do.
pub fn set_own_sqlite_locks_apart() {}

pub use has_sqlite_lock as has_sqlite_lock_beside_ours;

/// Whether another process holds one of SQLite's locks on the database.
pub fn has_sqlite_lock(file: &File) -> io::Result<bool> {
    let (start, length) = (SQLITE_LOCKS.start, SQLITE_LOCKS.end - SQLITE_LOCKS.start);
    let wanted = Flock { start, length, pid: None, typ: FlockType::WriteLock, offset_type: FlockOffsetType::Set };
    Ok(fcntl_getlk(file, &wanted)?.is_some())
}

/// Whether another process holds a record lock on any part of the file.
pub fn is_locked(place: &Place) -> Answer {
    place.open().and_then(|file| Ok(fcntl_getlk(&file, &FlockType::WriteLock.into())?.is_some())).into()
}

/// The name and id of a process that has a record lock on the file. One in another container has neither here.
pub fn lock_holder(place: &Place) -> Option<(String, i32)> {
    let id = fcntl_getlk(place.open().ok()?, &FlockType::WriteLock.into()).ok()??.pid?.as_raw_pid();
    Some((super::kernel::process::name(id)?, id))
}
