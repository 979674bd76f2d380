//! Ctrl+C, Ctrl+Break and the closing of the console, under the numbers of the Unix signals that they stand for.

use std::io;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};

use crate::sys::IgnoredSignals;

/// The console is closing.
pub const HANGUP: i32 = 1;
/// The user has pressed Ctrl+C or Ctrl+Break.
pub const INTERRUPT: i32 = 2;

/// The value of a Windows `BOOL` that means true.
const TRUE: i32 = 1;

type Listener = Box<dyn FnMut(i32) + Send>;

static LISTENER: Mutex<Option<Listener>> = Mutex::new(None);

/// Sends each signal to `listener` from now on, instead of to any earlier one. Windows calls it on a new thread.
pub(super) fn listen(listener: impl FnMut(i32) + Send + 'static) -> io::Result<()> {
    let mut current = LISTENER.lock().unwrap_or_else(PoisonError::into_inner);
    let is_handler_installed = current.is_some();
    *current = Some(Box::new(listener));
    if is_handler_installed {
        return Ok(());
    }
    // SAFETY: the handler is a plain function, which stays valid for the life of the process.
    super::checked(unsafe { SetConsoleCtrlHandler(Some(handle_console_event), TRUE) })
}

/// Passes an event on to the listener, and tells Windows that it has been handled.
extern "system" fn handle_console_event(event: u32) -> i32 {
    let signal = match event {
        CTRL_C_EVENT | CTRL_BREAK_EVENT => INTERRUPT,
        _ => HANGUP,
    };
    if let Some(listener) = LISTENER.lock().unwrap_or_else(PoisonError::into_inner).as_mut() {
        listener(signal);
    }
    // When the console closes, Windows ends the process as soon as this function returns, or else after five seconds.
    // Not returning gives the other threads that time to finish.
    if signal == HANGUP {
        std::thread::sleep(Duration::MAX);
    }
    TRUE
}

/// Makes each signal end the process at once, with the exit status that `status` gives for it.
///
/// A Ctrl+C that was ignored at the start is never delivered, so it always stays ignored.
pub fn exit_on_stop(status: fn(i32) -> i32, _ignored: IgnoredSignals) -> io::Result<()> {
    listen(move |signal| std::process::exit(status(signal)))
}

/// Calls `notify` on another thread for each signal that should close an interactive screen.
pub fn on_stop(mut notify: impl FnMut(i32) -> Option<()> + Send + 'static) -> io::Result<()> {
    listen(move |signal| {
        notify(signal);
    })
}

/// Would receive the signal by which a user asks for a pass right now. Windows has no such signal.
pub struct WakeUps;

impl WakeUps {
    pub fn listen() -> io::Result<Self> {
        Ok(Self)
    }

    /// Sleeps until the timeout, and reports that no signal came.
    pub fn wait(&mut self, timeout: Duration) -> io::Result<bool> {
        std::thread::sleep(timeout);
        Ok(false)
    }
}
