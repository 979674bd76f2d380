//! Starting this program again as a child, standing in for another program, and watching other processes.

use std::ffi::OsString;
use std::io;
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};

use windows_sys::Win32::Foundation::{
    ERROR_INVALID_PARAMETER, HANDLE, HANDLE_FLAG_INHERIT, SetHandleInformation, WAIT_OBJECT_0,
};
use windows_sys::Win32::System::Console::{GetStdHandle, STD_ERROR_HANDLE, STD_INPUT_HANDLE, STD_OUTPUT_HANDLE};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK, JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
    SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::{
    DETACHED_PROCESS, GetCurrentProcess, GetProcessIoCounters, INFINITE, IO_COUNTERS, OpenProcess, PROCESS_SYNCHRONIZE,
    WaitForSingleObject,
};

pub use super::streams::{Stream, line_to_parent, write_unless_unread};
use super::{checked, checked_handle, has_code};
use crate::model::Reason;
use crate::sys::facts::ChildFailure;

#[path = "holders.rs"]
pub mod holders;

/// An open object that can be passed on to a child process.
pub type Handle = std::os::windows::io::OwnedHandle;

/// Runs the command in the place of this process. Returns only if the command cannot be started.
///
/// Windows cannot replace a process. So the command runs as a child with our console and our streams, and this process
/// then exits with the command's status.
pub fn become_command(program: &OsString, arguments: &[OsString]) -> io::Error {
    match run_in_foreground(program, arguments) {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    }
}

fn run_in_foreground(program: &OsString, arguments: &[OsString]) -> io::Result<ExitStatus> {
    // npm installs commands as `.cmd` files, which `Command` would not find by itself.
    let executable = match which::which(program) {
        Ok(path) => path.into_os_string(),
        Err(_) => program.clone(),
    };
    // Ctrl+C reaches both processes. We ignore it, so that the command decides what it means.
    super::signals::listen(|_signal| {})?;
    let mut child = Command::new(executable).args(arguments).spawn()?;
    let _job = tie_to_this_process(&child);
    child.wait()
}

/// Makes Windows kill the child when the returned handle is closed, as happens when this process is killed.
///
/// Whoever kills this process means to stop the command. What the command has started, such as a background service,
/// keeps running.
fn tie_to_this_process(child: &Child) -> io::Result<Handle> {
    // SAFETY: both arguments may be null.
    let job = checked_handle(unsafe { CreateJobObjectW(std::ptr::null(), std::ptr::null()) })?;

    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK;
    let size = size_of_val(&limits) as u32;
    // SAFETY: the handle is open, and `limits` is the structure for this kind of information.
    checked(unsafe {
        SetInformationJobObject(
            job.as_raw_handle(),
            JobObjectExtendedLimitInformation,
            (&raw const limits).cast(),
            size,
        )
    })?;

    // SAFETY: both handles are open.
    checked(unsafe { AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle()) })?;
    Ok(job)
}

/// A command that runs this program again.
pub fn this_program() -> Command {
    match std::env::current_exe() {
        Ok(path) => Command::new(path),
        Err(_) => Command::new(std::env::args_os().next().unwrap_or_default()),
    }
}

/// Makes this child process end when its parent does, however the parent ends.
pub fn end_with_parent(parent: u32) {
    let _ = std::thread::Builder::new().spawn(move || {
        if ends_within(parent, INFINITE) {
            std::process::exit(1);
        }
    });
}

/// Whether a process with this id is running.
pub fn is_alive(process: u32) -> bool {
    !ends_within(process, 0)
}

/// Whether the process has ended, or ends before the timeout.
fn ends_within(process: u32, timeout_millis: u32) -> bool {
    // SAFETY: the call takes only integers.
    let opened = checked_handle(unsafe { OpenProcess(PROCESS_SYNCHRONIZE, 0, process) });
    match opened {
        // SAFETY: the handle is open.
        Ok(handle) => unsafe { WaitForSingleObject(handle.as_raw_handle(), timeout_millis) == WAIT_OBJECT_0 },
        // This is the error for an id that no process has.
        Err(error) => has_code(&error, ERROR_INVALID_PARAMETER),
    }
}

/// Whether a process with this id is running.
///
/// On Windows each agent records a start time in its own way, so it is not compared. Any process with the id may be
/// the one that is meant.
pub fn may_be_running(process: u64, _is_known_start: impl FnOnce(&str) -> bool) -> bool {
    u32::try_from(process).is_ok_and(is_alive)
}

/// Starts `command` and does not wait for it. It inherits these handles, but neither our streams nor our console.
pub fn leave_running(mut command: Command, handles: &[Handle]) -> io::Result<()> {
    for stream in [STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE] {
        // SAFETY: the call takes only an integer.
        let handle = unsafe { GetStdHandle(stream) };
        let _ = set_inherit_flag(handle, 0);
    }
    for handle in handles {
        set_inherit_flag(handle.as_raw_handle(), HANDLE_FLAG_INHERIT)?;
    }
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command.creation_flags(DETACHED_PROCESS);
    command.spawn()?;
    Ok(())
}

/// Sets whether child processes inherit the handle. `value` is `HANDLE_FLAG_INHERIT` if they do, and otherwise zero.
fn set_inherit_flag(handle: HANDLE, value: u32) -> io::Result<()> {
    // SAFETY: the call only sets a flag, and fails on a handle that is not open.
    checked(unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, value) })
}

/// What happened to a child process that did not exit with one of the janitor's own statuses.
pub fn failure(status: ExitStatus) -> Reason {
    ChildFailure::CrashedWithStatus { status: status.code().unwrap_or(0) }.into()
}

/// A number that grows while this process reads or writes, and not while it waits or only spins.
pub fn work_done() -> u64 {
    // Reporting progress to the parent is itself a small write, which must not look like work.
    const BYTES_PER_UNIT: u64 = 64 * 1024;

    let mut counters = IO_COUNTERS::default();
    // SAFETY: the call only fills in `counters`.
    unsafe { GetProcessIoCounters(GetCurrentProcess(), &raw mut counters) };
    (counters.ReadTransferCount + counters.WriteTransferCount) / BYTES_PER_UNIT
}
