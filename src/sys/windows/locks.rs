//! Who has a file open or locked. Windows answers only by refusing, so each question holds the file for an instant.

use std::ffi::CStr;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::sync::Once;

use rusqlite::ffi;
use windows_sys::Win32::Foundation::{ERROR_LOCK_VIOLATION, ERROR_SHARING_VIOLATION, HANDLE};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_SHARE_DELETE, FILE_SHARE_READ, LOCKFILE_EXCLUSIVE_LOCK, LOCKFILE_FAIL_IMMEDIATELY, LockFileEx, UnlockFileEx,
};
use windows_sys::Win32::System::IO::OVERLAPPED;

use super::{checked, has_code};
use crate::model::{Answer, Place};

/// Whoever is about to take SQLite's shared lock passes through this one, and tries again if it is held.
const PENDING: Range<u64> = 0x4000_0000..0x4000_0001;
/// A WAL connection holds a shared lock on these while it is open.
const SHARED: Range<u64> = 0x4000_0002..0x4000_0200;
const SHARED_LENGTH: u32 = (SHARED.end - SHARED.start) as u32;

/// Takes a shared lock on these bytes, or fails at once.
pub fn share_bytes(file: &File, bytes: Range<u64>) -> io::Result<()> {
    if try_lock(file, bytes, 0)? { Ok(()) } else { Err(io::ErrorKind::WouldBlock.into()) }
}

/// Keeps every SQLite out of the database, also this process's, until the file is closed. It fails at once if one is in.
/// Meanwhile only this handle can read the locked bytes.
pub fn take_sqlite_locks(file: &File) -> io::Result<()> {
    let is_taken = try_lock(file, PENDING.start..SHARED.end, LOCKFILE_EXCLUSIVE_LOCK)?;
    if is_taken { Ok(()) } else { Err(io::ErrorKind::WouldBlock.into()) }
}

pub fn unlock_bytes(file: &File, bytes: Range<u64>) -> io::Result<()> {
    let (mut start, length) = span(bytes);
    // SAFETY: the handle is open and synchronous, so the call is done with `start` when it returns.
    checked(unsafe { UnlockFileEx(file.as_raw_handle(), 0, length, 0, &raw mut start) })
}

fn try_lock(file: &File, bytes: Range<u64>, flags: u32) -> io::Result<bool> {
    let ((mut start, length), flags) = (span(bytes), flags | LOCKFILE_FAIL_IMMEDIATELY);
    // SAFETY: as above.
    match checked(unsafe { LockFileEx(file.as_raw_handle(), flags, 0, length, 0, &raw mut start) }) {
        Err(error) if has_code(&error, ERROR_LOCK_VIOLATION) => Ok(false),
        taken => taken.map(|()| true),
    }
}

/// Every lock of ours lies in the first four gigabytes.
fn span(bytes: Range<u64>) -> (OVERLAPPED, u32) {
    let mut start = OVERLAPPED::default();
    start.Anonymous.Anonymous.Offset = bytes.start as u32;
    (start, (bytes.end - bytes.start) as u32)
}

/// Whether anyone holds one of SQLite's locks on the database.
pub fn has_sqlite_lock(file: &File) -> io::Result<bool> {
    is_locked_behind_pending(file, PENDING.end..SHARED.end)
}

/// Whether a program other than a janitor does. See [`set_own_sqlite_locks_apart`].
pub fn has_sqlite_lock_beside_ours(file: &File) -> io::Result<bool> {
    is_locked_behind_pending(file, SHARED.end - 1..SHARED.end)
}

/// Takes the locks in SQLite's own order, so that an agent that arrives meanwhile tries again. It does so only twice.
fn is_locked_behind_pending(file: &File, bytes: Range<u64>) -> io::Result<bool> {
    if !try_lock(file, PENDING, LOCKFILE_EXCLUSIVE_LOCK)? {
        return Ok(true);
    }
    let is_free = try_lock(file, bytes.clone(), LOCKFILE_EXCLUSIVE_LOCK);
    let released = if matches!(is_free, Ok(true)) { unlock_bytes(file, bytes) } else { Ok(()) };
    unlock_bytes(file, PENDING).and(released).and(is_free.map(|is_free| !is_free))
}

