//! Whether a file is open, in whatever container: the kernel refuses a lease on one that is.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

use crate::model::{Answer, Place};

pub fn is_open_for_writing(place: &Place) -> Answer {
    refuses_lease(place, libc::F_RDLCK)
}

/// Whether any process has the file open or runs it.
pub fn is_open(place: &Place) -> Answer {
    refuses_lease(place, libc::F_WRLCK)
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
