//! A file's facts. Owners and modes are access lists here, which new files inherit, so only "read-only" is told.

use std::fs::File;
use std::io;
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::os::windows::io::AsRawHandle;
use std::path::Path;

use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT, FILE_READ_ATTRIBUTES,
    FILE_STANDARD_INFO, FileStandardInfo, GetFileInformationByHandle, GetFileInformationByHandleEx,
};

use super::checked;
use crate::model::units::Millis;
use crate::model::{Kind, Stat};

impl Stat {
    /// Follows links, as the agent does for its roots and its database.
    pub fn of(path: &Path) -> io::Result<Self> {
        Self::of_open(&look_at(path, 0)?)
    }

    pub(super) fn of_name(path: &Path) -> io::Result<Self> {
        Self::of_open(&look_at(path, FILE_FLAG_OPEN_REPARSE_POINT)?)
    }

    pub fn of_open(file: &File) -> io::Result<Self> {
        let (found, handle) = (file.metadata()?, file.as_raw_handle());
        let (mut ids, mut sizes) = (BY_HANDLE_FILE_INFORMATION::default(), FILE_STANDARD_INFO::default());
        let size = size_of_val(&sizes) as u32;
        // SAFETY: the handle is open, and each call fills in only the structure that it is given.
        unsafe {
            checked(GetFileInformationByHandle(handle, &raw mut ids))?;
            checked(GetFileInformationByHandleEx(handle, FileStandardInfo, (&raw mut sizes).cast(), size))?;
        }
        // To Rust a junction, a mounted drive and a link of WSL are links too, and a file of OneDrive is not.
        let (kind, mode) = match found.file_type() {
            kind if kind.is_symlink() => (Kind::Other, 0o700),
            kind if kind.is_dir() => (Kind::Folder, 0o700),
            _ => (Kind::File, if found.permissions().readonly() { 0o400 } else { 0o600 }),
        };
        Ok(Self {
            kind,
            len: found.len(),
            disk: sizes.AllocationSize.cast_unsigned(),
            links: ids.nNumberOfLinks,
            modified: millis(found.last_write_time()),
            id: (ids.dwVolumeSerialNumber.into(), u64::from(ids.nFileIndexHigh) << 32 | u64::from(ids.nFileIndexLow)),
            owner: (0, 0),
            mode,
            is_mount: false,
        })
    }
}

/// Such a handle is in nobody's way, whatever they share.
fn look_at(path: &Path, flags: u32) -> io::Result<File> {
    File::options().access_mode(FILE_READ_ATTRIBUTES).custom_flags(FILE_FLAG_BACKUP_SEMANTICS | flags).open(path)
}

/// Windows counts in tenths of a microsecond since 1601.
fn millis(time: u64) -> Millis {
    (time / 10_000).cast_signed() - 11_644_473_600_000
}
