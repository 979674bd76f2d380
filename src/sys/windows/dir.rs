//! An open folder, and the operations on its entries.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io;
use std::os::windows::fs::{FileTypeExt, OpenOptionsExt};
use std::os::windows::io::FromRawHandle;
use std::path::{Path, PathBuf};

use windows_sys::Win32::Foundation::{
    ERROR_LOCK_VIOLATION, ERROR_SHARING_VIOLATION, ERROR_USER_MAPPED_FILE, GENERIC_READ, GENERIC_WRITE,
    INVALID_HANDLE_VALUE,
};
use windows_sys::Win32::Storage::FileSystem::{
    CREATE_NEW, CreateDirectoryW, CreateFileW, FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT,
    FILE_GENERIC_WRITE, FILE_SHARE_DELETE, FILE_SHARE_READ, FILE_SHARE_WRITE, FILE_WRITE_DATA,
};

use super::open_files::is_path_open;
use super::permissions::Descriptor;
use super::{checked, has_code, wide};
use crate::model::{Failure, Kind, Stat, held_open, if_found};
use crate::sys::Open;
use crate::sys::permissions::is_private;

/// An open folder. While it is open, nobody can rename or remove it or a folder above it. So none of them can be
/// swapped for a link, and its entries can safely be reached by their paths.
pub struct Dir {
    /// The path in the `\\?\` form, which has no limit on its length and no names that stand for devices.
    path: PathBuf,
    handle: File,
}

