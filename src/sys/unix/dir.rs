//! An open folder, and the operations on its entries.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::fs::{AtFlags, Mode, OFlags, RawMode};

use super::kernel::stat_at;
use super::permissions::remove_acl;
use crate::model::{Failure, Kind, Stat, if_found};
use crate::sys::permissions::is_private;
use crate::sys::{Open, ROOT_ID, temporary_name};

const FOLDER_FLAGS: OFlags = OFlags::RDONLY.union(OFlags::DIRECTORY).union(OFlags::CLOEXEC);

/// An open folder. Names are resolved against its descriptor, so swapping a folder above it for a link has no effect.
pub struct Dir(File);

impl Dir {
    /// Opens the folder at `path`. This is the only method that follows links.
    pub fn open(path: &Path) -> io::Result<Self> {
        let descriptor = rustix::fs::open(path, FOLDER_FLAGS, Mode::empty())?;
        Ok(Self(descriptor.into()))
    }

    /// Opens a subfolder.
    pub fn child(&self, name: &OsStr) -> io::Result<Self> {
        let descriptor = rustix::fs::openat(&self.0, name, FOLDER_FLAGS | OFlags::NOFOLLOW, Mode::empty())?;
        Ok(Self(descriptor.into()))
    }

    /// Opens a subfolder. If it is missing, it is created with `mode` and given to the owner of this folder.
    pub fn make_child(&self, name: &OsStr, mode: u32) -> io::Result<Self> {
        if let Some(child) = if_found(self.child(name))? {
            return Ok(child);
        }
        let parent = self.stat_self()?;
        // A folder that root creates for another user gets its real name only after its owner has been changed.
        // Otherwise a kill between the two steps would leave a folder that the user can never enter.
        let is_for_another_user = super::is_root() && parent.user() != ROOT_ID;
        let initial_name = if is_for_another_user { temporary_name(name) } else { name.to_owned() };
        match rustix::fs::mkdirat(&self.0, &initial_name, Mode::from_raw_mode(mode as RawMode)) {
            Ok(()) | Err(rustix::io::Errno::EXIST) => {}
            Err(error) => return Err(error.into()),
        }
        let child = self.child(&initial_name)?;
        if is_private(mode) {
            remove_acl(&child.0)?;
        }
        super::give_to_owner(&child, parent.owner)?;
        if is_for_another_user {
            self.rename(&initial_name, name)?;
        }
        self.sync()?;
        Ok(child)
    }

    /// Opens a regular file, and fails on anything else.
    pub fn file(&self, name: &OsStr, access: Open) -> io::Result<File> {
        self.open_file(name, access, OFlags::empty())
    }

    /// Creates a file, and fails if the name is taken.
    ///
    /// The file is private until the caller sets `mode` on it. If that mode is private too, the access list that the
    /// file inherits is removed.
    pub fn create(&self, name: &OsStr, access: Open, mode: u32) -> io::Result<File> {
        let file = self.open_file(name, access, OFlags::CREATE | OFlags::EXCL)?;
        if is_private(mode) {
            remove_acl(&file)?;
        }
        Ok(file)
    }

    fn open_file(&self, name: &OsStr, access: Open, creation_flags: OFlags) -> io::Result<File> {
        let access_flags = match access {
            Open::Read => OFlags::RDONLY,
            Open::Write => OFlags::WRONLY,
            Open::ReadWrite => OFlags::RDWR,
            Open::Append => OFlags::WRONLY | OFlags::APPEND,
            Open::ReadAppend => OFlags::RDWR | OFlags::APPEND,
        };
        // Without `NONBLOCK`, a FIFO in the file's place would make the call hang.
        let flags = access_flags | creation_flags | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let descriptor = rustix::fs::openat(&self.0, name, flags, Mode::from_raw_mode(0o600))?;
        if Stat::of_open(&descriptor)?.kind != Kind::File {
            return Err(io::Error::other(Failure::NotARegularFile));
        }
        Ok(descriptor.into())
    }

    /// The metadata of an entry. For a link, it is that of the link itself.
    pub fn stat(&self, name: &OsStr) -> io::Result<Stat> {
        // Walking a large tree reads no file, but must still count as progress.
        crate::sys::progress::tick();
        stat_at(&self.0, name, AtFlags::SYMLINK_NOFOLLOW, || Some(name.into()))
    }

    /// The names of the entries, in no particular order.
    pub fn names(&self) -> io::Result<Vec<OsString>> {
        self.each_name()?.collect()
    }

    /// Iterates over the names of the entries, without `.` and `..`.
    pub fn each_name(&self) -> io::Result<impl Iterator<Item = io::Result<OsString>>> {
        let entries = rustix::fs::Dir::read_from(&self.0)?;
        let names = entries.map(|entry| Ok(OsStr::from_bytes(entry?.file_name().to_bytes()).to_owned()));
        Ok(names.filter(|name| !matches!(name, Ok(name) if name == "." || name == "..")))
    }

    /// Removes a file, a link or an empty folder. It is no error if the entry is already gone.
    pub fn unlink(&self, name: &OsStr, kind: Kind) -> io::Result<()> {
        let flags = if kind == Kind::Folder { AtFlags::REMOVEDIR } else { AtFlags::empty() };
        match rustix::fs::unlinkat(&self.0, name, flags) {
            Ok(()) | Err(rustix::io::Errno::NOENT) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    /// Renames an entry within this folder. An entry that has the new name is replaced.
    pub fn rename(&self, from: &OsStr, to: &OsStr) -> io::Result<()> {
        rustix::fs::renameat(&self.0, from, &self.0, to)?;
        Ok(())
    }

    pub fn as_file(&self) -> &File {
        &self.0
    }

    /// The metadata of this folder itself.
    pub fn stat_self(&self) -> io::Result<Stat> {
        Stat::of_open(self)
    }

    /// Flushes the folder's list of entries to the disk.
    pub fn sync(&self) -> io::Result<()> {
        match super::sync(&self.0) {
            // Some network and FUSE mounts have no fsync for folders.
            Err(error) if super::is_unknown_call(&error) => Ok(()),
            result => result,
        }
    }
}

impl AsFd for Dir {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
