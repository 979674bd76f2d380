//! Reading a file's metadata into a [`Stat`].

use std::ffi::OsString;
use std::io;
use std::os::fd::AsFd;
use std::path::Path;

use rustix::fs::{AtFlags, CWD, FileType, RawMode};

use super::kernel::stat_at;
use crate::model::units::Millis;
use crate::model::{Kind, Stat};

/// `stat` counts disk space in blocks of this size, whatever the file system's own block size is.
pub(super) const BLOCK_SIZE: u64 = 512;

/// The bits of a mode that are permissions. The others give the type of the file.
pub(super) const PERMISSION_BITS: u32 = 0o7777;

impl Stat {
    /// The metadata of the file at `path`. Links are followed, as the agent does for its folders and its database.
    pub fn of(path: &Path) -> io::Result<Self> {
        stat_at(CWD, path.as_os_str(), AtFlags::empty(), || real_name(path))
    }

    /// The metadata of an open file. It does not say whether the file is a mount point.
    pub fn of_open(file: impl AsFd) -> io::Result<Self> {
        Ok(Self::from_raw(&rustix::fs::fstat(file)?))
    }

    /// Converts the result of a `stat` call, which does not say whether the file is a mount point.
    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
    pub(super) fn from_raw(raw: &rustix::fs::Stat) -> Self {
        Self {
            kind: Kind::from_mode(raw.st_mode),
            len: raw.st_size as u64,
            disk: raw.st_blocks as u64 * BLOCK_SIZE,
            links: raw.st_nlink as u32,
            modified: millis(raw.st_mtime, raw.st_mtime_nsec as u32),
            id: (raw.st_dev as u64, raw.st_ino),
            owner: (raw.st_uid, raw.st_gid),
            mode: raw.st_mode as u32 & PERMISSION_BITS,
            is_mount: false,
        }
    }
}

/// The name of the file that `path` leads to.
fn real_name(path: &Path) -> Option<OsString> {
    let real_path = path.canonicalize().ok()?;
    Some(real_path.file_name()?.to_owned())
}

impl Kind {
    pub(super) fn from_mode(mode: RawMode) -> Self {
        match FileType::from_raw_mode(mode) {
            FileType::RegularFile => Self::File,
            FileType::Directory => Self::Folder,
            _ => Self::Other,
        }
    }
}

/// Converts a Unix timestamp to milliseconds.
pub(super) fn millis(seconds: i64, nanoseconds: u32) -> Millis {
    seconds.saturating_mul(1000).saturating_add(i64::from(nanoseconds / 1_000_000))
}
