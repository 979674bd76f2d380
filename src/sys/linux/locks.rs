//! Kernel locks, which every container on one host sees.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::{AsFd, AsRawFd};

use rustix::process::{Flock, FlockOffsetType, FlockType, fcntl_getlk};

use crate::model::units::{self, Age, DAY};
use crate::model::{Answer, Item, Place};

/// Takes a shared lock on these bytes, or fails at once. It belongs to the descriptor and not to the process, so it
/// neither merges with SQLite's locks nor ends when another descriptor of the file is closed.
pub fn share_bytes(file: impl AsFd, bytes: Range<u64>) -> io::Result<()> {
    set_lock(file, bytes, libc::F_RDLCK)
}

pub fn unlock_bytes(file: impl AsFd, bytes: Range<u64>) -> io::Result<()> {
    set_lock(file, bytes, libc::F_UNLCK)
}

fn set_lock(file: impl AsFd, bytes: Range<u64>, kind: libc::c_int) -> io::Result<()> {
    let lock = record_lock(bytes, kind);
    // SAFETY: the descriptor is open, and the call only reads `lock`.
    match unsafe { libc::fcntl(file.as_fd().as_raw_fd(), libc::F_OFD_SETLK, &raw const lock) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// Where a lock that another holds on these bytes begins.
pub(in crate::sys) fn first_locked_byte(file: impl AsFd, bytes: Range<u64>) -> Option<u64> {
    let mut lock = record_lock(bytes, libc::F_WRLCK);
    // SAFETY: the descriptor is open, and the call only fills in `lock`.
    let answered = unsafe { libc::fcntl(file.as_fd().as_raw_fd(), libc::F_OFD_GETLK, &raw mut lock) } == 0;
    (answered && libc::c_int::from(lock.l_type) != libc::F_UNLCK).then_some(lock.l_start.cast_unsigned())
}

fn record_lock(bytes: Range<u64>, kind: libc::c_int) -> libc::flock {
    let (l_start, l_len) = (bytes.start.cast_signed(), (bytes.end - bytes.start).cast_signed());
    libc::flock { l_type: kind as _, l_whence: libc::SEEK_SET as _, l_start, l_len, l_pid: 0 }
}

/// Whether another process holds a record lock on any of these bytes.
pub fn are_bytes_locked(file: &File, bytes: Range<u64>) -> io::Result<bool> {
    let (start, length) = (bytes.start, bytes.end - bytes.start);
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
    Some((std::fs::read_to_string(format!("/proc/{id}/comm")).ok()?.trim_end().into(), id))
}

pub fn is_open_for_writing(place: &Place) -> Answer {
    refuses_lease(place, libc::F_RDLCK)
}

/// Whether any process has the file open or runs it.
pub fn is_open(place: &Place) -> Answer {
    refuses_lease(place, libc::F_WRLCK)
}

pub fn may_be_written(file: &Item) -> bool {
    may_be_in_use(is_open_for_writing(&file.place), file)
}

/// Where the kernel cannot tell, as on every shared folder, only a day without a write shows that a file is left alone.
pub(in crate::sys) fn may_be_in_use(is_open: Answer, file: &Item) -> bool {
    match is_open {
        Answer::CannotTell => !Age(DAY).has_passed(file.stat.modified, units::now()),
        known => known == Answer::Yes,
    }
}

fn refuses_lease(place: &Place, lease: libc::c_int) -> Answer {
    const F_SETSIG: libc::c_int = 10;
    let ask = || {
        let file = place.open()?;
        // A lease knows nothing of another machine, and network mounts refuse every one.
        if crate::sys::untrusted_kind_under(&file)?.is_some() {
            return Err(io::ErrorKind::Unsupported.into());
        }
        // A writer that arrives during the lease signals us. SIGURG is ignored by default; SIGIO would kill.
        control(&file, F_SETSIG, libc::SIGURG)?;
        match control(&file, libc::F_SETLEASE, lease) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(true),
            granted => granted.map(|()| false),
        }
    };
    ask().into()
}

fn control(file: &File, command: libc::c_int, argument: libc::c_int) -> io::Result<()> {
    // SAFETY: the descriptor is open, and both commands used here take a plain integer.
    match unsafe { libc::fcntl(file.as_raw_fd(), command, argument) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
