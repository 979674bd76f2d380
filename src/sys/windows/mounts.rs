//! What the drive under a path can do, on Windows.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::{Component, Path, PathBuf, Prefix};
use std::ptr::null_mut;

use windows_sys::Win32::Storage::FileSystem::{GetDiskFreeSpaceExW, GetDriveTypeW};

use super::{checked, wide};
use crate::model::Stat;
use crate::model::units::Millis;
use crate::sys::Origin;

const SHARE_NAME: &str = "a network share or WSL";
const UNKNOWN_NAME: &str = "an unknown file system";

// These are the results of `GetDriveTypeW` for local drives.
const DRIVE_REMOVABLE: u32 = 2;
const DRIVE_FIXED: u32 = 3;
const DRIVE_RAMDISK: u32 = 6;

/// The name of the kind of drive under `path`, if its locks cannot be trusted. The path need not exist yet.
///
/// A drive is trusted only if locks and shared memory are known to reach every process that uses a file on it.
pub fn untrusted_locks(path: &Path) -> Option<&'static str> {
    // Resolving the path also turns the letter of a mapped drive into the name of its share.
    let real_path = path.ancestors().find_map(|ancestor| ancestor.canonicalize().ok()).unwrap_or_default();
    let Some(Component::Prefix(prefix)) = real_path.components().next() else { return Some(UNKNOWN_NAME) };
    let Prefix::VerbatimDisk(letter) = prefix.kind() else { return Some(SHARE_NAME) };
    let root = wide(format!("{}:\\", char::from(letter)));
    // SAFETY: the name ends in a zero.
    match unsafe { GetDriveTypeW(root.as_ptr()) } {
        DRIVE_REMOVABLE | DRIVE_FIXED | DRIVE_RAMDISK => None,
        _ => Some(SHARE_NAME),
    }
}

/// Where a shared folder comes from. Windows has no table that says so.
pub fn origin_of(_path: &Path) -> Origin {
    Origin::default()
}

/// The path with its links resolved.
///
/// It keeps the `\\?\` form only if it is so long that SQLite could need that form for a file beside it.
pub fn real_path(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    const LONG_PATH: usize = 200;

    let real = path.as_ref().canonicalize()?;
    if real.as_os_str().len() >= LONG_PATH {
        return Ok(real);
    }
    Ok(dunce::simplified(&real).to_owned())
}

/// When the file was created. This is unknown here, because Robocopy gives a copy its original's time.
pub fn born(_path: &Path) -> Option<Millis> {
    None
}

/// A text that stays the same for a file under any drive letter, and that differs for a copy of it.
///
/// The file's number is enough for that, because NTFS never gives a file the number of an earlier one.
pub(in crate::sys) fn fingerprint(path: &Path) -> Option<String> {
    let (volume, file_number) = Stat::of(path).ok()?.id;
    Some(format!("{volume} {file_number}"))
}

/// The size in bytes of the disk that has this folder, or of this user's quota on it.
pub(in crate::sys) fn disk_size(folder: &Path) -> io::Result<u64> {
    let name = with_trailing_backslash(&real_path(folder)?);
    let mut size = 0;
    // SAFETY: the name ends in a zero, and the call writes only to `size`.
    checked(unsafe { GetDiskFreeSpaceExW(name.as_ptr(), null_mut(), &raw mut size, null_mut()) })?;
    Ok(size)
}

/// The bytes that this user may still write to the disk of `path`.
pub fn free_space(path: &Path) -> io::Result<u64> {
    let real = real_path(path)?;
    let folder = if real.is_dir() { &real } else { real.parent().unwrap_or(&real) };
    let name = with_trailing_backslash(folder);
    let mut free = 0;
    // SAFETY: the name ends in a zero, and the call writes only to `free`.
    checked(unsafe { GetDiskFreeSpaceExW(name.as_ptr(), &raw mut free, null_mut(), null_mut()) })?;
    Ok(free)
}

/// The folder's path as `GetDiskFreeSpaceExW` takes it.
fn with_trailing_backslash(folder: &Path) -> Vec<u16> {
    wide(folder.join(""))
}

/// Fails if mount points cannot be recognised. Here a mounted drive is a link, and links are never followed.
pub fn require_known_mounts() -> io::Result<()> {
    Ok(())
}

/// Whether the path would be gone with its container. Only Linux has containers.
pub fn is_fleeting(_path: &Path) -> bool {
    false
}

/// Whether the open file can be unlinked and still be used. Windows cannot unlink a file that SQLite has open.
pub(in crate::sys) fn works_after_unlink(_file: &File) -> io::Result<bool> {
    Ok(false)
}

/// Whether holes can be punched here. That is never done, because Windows does not undo making a file sparse.
pub fn has_holes(_path: &Path) -> bool {
    false
}

pub fn is_hole(_file: &File, _range: &Range<u64>) -> bool {
    false
}

pub fn punch_hole(_file: &File, _offset: u64, _len: u64) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// A hint to the page cache, which only Linux takes.
pub fn start_writing_out(_file: &File) {}

/// A hint to the page cache, which only Linux takes.
pub fn forget_from(_file: &File, _offset: u64) {}
