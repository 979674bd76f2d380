//! The code for Windows. It provides the same names as `unix/`.

mod dir;
mod file_ext;
mod folder_lock;
mod locks;
mod mounts;
mod open_files;
mod owner;
pub(super) mod permissions;
pub mod process;
pub mod signals;
mod stat;
mod streams;

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{FromRawHandle, OwnedHandle};
use std::path::Path;

use windows_sys::Win32::Foundation::{ERROR_SHARING_VIOLATION, HANDLE};
use windows_sys::Win32::Storage::FileSystem::{FILE_FLAG_BACKUP_SEMANTICS, FILE_WRITE_DATA};

pub(super) use self::{dir::Dir, folder_lock::FolderLock};
pub use self::{file_ext::FileExt, locks::*, mounts::*, open_files::*, owner::*};
use crate::sys::Storage;

/// The name of the SQLite VFS that opens files without taking any lock.
pub const VFS_WITHOUT_LOCKS: &str = "win32-none";

/// How long a file at this path would last. Only Linux has containers, so here all storage is lasting.
pub fn storage_of(_path: &Path) -> Storage {
    Storage::Lasting
}

/// When the file was last written to.
pub(super) fn last_change(metadata: &std::fs::Metadata) -> Option<std::time::SystemTime> {
    metadata.modified().ok()
}

/// Flushes what was written to the disk.
pub fn sync(file: &File) -> io::Result<()> {
    file.sync_all()
}

/// Fails if we may not write to this file, or create a file in this folder.
pub fn require_writable(path: &Path) -> io::Result<()> {
    // Windows consults the access list only when the path is opened. A folder can be opened only with the backup flag,
    // and for a folder the right to write data is the right to add a file.
    match File::options().access_mode(FILE_WRITE_DATA).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path) {
        Ok(_) => Ok(()),
        // Another program holds the file for now. That is no lack of rights, and the write itself is deferred.
        Err(error) if has_code(&error, ERROR_SHARING_VIOLATION) => Ok(()),
        Err(error) => Err(error),
    }
}

/// Converts the return value of a Windows function that returns zero on failure.
fn checked(returned: i32) -> io::Result<()> {
    if returned == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Takes ownership of the handle that a Windows function has just returned. A null handle means that it failed.
fn checked_handle(handle: HANDLE) -> io::Result<OwnedHandle> {
    if handle.is_null() {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the handle is new, and nothing else closes it.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

/// The text as Windows functions take it: in UTF-16, with a zero at the end.
fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// Whether the error is the one with this Windows error code.
fn has_code(error: &io::Error, code: u32) -> bool {
    error.raw_os_error() == Some(code.cast_signed())
}
