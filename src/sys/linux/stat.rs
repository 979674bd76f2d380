//! Reading a file's metadata on Linux, including whether it is a mount point.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::fd::AsFd;

use rustix::fs::{AtFlags, StatxAttributes, StatxFlags};

use super::mount_table;
use crate::model::{Kind, Stat};
use crate::sys::native::stat::{BLOCK_SIZE, PERMISSION_BITS, millis};

/// The metadata of `path`, which is relative to `dir`.
///
/// `real_name` gives the file's own name, after any link. It is called only before Linux 5.8, where a mount point has
/// to be looked up by name in the mount table.
pub fn stat_at(
    dir: impl AsFd,
    path: &OsStr,
    flags: AtFlags,
    real_name: impl FnOnce() -> Option<OsString>,
) -> io::Result<Stat> {
    if !mount_table::kernel_marks_mounts() {
        let stat = Stat::from_raw(&rustix::fs::statat(dir, path, flags)?);
        let is_mount = real_name().is_some_and(|name| mount_table::is_mount_point(&name, stat.id));
        return Ok(Stat { is_mount, ..stat });
    }
    let raw = rustix::fs::statx(dir, path, flags, StatxFlags::BASIC_STATS)?;
    let device = rustix::fs::makedev(raw.stx_dev_major, raw.stx_dev_minor);
    Ok(Stat {
        kind: Kind::from_mode(raw.stx_mode.into()),
        len: raw.stx_size,
        disk: raw.stx_blocks * BLOCK_SIZE,
        links: raw.stx_nlink,
        modified: millis(raw.stx_mtime.tv_sec, raw.stx_mtime.tv_nsec),
        id: (device, raw.stx_ino),
        owner: (raw.stx_uid, raw.stx_gid),
        mode: u32::from(raw.stx_mode) & PERMISSION_BITS,
        is_mount: raw.stx_attributes.contains(StatxAttributes::MOUNT_ROOT),
    })
}
