//! Which disk a path is on, and how much of that disk may be used.

use std::io;
use std::path::Path;

use crate::model::Stat;

const GIGABYTE: u64 = 1_000_000_000;

/// An id for a file or folder. It stays the same wherever the file is mounted, and a copy of the file gets another.
pub fn identity(path: &Path) -> Option<String> {
    let fingerprint = super::fingerprint(path)?;
    let hash = xxhash_rust::xxh3::xxh3_64(fingerprint.as_bytes());
    Some(format!("{hash:016x}"))
}

/// The bytes that work beside a running agent may use on the disk of `path`, which need not exist yet.
///
/// Half of the free space is reserved for the agent, up to a gigabyte.
pub fn spare_space(path: &Path) -> io::Result<u64> {
    let nearest_existing = path.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(path);
    let free = super::free_space(nearest_existing)?;
    let reserved = (free / 2).min(GIGABYTE);
    Ok(free - reserved)
}

/// Whether the free space is less than both a tenth of the disk and a gigabyte. It is false if either is unknown.
pub fn is_nearly_full(path: &Path) -> bool {
    let Ok(free) = super::free_space(path) else { return false };
    let Ok(size) = super::disk_size(path) else { return false };
    free < (size / 10).min(GIGABYTE)
}

/// Whether two paths are on the same disk. They need not exist yet.
pub fn is_same_disk(first: &Path, second: &Path) -> bool {
    device_of(first) == device_of(second)
}

/// The device of the path, or of the nearest folder above it that exists.
fn device_of(path: &Path) -> Option<u64> {
    let stat = path.ancestors().find_map(|ancestor| Stat::of(ancestor).ok())?;
    Some(stat.device())
}

/// Whether `path` is really stored below `folder`.
///
/// It is not if a link leads out of the folder or a mount point is on the way. Other homes may share such a path.
pub fn is_inside(path: &Path, folder: &Path) -> bool {
    let Ok(path) = path.canonicalize() else { return false };
    let Ok(folder) = folder.canonicalize() else { return false };
    if !path.starts_with(&folder) {
        return false;
    }
    let mut below_folder = path.ancestors().take_while(|ancestor| *ancestor != folder);
    below_folder.all(|ancestor| Stat::of(ancestor).is_ok_and(|stat| !stat.is_mount))
}

impl Stat {
    /// The id of the device that holds the file.
    pub(super) fn device(&self) -> u64 {
        self.id.0
    }
}
