//! Taking and detecting locks on byte ranges of a file.
//!
//! Windows cannot be asked whether bytes are locked. The only way to find out is to take the lock for an instant.

use std::ffi::CStr;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::windows::io::AsRawHandle;
use std::sync::Once;

use rusqlite::ffi;
use windows_sys::Win32::Foundation::{ERROR_INVALID_FUNCTION, ERROR_LOCK_VIOLATION, ERROR_NOT_SUPPORTED, HANDLE};
use windows_sys::Win32::Storage::FileSystem::{
    LOCKFILE_EXCLUSIVE_LOCK, LOCKFILE_FAIL_IMMEDIATELY, LockFileEx, UnlockFileEx,
};
use windows_sys::Win32::System::IO::OVERLAPPED;

use super::{checked, has_code};
use crate::model::Place;

/// SQLite's pending byte. A connection locks it on the way to the shared bytes, and tries again if it is held.
const PENDING_BYTE: Range<u64> = 0x4000_0000..0x4000_0001;
/// SQLite's shared bytes. A WAL connection holds a shared lock on them while it is open.
const SHARED_BYTES: Range<u64> = 0x4000_0002..0x4000_0200;
const SHARED_BYTES_LENGTH: u32 = (SHARED_BYTES.end - SHARED_BYTES.start) as u32;

#[derive(Clone, Copy)]
enum LockKind {
    Shared,
    Exclusive,
}

/// A range of bytes in the form that the lock functions take.
struct LockRange {
    start: OVERLAPPED,
    length: u32,
}

impl LockRange {
    /// All of our locks lie in the first four gigabytes, so 32 bits are enough.
    fn new(bytes: Range<u64>) -> Self {
        let mut start = OVERLAPPED::default();
        start.Anonymous.Anonymous.Offset = bytes.start as u32;
        Self { start, length: (bytes.end - bytes.start) as u32 }
    }
}

/// Takes a shared lock on these bytes, or fails at once.
pub fn share_bytes(file: &File, bytes: Range<u64>) -> io::Result<()> {
    lock_or_fail(file, bytes, LockKind::Shared)
}

/// Keeps all SQLite connections out of the database, including this process's, until the file is closed.
/// Fails at once if a connection holds a lock. While the lock is held, only this handle can read the locked bytes.
pub fn take_sqlite_locks(file: &File) -> io::Result<()> {
    lock_or_fail(file, PENDING_BYTE.start..SHARED_BYTES.end, LockKind::Exclusive)
}

/// Releases the lock that this open file has on exactly these bytes.
pub fn unlock_bytes(file: &File, bytes: Range<u64>) -> io::Result<()> {
    let mut range = LockRange::new(bytes);
    // SAFETY: the handle is open and synchronous, so the call is done with `range` when it returns.
    checked(unsafe { UnlockFileEx(file.as_raw_handle(), 0, range.length, 0, &raw mut range.start) })
}

fn lock_or_fail(file: &File, bytes: Range<u64>, kind: LockKind) -> io::Result<()> {
    if !try_lock(file, bytes, kind)? {
        return Err(io::ErrorKind::WouldBlock.into());
    }
    Ok(())
}

/// Locks these bytes. Returns false at once if another lock is in the way.
fn try_lock(file: &File, bytes: Range<u64>, kind: LockKind) -> io::Result<bool> {
    let mut range = LockRange::new(bytes);
    let flags = match kind {
        LockKind::Shared => LOCKFILE_FAIL_IMMEDIATELY,
        LockKind::Exclusive => LOCKFILE_FAIL_IMMEDIATELY | LOCKFILE_EXCLUSIVE_LOCK,
    };
    // SAFETY: the handle is open and synchronous, so the call is done with `range` when it returns.
    let result = checked(unsafe { LockFileEx(file.as_raw_handle(), flags, 0, range.length, 0, &raw mut range.start) });
    match result {
        Ok(()) => Ok(true),
        Err(error) if has_code(&error, ERROR_LOCK_VIOLATION) => Ok(false),
        Err(error) => Err(error),
    }
}

/// Whether any connection, even one of ours, holds one of SQLite's locks on the database.
pub fn has_sqlite_lock(file: &File) -> io::Result<bool> {
    are_sqlite_bytes_locked(file, PENDING_BYTE.end..SHARED_BYTES.end)
}

