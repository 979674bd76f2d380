//! What the file system under a path can do, on macOS.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;

use rustix::fs::StatFs;

use super::stat::millis;
use crate::model::Stat;
use crate::model::units::Millis;
use crate::sys::Origin;

const UNKNOWN_NAME: &str = "an unknown file system";

/// The name of the file system under `path`, if its locks cannot be trusted. The path need not exist yet.
///
/// A file system is trusted only if locks and shared memory are known to reach every process that uses a file on it.
pub fn untrusted_locks(path: &Path) -> Option<&'static str> {
    match path.ancestors().find_map(|ancestor| rustix::fs::statfs(ancestor).ok()) {
        Some(mount) => untrusted_kind(&mount),
        None => Some(UNKNOWN_NAME),
    }
}

/// Whether the open file is on a file system whose locks can be trusted.
pub(in crate::sys) fn has_trusted_locks(file: &File) -> io::Result<bool> {
    let mount = rustix::fs::fstatfs(file)?;
    Ok(untrusted_kind(&mount).is_none())
}

fn untrusted_kind(mount: &StatFs) -> Option<&'static str> {
    let is_local = mount.f_flags & libc::MNT_LOCAL.cast_unsigned() != 0;
    match type_name(mount).as_slice() {
        b"apfs" | b"hfs" | b"exfat" | b"msdos" if is_local => None,
        b"nfs" => Some("NFS"),
        b"smbfs" => Some("SMB"),
        b"afpfs" => Some("AFP"),
        b"webdav" => Some("WebDAV"),
        b"macfuse" | b"osxfuse" | b"virtiofs" | b"AppleVirtIOFS" => Some("FUSE or virtiofs"),
        _ => Some(UNKNOWN_NAME),
    }
}

/// The system's name for the type of file system, without the zeros that end it.
fn type_name(mount: &StatFs) -> Vec<u8> {
    mount.f_fstypename.iter().map(|byte| byte.cast_unsigned()).take_while(|byte| *byte != 0).collect()
}

fn is_apfs(mount: &StatFs) -> bool {
    type_name(mount) == b"apfs"
}

/// When the file was created. This is unknown here, because Finder and Time Machine give a copy its original's time.
pub fn born(_path: &Path) -> Option<Millis> {
    None
}

/// A text that stays the same for a file wherever it is mounted, and that differs for a copy of it.
///
/// The device number is left out, because a reboot may change it.
pub(in crate::sys) fn fingerprint(path: &Path) -> Option<String> {
    let stat = rustix::fs::stat(path).ok()?;
    let birth_time = millis(stat.st_birthtime, stat.st_birthtime_nsec as u32);
    Some(format!("{} {birth_time}", stat.st_ino))
}

/// The size of the whole disk, in bytes.
pub(in crate::sys) fn disk_size(path: &Path) -> io::Result<u64> {
    let disk = rustix::fs::statfs(path)?;
    Ok(disk.f_blocks.saturating_mul(disk.f_bsize.into()))
}

/// The bytes that this process may still write to the disk of `path`.
pub fn free_space(path: &Path) -> io::Result<u64> {
    // `statvfs` is not used, because it counts blocks in only 32 bits on macOS.
    let disk = rustix::fs::statfs(path)?;
    Ok(disk.f_bavail.saturating_mul(disk.f_bsize.into()))
}

/// Whether the path would be gone with its container. A macOS program never runs in one.
pub fn is_fleeting(_path: &Path) -> bool {
    false
}

/// Whether another process has the database open.
///
/// If that process holds no lock on the database, it is the virtual machine that runs a container.
pub fn is_open_from_another_system(database: &Path, _wal_index: &Path) -> bool {
    is_seen_open(database)
}

/// Where a shared folder comes from. macOS has no table that says so.
pub fn origin_of(_path: &Path) -> Origin {
    Origin::default()
}

/// Whether another process of this user has the file open. This searches all processes, so use it for few files only.
pub fn is_seen_open(path: &Path) -> bool {
    match super::process::holders::of_file(path) {
        Ok(holders) => !holders.is_empty(),
        // The search has failed, so the file may be open if it exists.
        Err(_) => Stat::of(path).is_ok(),
    }
}

/// Whether the file system is of a kind that [`punch_hole`] works on.
pub fn has_holes(path: &Path) -> bool {
    rustix::fs::statfs(path).is_ok_and(|mount| is_apfs(&mount))
}

/// Frees the disk space of the whole blocks in a range of the file. Those blocks then read as zeros.
pub fn punch_hole(file: &File, offset: u64, len: u64) -> io::Result<()> {
    let mount = rustix::fs::fstatfs(file)?;
    // A caller passes a range beyond the end of the file only to find out whether holes can be made.
    if offset >= file.metadata()?.len() {
        return if is_apfs(&mount) { Ok(()) } else { Err(io::ErrorKind::Unsupported.into()) };
    }
    let block_size = u64::from(mount.f_bsize).max(1);
    let start = offset.next_multiple_of(block_size);
    let end = (offset + len) / block_size * block_size;
    let hole = libc::fpunchhole_t {
        fp_flags: 0,
        reserved: 0,
        fp_offset: start.cast_signed(),
        fp_length: end.saturating_sub(start).cast_signed(),
    };
    // SAFETY: the descriptor is open, and the call only reads `hole`.
    match unsafe { libc::fcntl(file.as_raw_fd(), libc::F_PUNCHHOLE, &raw const hole) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
