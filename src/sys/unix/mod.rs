//! The code that all Unix systems share.
//!
//! Three modules differ between them. `kernel` is either Linux's own system calls or a way to do without those,
//! `mounts` knows the file systems, and `acl` knows the access lists.

mod activity;
mod dir;
mod folder_lock;
mod home_owner;
mod links;
mod locks;
mod owner;
mod permission_hint;
pub(super) mod permissions;
pub mod process;
pub mod signals;
mod stat;
mod streams;

#[cfg_attr(linux, path = "../linux/mod.rs")]
#[cfg_attr(not(linux), path = "plain.rs")]
mod kernel;

#[cfg_attr(target_os = "linux", path = "../linux/mounts.rs")]
#[cfg_attr(target_os = "macos", path = "../macos/mounts.rs")]
mod mounts;

#[cfg_attr(target_os = "linux", path = "../linux/acl.rs")]
#[cfg_attr(target_os = "macos", path = "../macos/acl.rs")]
mod acl;

#[cfg(target_os = "linux")]
#[path = "../linux/file_systems.rs"]
mod file_systems;

#[cfg(target_os = "linux")]
#[path = "../linux/origin.rs"]
mod origin;

#[cfg(target_os = "linux")]
#[path = "../linux/storage.rs"]
mod storage;

use std::fs::{File, Metadata};
use std::io;
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

pub use std::fs::canonicalize as real_path;
pub use std::os::unix::fs::FileExt;

pub use self::kernel::{forget_from, is_open, is_open_for_writing, require_known_mounts, start_writing_out};
#[cfg(target_os = "linux")]
pub use self::origin::origin_of;
pub use self::permission_hint::permission_hint;
#[cfg(target_os = "linux")]
pub use self::storage::storage_of;
pub(super) use self::{dir::Dir, folder_lock::FolderLock};
pub use self::{home_owner::HomeOwner, links::foreign_link, locks::*, mounts::*, owner::*};

/// The name of the SQLite VFS that opens files without taking any lock.
pub const VFS_WITHOUT_LOCKS: &str = "unix-none";

/// How long a file at this path would last. Only Linux has containers, so elsewhere all storage is lasting.
#[cfg(not(target_os = "linux"))]
pub fn storage_of(_path: &Path) -> crate::sys::Storage {
    crate::sys::Storage::Lasting
}

/// When the file's content or metadata last changed. Unlike the time of modification, no program can set it back.
pub(super) fn last_change(metadata: &Metadata) -> Option<SystemTime> {
    let since_epoch = Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
    SystemTime::UNIX_EPOCH.checked_add(since_epoch)
}

/// Flushes what was written to the disk.
pub fn sync(file: &File) -> io::Result<()> {
    match file.sync_all() {
        // On macOS `sync_all` uses `F_FULLFSYNC`, which most network shares lack. They do have the weaker `fsync`.
        Err(error) if cfg!(target_os = "macos") && is_unknown_call(&error) => Ok(rustix::fs::fsync(file)?),
        result => result,
    }
}

/// Whether the error means that the file system does not have the call at all.
fn is_unknown_call(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::EINVAL | libc::ENOTSUP | libc::ENOTTY))
}

/// Fails if the mode or the mount does not let us write to this file, or create a file in this folder.
pub fn require_writable(path: &Path) -> io::Result<()> {
    rustix::fs::access(path, rustix::fs::Access::WRITE_OK)?;
    Ok(())
}

/// Whether the whole range of the file is a hole. It is false if the system cannot tell.
pub fn is_hole(file: &File, range: &Range<u64>) -> bool {
    match rustix::fs::seek(file, rustix::fs::SeekFrom::Data(range.start)) {
        Ok(next_data) => next_data >= range.end,
        // This error means that there is no more data up to the end of the file.
        Err(error) => error == rustix::io::Errno::NXIO,
    }
}

/// Whether the open file can still be used after it has been unlinked. On a folder that Windows shares it cannot.
pub(super) fn works_after_unlink(file: &File) -> io::Result<bool> {
    has_trusted_locks(file)
}
