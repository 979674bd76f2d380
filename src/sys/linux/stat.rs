//! A file's facts, with whether something is mounted there.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::fd::AsFd;

use rustix::fs::{AtFlags, StatxAttributes, StatxFlags};

use super::mount_table;
use crate::model::{Kind, Stat};
use crate::sys::native::dir::millis;

/// Before Linux 5.8 only the table of mounts can tell a mount point, for which the file's own name is needed.
pub fn stat_at(
    dir: impl AsFd,
    path: &OsStr,
    flags: AtFlags,
    name: impl FnOnce() -> Option<OsString>,
) -> io::Result<Stat> {
    if !mount_table::kernel_marks_mounts() {
        let stat = Stat::plain(&rustix::fs::statat(dir, path, flags)?);
        return Ok(Stat { is_mount: name().is_some_and(|name| mount_table::lists(&name, stat.id)), ..stat });
    }
    let raw = rustix::fs::statx(dir, path, flags, StatxFlags::BASIC_STATS)?;
    Ok(Stat {
        kind: Kind::of(raw.stx_mode.into()),
        len: raw.stx_size,
        disk: raw.stx_blocks * 512,
        links: raw.stx_nlink,
        modified: millis(raw.stx_mtime.tv_sec, raw.stx_mtime.tv_nsec),
        id: (rustix::fs::makedev(raw.stx_dev_major, raw.stx_dev_minor), raw.stx_ino),
        owner: (raw.stx_uid, raw.stx_gid),
        mode: u32::from(raw.stx_mode) & 0o7777,
        is_mount: raw.stx_attributes.contains(StatxAttributes::MOUNT_ROOT),
    })
}
