//! Taking and detecting locks on byte ranges of a file. The kernel keeps them, so all containers of a host see them.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::{AsFd, AsRawFd};

use rustix::process::{Flock, FlockOffsetType, FlockType, fcntl_getlk};

use crate::model::{Answer, Place};

/// SQLite's pending, reserved and shared bytes. A WAL connection holds a read lock there while it is open.
const SQLITE_LOCK_BYTES: Range<u64> = 0x4000_0000..0x4000_0200;

const SHARED: libc::c_short = libc::F_RDLCK as _;
const EXCLUSIVE: libc::c_short = libc::F_WRLCK as _;
const UNLOCKED: libc::c_short = libc::F_UNLCK as _;

/// Takes a shared lock on these bytes, or fails at once.
///
/// The lock belongs to the open file and not to the process. So it does not merge with SQLite's locks, and it does not
/// end when this process closes another descriptor of the same file.
pub fn share_bytes(file: impl AsFd, bytes: Range<u64>) -> io::Result<()> {
    set_lock(file, bytes, SHARED)
}

/// Keeps all SQLite connections out of the database, including this process's, until the file is closed.
/// Fails at once if a connection holds a lock.
pub fn take_sqlite_locks(file: &File) -> io::Result<()> {
    set_lock(file, SQLITE_LOCK_BYTES, EXCLUSIVE)
}

/// Releases the locks that this open file has on these bytes.
pub fn unlock_bytes(file: impl AsFd, bytes: Range<u64>) -> io::Result<()> {
    set_lock(file, bytes, UNLOCKED)
}

fn set_lock(file: impl AsFd, bytes: Range<u64>, kind: libc::c_short) -> io::Result<()> {
    let lock = describe_lock(bytes, kind);
    // SAFETY: the descriptor is open, and the call only reads `lock`.
    match unsafe { libc::fcntl(file.as_fd().as_raw_fd(), libc::F_OFD_SETLK, &raw const lock) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// If another open file holds a lock on any of these bytes, returns the byte at which that lock begins.
pub(super) fn first_locked_byte(file: impl AsFd, bytes: Range<u64>) -> io::Result<Option<u64>> {
    // The kernel replaces this with a lock that would conflict with it, if there is one.
    let mut lock = describe_lock(bytes, EXCLUSIVE);
    // SAFETY: the descriptor is open, and the call only fills in `lock`.
    let returned = unsafe { libc::fcntl(file.as_fd().as_raw_fd(), libc::F_OFD_GETLK, &raw mut lock) };
    if returned == -1 {
        return Err(io::Error::last_os_error());
    }
    if lock.l_type == UNLOCKED {
        return Ok(None);
    }
    Ok(Some(lock.l_start.cast_unsigned()))
}

fn describe_lock(bytes: Range<u64>, kind: libc::c_short) -> libc::flock {
    libc::flock {
        l_type: kind,
        l_whence: libc::SEEK_SET as _,
        l_start: bytes.start.cast_signed(),
        l_len: (bytes.end - bytes.start).cast_signed(),
        l_pid: 0,
    }
}

/// Whether the error of a call for a lock means that the file system has no locks at all.
pub fn means_no_locks(error: &io::Error) -> bool {
    // On macOS the first two are different numbers. NFS gives the third when its server has no lock manager.
    error.raw_os_error().is_some_and(|code| [libc::ENOTSUP, libc::EOPNOTSUPP, libc::ENOLCK].contains(&code))
}

/// Makes the locks of our own SQLite connections distinguishable from an agent's. Call it before the first connection.
///
/// On Unix a process never sees its own locks, so there is nothing to do.
pub fn set_own_sqlite_locks_apart() {}

/// Whether another process holds one of SQLite's locks on the database.
pub fn has_sqlite_lock(file: &File) -> io::Result<bool> {
    let wanted = Flock {
        start: SQLITE_LOCK_BYTES.start,
        length: SQLITE_LOCK_BYTES.end - SQLITE_LOCK_BYTES.start,
        pid: None,
        typ: FlockType::WriteLock,
        offset_type: FlockOffsetType::Set,
    };
    Ok(fcntl_getlk(file, &wanted)?.is_some())
}

/// Whether the database has one of SQLite's locks on it, apart from those of our own connections.
pub fn has_sqlite_lock_beside_ours(file: &File) -> io::Result<bool> {
    has_sqlite_lock(file)
}

/// Whether another process holds a lock on any bytes of the file.
pub fn is_locked(place: &Place) -> Answer {
    Answer::from(find_lock(place).map(|lock| lock.is_some()))
}

/// The name and id of a process that holds a lock on the file. They are unknown for a process in another container.
pub fn lock_holder(place: &Place) -> Option<(String, i32)> {
    let Ok(Some(lock)) = find_lock(place) else { return None };
    let id = lock.pid?.as_raw_pid();
    let name = super::kernel::process::name(id)?;
    Some((name, id))
}

/// A lock that another process holds on any bytes of the file.
fn find_lock(place: &Place) -> io::Result<Option<Flock>> {
    let file = place.open()?;
    let whole_file = Flock::from(FlockType::WriteLock);
    Ok(fcntl_getlk(&file, &whole_file)?)
}
