//! Kernel locks, which every container on one host sees.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;

use rustix::fs::{FlockOperation, flock};
use rustix::process::{FlockType, fcntl_getlk};

use super::dir::Dir;
use super::{Place, Stat};

/// Keeps other janitors out. It locks the folders themselves, so it needs no room and leaves no file.
pub struct JanitorLock {
    _folders: Vec<Dir>,
}

impl JanitorLock {
    /// Locks those of `folders` that exist, in order, calling `on_wait` before it has to wait.
    pub fn acquire<'a>(folders: impl IntoIterator<Item = &'a Path>, on_wait: impl Fn()) -> io::Result<Self> {
        let mut held: Vec<Dir> = Vec::new();
        let mut ids = Vec::new();
        for dir in folders.into_iter().filter_map(|folder| Dir::open(folder).ok()) {
            let id = Stat::of_open(&dir)?.id;
            if ids.contains(&id) {
                continue;
            }
            match flock(&dir, FlockOperation::NonBlockingLockExclusive) {
                Err(rustix::io::Errno::WOULDBLOCK) => {
                    on_wait();
                    rustix::io::retry_on_intr(|| flock(&dir, FlockOperation::LockExclusive))?;
                }
                other => other?,
            }
            ids.push(id);
            held.push(dir);
        }
        Ok(Self { _folders: held })
    }
}

/// Whether another process holds a record lock on any part of the file.
pub fn is_locked(place: &Place) -> bool {
    place.open().is_ok_and(|file| matches!(fcntl_getlk(&file, &FlockType::WriteLock.into()), Ok(Some(_))))
}

/// Whether any process has the file open for writing; `None` where the kernel will not say.
pub fn is_open_for_writing(place: &Place) -> Option<bool> {
    refuses_lease(place, libc::F_RDLCK)
}

/// Whether any process has the file open or runs it; `None` where the kernel will not say.
pub fn is_open(place: &Place) -> Option<bool> {
    refuses_lease(place, libc::F_WRLCK)
}

fn refuses_lease(place: &Place, lease: libc::c_int) -> Option<bool> {
    const F_SETSIG: libc::c_int = 10;
    let file = place.open().ok()?;
    // A writer that arrives during the lease signals us. SIGURG is ignored by default; SIGIO would kill.
    control(&file, F_SETSIG, libc::SIGURG).ok()?;
    match control(&file, libc::F_SETLEASE, lease) {
        Ok(()) => Some(false),
        // Network mounts refuse every lease with the same error.
        Err(_) if super::untrusted_locks(&place.path()).is_some() => None,
        Err(error) => (error.kind() == io::ErrorKind::WouldBlock).then_some(true),
    }
}

fn control(file: &File, command: libc::c_int, argument: libc::c_int) -> io::Result<()> {
    // SAFETY: the descriptor is open, and both commands used here take a plain integer.
    match unsafe { libc::fcntl(file.as_raw_fd(), command, argument) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
