//! Starting this program again as a child, replacing it with another program, and watching other processes.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::io::{Errno, FdFlags};
use rustix::process::Pid;

pub use super::activity::work_done;
use super::kernel::process as kernel;
pub use super::kernel::process::may_be_running;
use super::signals::is_ignored;
pub use super::streams::{Stream, line_to_parent, write_unless_unread};
use crate::model::Reason;
use crate::sys::facts::ChildFailure;

#[cfg_attr(target_os = "linux", path = "../linux/holders.rs")]
#[cfg_attr(target_os = "macos", path = "../macos/holders.rs")]
pub mod holders;

/// An open file that can be passed on to a child process.
pub type Handle = std::os::fd::OwnedFd;

static WAS_SIGPIPE_IGNORED: AtomicBool = AtomicBool::new(false);

/// The loader calls the functions in this link section before `main`.
#[used]
// SAFETY: the function takes no argument, and makes only system calls.
#[cfg_attr(not(target_os = "macos"), unsafe(link_section = ".init_array.00001"))]
#[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func"))]
static ON_LOAD: extern "C" fn() = note_inherited_settings;

/// Remembers the settings that this process inherited, and adjusts them for the janitor.
///
/// This has to run before Rust's runtime starts, which sets SIGPIPE to be ignored and forgets how it was before.
extern "C" fn note_inherited_settings() {
    WAS_SIGPIPE_IGNORED.store(is_ignored(libc::SIGPIPE), Ordering::Relaxed);
    kernel::adjust_settings();
}

fn restore_inherited_settings() -> io::Result<()> {
    kernel::restore_settings();
    if WAS_SIGPIPE_IGNORED.load(Ordering::Relaxed) {
        // SAFETY: ignoring a signal runs no code of ours.
        unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
    }
    Ok(())
}

/// Replaces this process with the command, which gets the settings that we inherited. Returns only on failure.
pub fn become_command(program: &OsString, arguments: &[OsString]) -> io::Error {
    let mut command = Command::new(program);
    command.args(arguments);
    // SAFETY: `exec` does not fork, so the function runs in this very process.
    unsafe { command.pre_exec(restore_inherited_settings) };
    command.exec()
}

/// A command that runs this program again, even if its file has been removed or replaced since it started.
pub fn this_program() -> Command {
    let name = std::env::args_os().next().unwrap_or_default();
    let executable = match std::env::current_exe() {
        Ok(path) if path.exists() => path,
        _ => kernel::running_file().unwrap_or_else(|| PathBuf::from(&name)),
    };
    let mut command = Command::new(executable);
    command.arg0(name);
    command
}

/// Makes this child process end when its parent does, however the parent ends.
pub fn end_with_parent(parent: u32) {
    kernel::watch_parent(parent);
    // The parent may have ended before the watch began.
    if std::os::unix::process::parent_id() != parent {
        std::process::exit(1);
    }
}

/// Whether a process with this id exists.
pub fn is_alive(process: u32) -> bool {
    let Some(pid) = Pid::from_raw(process.cast_signed()) else { return false };
    rustix::process::test_kill_process(pid) != Err(Errno::SRCH)
}

/// Sends the process SIGTERM, which lets it tidy up before it ends.
pub fn ask_to_quit(process: u32) -> io::Result<()> {
    let pid = Pid::from_raw(process.cast_signed()).ok_or(io::ErrorKind::InvalidInput)?;
    match rustix::process::kill_process(pid, rustix::process::Signal::TERM) {
        // The second means that it has just ended by itself.
        Ok(()) | Err(Errno::SRCH) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

/// Starts `command` and does not wait for it. It inherits these descriptors, but none of our standard streams.
pub fn leave_running(mut command: Command, descriptors: &[Handle]) -> io::Result<()> {
    for descriptor in descriptors {
        // This clears the close-on-exec flag.
        rustix::io::fcntl_setfd(descriptor, FdFlags::empty())?;
    }
    // A scratch image may have no /dev/null. A pipe whose other end is closed does the same job.
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.process_group(0);
    command.spawn()?;
    Ok(())
}

/// What happened to a child process that did not exit with one of the janitor's own statuses.
pub fn failure(status: ExitStatus) -> Reason {
    let failure = match status.signal() {
        // The kernel sends SIGKILL when memory runs out, and Rust aborts when an allocation fails.
        Some(signal @ (libc::SIGKILL | libc::SIGABRT)) => ChildFailure::PerhapsOutOfMemory { signal },
        Some(signal) => ChildFailure::Killed { signal },
        None => ChildFailure::Crashed,
    };
    failure.into()
}
