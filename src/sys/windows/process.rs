//! This process: starting it again as a child, standing in for another program, and its output streams.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::windows::io::{AsHandle, AsRawHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use windows_sys::Win32::Foundation::{
    ERROR_INVALID_PARAMETER, HANDLE_FLAG_INHERIT, SetHandleInformation, WAIT_OBJECT_0,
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

use super::folder_lock::owned;
use super::{checked, has_code};

pub type Handle = std::os::windows::io::OwnedHandle;

/// Windows cannot become another program. So the command gets our console and our streams, Ctrl+C is its to answer,
/// and its status is ours. Returns only if it cannot be started.
pub fn become_command(program: &OsString, arguments: &[OsString]) -> io::Error {
    let run = || {
        // npm installs commands as `.cmd` files, which only a shell would look for.
        let file = which::which(program).map_or(program.clone(), Into::into);
        super::signals::listen(|_| {})?;
        let mut child = Command::new(file).args(arguments).spawn()?;
        let _job = tie_to_this_process(&child);
        child.wait()
    };
    run().map_or_else(|error| error, |status| std::process::exit(status.code().unwrap_or(1)))
}

/// Whoever kills this process means the command. What that has started, such as a background service, goes on.
fn tie_to_this_process(child: &Child) -> io::Result<Handle> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK;
    let (kind, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
    // SAFETY: both handles are open, and `limits` is the structure for this kind of information.
    unsafe {
        let job = owned(CreateJobObjectW(std::ptr::null(), std::ptr::null()))?;
        checked(SetInformationJobObject(job.as_raw_handle(), kind, (&raw const limits).cast(), size))?;
        checked(AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle())).map(|()| job)
    }
}

pub fn this_program() -> Command {
    Command::new(std::env::current_exe().map_or_else(|_| std::env::args_os().next().unwrap_or_default(), Into::into))
}

/// Makes this child end when its parent does, however that comes about.
pub fn end_with_parent(parent: u32) {
    let _ = std::thread::Builder::new().spawn(move || has_ended(parent, INFINITE).then(|| std::process::exit(1)));
}

pub fn is_alive(process: u32) -> bool {
    !has_ended(process, 0)
}

fn has_ended(process: u32, within_millis: u32) -> bool {
    // SAFETY: the call takes only integers.
    match owned(unsafe { OpenProcess(PROCESS_SYNCHRONIZE, 0, process) }) {
        // SAFETY: the handle is open.
        Ok(process) => unsafe { WaitForSingleObject(process.as_raw_handle(), within_millis) == WAIT_OBJECT_0 },
        Err(error) => has_code(&error, ERROR_INVALID_PARAMETER),
    }
}

/// Agents count a start in ways of their own here, so any process with that id may be the one.
pub fn may_be_running(process: u64, _: impl FnOnce(&str) -> bool) -> bool {
    process.try_into().is_ok_and(is_alive)
}

/// Starts `command` with these handles, and with none of our streams nor our console, and does not wait for it.
pub fn leave_running(mut command: Command, handles: &[Handle]) -> io::Result<()> {
    // SAFETY: the call only sets a flag, and fails on a handle that is not open.
    let hand_down = |handle, flag| checked(unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, flag) });
    for stream in [STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE] {
        // SAFETY: the call takes only an integer.
        let _ = hand_down(unsafe { GetStdHandle(stream) }, 0);
    }
    handles.iter().try_for_each(|handle| hand_down(handle.as_raw_handle(), HANDLE_FLAG_INHERIT))?;
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command.creation_flags(DETACHED_PROCESS).spawn().map(drop)
}

/// What a child that has failed "was" or "did".
pub fn failure(status: ExitStatus) -> String {
    format!("crashed with status {:#x}", status.code().unwrap_or(0))
}

pub trait Stream: AsHandle + IsTerminal {}

impl<T: AsHandle + IsTerminal> Stream for T {}

/// The stream that a parent has put in the place of stdin, for writing to it.
pub fn line_to_parent() -> io::Result<impl Write + Send> {
    Ok(File::from(io::stdin().as_handle().try_clone_to_owned()?))
}

/// A number that grows while this process reads or writes, and not while it waits or only spins.
pub fn work_done() -> u64 {
    // Telling the parent counts too, and must not show.
    const GRAIN: u64 = 64 * 1024;
    let mut counters = IO_COUNTERS::default();
    // SAFETY: the call only fills in `counters`.
    unsafe { GetProcessIoCounters(GetCurrentProcess(), &raw mut counters) };
    (counters.ReadTransferCount + counters.WriteTransferCount) / GRAIN
}

/// Writes to a stream whose reader may have stopped. Once one has, nothing more is written or waited for.
pub fn write_unless_unread(mut stream: impl Write + Stream, bytes: &[u8]) -> io::Result<()> {
    const PATIENCE: Duration = Duration::from_millis(500);
    static IS_UNREAD: AtomicBool = AtomicBool::new(false);
    // Only Rust's own stream turns UTF-8 into what a console takes.
    if stream.is_terminal() {
        return stream.write_all(bytes).and_then(|()| stream.flush());
    }
    if IS_UNREAD.load(Ordering::Relaxed) {
        return Ok(());
    }
    // A pipe does not say whether it has room, so a thread does the waiting.
    let (mut out, bytes) = (File::from(stream.as_handle().try_clone_to_owned()?), bytes.to_vec());
    let (sender, results) = mpsc::channel();
    std::thread::Builder::new()
        .spawn(move || bytes.chunks(4096).try_for_each(|piece| sender.send(out.write_all(piece))))?;
    loop {
        match results.recv_timeout(PATIENCE) {
            Ok(written) => written?,
            Err(end) => {
                IS_UNREAD.fetch_or(end == RecvTimeoutError::Timeout, Ordering::Relaxed);
                return Ok(());
            }
        }
    }
}
