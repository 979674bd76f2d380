//! What the tests need of the system.

use std::fs::{self, File};
use std::os::windows::fs::{FileExt, OpenOptionsExt};
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::time::SystemTime;

use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_FLAG_BACKUP_SEMANTICS, FILE_STANDARD_INFO, FILE_WRITE_ATTRIBUTES,
    FileStandardInfo, GetFileInformationByHandle, GetFileInformationByHandleEx, LOCKFILE_EXCLUSIVE_LOCK, LockFileEx,
};
use windows_sys::Win32::System::IO::OVERLAPPED;
use windows_sys::Win32::System::Threading::CreateEventW;

pub const ECHO: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/echo.cmd");
pub const HOME: &str = "USERPROFILE";
pub const TEMP: &str = "TMP";

/// Of a mode, Windows has only whether the owner may write.
pub fn set_mode(path: &Path, mode: u32) {
    let mut permissions = path.metadata().unwrap().permissions();
    permissions.set_readonly(mode & 0o200 == 0);
    fs::set_permissions(path, permissions).unwrap();
}

pub fn has_mode(path: &Path, mode: u32) -> bool {
    path.metadata().unwrap().permissions().readonly() == (mode & 0o200 == 0)
}

fn open(path: &Path, access: u32) -> File {
    File::options().access_mode(access).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path).unwrap()
}

fn volume_and_number(path: &Path) -> (u32, u64) {
    let (file, mut ids) = (open(path, 0), BY_HANDLE_FILE_INFORMATION::default());
    // SAFETY: the handle is open, and the call only fills in `ids`.
    assert_ne!(unsafe { GetFileInformationByHandle(file.as_raw_handle(), &raw mut ids) }, 0);
    (ids.dwVolumeSerialNumber, u64::from(ids.nFileIndexHigh) << 32 | u64::from(ids.nFileIndexLow))
}

pub fn file_number(path: &Path) -> u64 {
    volume_and_number(path).1
}

pub fn bytes_on_disk(path: &Path) -> u64 {
    let (file, mut sizes) = (open(path, 0), FILE_STANDARD_INFO::default());
    let (into, size) = ((&raw mut sizes).cast(), size_of_val(&sizes) as u32);
    // SAFETY: the handle is open, and the call only fills in `sizes`.
    assert_ne!(unsafe { GetFileInformationByHandleEx(file.as_raw_handle(), FileStandardInfo, into, size) }, 0);
    sizes.AllocationSize as u64
}

pub fn write_at(path: &Path, bytes: &[u8], offset: u64) {
    assert_eq!(File::options().write(true).open(path).unwrap().seek_write(bytes, offset).unwrap(), bytes.len());
}

pub fn set_modified(path: &Path, time: SystemTime) {
    open(path, FILE_WRITE_ATTRIBUTES).set_modified(time).unwrap();
}

pub fn lock_byte(file: &File, byte: u32, is_shared: bool) {
    let (mut start, flags) = (OVERLAPPED::default(), if is_shared { 0 } else { LOCKFILE_EXCLUSIVE_LOCK });
    start.Anonymous.Anonymous.Offset = byte;
    // SAFETY: the handle is open and synchronous.
    assert_ne!(unsafe { LockFileEx(file.as_raw_handle(), flags, 0, 1, 0, &raw mut start) }, 0);
}

/// Holds the janitors' turn on a folder.
pub fn take_turn(folder: &Path) -> impl Sized + use<> {
    let (volume, number) = volume_and_number(folder);
    let name: Vec<_> = format!("Global\\opencode-janitor-{volume:x}-{number:x}-2\0").encode_utf16().collect();
    // SAFETY: the name ends in a zero, and the new handle has no other owner.
    unsafe { OwnedHandle::from_raw_handle(CreateEventW(std::ptr::null(), 0, 0, name.as_ptr())) }
}
