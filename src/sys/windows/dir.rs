//! An open folder. Nobody can rename or remove it meanwhile, nor one above it, so no link can be swapped in.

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

use super::permissions::Descriptor;
use super::{checked, has_code, locks, wide};
use crate::model::{Kind, Stat, held_open, if_found};
use crate::sys::Open;
use crate::sys::permissions::is_private;

pub struct Dir {
    /// In the `\\?\` form, which has no limit on its length and no names that stand for devices.
    path: PathBuf,
    handle: File,
}

impl Dir {
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::hold(path.canonicalize()?)
    }

    pub fn child(&self, name: &OsStr) -> io::Result<Self> {
        Self::hold(self.path_of(name)?)
    }

    fn hold(path: PathBuf) -> io::Result<Self> {
        let mut options = File::options();
        options.read(true).share_mode(FILE_SHARE_READ | FILE_SHARE_WRITE);
        options.custom_flags(FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT);
        let handle = options.open(&path).map_err(named)?;
        if handle.metadata()?.is_dir() { Ok(Self { path, handle }) } else { Err(io::ErrorKind::NotADirectory.into()) }
    }

    /// A colon would name a drive or a hidden stream, and a backslash another folder.
    pub(super) fn path_of(&self, name: &OsStr) -> io::Result<PathBuf> {
        if name.as_encoded_bytes().iter().any(|byte| b":\\/".contains(byte)) {
            return Err(io::Error::new(io::ErrorKind::InvalidFilename, "Windows does not allow this name"));
        }
        Ok(self.path.join(name))
    }

    /// The subfolder, made if it is missing. With a private `mode` it inherits nothing from this one.
    pub fn make_child(&self, name: &OsStr, mode: u32) -> io::Result<Self> {
        let path = self.path_of(name)?;
        let made = if is_private(mode) {
            let descriptor = Descriptor::private(&self.path, true)?;
            // SAFETY: the name ends in a zero, and the descriptor outlives the call.
            checked(unsafe { CreateDirectoryW(wide(&path).as_ptr(), &descriptor.attributes()) })
        } else {
            fs::create_dir(&path)
        };
        match made {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            made => made.and_then(|()| self.sync())?,
        }
        self.child(name)
    }

    /// Makes a file under a name that nothing has yet. With a private `mode` it has its own list from the first instant.
    pub fn create(&self, name: &OsStr, access: Open, mode: u32) -> io::Result<File> {
        let path = self.path_of(name)?;
        if !is_private(mode) {
            return File::options().write(true).access_mode(rights(access)).create_new(true).open(path).map_err(named);
        }
        let descriptor = Descriptor::private(&self.path, false)?;
        let sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
        // SAFETY: the name ends in a zero, and the descriptor outlives the call.
        let handle = unsafe {
            CreateFileW(
                wide(&path).as_ptr(),
                rights(access),
                sharing,
                &descriptor.attributes(),
                CREATE_NEW,
                FILE_FLAG_OPEN_REPARSE_POINT,
                std::ptr::null_mut(),
            )
        };
        if handle == INVALID_HANDLE_VALUE {
            return Err(named(io::Error::last_os_error()));
        }
        // SAFETY: the handle is new, and nothing else closes it.
        Ok(unsafe { File::from_raw_handle(handle) })
    }

    /// Opens a regular file.
    pub fn file(&self, name: &OsStr, access: Open) -> io::Result<File> {
        let path = self.path_of(name)?;
        // The flag that follows no link would also get past OneDrive, to a file without its content.
        let expected = Stat::of_name(&path)?;
        if expected.kind != Kind::File {
            return Err(io::Error::other("not a regular file"));
        }
        let file = File::options().access_mode(rights(access)).open(&path).map_err(named)?;
        if Stat::of_open(&file)?.id == expected.id { Ok(file) } else { Err(held_open()) }
    }

    pub fn stat(&self, name: &OsStr) -> io::Result<Stat> {
        crate::sys::progress::tick();
        Stat::of_name(&self.path_of(name)?)
    }

    pub fn as_file(&self) -> &File {
        &self.handle
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub fn stat_self(&self) -> io::Result<Stat> {
        Stat::of_open(&self.handle)
    }

    pub fn names(&self) -> io::Result<Vec<OsString>> {
        self.each_name()?.collect()
    }

    pub fn each_name(&self) -> io::Result<impl Iterator<Item = io::Result<OsString>>> {
        Ok(self.path.read_dir()?.map(|entry| Ok(entry?.file_name())))
    }

    /// A name that is already gone is no error. Of a link, only the link goes.
    pub fn unlink(&self, name: &OsStr, kind: Kind) -> io::Result<()> {
        let path = self.path_of(name)?;
        let Some(found) = if_found(path.symlink_metadata())? else { return Ok(()) };
        let remove =
            if kind == Kind::Folder || found.file_type().is_symlink_dir() { fs::remove_dir } else { fs::remove_file };
        // Git makes each of its objects read-only, which here forbids removing it.
        if found.permissions().readonly() && !found.is_symlink() {
            let mut permissions = found.permissions();
            #[expect(clippy::permissions_set_readonly_false, reason = "on Windows it grants nothing")]
            permissions.set_readonly(false);
            fs::set_permissions(&path, permissions)?;
        }
        if_found(remove(&path)).map(drop).map_err(named)
    }

    pub fn rename(&self, from: &OsStr, to: &OsStr) -> io::Result<()> {
        let target = self.path_of(to)?;
        fs::rename(self.path_of(from)?, &target).map_err(|error| match error.kind() {
            // That is all that Windows says of a target that is open.
            io::ErrorKind::PermissionDenied if locks::is_open_at(&target).unwrap_or(false) => held_open(),
            _ => named(error),
        })
    }

    pub fn sync(&self) -> io::Result<()> {
        // Only NTFS and ReFS flush a folder. The others have written a name by the time that its call returns.
        let folder = File::options().write(true).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(&self.path);
        let _ = folder.and_then(|folder| folder.sync_all());
        Ok(())
    }
}

fn rights(access: Open) -> u32 {
    const APPEND: u32 = FILE_GENERIC_WRITE & !FILE_WRITE_DATA;
    match access {
        Open::Read => GENERIC_READ,
        Open::Write => GENERIC_WRITE,
        Open::ReadWrite => GENERIC_READ | GENERIC_WRITE,
        Open::Append => APPEND,
        Open::ReadAppend => GENERIC_READ | APPEND,
    }
}

/// Another program's hold on a file is no failure.
fn named(error: io::Error) -> io::Error {
    let holds = [ERROR_SHARING_VIOLATION, ERROR_LOCK_VIOLATION, ERROR_USER_MAPPED_FILE];
    if holds.iter().any(|code| has_code(&error, *code)) { held_open() } else { error }
}
