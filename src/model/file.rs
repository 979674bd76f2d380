//! Where a file is, and what was there when it was listed. `sys` has the methods that touch the disk.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::units::Millis;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    /// A link, FIFO, socket or device: never opened.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stat {
    pub kind: Kind,
    pub len: u64,
    /// What it takes on the disk, which is less than `len` for a sparse file.
    pub disk: u64,
    pub links: u32,
    pub modified: Millis,
    /// Device and inode.
    pub id: (u64, u64),
    pub owner: (u32, u32),
    pub mode: u32,
    pub is_mount: bool,
}

impl Stat {
    /// What removing this one name gives back: nothing while another name holds the file.
    pub fn freeable(&self) -> u64 {
        if self.kind == Kind::Folder || self.links <= 1 { self.disk } else { 0 }
    }
}

/// A path below a root. The root may be a link; nothing below it is followed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    root: Arc<Path>,
    relative: PathBuf,
}

/// A place, and what was there when it was listed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    pub place: Place,
    pub stat: Stat,
}

impl Item {
    pub fn is_file(&self) -> bool {
        self.stat.kind == Kind::File && !self.stat.is_mount
    }

    pub fn is_folder(&self) -> bool {
        self.stat.kind == Kind::Folder && !self.stat.is_mount
    }
}

impl Place {
    pub fn root(root: impl AsRef<Path>) -> Self {
        Self { root: root.as_ref().into(), relative: PathBuf::new() }
    }

    /// A file whose folder is trusted as it stands.
    pub fn of_file(path: &Path) -> Self {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        Self::root(folder.unwrap_or(Path::new("."))).join(path.file_name().unwrap_or_default())
    }

    pub fn join(&self, below: impl AsRef<Path>) -> Self {
        Self { root: self.root.clone(), relative: self.relative.join(below) }
    }

    pub fn with_name(&self, name: impl AsRef<OsStr>) -> Self {
        Self { root: self.root.clone(), relative: self.relative.with_file_name(name) }
    }

    pub fn folder_above(&self) -> Self {
        Self { root: self.root.clone(), relative: self.relative.parent().unwrap_or(Path::new("")).into() }
    }

    pub fn path(&self) -> PathBuf {
        self.root.components().chain(self.relative.components()).collect()
    }

    pub fn root_path(&self) -> &Path {
        &self.root
    }

    pub fn relative(&self) -> &Path {
        &self.relative
    }

    pub fn name(&self) -> Cow<'_, str> {
        self.relative.file_name().unwrap_or_default().to_string_lossy()
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.path().display().fmt(f)
    }
}

/// What follows `folder` in a path as an agent has stored it, if it is that folder or lies in it.
pub fn path_below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    path.strip_prefix(folder).filter(|rest| rest.is_empty() || rest.starts_with(['/', '\\']))
}
