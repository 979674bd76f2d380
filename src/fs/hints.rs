//! Hints to the page cache. They change no data, and may do nothing.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;

use rustix::fs::FallocateFlags;

/// Grows the file by zeros to `len` and brings them into the cache in large pieces. SQLite's writes of one page each
/// then cost half as much.
pub fn prepare_for_small_writes(file: &File, len: u64) {
    let Ok(start) = file.metadata().map(|file| file.len()) else { return };
    if len > start && rustix::fs::fallocate(file, FallocateFlags::empty(), start, len - start).is_ok() {
        let mut piece = vec![0; 1 << 20];
        let _ = (start..len).step_by(piece.len()).try_for_each(|offset| file.read_at(&mut piece, offset).map(drop));
    }
}

/// Starts writing the file's changes to the disk, and does not wait.
pub fn start_writing_out(file: &File) {
    // SAFETY: the descriptor is open, and the call takes only integers.
    unsafe { libc::sync_file_range(file.as_raw_fd(), 0, 0, libc::SYNC_FILE_RANGE_WRITE) };
}

/// Drops the file from the cache from `offset` on, which is most of the work of truncating it there.
pub fn forget_from(file: &File, offset: u64) {
    let _ = rustix::fs::fadvise(file, offset, None, rustix::fs::Advice::DontNeed);
}
