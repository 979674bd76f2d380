//! The signals by which a user or a container engine stops or wakes this process.

use std::io::{self, Read};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

pub use libc::{SIGHUP as HANGUP, SIGINT as INTERRUPT};

use crate::sys::IgnoredSignals;

/// Makes SIGTERM and SIGINT end the process at once, with the exit status that `status` gives for the signal.
/// This also works as PID 1, for which the kernel drops signals that have no handler.
pub fn exit_on_stop(status: fn(i32) -> i32, ignored: IgnoredSignals) -> io::Result<()> {
    for signal in [libc::SIGTERM, INTERRUPT] {
        if ignored == IgnoredSignals::KeepIgnoring && is_ignored(signal) {
            continue;
        }
        let always = Arc::new(AtomicBool::new(true));
        signal_hook::flag::register_conditional_shutdown(signal, status(signal), always)?;
    }
    Ok(())
}

/// Starts a thread that calls `notify` for each signal that should close an interactive screen.
/// The thread ends when `notify` returns `None`.
pub fn on_stop(mut notify: impl FnMut(i32) -> Option<()> + Send + 'static) -> io::Result<()> {
    let mut signals = signal_hook::iterator::Signals::new([HANGUP, INTERRUPT, libc::SIGQUIT, libc::SIGTERM])?;
    std::thread::Builder::new().spawn(move || {
        for signal in signals.forever() {
            if notify(signal).is_none() {
                break;
            }
        }
    })?;
    Ok(())
}

/// Receives SIGHUP, by which a user asks for a pass right now.
pub struct WakeUps(UnixStream);

impl WakeUps {
    /// Installs a signal handler that writes a byte to a socket, from which [`Self::wait`] reads.
    pub fn listen() -> io::Result<Self> {
        let (receiver, sender) = UnixStream::pair()?;
        signal_hook::low_level::pipe::register(HANGUP, sender)?;
        Ok(Self(receiver))
    }

    /// Waits for the signal, and returns whether it came within `timeout` or had come since the last call.
    pub fn wait(&mut self, timeout: Duration) -> io::Result<bool> {
        self.0.set_read_timeout(Some(timeout))?;
        // Many bytes are read at once, so that a burst of signals asks for only one pass.
        let mut buffer = [0; 256];
        match self.0.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => self.wait(timeout),
            result => Ok(result.is_ok()),
        }
    }
}

/// Whether this process is set to ignore the signal.
pub(super) fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros are a valid `sigaction`.
    let mut action: libc::sigaction = unsafe { std::mem::zeroed() };
    // SAFETY: with no new action, the call only fills in `action`.
    let returned = unsafe { libc::sigaction(signal, std::ptr::null(), &raw mut action) };
    returned == 0 && action.sa_sigaction == libc::SIG_IGN
}