/// Call it before the first connection to a database. Windows does not say whose a lock is, so our connections
/// leave the last of the shared bytes out. They still meet every other lock, and one on that byte is not ours.
pub fn set_own_sqlite_locks_apart() {
    fn shortened(length: u32) -> u32 {
        length - u32::from(length == SHARED_LENGTH)
    }
    unsafe extern "system" fn lock(file: HANDLE, flags: u32, _: u32, low: u32, high: u32, at: *mut OVERLAPPED) -> i32 {
        // SAFETY: these are SQLite's arguments for this very call.
        unsafe { LockFileEx(file, flags, 0, shortened(low), high, at) }
    }
    unsafe extern "system" fn unlock(file: HANDLE, _: u32, low: u32, high: u32, at: *mut OVERLAPPED) -> i32 {
        // SAFETY: as above.
        unsafe { UnlockFileEx(file, 0, shortened(low), high, at) }
    }
    // If this fails, each of our connections looks like an agent, and work is only left for later.
    fn replace(name: &CStr, call: *const ()) {
        // SAFETY: the default VFS lives for good, and SQLite casts the pointer back to the named call's type.
        unsafe {
            let vfs = ffi::sqlite3_vfs_find(std::ptr::null());
            if let Some(set) = vfs.as_ref().and_then(|vfs| vfs.xSetSystemCall) {
                set(vfs, name.as_ptr(), std::mem::transmute::<*const (), ffi::sqlite3_syscall_ptr>(call));
            }
        }
    }
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        replace(c"LockFileEx", lock as *const ());
        replace(c"UnlockFileEx", unlock as *const ());
    });
}

pub fn lock_holder(_: &Place) -> Option<(String, i32)> {
    None
}

pub fn is_open_for_writing(place: &Place) -> Answer {
    ask(place, is_written_at)
}

/// Whether any process has the file open or runs it.
pub fn is_open(place: &Place) -> Answer {
    ask(place, is_open_at)
}

/// Whoever holds a lock has the file open.
pub use is_open as is_locked;

/// Whether a process writes the file, which for one without locks serves it to WSL or to a container.
pub fn is_open_from_another_system(database: &Path, _index: &Path) -> bool {
    Answer::from(is_written_at(database)).may_be()
}

/// No table says where a share comes from.
pub fn origin_of(_: &Path) -> crate::sys::Origin {
    crate::sys::Origin::default()
}

/// Windows does not tell our own handles from those of others.
pub fn is_seen_open(_: &Path) -> bool {
    false
}

fn ask(place: &Place, question: fn(&Path) -> io::Result<bool>) -> Answer {
    let asked = place.parent_and_name().and_then(|(dir, name)| question(&dir.path_of(name)?));
    match Answer::from(asked) {
        // A share knows nothing of the server's own programs, nor WSL's of Linux's.
        Answer::No if super::untrusted_locks(&place.path()).is_some() && place.path().exists() => Answer::CannotTell,
        answer => answer,
    }
}

fn is_written_at(path: &Path) -> io::Result<bool> {
    is_refused(File::options().read(true).share_mode(FILE_SHARE_READ | FILE_SHARE_DELETE).open(path))
}

/// A program that is being run refuses only writers.
pub(super) fn is_open_at(path: &Path) -> io::Result<bool> {
    let may_write = !path.metadata()?.permissions().readonly();
    is_refused(File::options().read(true).write(may_write).share_mode(0).open(path))
}

fn is_refused(opened: io::Result<File>) -> io::Result<bool> {
    match opened {
        Err(error) if has_code(&error, ERROR_SHARING_VIOLATION) => Ok(true),
        other => other.map(|_| false),
    }
}
