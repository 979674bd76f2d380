//! Hints to the page cache. They change no data, and the kernel may ignore them.

use std::fs::File;
use std::os::fd::AsRawFd;

/// Starts writing the file's changes to the disk, and does not wait.
pub fn start_writing_out(file: &File) {
    // SAFETY: the descriptor is open, and the call takes only integers.
    unsafe { libc::sync_file_range(file.as_raw_fd(), 0, 0, libc::SYNC_FILE_RANGE_WRITE) };
}

/// Drops the file's pages from the cache, from `offset` to the end. That makes a later truncation there much quicker.
pub fn forget_from(file: &File, offset: u64) {
    let _ = rustix::fs::fadvise(file, offset, None, rustix::fs::Advice::DontNeed);
}