/// Whether a program other than a janitor holds one of SQLite's locks on the database.
///
/// Only the last shared byte is tested, which janitors leave out. See [`set_own_sqlite_locks_apart`].
pub fn has_sqlite_lock_beside_ours(file: &File) -> io::Result<bool> {
    are_sqlite_bytes_locked(file, SHARED_BYTES.end - 1..SHARED_BYTES.end)
}

/// Whether the pending byte or any of these bytes are locked.
///
/// The pending byte is locked first, as SQLite itself does. An agent that arrives during the test then tries again
/// instead of failing. It retries only twice, so the test has to be short.
fn are_sqlite_bytes_locked(file: &File, bytes: Range<u64>) -> io::Result<bool> {
    if !try_lock(file, PENDING_BYTE, LockKind::Exclusive)? {
        return Ok(true);
    }
    let result = are_bytes_locked(file, bytes);
    // The pending byte is released even if the test has failed.
    unlock_bytes(file, PENDING_BYTE)?;
    result
}

fn are_bytes_locked(file: &File, bytes: Range<u64>) -> io::Result<bool> {
    if !try_lock(file, bytes.clone(), LockKind::Exclusive)? {
        return Ok(true);
    }
    unlock_bytes(file, bytes)?;
    Ok(false)
}

/// Whether the error of a call for a lock means that the file system has no locks at all.
pub fn means_no_locks(error: &io::Error) -> bool {
    has_code(error, ERROR_NOT_SUPPORTED) || has_code(error, ERROR_INVALID_FUNCTION)
}

/// Makes the locks of our own SQLite connections distinguishable from an agent's. Call it before the first connection.
///
/// Windows does not say who holds a lock. So our connections leave out the last of the shared bytes. Their locks still
/// conflict with all others as they should, and a lock on that last byte is known not to be ours.
pub fn set_own_sqlite_locks_apart() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        replace_sqlite_system_call(c"LockFileEx", shortened_lock as *const ());
        replace_sqlite_system_call(c"UnlockFileEx", shortened_unlock as *const ());
    });
}

/// Makes SQLite call `replacement` instead of the Windows function `name`, whose signature it must have.
///
/// If that cannot be done, each of our connections looks like an agent, and work is only left for later.
fn replace_sqlite_system_call(name: &CStr, replacement: *const ()) {
    // SAFETY: the default VFS is never freed, and SQLite casts the pointer back to the named function's type.
    unsafe {
        let vfs = ffi::sqlite3_vfs_find(std::ptr::null());
        if let Some(set_system_call) = vfs.as_ref().and_then(|vfs| vfs.xSetSystemCall) {
            let replacement = std::mem::transmute::<*const (), ffi::sqlite3_syscall_ptr>(replacement);
            set_system_call(vfs, name.as_ptr(), replacement);
        }
    }
}

/// The length that we lock when SQLite asks for `length`. Only the range of the shared bytes is shortened.
fn shortened(length: u32) -> u32 {
    if length == SHARED_BYTES_LENGTH { length - 1 } else { length }
}

/// Stands in for `LockFileEx` in SQLite.
unsafe extern "system" fn shortened_lock(
    file: HANDLE,
    flags: u32,
    _reserved: u32,
    length_low: u32,
    length_high: u32,
    start: *mut OVERLAPPED,
) -> i32 {
    // SAFETY: these are SQLite's arguments for this very call.
    unsafe { LockFileEx(file, flags, 0, shortened(length_low), length_high, start) }
}

/// Stands in for `UnlockFileEx` in SQLite.
unsafe extern "system" fn shortened_unlock(
    file: HANDLE,
    _reserved: u32,
    length_low: u32,
    length_high: u32,
    start: *mut OVERLAPPED,
) -> i32 {
    // SAFETY: these are SQLite's arguments for this very call.
    unsafe { UnlockFileEx(file, 0, shortened(length_low), length_high, start) }
}

/// The name and id of a process that holds a lock on the file. Windows does not reveal them.
pub fn lock_holder(_place: &Place) -> Option<(String, i32)> {
    None
}
