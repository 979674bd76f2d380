//! Recognising mount points by the mount table, on a kernel whose `statx` does not mark them.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rustix::fs::{AtFlags, CWD, StatxAttributes, StatxFlags};

/// How long the table is cached. `watch` and `pick` run long enough for the mounts to change.
const CACHE_LIFETIME: Duration = Duration::from_secs(1);

/// The index of the mount point among the fields of a line of the table.
const MOUNT_POINT_FIELD: usize = 4;

struct CachedTable {
    read_at: Instant,
    mount_points: Vec<PathBuf>,
}

/// Whether `statx` marks mount points. The call came with Linux 4.11, and the mark with 5.8.
pub(in crate::sys) fn kernel_marks_mounts() -> bool {
    static MARKS_MOUNTS: LazyLock<bool> = LazyLock::new(probe_mount_marks);
    *MARKS_MOUNTS
}

fn probe_mount_marks() -> bool {
    let Ok(root) = rustix::fs::statx(CWD, "/", AtFlags::empty(), StatxFlags::empty()) else { return false };
    if root.stx_attributes.contains(StatxAttributes::MOUNT_ROOT) {
        return true;
    }
    // In a chroot `/` may not be a mount point. The table works there too, so the kernel's claim to support the mark is
    // relied on only if the table cannot be read.
    read_mount_points().is_err() && root.stx_attributes_mask.contains(StatxAttributes::MOUNT_ROOT)
}

/// Fails if there is no way to tell a mount point from a plain folder.
pub fn require_known_mounts() -> io::Result<()> {
    if !kernel_marks_mounts() {
        read_mount_points()?;
    }
    Ok(())
}

/// Whether the file with this name and `id` (device and inode) is a mount point.
pub(in crate::sys) fn is_mount_point(name: &OsStr, id: (u64, u64)) -> bool {
    static CACHE: Mutex<Option<CachedTable>> = Mutex::new(None);

    let mut cache = CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    if cache.as_ref().is_some_and(|table| table.read_at.elapsed() > CACHE_LIFETIME) {
        *cache = None;
    }
    let table = cache.get_or_insert_with(|| CachedTable {
        read_at: Instant::now(),
        mount_points: read_mount_points().unwrap_or_default(),
    });
    // Only mount points with the same name are examined, because a `stat` on a dead network mount would hang.
    let mut candidates = table.mount_points.iter().filter(|point| point.file_name() == Some(name));
    candidates.any(|point| may_have_id(point, id))
}

/// Whether the path has this device and inode. One that cannot be examined may have them.
fn may_have_id(path: &Path, id: (u64, u64)) -> bool {
    match rustix::fs::stat(path) {
        Ok(stat) => (stat.st_dev, stat.st_ino) == id,
        Err(_) => true,
    }
}

fn read_mount_points() -> io::Result<Vec<PathBuf>> {
    let table = std::fs::read("/proc/self/mountinfo")?;
    let lines = table.split(|byte| *byte == b'\n');
    let points = lines.filter_map(|line| line.split(|byte| *byte == b' ').nth(MOUNT_POINT_FIELD));
    Ok(points.map(unescaped).collect())
}

/// The table writes a space, a tab, a line break and a backslash as a backslash and three octal digits.
fn unescaped(field: &[u8]) -> PathBuf {
    let mut pieces = field.split(|byte| *byte == b'\\');
    let mut path = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        let (digits, rest) = piece.split_at(piece.len().min(3));
        path.push(parse_octal(digits));
        path.extend(rest);
    }
    OsString::from_vec(path).into()
}

fn parse_octal(digits: &[u8]) -> u8 {
    let mut value = 0;
    for digit in digits {
        // The lowest three bits of an ASCII digit are its value.
        value = (value << 3) | (digit & 0b111);
    }
    value
}
