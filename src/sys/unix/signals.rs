//! The signals by which a user or a container engine stops or wakes this process.

use std::io::{self, Read};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

pub use libc::{SIGHUP as HANGUP, SIGINT as INTERRUPT};

/// Ends the process at once on SIGTERM and SIGINT, also as PID 1, where the kernel would drop them.
///
/// With `spares_ignored`, one that was ignored at the start stays so, for the command that `run` becomes.
pub fn exit_on_stop(status: fn(i32) -> i32, spares_ignored: bool) -> io::Result<()> {
    for signal in [libc::SIGTERM, INTERRUPT].into_iter().filter(|&signal| !spares_ignored || !is_ignored(signal)) {
        signal_hook::flag::register_conditional_shutdown(signal, status(signal), Arc::new(AtomicBool::new(true)))?;
    }
    Ok(())
}

/// Calls `tell` from a thread for each signal that should end a screen, until it returns `None`.
pub fn on_stop(tell: impl FnMut(i32) -> Option<()> + Send + 'static) -> io::Result<()> {
    let mut signals = signal_hook::iterator::Signals::new([HANGUP, INTERRUPT, libc::SIGQUIT, libc::SIGTERM])?;
    std::thread::Builder::new().spawn(move || signals.forever().try_for_each(tell)).map(drop)
}

/// SIGHUP, as a request for a pass now.
pub struct WakeUps(UnixStream);

impl WakeUps {
    pub fn listen() -> io::Result<Self> {
        let (ours, handlers) = UnixStream::pair()?;
        signal_hook::low_level::pipe::register(HANGUP, handlers).map(|_| Self(ours))
    }

    /// Whether one came within `limit`, or since the last call.
    pub fn wait(&mut self, limit: Duration) -> io::Result<bool> {
        self.0.set_read_timeout(Some(limit))?;
        match self.0.read(&mut [0; 256]) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => self.wait(limit),
            read => Ok(read.is_ok()),
        }
    }
}

pub(super) fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}
