//! How a Unix does without the calls that only Linux has. macOS uses this, and so does the `plain-unix` feature.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsFd;
use std::path::Path;

use rustix::fs::AtFlags;

use super::locks::{first_locked_byte, share_bytes, unlock_bytes};
use crate::model::{Answer, Kind, Place, Stat};

/// On macOS `flock` and byte locks are one thing, so a whole folder's lock would shut out every sign on it.
const TURN: Range<u64> = 2..3;

/// A folder takes only shared locks. Of two janitors that take one together, at least one sees the other's.
pub fn try_lock_folder(folder: impl AsFd) -> io::Result<bool> {
    share_bytes(&folder, TURN)?;
    let is_contested = first_locked_byte(&folder, TURN)?.is_some();
    if is_contested {
        unlock_bytes(&folder, TURN)?;
        // So that two who gave way together do not meet again.
        std::thread::sleep(std::time::Duration::from_millis(u64::from(std::process::id() % 7)));
    }
    Ok(!is_contested)
}

pub fn is_folder_locked(folder: impl AsFd) -> bool {
    first_locked_byte(folder, TURN).map_or(true, |locked| locked.is_some())
}

/// A folder is a mount point if it has another device than the one above it. A file never is one.
pub fn stat_at(dir: impl AsFd, path: &OsStr, flags: AtFlags, _: impl FnOnce() -> Option<OsString>) -> io::Result<Stat> {
    let stat = Stat::plain(&rustix::fs::statat(&dir, path, flags)?);
    let above = || match flags.contains(AtFlags::SYMLINK_NOFOLLOW) {
        true => rustix::fs::fstat(&dir),
        false => rustix::fs::statat(&dir, Path::new(path).join(".."), flags),
    };
    let is_mount = stat.kind == Kind::Folder && above().is_ok_and(|above| Stat::plain(&above).id.0 != stat.id.0);
    Ok(Stat { is_mount, ..stat })
}

pub fn require_known_mounts() -> io::Result<()> {
    Ok(())
}

/// Nothing tells of the files that every user's processes have open.
pub fn is_open(place: &Place) -> Answer {
    if matches!(place.item(), Ok(None)) { Answer::No } else { Answer::CannotTell }
}

pub use is_open as is_open_for_writing;

pub fn start_writing_out(_: &File) {}

pub fn forget_from(_: &File, _: u64) {}

pub mod process {
    pub fn adjust_settings() {}

    pub fn restore_settings() {}

    pub fn watch_parent(parent: u32) {
        let _ = std::thread::Builder::new().spawn(move || {
            while std::os::unix::process::parent_id() == parent {
                std::thread::sleep(std::time::Duration::from_millis(20));
            }
            let _ = rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::KILL);
        });
    }

    pub fn running_file() -> Option<std::path::PathBuf> {
        None
    }

    pub fn name(_: i32) -> Option<String> {
        None
    }

    /// When it began cannot be told, so any process with that id may be the one.
    pub fn may_be_running(process: u64, _: impl FnOnce(&str) -> bool) -> bool {
        process.try_into().is_ok_and(crate::sys::process::is_alive)
    }

    pub fn bytes_moved() -> Option<u64> {
        None
    }
}
