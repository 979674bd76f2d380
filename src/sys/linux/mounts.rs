//! What the file system under a path can do, on Linux.

use std::fs::File;
use std::io;
use std::path::Path;

use rustix::fs::{AtFlags, CWD, FallocateFlags, StatxFlags};

use super::file_systems::{self, UNKNOWN_NAME, kind_of};
use super::stat::millis;
use crate::model::units::Millis;
use crate::model::{Answer, Place, Stat};

/// The name of the file system under `path`, if its locks cannot be trusted. The path need not exist yet.
///
/// A file system is trusted only if locks and shared memory are known to reach every process that uses a file on it.
pub fn untrusted_locks(path: &Path) -> Option<&'static str> {
    match path.ancestors().find_map(kind_of) {
        Some(kind) => untrusted_kind(kind),
        None => Some(UNKNOWN_NAME),
    }
}

/// Whether the open file is on a file system whose locks can be trusted.
pub(in crate::sys) fn has_trusted_locks(file: &File) -> io::Result<bool> {
    let kind = rustix::fs::fstatfs(file)?.f_type as u32;
    Ok(untrusted_kind(kind).is_none())
}

fn untrusted_kind(kind: u32) -> Option<&'static str> {
    if file_systems::is_local(kind) { None } else { Some(file_systems::name_of_shared(kind)) }
}

/// When the file was created. A copy gets a new time. Old kernels and some file systems do not report it.
pub fn born(path: &Path) -> Option<Millis> {
    let stat = rustix::fs::statx(CWD, path, AtFlags::empty(), StatxFlags::BTIME).ok()?;
    let has_birth_time = stat.stx_mask & StatxFlags::BTIME.bits() != 0;
    if !has_birth_time {
        return None;
    }
    Some(millis(stat.stx_btime.tv_sec, stat.stx_btime.tv_nsec))
}

/// A text that stays the same for a file wherever it is mounted, and that differs for a copy of it.
pub(in crate::sys) fn fingerprint(path: &Path) -> Option<String> {
    let (_, inode) = Stat::of(path).ok()?.id;
    // A snapshot has the same inodes as its original, and only the id of the file system tells them apart. On XFS that
    // id is the device number, which a reboot may change, so it is left out there.
    let is_xfs = kind_of(path)? == file_systems::XFS;
    let file_system_id = if is_xfs { 0 } else { rustix::fs::statvfs(path).ok()?.f_fsid };
    let birth_time = born(path).unwrap_or(0);
    Some(format!("{file_system_id} {inode} {birth_time}"))
}

/// The size of the whole disk, in bytes.
pub(in crate::sys) fn disk_size(path: &Path) -> io::Result<u64> {
    let disk = rustix::fs::statvfs(path)?;
    Ok(disk.f_blocks.saturating_mul(disk.f_frsize))
}

/// The bytes that this process may still write to the disk of `path`.
pub fn free_space(path: &Path) -> io::Result<u64> {
    /// ext4 keeps up to this many blocks for its own metadata, and still counts them as free.
    const EXT4_METADATA_BLOCKS: u64 = 4096;

    let disk = rustix::fs::statvfs(path)?;
    let blocks = if super::is_root() {
        // Root may also use the blocks that are reserved for it.
        disk.f_bfree.saturating_sub(EXT4_METADATA_BLOCKS).max(disk.f_bavail)
    } else {
        disk.f_bavail
    };
    Ok(blocks.saturating_mul(disk.f_frsize))
}

/// Whether the path is on the root file system or in memory. In a container, both are gone when the container is.
pub fn is_fleeting(path: &Path) -> bool {
    match path.ancestors().find(|ancestor| is_mount_below_root(ancestor)) {
        Some(mount_point) => kind_of(mount_point) == Some(file_systems::TMPFS),
        None => true,
    }
}

fn is_mount_below_root(path: &Path) -> bool {
    path.parent().is_some() && Stat::of(path).is_ok_and(|stat| stat.is_mount)
}

/// Whether a process has the database's `-shm` file, its `wal_index`, open for writing.
///
/// If that process holds no lock on the database, it is serving the file to a virtual machine or through FUSE.
pub fn is_open_from_another_system(_database: &Path, wal_index: &Path) -> bool {
    crate::sys::is_open_for_writing(&Place::of_file(wal_index)) == Answer::Yes
}

/// Whether a search of all processes finds the file open. Linux needs no such search, as locks and leases tell enough.
pub fn is_seen_open(_path: &Path) -> bool {
    false
}

/// Whether the file system is of a kind that [`punch_hole`] works on.
pub fn has_holes(path: &Path) -> bool {
    kind_of(path).is_some_and(file_systems::supports_holes)
}

/// Frees the disk space of a range of the file. The range then reads as zeros.
pub fn punch_hole(file: &File, offset: u64, len: u64) -> io::Result<()> {
    rustix::fs::fallocate(file, FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE, offset, len)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::untrusted_kind;

    #[test]
    fn only_file_systems_known_to_be_local_are_trusted() {
        assert_eq!(untrusted_kind(libc::OCFS2_SUPER_MAGIC as u32), Some("OCFS2"));
        assert_eq!(untrusted_kind(libc::AFS_SUPER_MAGIC as u32), Some("AFS"));
        assert_eq!(untrusted_kind(libc::CODA_SUPER_MAGIC as u32), Some("an unknown file system"));
        assert_eq!(untrusted_kind(libc::NFS_SUPER_MAGIC as u32), Some("NFS"));
        assert_eq!(untrusted_kind(libc::SMB_SUPER_MAGIC as u32), Some("SMB"));
        assert_eq!(untrusted_kind(libc::FUSE_SUPER_MAGIC as u32), Some("FUSE or virtiofs"));
        for local in [libc::EXT4_SUPER_MAGIC, libc::TMPFS_MAGIC, libc::OVERLAYFS_SUPER_MAGIC, libc::BTRFS_SUPER_MAGIC] {
            assert_eq!(untrusted_kind(local as u32), None);
        }
    }
}
