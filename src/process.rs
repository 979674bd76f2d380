//! Passes in a child process, and signals.
//!
//! A pass may be killed at any moment, so stopping one needs no cooperation: the parent exits from its signal
//! handler, and the kernel kills the child. Nothing that goes wrong in a pass, not even running out of memory,
//! reaches the parent, and all its memory and descriptors are gone when it ends.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use rustix::process::{Pid, Signal, WaitOptions};

/// Runs `work` in a child, and says how that ended if it did not return.
///
/// Call it only while this process has a single thread.
pub fn in_child(work: impl FnOnce()) -> Result<(), String> {
    let parent = rustix::process::getpid();
    // SAFETY: with one thread, the child has a whole and consistent copy of the process.
    let child = match unsafe { libc::fork() } {
        0 => {
            let _ = rustix::process::set_parent_process_death_signal(Some(Signal::KILL));
            let is_wanted = rustix::process::getppid() == Some(parent);
            let has_returned = is_wanted && std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).is_ok();
            std::process::exit(i32::from(!has_returned))
        }
        ..0 => return Err(format!("could not start: {}", io::Error::last_os_error())),
        pid => Pid::from_raw(pid),
    };
    // With SIGCHLD ignored, the wait lasts until the child ends and then has no status to give.
    match rustix::io::retry_on_intr(|| rustix::process::waitpid(child, WaitOptions::empty())) {
        Ok(Some((_, status))) if status.exit_status() != Some(0) => {
            Err(status.terminating_signal().map_or("crashed".into(), |signal| format!("was killed by signal {signal}")))
        }
        _ => Ok(()),
    }
}

/// Ends the process at once on SIGTERM and SIGINT, also as PID 1, where the kernel would drop them.
///
/// A signal that was ignored at the start stays so, for the command that `run` becomes.
pub fn exit_on_stop_signals(status: fn(i32) -> i32) -> io::Result<()> {
    for signal in [libc::SIGTERM, libc::SIGINT].into_iter().filter(|&signal| !is_ignored(signal)) {
        exit_on(signal, status(signal))?;
    }
    Ok(())
}

pub fn exit_on(signal: i32, status: i32) -> io::Result<()> {
    signal_hook::flag::register_conditional_shutdown(signal, status, Arc::new(AtomicBool::new(true))).map(drop)
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}
