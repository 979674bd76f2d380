//! Ctrl+C, Ctrl+Break and a console that closes, under the numbers of the signals that they stand for.

use std::io;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};

pub const HANGUP: i32 = 1;
pub const INTERRUPT: i32 = 2;

type Listener = Box<dyn FnMut(i32) + Send>;

static LISTENER: Mutex<Option<Listener>> = Mutex::new(None);

/// Replaces the listener. Windows calls it from a thread of its own.
pub(super) fn listen(listener: impl FnMut(i32) + Send + 'static) -> io::Result<()> {
    extern "system" fn handle(event: u32) -> i32 {
        let signal = if matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT) { INTERRUPT } else { HANGUP };
        if let Some(listener) = LISTENER.lock().unwrap_or_else(PoisonError::into_inner).as_mut() {
            listener(signal);
        }
        // For a console that closes, Windows ends the process as soon as this returns, and else after five seconds.
        if signal == HANGUP {
            std::thread::sleep(Duration::MAX);
        }
        1
    }
    match LISTENER.lock().unwrap_or_else(PoisonError::into_inner).replace(Box::new(listener)) {
        Some(_) => Ok(()),
        // SAFETY: the handler is a plain function, which lives for good.
        None => super::checked(unsafe { SetConsoleCtrlHandler(Some(handle), 1) }),
    }
}

/// Ends the process at once. A Ctrl+C that was ignored at the start never comes.
pub fn exit_on_stop(status: fn(i32) -> i32, _spares_ignored: bool) -> io::Result<()> {
    listen(move |signal| std::process::exit(status(signal)))
}

/// Calls `tell` from a thread for each signal that should end a screen.
pub fn on_stop(mut tell: impl FnMut(i32) -> Option<()> + Send + 'static) -> io::Result<()> {
    listen(move |signal| _ = tell(signal))
}

/// Windows has no signal that asks for a pass now.
pub struct WakeUps;

impl WakeUps {
    pub fn listen() -> io::Result<Self> {
        Ok(Self)
    }

    pub fn wait(&mut self, limit: Duration) -> io::Result<bool> {
        std::thread::sleep(limit);
        Ok(false)
    }
}
