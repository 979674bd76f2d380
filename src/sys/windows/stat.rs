//! Reading a file's metadata into a [`Stat`].
//!
//! Windows has access lists instead of owners and modes. So the owner is always zero, and the mode says only whether
//! a file is read-only.

use std::fs::{File, Metadata};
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
    /// The metadata of the file at `path`. Links are followed, as the agent does for its folders and its database.
    pub fn of(path: &Path) -> io::Result<Self> {
        Self::of_open(&open_for_metadata(path, 0)?)
    }

    /// The metadata of the entry at `path`. For a link, it is that of the link itself.
    pub(super) fn without_following(path: &Path) -> io::Result<Self> {
        Self::of_open(&open_for_metadata(path, FILE_FLAG_OPEN_REPARSE_POINT)?)
    }

    /// The metadata of an open file.
    pub fn of_open(file: &File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        let information = file_information(file)?;
        let file_number = (u64::from(information.nFileIndexHigh) << 32) | u64::from(information.nFileIndexLow);
        let kind = kind_of(&metadata);
        Ok(Self {
            kind,
            len: metadata.len(),
            disk: allocated_bytes(file)?,
            links: information.nNumberOfLinks,
            modified: millis(metadata.last_write_time()),
            id: (information.dwVolumeSerialNumber.into(), file_number),
            owner: (0, 0),
            mode: mode_of(kind, &metadata),
            is_mount: false,
        })
    }
}

fn file_information(file: &File) -> io::Result<BY_HANDLE_FILE_INFORMATION> {
    let mut information = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: the handle is open, and the call only fills in the structure.
    checked(unsafe { GetFileInformationByHandle(file.as_raw_handle(), &raw mut information) })?;
    Ok(information)
}

fn allocated_bytes(file: &File) -> io::Result<u64> {
    let mut information = FILE_STANDARD_INFO::default();
    let size = size_of_val(&information) as u32;
    // SAFETY: the handle is open, and the call only fills in the structure, which is the one for `FileStandardInfo`.
    checked(unsafe {
        GetFileInformationByHandleEx(file.as_raw_handle(), FileStandardInfo, (&raw mut information).cast(), size)
    })?;
    Ok(information.AllocationSize.cast_unsigned())
}

fn kind_of(metadata: &Metadata) -> Kind {
    // Rust also counts a junction, a mounted drive and a WSL link as links. It does not count a OneDrive file as one.
    if metadata.is_symlink() {
        Kind::Other
    } else if metadata.is_dir() {
        Kind::Folder
    } else {
        Kind::File
    }
}

fn mode_of(kind: Kind, metadata: &Metadata) -> u32 {
    if kind != Kind::File {
        0o700
    } else if metadata.permissions().readonly() {
        0o400
    } else {
        0o600
    }
}

/// Opens a file or folder only to read its attributes. Such a handle conflicts with no other, whatever that shares.
fn open_for_metadata(path: &Path, flags: u32) -> io::Result<File> {
    File::options().access_mode(FILE_READ_ATTRIBUTES).custom_flags(FILE_FLAG_BACKUP_SEMANTICS | flags).open(path)
}

/// Converts a Windows file time, which counts tenths of a microsecond since 1601, to milliseconds since 1970.
fn millis(file_time: u64) -> Millis {
    const TICKS_PER_MILLISECOND: u64 = 10_000;
    const MILLIS_FROM_1601_TO_1970: Millis = 11_644_473_600_000;
    (file_time / TICKS_PER_MILLISECOND).cast_signed() - MILLIS_FROM_1601_TO_1970
}
