//! What the drive under a path can do. No file is made sparse, because Windows does not undo that.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::{Component, Path, PathBuf, Prefix};

use windows_sys::Win32::Storage::FileSystem::{GetDiskFreeSpaceExW, GetDriveTypeW};

use super::{checked, wide};
use crate::model::Stat;
use crate::model::units::Millis;

const SHARE: &str = "a network share or WSL";

/// The kind of drive, unless it is known to be one where locks and shared memory reach every user of a file.
pub fn untrusted_locks(path: &Path) -> Option<&'static str> {
    const REMOVABLE_FIXED_OR_MEMORY: [u32; 3] = [2, 3, 6];
    // This also turns a mapped drive into its share.
    let real = path.ancestors().find_map(|path| path.canonicalize().ok()).unwrap_or_default();
    let root = match real.components().next() {
        Some(Component::Prefix(prefix)) => match prefix.kind() {
            Prefix::VerbatimDisk(letter) => wide(format!("{}:\\", char::from(letter))),
            _ => return Some(SHARE),
        },
        _ => return Some("an unknown file system"),
    };
    // SAFETY: the name ends in a zero.
    (!REMOVABLE_FIXED_OR_MEMORY.contains(&unsafe { GetDriveTypeW(root.as_ptr()) })).then_some(SHARE)
}

/// Without links. It has the `\\?\` form only where SQLite would need that for a file beside it.
pub fn real_path(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    const SHORT: usize = 200;
    let real = path.as_ref().canonicalize()?;
    Ok(if real.as_os_str().len() < SHORT { dunce::simplified(&real).into() } else { real })
}

/// Robocopy gives a copy the time of its original, so that says nothing.
pub fn born(_: &Path) -> Option<Millis> {
    None
}

/// What no drive letter changes and no copy takes over. NTFS gives no file the number of an earlier one.
pub(in crate::sys) fn lasting_facts(path: &Path) -> Option<String> {
    let (volume, number) = Stat::of(path).ok()?.id;
    Some(format!("{volume} {number}"))
}

/// The bytes of the whole disk that has this folder, or of this user's quota on it.
pub(in crate::sys) fn disk_size(folder: &Path) -> io::Result<u64> {
    let name = wide(real_path(folder)?.join(""));
    let mut size = 0;
    let none = std::ptr::null_mut();
    // SAFETY: the name ends in a zero, and the call writes only to `size`.
    checked(unsafe { GetDiskFreeSpaceExW(name.as_ptr(), none, &raw mut size, none) })?;
    Ok(size)
}

/// The bytes that this user may still write there.
pub fn free_space(path: &Path) -> io::Result<u64> {
    let real = real_path(path)?;
    let folder = if real.is_dir() { &real } else { real.parent().unwrap_or(&real) };
    let (name, mut free, none) = (wide(folder.join("")), 0, std::ptr::null_mut());
    // SAFETY: the name ends in a zero, and the call writes only to `free`.
    checked(unsafe { GetDiskFreeSpaceExW(name.as_ptr(), &raw mut free, none, none) }).map(|()| free)
}

/// Mounted drives are links here, and are never followed.
pub fn require_known_mounts() -> io::Result<()> {
    Ok(())
}

/// There is no container's layer to lose.
pub fn is_fleeting(_: &Path) -> bool {
    false
}

/// A file that SQLite has open cannot lose its name.
pub(in crate::sys) fn works_without_a_name(_: &File) -> io::Result<bool> {
    Ok(false)
}

pub fn has_holes(_: &Path) -> bool {
    false
}

pub fn is_hole(_: &File, _: &Range<u64>) -> bool {
    false
}

pub fn punch_hole(_: &File, _: u64, _: u64) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn start_writing_out(_: &File) {}

pub fn forget_from(_: &File, _: u64) {}
