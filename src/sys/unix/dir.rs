//! An open folder. Names are resolved against the descriptor, so a link swapped in higher up has no effect.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, RawMode};

use super::kernel::stat_at;
use super::permissions::remove_acl;

use crate::model::units::Millis;
use crate::model::{Kind, Stat, if_found};
use crate::sys::Open;
use crate::sys::permissions::is_private;

impl Stat {
    /// Follows links, as the agent does for its roots and its database.
    pub fn of(path: &Path) -> io::Result<Self> {
        stat_at(CWD, path.as_os_str(), AtFlags::empty(), || Some(path.canonicalize().ok()?.file_name()?.into()))
    }

    pub fn of_open(file: impl AsFd) -> io::Result<Self> {
        Ok(Self::plain(&rustix::fs::fstat(file)?))
    }

    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
    pub(super) fn plain(raw: &rustix::fs::Stat) -> Self {
        Self {
            kind: Kind::of(raw.st_mode),
            len: raw.st_size as u64,
            disk: raw.st_blocks as u64 * 512,
            links: raw.st_nlink as u32,
            modified: millis(raw.st_mtime, raw.st_mtime_nsec as u32),
            id: (raw.st_dev as u64, raw.st_ino),
            owner: (raw.st_uid, raw.st_gid),
            mode: raw.st_mode as u32 & 0o7777,
            is_mount: false,
        }
    }
}

impl Kind {
    pub(super) fn of(mode: RawMode) -> Self {
        match FileType::from_raw_mode(mode) {
            FileType::RegularFile => Self::File,
            FileType::Directory => Self::Folder,
            _ => Self::Other,
        }
    }
}

pub(super) fn millis(seconds: i64, nanoseconds: u32) -> Millis {
    seconds.saturating_mul(1000).saturating_add(i64::from(nanoseconds / 1_000_000))
}

pub struct Dir(File);

const FOLDER: OFlags = OFlags::RDONLY.union(OFlags::DIRECTORY).union(OFlags::CLOEXEC);

impl Dir {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self(rustix::fs::open(path, FOLDER, Mode::empty())?.into()))
    }

    pub fn child(&self, name: &OsStr) -> io::Result<Self> {
        Ok(Self(rustix::fs::openat(&self.0, name, FOLDER | OFlags::NOFOLLOW, Mode::empty())?.into()))
    }

    /// The subfolder, made for this folder's owner if it is missing.
    pub fn make_child(&self, name: &OsStr, mode: u32) -> io::Result<Self> {
        if let Some(child) = if_found(self.child(name))? {
            return Ok(child);
        }
        let owner = Stat::of_open(self)?.owner;
        // It gets its name only once it is handed over: a kill in between would shut the owner out for good.
        let is_for_another = super::is_root() && owner.0 != 0;
        let first_name = if is_for_another { crate::sys::draft_name(name) } else { name.to_owned() };
        match rustix::fs::mkdirat(&self.0, &first_name, Mode::from_raw_mode(mode as RawMode)) {
            Err(rustix::io::Errno::EXIST) => {}
            made => made?,
        }
        let child = self.child(&first_name)?;
        if is_private(mode) {
            remove_acl(&child.0)?;
        }
        crate::sys::adopt(&child, owner)?;
        if is_for_another {
            self.rename(&first_name, name)?;
        }
        self.sync()?;
        Ok(child)
    }

    /// Opens a regular file. A FIFO in its place does not block.
    pub fn file(&self, name: &OsStr, access: Open) -> io::Result<File> {
        self.open_file(name, access, OFlags::empty())
    }

    /// Makes a file under a name that nothing has yet. It is closed to others until it is given its `mode`.
    pub fn create(&self, name: &OsStr, access: Open, mode: u32) -> io::Result<File> {
        let file = self.open_file(name, access, OFlags::CREATE | OFlags::EXCL)?;
        if is_private(mode) {
            remove_acl(&file)?;
        }
        Ok(file)
    }

    fn open_file(&self, name: &OsStr, access: Open, creation: OFlags) -> io::Result<File> {
        let mut flags = match access {
            Open::Read => OFlags::RDONLY,
            Open::Write => OFlags::WRONLY,
            Open::ReadWrite => OFlags::RDWR,
            Open::Append => OFlags::WRONLY | OFlags::APPEND,
            Open::ReadAppend => OFlags::RDWR | OFlags::APPEND,
        };
        flags |= creation | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let file = rustix::fs::openat(&self.0, name, flags, Mode::from_raw_mode(0o600))?;
        match Stat::of_open(&file)?.kind {
            Kind::File => Ok(file.into()),
            _ => Err(io::Error::other("not a regular file")),
        }
    }

    pub fn stat(&self, name: &OsStr) -> io::Result<Stat> {
        crate::sys::progress::tick();
        stat_at(&self.0, name, AtFlags::SYMLINK_NOFOLLOW, || Some(name.into()))
    }

    pub fn names(&self) -> io::Result<Vec<OsString>> {
        self.each_name()?.collect()
    }

    pub fn each_name(&self) -> io::Result<impl Iterator<Item = io::Result<OsString>>> {
        let entries = rustix::fs::Dir::read_from(&self.0)?;
        let names = entries.map(|entry| Ok(OsStr::from_bytes(entry?.file_name().to_bytes()).to_owned()));
        Ok(names.filter(|name| !matches!(name, Ok(name) if name == "." || name == "..")))
    }

    /// A name that is already gone is no error.
    pub fn unlink(&self, name: &OsStr, kind: Kind) -> io::Result<()> {
        let flags = if kind == Kind::Folder { AtFlags::REMOVEDIR } else { AtFlags::empty() };
        if_found(rustix::fs::unlinkat(&self.0, name, flags).map_err(io::Error::from)).map(drop)
    }

    pub fn rename(&self, from: &OsStr, to: &OsStr) -> io::Result<()> {
        Ok(rustix::fs::renameat(&self.0, from, &self.0, to)?)
    }

    pub fn as_file(&self) -> &File {
        &self.0
    }

    pub fn stat_self(&self) -> io::Result<Stat> {
        Stat::of_open(self)
    }

    pub fn sync(&self) -> io::Result<()> {
        match super::sync(&self.0) {
            // Some network and FUSE mounts have no fsync for folders.
            Err(error) if super::is_unknown_call(&error) => Ok(()),
            other => other,
        }
    }
}

impl AsFd for Dir {
    fn as_fd(&self) -> std::os::fd::BorrowedFd<'_> {
        self.0.as_fd()
    }
}
