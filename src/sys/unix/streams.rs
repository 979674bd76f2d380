//! Writing to the standard streams of this process.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::event::{PollFd, PollFlags, Timespec};

/// A standard stream that [`write_unless_unread`] can write to.
pub use std::os::fd::AsFd as Stream;

/// How long a write waits for a reader to make room.
const WRITE_TIMEOUT: Timespec = Timespec { tv_sec: 0, tv_nsec: 500_000_000 };

static HAS_TIMED_OUT: AtomicBool = AtomicBool::new(false);

/// The stream on which a child process writes to its parent. The parent has put it in the place of stdin.
pub fn line_to_parent() -> io::Result<impl Write + Send> {
    let descriptor = io::stdin().as_fd().try_clone_to_owned()?;
    Ok(File::from(descriptor))
}

/// Writes to a stream whose reader may have stopped reading, and drops the bytes for which no room comes in time.
///
/// After one timeout, later writes do not wait at all.
pub fn write_unless_unread(stream: impl AsFd, bytes: &[u8]) -> io::Result<()> {
    let mut output = File::from(stream.as_fd().try_clone_to_owned()?);
    // A pipe that has any room at all takes `PIPE_BUF` bytes without blocking.
    for chunk in bytes.chunks(libc::PIPE_BUF) {
        let timeout = if HAS_TIMED_OUT.load(Ordering::Relaxed) { Timespec::default() } else { WRITE_TIMEOUT };
        if !wait_for_room(&output, &timeout)? {
            HAS_TIMED_OUT.store(true, Ordering::Relaxed);
            break;
        }
        output.write_all(chunk)?;
    }
    Ok(())
}

/// Waits until a write would not block. Returns false if the timeout passes first.
fn wait_for_room(output: &File, timeout: &Timespec) -> io::Result<bool> {
    let mut polled = [PollFd::new(output, PollFlags::OUT)];
    let ready_count = rustix::io::retry_on_intr(|| rustix::event::poll(&mut polled, Some(timeout)))?;
    Ok(ready_count > 0)
}
