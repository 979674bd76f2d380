//! Kernel locks, which every container on one host sees.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;

use rustix::fs::{FlockOperation, flock};
use rustix::process::{FlockType, fcntl_getlk};

use super::dir::Dir;
use super::{Item, Place, Stat};
use crate::model::Answer;
use crate::units::{self, Age, DAY};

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
pub fn is_locked(place: &Place) -> Answer {
    place.open().and_then(|file| Ok(fcntl_getlk(&file, &FlockType::WriteLock.into())?.is_some())).into()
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
pub(super) fn may_be_in_use(is_open: Answer, file: &Item) -> bool {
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
        if super::mount::untrusted_kind(rustix::fs::fstatfs(&file)?.f_type as u32).is_some() {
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
