//! Windows, under the names that `unix` has.

mod dir;
mod file_ext;
mod folder_lock;
mod locks;
mod mounts;
mod owner;
pub(super) mod permissions;
pub mod process;
pub mod signals;
mod stat;

use std::ffi::OsStr;
use std::io;
use std::os::windows::ffi::OsStrExt;

pub(super) use self::{dir::Dir, folder_lock::FolderLock};
pub use self::{file_ext::FileExt, locks::*, mounts::*, owner::*};

/// SQLite's way to files that takes no lock.
pub const VFS_WITHOUT_LOCKS: &str = "win32-none";

/// There is no container's layer to lose.
pub fn storage_of(_: &std::path::Path) -> crate::sys::Storage {
    crate::sys::Storage::Lasting
}

/// Makes what was written durable.
pub fn sync(file: &std::fs::File) -> io::Result<()> {
    file.sync_all()
}

/// Fails if we may not write to the file, or make one in the folder. Only an attempt to open it asks its ACL.
pub fn require_writable(path: &std::path::Path) -> io::Result<()> {
    use std::os::windows::fs::OpenOptionsExt;
    use windows_sys::Win32::Storage::FileSystem::{FILE_FLAG_BACKUP_SEMANTICS, FILE_WRITE_DATA};

    // For a folder, which takes that flag to open, this right is the one to add a file.
    std::fs::OpenOptions::new()
        .access_mode(FILE_WRITE_DATA)
        .custom_flags(FILE_FLAG_BACKUP_SEMANTICS)
        .open(path)
        .map(drop)
}

/// Of a call that returns zero for a failure.
fn checked(returned: i32) -> io::Result<()> {
    if returned == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

fn has_code(error: &io::Error, code: u32) -> bool {
    error.raw_os_error() == Some(code.cast_signed())
}
