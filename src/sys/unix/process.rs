//! This process: starting it again as a child, becoming another program, and its output streams.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::Pid;

use super::kernel::process as kernel;
pub use super::kernel::process::may_be_running;
use super::signals::is_ignored;

pub type Handle = std::os::fd::OwnedFd;

static IGNORED_SIGPIPE: AtomicBool = AtomicBool::new(false);

/// Runs before Rust's runtime, which ignores SIGPIPE and forgets how that was.
#[used]
// SAFETY: the function takes no argument, and makes only system calls.
#[cfg_attr(not(target_os = "macos"), unsafe(link_section = ".init_array.00001"))]
#[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func"))]
static ON_LOAD: extern "C" fn() = {
    extern "C" fn note_inherited_settings() {
        IGNORED_SIGPIPE.store(is_ignored(libc::SIGPIPE), Ordering::Relaxed);
        kernel::adjust_settings();
    }
    note_inherited_settings
};

/// Becomes the command, with the settings that this process was given. Returns only if it cannot.
pub fn become_command(program: &OsString, arguments: &[OsString]) -> io::Error {
    let restore = || {
        kernel::restore_settings();
        if IGNORED_SIGPIPE.load(Ordering::Relaxed) {
            // SAFETY: ignoring a signal runs no code of ours.
            unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
        }
        Ok(())
    };
    let mut command = Command::new(program);
    // SAFETY: `exec` does not fork, so the closure runs in this very process.
    unsafe { command.pre_exec(restore) }.args(arguments).exec()
}

/// This program, even if its file has been replaced since.
pub fn this_program() -> Command {
    let name = std::env::args_os().next().unwrap_or_default();
    let file = std::env::current_exe().ok().filter(|file| file.exists());
    let mut command = Command::new(file.or_else(kernel::running_file).unwrap_or(name.clone().into()));
    command.arg0(name);
    command
}

/// Makes this child end when its parent does, however that comes about.
pub fn end_with_parent(parent: u32) {
    kernel::watch_parent(parent);
    if std::os::unix::process::parent_id() != parent {
        std::process::exit(1);
    }
}

pub fn is_alive(process: u32) -> bool {
    let pid = Pid::from_raw(process.cast_signed());
    pid.is_some_and(|pid| rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}

/// Starts `command` with these descriptors and none of our streams, and does not wait for it.
pub fn leave_running(mut command: Command, descriptors: &[Handle]) -> io::Result<()> {
    descriptors.iter().try_for_each(|open| rustix::io::fcntl_setfd(open, rustix::io::FdFlags::empty()))?;
    // A scratch image may have no /dev/null, and a pipe that nobody holds serves as well.
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0).spawn().map(drop)
}

/// What a child that has failed "was" or "did".
pub fn failure(status: ExitStatus) -> String {
    match status.signal() {
        Some(signal @ (libc::SIGKILL | libc::SIGABRT)) => {
            format!("was killed by signal {signal}, perhaps for lack of memory")
        }
        Some(signal) => format!("was killed by signal {signal}"),
        None => "crashed".into(),
    }
}

pub use std::os::fd::AsFd as Stream;

/// The stream that a parent has put in the place of stdin, for writing to it.
pub fn line_to_parent() -> io::Result<impl Write + Send> {
    Ok(std::fs::File::from(io::stdin().as_fd().try_clone_to_owned()?))
}

/// A number that grows while this process reads or writes, and not while it waits or only spins.
pub fn work_done() -> u64 {
    // Reading the counters counts too, and must not show.
    const GRAIN: u64 = 64 * 1024;
    match kernel::bytes_moved() {
        Some(bytes) => bytes / GRAIN,
        None => effort(),
    }
}

/// The next best sign: blocks from and to the disk, and the times that the processor was busy since the call before.
fn effort() -> u64 {
    // Waiting takes a little time too, and must not add up.
    const BUSY_MICROS: u64 = 100_000;
    static USED: AtomicU64 = AtomicU64::new(0);
    static BUSY_TIMES: AtomicU64 = AtomicU64::new(0);
    // SAFETY: the structure holds only integers, and the call only fills it in.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &raw mut usage);
        usage
    };
    let used =
        [usage.ru_utime, usage.ru_stime].iter().map(|time| time.tv_sec as u64 * 1_000_000 + time.tv_usec as u64).sum();
    let was_busy = u64::saturating_sub(used, USED.swap(used, Ordering::Relaxed)) >= BUSY_MICROS;
    BUSY_TIMES.fetch_add(was_busy.into(), Ordering::Relaxed);
    BUSY_TIMES.load(Ordering::Relaxed) + (usage.ru_inblock + usage.ru_oublock).cast_unsigned()
}

/// Writes to a stream whose reader may have stopped. Once one has, nothing more is written or waited for.
pub fn write_unless_unread(stream: impl AsFd, bytes: &[u8]) -> io::Result<()> {
    const PATIENCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 500_000_000 };
    static IS_UNREAD: AtomicBool = AtomicBool::new(false);
    let mut out = std::fs::File::from(stream.as_fd().try_clone_to_owned()?);
    // A pipe that has room at all takes this much without blocking.
    for piece in bytes.chunks(libc::PIPE_BUF) {
        let lock_timeout = if IS_UNREAD.load(Ordering::Relaxed) { Timespec::default() } else { PATIENCE };
        let mut wanted = [PollFd::new(&out, PollFlags::OUT)];
        if rustix::io::retry_on_intr(|| rustix::event::poll(&mut wanted, Some(&lock_timeout)))? == 0 {
            IS_UNREAD.store(true, Ordering::Relaxed);
            break;
        }
        out.write_all(piece)?;
    }
    Ok(())
}
