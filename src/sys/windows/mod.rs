//! Windows, under the names that `unix` has.

mod dir;
mod file_ext;
mod locks;
mod mounts;
mod owner;
pub mod process;
pub mod signals;
mod signboard;
mod stat;

use std::ffi::OsStr;
use std::io;
use std::os::windows::ffi::OsStrExt;

pub(super) use self::{dir::Dir, signboard::Signboard};
pub use self::{file_ext::FileExt, locks::*, mounts::*, owner::*};

/// SQLite's way to files that takes no lock.
pub const VFS_WITHOUT_LOCKS: &str = "win32-none";

/// Makes what was written durable.
pub fn sync(file: &std::fs::File) -> io::Result<()> {
    file.sync_all()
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
