//! Finding out whether a file is open in any process, also in another container.
//!
//! The kernel refuses a write lease on a file that is open, and a read lease on a file that is open for writing.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

use crate::model::{Answer, Place};

/// The `fcntl` command that chooses the signal for a broken lease. The `libc` crate lacks it.
const F_SETSIG: libc::c_int = 10;

/// Whether any process has the file open for writing.
pub fn is_open_for_writing(place: &Place) -> Answer {
    Answer::from(is_lease_refused(place, libc::F_RDLCK))
}

/// Whether any process has the file open or runs it.
pub fn is_open(place: &Place) -> Answer {
    Answer::from(is_lease_refused(place, libc::F_WRLCK))
}

/// Tries to take a lease on the file. A lease that is granted ends at once, when the file is closed.
fn is_lease_refused(place: &Place, lease: libc::c_int) -> io::Result<bool> {
    let file = place.open()?;
    // A lease says nothing about another machine, and network mounts refuse every lease.
    if !crate::sys::has_trusted_locks(&file)? {
        return Err(io::ErrorKind::Unsupported.into());
    }
    // If a writer arrives during the lease, the kernel signals us. The usual SIGIO would kill this process, whereas
    // SIGURG is ignored by default.
    fcntl(&file, F_SETSIG, libc::SIGURG)?;
    match fcntl(&file, libc::F_SETLEASE, lease) {
        Ok(()) => Ok(false),
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(true),
        Err(error) => Err(error),
    }
}

fn fcntl(file: &File, command: libc::c_int, argument: libc::c_int) -> io::Result<()> {
    // SAFETY: the descriptor is open, and both commands used here take a plain integer.
    match unsafe { libc::fcntl(file.as_raw_fd(), command, argument) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
