//! What the file system under a path can do.

use std::fs::File;
use std::io;
use std::path::Path;

use rustix::fs::{AtFlags, CWD, FallocateFlags, StatxFlags};

use crate::model::units::Millis;
use crate::model::{Answer, Place, Stat};
use crate::sys::native::dir::millis;

/// The kind of mount, unless it is known to be one where locks and shared memory reach every user of a file.
pub fn untrusted_locks(path: &Path) -> Option<&'static str> {
    let nearest = path.ancestors().find_map(|path| rustix::fs::statfs(path).ok());
    nearest.map_or(Some(UNKNOWN), |mount| untrusted_kind(mount.f_type as u32))
}

const UNKNOWN: &str = "an unknown file system";
const TMPFS: u32 = 0x0102_1994;
const XFS: u32 = 0x5846_5342;
const WITH_HOLES: [u32; 8] = [
    0xef53, // ext2, ext3 and ext4
    XFS,
    0x9123_683e, // Btrfs
    0x2fc1_2fc1, // ZFS
    0xf2f5_2010, // F2FS
    0xca45_1a4e, // bcachefs
    0x794c_7630, // OverlayFS
    TMPFS,
];
/// With those, the file systems that only one kernel has mounted at a time.
const LOCAL: [u32; 12] = [
    0x3153_464a, // JFS
    0x5265_4973, // ReiserFS
    0x3434,      // NILFS
    0x2405_1905, // UBIFS
    0x7366_746e, // NTFS
    0x2011_bab0, // exFAT
    0x4d44,      // FAT
    0x482b,      // HFS+
    0x8584_58f6, // ramfs
    0x6175_6673, // aufs
    0x6a65_6a62, // shiftfs
    0xf15f,      // eCryptfs
];

pub(in crate::sys) fn untrusted_kind_under(file: &File) -> io::Result<Option<&'static str>> {
    Ok(untrusted_kind(rustix::fs::fstatfs(file)?.f_type as u32))
}

fn untrusted_kind(magic: u32) -> Option<&'static str> {
    Some(match magic {
        local if WITH_HOLES.contains(&local) || LOCAL.contains(&local) => return None,
        0x6969 => "NFS",
        0x517b | 0xff53_4d42 | 0xfe53_4d42 => "SMB",
        0x0102_1997 => "9p",
        0x6573_5546 => "FUSE or virtiofs",
        0x6a65_6a63 => "Docker Desktop file sharing",
        0x786f_4256 => "a VirtualBox shared folder",
        0x00c3_6400 => "Ceph",
        0x0bd0_0bd0 => "Lustre",
        0x4750_4653 => "GPFS",
        0x5346_414f | 0x6b41_4653 => "AFS",
        0x0116_1970 => "GFS2",
        0x7461_636f => "OCFS2",
        _ => UNKNOWN,
    })
}

/// When it was made, which no copy takes over. Old kernels and some file systems do not say.
pub fn born(path: &Path) -> Option<Millis> {
    let file = rustix::fs::statx(CWD, path, AtFlags::empty(), StatxFlags::BTIME).ok()?;
    (file.stx_mask & StatxFlags::BTIME.bits() != 0).then(|| millis(file.stx_btime.tv_sec, file.stx_btime.tv_nsec))
}

/// What no mount changes and no copy takes over.
pub(in crate::sys) fn lasting_facts(path: &Path) -> Option<String> {
    let inode = Stat::of(path).ok()?.id.1;
    // A snapshot has its original's inodes, but another id. That of XFS is the device's number, which a boot may change.
    let has_lasting_id = rustix::fs::statfs(path).ok()?.f_type as u32 != XFS;
    let file_system = if has_lasting_id { rustix::fs::statvfs(path).ok()?.f_fsid } else { 0 };
    Some(format!("{file_system} {inode} {}", born(path).unwrap_or(0)))
}

/// The bytes of the whole disk.
pub(in crate::sys) fn disk_size(path: &Path) -> io::Result<u64> {
    let disk = rustix::fs::statvfs(path)?;
    Ok(disk.f_blocks.saturating_mul(disk.f_frsize))
}

/// The bytes that this process may still write there.
pub fn free_space(path: &Path) -> io::Result<u64> {
    let disk = rustix::fs::statvfs(path)?;
    // Root may use its reserve, but not the blocks that ext4 keeps for its own metadata and still counts as free.
    const EXT4_OWN_BLOCKS: u64 = 4096;
    let for_root = disk.f_bfree.saturating_sub(EXT4_OWN_BLOCKS).max(disk.f_bavail);
    let blocks = if rustix::process::geteuid().is_root() { for_root } else { disk.f_bavail };
    Ok(blocks.saturating_mul(disk.f_frsize))
}

/// Whether the path is in memory or on `/` itself, which in a container are gone when the container is.
pub fn is_fleeting(path: &Path) -> bool {
    let is_mount = |folder: &&Path| folder.parent().is_some() && Stat::of(folder).is_ok_and(|stat| stat.is_mount);
    let is_in_memory = |mount: &Path| rustix::fs::statfs(mount).is_ok_and(|mount| mount.f_type as u32 == TMPFS);
    path.ancestors().find(is_mount).is_none_or(is_in_memory)
}

/// Whether a process has the database's `-shm` file open for writing. One that holds no lock on the database serves
/// it to a virtual machine or through FUSE.
pub fn is_open_from_another_system(_database: &Path, index: &Path) -> bool {
    crate::sys::is_open_for_writing(&Place::of_file(index)) == Answer::Yes
}

/// Locks and leases say all that there is to know.
pub fn is_seen_open(_: &Path) -> bool {
    false
}

/// Whether the file system is of a kind that [`punch_hole`] works on.
pub fn has_holes(path: &Path) -> bool {
    rustix::fs::statfs(path).is_ok_and(|mount| WITH_HOLES.contains(&(mount.f_type as u32)))
}

/// Gives a range of the file back to the disk. It then reads as zeros.
pub fn punch_hole(file: &File, offset: u64, len: u64) -> io::Result<()> {
    Ok(rustix::fs::fallocate(file, FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE, offset, len)?)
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
