//! What the file system under a path can do.

use std::fs::File;
use std::io;
use std::path::Path;

use rustix::fs::FallocateFlags;

use super::Stat;

/// The kind of mount, if it is one where locks and shared memory may not reach every user of a file.
pub fn untrusted_locks(path: &Path) -> Option<&'static str> {
    untrusted_kind(rustix::fs::statfs(path).ok()?.f_type as u32)
}

fn untrusted_kind(magic: u32) -> Option<&'static str> {
    Some(match magic {
        0x6969 => "NFS",
        0x517b | 0xff53_4d42 | 0xfe53_4d42 => "SMB",
        0x0102_1997 => "9p",
        0x6573_5546 => "FUSE or virtiofs",
        0x6a65_6a63 => "Docker Desktop file sharing",
        0x786f_4256 => "VirtualBox shared folder",
        0x00c3_6400 => "Ceph",
        _ => return None,
    })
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

/// Whether the path is on `/` itself, which in a container is gone when the container is.
pub fn is_on_root_mount(path: &Path) -> bool {
    let is_mount = |folder: &Path| Stat::of(folder).is_ok_and(|stat| stat.is_mount);
    !path.ancestors().any(|folder| folder.parent().is_some() && is_mount(folder))
}

/// Gives a range of the file back to the disk. It then reads as zeros.
pub fn punch_hole(file: &File, offset: u64, len: u64) -> io::Result<()> {
    Ok(rustix::fs::fallocate(file, FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE, offset, len)?)
}

#[cfg(test)]
mod tests {
    use super::untrusted_kind;

    #[test]
    fn only_shared_mounts_are_untrusted() {
        assert_eq!(untrusted_kind(libc::NFS_SUPER_MAGIC as u32), Some("NFS"));
        assert_eq!(untrusted_kind(libc::SMB_SUPER_MAGIC as u32), Some("SMB"));
        assert_eq!(untrusted_kind(libc::FUSE_SUPER_MAGIC as u32), Some("FUSE or virtiofs"));
        for local in [libc::EXT4_SUPER_MAGIC, libc::TMPFS_MAGIC, libc::OVERLAYFS_SUPER_MAGIC, libc::BTRFS_SUPER_MAGIC] {
            assert_eq!(untrusted_kind(local as u32), None);
        }
    }
}
