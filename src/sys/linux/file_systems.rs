//! The kinds of file system on Linux, by the magic numbers that `statfs` reports.

use std::path::Path;

pub const AUFS: u32 = 0x6175_6673;
pub const FUSE: u32 = 0x6573_5546;
pub const OVERLAYFS: u32 = 0x794c_7630;
pub const RAMFS: u32 = 0x8584_58f6;
pub const TMPFS: u32 = 0x0102_1994;
pub const XFS: u32 = 0x5846_5342;
pub const ZFS: u32 = 0x2fc1_2fc1;

pub const UNKNOWN_NAME: &str = "an unknown file system";

/// The local file systems in whose files holes can be punched.
const LOCAL_WITH_HOLES: [u32; 8] = [
    0xef53,      // ext2, ext3 and ext4
    0x9123_683e, // Btrfs
    0xf2f5_2010, // F2FS
    0xca45_1a4e, // bcachefs
    OVERLAYFS,
    TMPFS,
    XFS,
    ZFS,
];

/// The other local file systems.
const OTHER_LOCAL: [u32; 12] = [
    0x3153_464a, // JFS
    0x5265_4973, // ReiserFS
    0x3434,      // NILFS
    0x2405_1905, // UBIFS
    0x7366_746e, // NTFS
    0x2011_bab0, // exFAT
    0x4d44,      // FAT
    0x482b,      // HFS+
    0x6a65_6a62, // shiftfs
    0xf15f,      // eCryptfs
    AUFS,
    RAMFS,
];

/// The magic number of the file system that `path` is on.
pub fn kind_of(path: &Path) -> Option<u32> {
    let file_system = rustix::fs::statfs(path).ok()?;
    Some(file_system.f_type as u32)
}

/// Whether this is a file system that only one kernel has mounted at a time.
pub fn is_local(kind: u32) -> bool {
    LOCAL_WITH_HOLES.contains(&kind) || OTHER_LOCAL.contains(&kind)
}

pub fn supports_holes(kind: u32) -> bool {
    LOCAL_WITH_HOLES.contains(&kind)
}

/// The name of a file system that is not known to be local.
pub fn name_of_shared(kind: u32) -> &'static str {
    match kind {
        0x6969 => "NFS",
        0x517b | 0xff53_4d42 | 0xfe53_4d42 => "SMB",
        0x0102_1997 => "9p",
        FUSE => "FUSE or virtiofs",
        0x6a65_6a63 => "Docker Desktop file sharing",
        0x786f_4256 => "a VirtualBox shared folder",
        0x00c3_6400 => "Ceph",
        0x0bd0_0bd0 => "Lustre",
        0x4750_4653 => "GPFS",
        0x5346_414f | 0x6b41_4653 => "AFS",
        0x0116_1970 => "GFS2",
        0x7461_636f => "OCFS2",
        _ => UNKNOWN_NAME,
    }
}