impl Dir {
    /// Opens the folder at `path`. This is the only method that follows links.
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::open_without_following(path.canonicalize()?)
    }

    /// Opens a subfolder.
    pub fn child(&self, name: &OsStr) -> io::Result<Self> {
        Self::open_without_following(self.path_of(name)?)
    }

    fn open_without_following(path: PathBuf) -> io::Result<Self> {
        let mut options = File::options();
        options.read(true);
        // Leaving out `FILE_SHARE_DELETE` is what keeps others from renaming or removing the folder.
        options.share_mode(FILE_SHARE_READ | FILE_SHARE_WRITE);
        options.custom_flags(FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT);
        let handle = options.open(&path).map_err(busy_if_held_open)?;
        if !handle.metadata()?.is_dir() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        Ok(Self { path, handle })
    }

    /// The full path of an entry. Fails for a name that would lead somewhere else.
    pub(super) fn path_of(&self, name: &OsStr) -> io::Result<PathBuf> {
        // A colon would name a drive or a hidden stream, and either slash another folder.
        if name.as_encoded_bytes().iter().any(|byte| b":\\/".contains(byte)) {
            return Err(io::Error::new(io::ErrorKind::InvalidFilename, "Windows does not allow this name"));
        }
        Ok(self.path.join(name))
    }

    /// Opens a subfolder, and creates it if it is missing. With a private `mode` it inherits no access list.
    pub fn make_child(&self, name: &OsStr, mode: u32) -> io::Result<Self> {
        let path = self.path_of(name)?;
        let created = if is_private(mode) {
            let descriptor = Descriptor::private(&self.path, Kind::Folder)?;
            let wide_path = wide(&path);
            // SAFETY: the path ends in a zero, and the descriptor outlives the call.
            checked(unsafe { CreateDirectoryW(wide_path.as_ptr(), &descriptor.attributes()) })
        } else {
            fs::create_dir(&path)
        };
        match created {
            Ok(()) => self.sync()?,
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            Err(error) => return Err(error),
        }
        self.child(name)
    }

    /// Creates a file, and fails if the name is taken. With a private `mode` it inherits no access list.
    pub fn create(&self, name: &OsStr, access: Open, mode: u32) -> io::Result<File> {
        let path = self.path_of(name)?;
        if is_private(mode) {
            return self.create_private_file(&path, access);
        }
        let mut options = File::options();
        options.write(true).access_mode(access_rights(access)).create_new(true);
        options.open(path).map_err(busy_if_held_open)
    }

    /// Creates a file that is private from its first instant, which Rust's own functions cannot do.
    fn create_private_file(&self, path: &Path, access: Open) -> io::Result<File> {
        let descriptor = Descriptor::private(&self.path, Kind::File)?;
        let wide_path = wide(path);
        // SAFETY: the path ends in a zero, and the descriptor outlives the call.
        let handle = unsafe {
            CreateFileW(
                wide_path.as_ptr(),
                access_rights(access),
                FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                &descriptor.attributes(),
                CREATE_NEW,
                FILE_FLAG_OPEN_REPARSE_POINT,
                std::ptr::null_mut(),
            )
        };
        if handle == INVALID_HANDLE_VALUE {
            return Err(busy_if_held_open(io::Error::last_os_error()));
        }
        // SAFETY: the handle is new, and nothing else closes it.
        Ok(unsafe { File::from_raw_handle(handle) })
    }

    /// Opens a regular file, and fails on anything else.
    pub fn file(&self, name: &OsStr, access: Open) -> io::Result<File> {
        let path = self.path_of(name)?;
        // The flag that stops links from being followed would also bypass OneDrive, and open a placeholder without its
        // content. So the entry is examined first, and the open file is then checked to be that same entry.
        let expected = Stat::without_following(&path)?;
        if expected.kind != Kind::File {
            return Err(io::Error::other(Failure::NotARegularFile));
        }
        let file = File::options().access_mode(access_rights(access)).open(&path).map_err(busy_if_held_open)?;
        if Stat::of_open(&file)?.id != expected.id {
            return Err(held_open());
        }
        Ok(file)
    }

    /// The metadata of an entry. For a link, it is that of the link itself.
    pub fn stat(&self, name: &OsStr) -> io::Result<Stat> {
        // Walking a large tree reads no file, but must still count as progress.
        crate::sys::progress::tick();
        Stat::without_following(&self.path_of(name)?)
    }

    pub fn as_file(&self) -> &File {
        &self.handle
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// The metadata of this folder itself.
    pub fn stat_self(&self) -> io::Result<Stat> {
        Stat::of_open(&self.handle)
    }

    /// The names of the entries, in no particular order.
    pub fn names(&self) -> io::Result<Vec<OsString>> {
        self.each_name()?.collect()
    }

    /// Iterates over the names of the entries.
    pub fn each_name(&self) -> io::Result<impl Iterator<Item = io::Result<OsString>>> {
        Ok(self.path.read_dir()?.map(|entry| Ok(entry?.file_name())))
    }

    /// Removes a file, an empty folder, or a link without its target. It is no error if the entry is already gone.
    pub fn unlink(&self, name: &OsStr, kind: Kind) -> io::Result<()> {
        let path = self.path_of(name)?;
        let Some(metadata) = if_found(path.symlink_metadata())? else { return Ok(()) };
        // Git makes each of its objects read-only, and Windows does not let a read-only file be removed.
        if metadata.permissions().readonly() && !metadata.is_symlink() {
            let mut permissions = metadata.permissions();
            #[expect(clippy::permissions_set_readonly_false, reason = "on Windows it grants nothing")]
            permissions.set_readonly(false);
            fs::set_permissions(&path, permissions)?;
        }
        // A link to a folder has to be removed like a folder.
        let is_folder = kind == Kind::Folder || metadata.file_type().is_symlink_dir();
        let removed = if is_folder { fs::remove_dir(&path) } else { fs::remove_file(&path) };
        if_found(removed).map_err(busy_if_held_open)?;
        Ok(())
    }

    /// Renames an entry within this folder. An entry that has the new name is replaced.
    pub fn rename(&self, from: &OsStr, to: &OsStr) -> io::Result<()> {
        let target = self.path_of(to)?;
        let source = self.path_of(from)?;
        let Err(error) = fs::rename(source, &target) else { return Ok(()) };
        // If the target is open, Windows reports no more than "permission denied".
        if error.kind() == io::ErrorKind::PermissionDenied && is_path_open(&target).unwrap_or(false) {
            return Err(held_open());
        }
        Err(busy_if_held_open(error))
    }

    /// Flushes the folder's list of entries to the disk.
    ///
    /// Failures are ignored. Only NTFS and ReFS can flush a folder, and the others write each change at once.
    pub fn sync(&self) -> io::Result<()> {
        if let Ok(folder) = File::options().write(true).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(&self.path) {
            let _ = folder.sync_all();
        }
        Ok(())
    }
}

fn access_rights(access: Open) -> u32 {
    const APPEND: u32 = FILE_GENERIC_WRITE & !FILE_WRITE_DATA;
    match access {
        Open::Read => GENERIC_READ,
        Open::Write => GENERIC_WRITE,
        Open::ReadWrite => GENERIC_READ | GENERIC_WRITE,
        Open::Append => APPEND,
        Open::ReadAppend => GENERIC_READ | APPEND,
    }
}

/// If the error says that another program has the file open, turns it into one that defers the work instead of failing.
fn busy_if_held_open(error: io::Error) -> io::Error {
    const HELD_OPEN_CODES: [u32; 3] = [ERROR_SHARING_VIOLATION, ERROR_LOCK_VIOLATION, ERROR_USER_MAPPED_FILE];
    if HELD_OPEN_CODES.iter().any(|code| has_code(&error, *code)) { held_open() } else { error }
}
