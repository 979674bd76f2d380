//! Telling mount points on a kernel that does not mark them.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use rustix::fs::{AtFlags, CWD, StatxAttributes, StatxFlags};

/// `watch` and `pick` live long enough for mounts to change.
const FRESH_FOR: Duration = Duration::from_secs(1);

/// `statx` came with Linux 4.11, and its mark on mount points with 5.8.
pub(in crate::sys) fn kernel_marks_mounts() -> bool {
    static MARKS: LazyLock<bool> = LazyLock::new(|| {
        let root = rustix::fs::statx(CWD, "/", AtFlags::empty(), StatxFlags::empty());
        // In a chroot `/` may be no mount, and the table then serves as well.
        root.is_ok_and(|root| root.stx_attributes.contains(StatxAttributes::MOUNT_ROOT))
            || (read().is_err()
                && root.is_ok_and(|root| root.stx_attributes_mask.contains(StatxAttributes::MOUNT_ROOT)))
    });
    *MARKS
}

/// Fails where no mount point could be told from a plain folder.
pub fn require_known_mounts() -> io::Result<()> {
    if kernel_marks_mounts() { Ok(()) } else { read().map(drop) }
}

/// Whether the file with this name, device and inode is what is mounted somewhere.
pub(in crate::sys) fn lists(name: &OsStr, id: (u64, u64)) -> bool {
    static TABLE: Mutex<Option<(Instant, Vec<PathBuf>)>> = Mutex::new(None);
    let mut table = TABLE.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
    table.take_if(|(read_at, _)| read_at.elapsed() > FRESH_FOR);
    let (_, points) = table.get_or_insert_with(|| (Instant::now(), read().unwrap_or_default()));
    // Only a namesake is looked at, because a dead network mount would hang the look.
    let mut namesakes = points.iter().filter(|point| point.file_name() == Some(name));
    namesakes.any(|point| rustix::fs::stat(point).map_or(true, |root| (root.st_dev, root.st_ino) == id))
}

fn read() -> io::Result<Vec<PathBuf>> {
    let table = std::fs::read("/proc/self/mountinfo")?;
    let points = table.split(|byte| *byte == b'\n').filter_map(|line| line.split(|byte| *byte == b' ').nth(4));
    Ok(points.map(unescaped).collect())
}

/// The table writes a space, a tab, a line break and a backslash as a backslash and three octal digits.
fn unescaped(point: &[u8]) -> PathBuf {
    let mut pieces = point.split(|byte| *byte == b'\\');
    let mut path = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        let (digits, rest) = piece.split_at(piece.len().min(3));
        path.push(digits.iter().fold(0, |byte, digit| byte << 3 | (digit & 7)));
        path.extend(rest);
    }
    OsString::from_vec(path).into()
}
