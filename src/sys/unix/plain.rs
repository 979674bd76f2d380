//! The names of `linux/mod.rs`, for a Unix that lacks Linux's own system calls.
//!
//! macOS uses this file. So does the `plain-unix` feature, which lets it be tested on Linux.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsFd;
use std::path::Path;
use std::time::Duration;

use rustix::fs::AtFlags;

use super::locks::{first_locked_byte, share_bytes, unlock_bytes};
use crate::model::{Answer, Kind, Place, Stat};

/// The byte that stands for the lock on a folder. No flag of `home_lock.rs` has this number.
///
/// `flock` cannot be used. On macOS it conflicts with byte locks, so it would keep all flags from being set.
const LOCK_BYTE: Range<u64> = 2..3;

/// Takes the lock on the folder. Returns false if another janitor holds it, or is taking it at the same moment.
///
/// A folder allows only shared byte locks. So each janitor takes one and then looks for another's. If two do that
/// together, at least one of them sees the other's lock and backs off.
pub fn try_lock_folder(folder: impl AsFd) -> io::Result<bool> {
    share_bytes(&folder, LOCK_BYTE)?;
    if first_locked_byte(&folder, LOCK_BYTE)?.is_none() {
        return Ok(true);
    }
    unlock_bytes(&folder, LOCK_BYTE)?;
    // The pause differs between processes, so that two that have both backed off do not collide again.
    let pause_millis = u64::from(std::process::id() % 7);
    std::thread::sleep(Duration::from_millis(pause_millis));
    Ok(false)
}

/// Whether a janitor holds the lock on the folder. Any error counts as yes.
pub fn is_folder_locked(folder: impl AsFd) -> bool {
    match first_locked_byte(folder, LOCK_BYTE) {
        Ok(locked_byte) => locked_byte.is_some(),
        Err(_) => true,
    }
}

/// The metadata of `path`, which is relative to `dir`.
///
/// A folder counts as a mount point if it is on another device than its parent. A file never does.
pub fn stat_at(
    dir: impl AsFd,
    path: &OsStr,
    flags: AtFlags,
    _real_name: impl FnOnce() -> Option<OsString>,
) -> io::Result<Stat> {
    let stat = Stat::from_raw(&rustix::fs::statat(&dir, path, flags)?);
    if stat.kind != Kind::Folder {
        return Ok(stat);
    }
    let parent = if flags.contains(AtFlags::SYMLINK_NOFOLLOW) {
        // With this flag the path is the name of an entry, so `dir` is its parent.
        rustix::fs::fstat(&dir)
    } else {
        rustix::fs::statat(&dir, Path::new(path).join(".."), flags)
    };
    let is_mount = parent.is_ok_and(|parent| Stat::from_raw(&parent).device() != stat.device());
    Ok(Stat { is_mount, ..stat })
}

/// Fails if mount points cannot be recognised. Here they always can, by their device.
pub fn require_known_mounts() -> io::Result<()> {
    Ok(())
}

/// Whether any process has the file open. Without leases, that is known only of a file that does not exist.
pub fn is_open(place: &Place) -> Answer {
    if matches!(place.item(), Ok(None)) { Answer::No } else { Answer::CannotTell }
}

pub use is_open as is_open_for_writing;

/// A hint to the page cache, which only Linux takes.
pub fn start_writing_out(_file: &File) {}

/// A hint to the page cache, which only Linux takes.
pub fn forget_from(_file: &File, _offset: u64) {}

/// The counterpart of `linux/process.rs`. Without `/proc`, most facts about a process are unknown.
pub mod process {
    use std::path::PathBuf;
    use std::time::Duration;

    const PARENT_CHECK_INTERVAL: Duration = Duration::from_millis(20);

    pub fn adjust_settings() {}

    pub fn restore_settings() {}

    /// Starts a thread that kills this process when its parent has ended.
    pub fn watch_parent(parent: u32) {
        let _ = std::thread::Builder::new().spawn(move || {
            // A process whose parent ends is given a new parent.
            while std::os::unix::process::parent_id() == parent {
                std::thread::sleep(PARENT_CHECK_INTERVAL);
            }
            let _ = rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::KILL);
        });
    }

    pub fn running_file() -> Option<PathBuf> {
        None
    }

    pub fn name(_process: i32) -> Option<String> {
        None
    }

    /// Whether a process with this id is running. Its start time is unknown, so it may be the one that is meant.
    pub fn may_be_running(process: u64, _is_known_start: impl FnOnce(&str) -> bool) -> bool {
        u32::try_from(process).is_ok_and(crate::sys::process::is_alive)
    }

    pub fn bytes_read_and_written() -> Option<u64> {
        None
    }
}
