//! What every Unix shares. `kernel` is Linux's own calls or how to do without them, and `mounts` knows file systems.

mod dir;
mod folder_lock;
mod home_owner;
mod links;
mod locks;
mod owner;
pub(super) mod permissions;
pub mod process;
pub mod signals;

#[cfg_attr(linux, path = "../linux/mod.rs")]
#[cfg_attr(not(linux), path = "plain.rs")]
mod kernel;

#[cfg_attr(target_os = "linux", path = "../linux/mounts.rs")]
#[cfg_attr(target_os = "macos", path = "../macos/mounts.rs")]
mod mounts;

#[cfg(target_os = "linux")]
#[path = "../linux/origin.rs"]
mod origin;

#[cfg_attr(target_os = "linux", path = "../linux/acl.rs")]
#[cfg_attr(target_os = "macos", path = "../macos/acl.rs")]
mod acl;

#[cfg(target_os = "linux")]
#[path = "../linux/storage.rs"]
mod storage;

pub use std::fs::canonicalize as real_path;
pub use std::os::unix::fs::FileExt;

pub use self::kernel::{forget_from, is_open, is_open_for_writing, require_known_mounts, start_writing_out};
#[cfg(target_os = "linux")]
pub use self::origin::origin_of;
#[cfg(target_os = "linux")]
pub use self::storage::storage_of;
pub(super) use self::{dir::Dir, folder_lock::FolderLock};
pub use self::{home_owner::HomeOwner, links::foreign_link, locks::*, mounts::*, owner::*};

/// SQLite's way to files that takes no lock.
pub const VFS_WITHOUT_LOCKS: &str = "unix-none";

/// There is no container's layer to lose.
#[cfg(not(target_os = "linux"))]
pub fn storage_of(_: &std::path::Path) -> crate::sys::Storage {
    crate::sys::Storage::Lasting
}

/// Makes what was written durable. On macOS that takes `F_FULLFSYNC`, which most shares lack.
pub fn sync(file: &std::fs::File) -> std::io::Result<()> {
    match file.sync_all() {
        Err(error) if cfg!(target_os = "macos") && is_unknown_call(&error) => Ok(rustix::fs::fsync(file)?),
        other => other,
    }
}

/// Fails if its mode or its mount does not let us write to the file, or make one in the folder.
pub fn require_writable(path: &std::path::Path) -> std::io::Result<()> {
    Ok(rustix::fs::access(path, rustix::fs::Access::WRITE_OK)?)
}

fn is_unknown_call(error: &std::io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::EINVAL | libc::ENOTSUP | libc::ENOTTY))
}

/// Whether all of the range is a hole. No, where that cannot be told.
pub fn is_hole(file: &std::fs::File, range: &std::ops::Range<u64>) -> bool {
    match rustix::fs::seek(file, rustix::fs::SeekFrom::Data(range.start)) {
        Ok(data) => data >= range.end,
        Err(error) => error == rustix::io::Errno::NXIO,
    }
}

/// On the folders that Windows shares, a file that has lost its name stops working.
pub(super) fn works_without_a_name(file: &std::fs::File) -> std::io::Result<bool> {
    Ok(untrusted_kind_under(file)?.is_none())
}
