//! Writing to the standard streams of this process.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::windows::io::AsHandle;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

/// How long the write of one chunk waits for a reader to make room.
const WRITE_TIMEOUT: Duration = Duration::from_millis(500);
const CHUNK_SIZE: usize = 4096;

static HAS_TIMED_OUT: AtomicBool = AtomicBool::new(false);

/// A standard stream that [`write_unless_unread`] can write to.
pub trait Stream: AsHandle + IsTerminal {}

impl<T: AsHandle + IsTerminal> Stream for T {}

/// The stream on which a child process writes to its parent. The parent has put it in the place of stdin.
pub fn line_to_parent() -> io::Result<impl Write + Send> {
    let handle = io::stdin().as_handle().try_clone_to_owned()?;
    Ok(File::from(handle))
}

/// Writes to a stream whose reader may have stopped reading, and returns early if no room comes in time.
///
/// After one timeout, nothing more is written to any stream but a console.
pub fn write_unless_unread(mut stream: impl Write + Stream, bytes: &[u8]) -> io::Result<()> {
    // Only Rust's own stream converts UTF-8 to what a console takes.
    if stream.is_terminal() {
        stream.write_all(bytes)?;
        return stream.flush();
    }
    if HAS_TIMED_OUT.load(Ordering::Relaxed) {
        return Ok(());
    }
    // A pipe cannot be asked whether it has room, so another thread does the writing and may block.
    let output = File::from(stream.as_handle().try_clone_to_owned()?);
    let bytes = bytes.to_vec();
    let (sender, results) = mpsc::channel();
    std::thread::Builder::new().spawn(move || write_chunks(output, &bytes, &sender))?;
    loop {
        match results.recv_timeout(WRITE_TIMEOUT) {
            Ok(result) => result?,
            // The thread has ended, so everything is written.
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
            Err(RecvTimeoutError::Timeout) => {
                HAS_TIMED_OUT.store(true, Ordering::Relaxed);
                return Ok(());
            }
        }
    }
}

/// Writes the bytes in chunks and sends the result of each, until nobody waits for the results any more.
fn write_chunks(mut output: File, bytes: &[u8], results: &Sender<io::Result<()>>) {
    for chunk in bytes.chunks(CHUNK_SIZE) {
        let result = output.write_all(chunk);
        if results.send(result).is_err() {
            return;
        }
    }
}
