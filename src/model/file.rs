//! Where a file is, and what was there when it was listed. `sys` has the methods that touch the disk.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::units::Millis;

/// What kind of thing a name in a folder stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    /// A link, FIFO, socket or device. None of these is ever opened.
    Other,
}

/// The metadata of a file or folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stat {
    pub kind: Kind,
    pub len: u64,
    /// What it takes on the disk, which is less than `len` for a sparse file.
    pub disk: u64,
    /// How many names the file has.
    pub links: u32,
    pub modified: Millis,
    /// The device and the inode.
    pub id: (u64, u64),
    /// The ids of the user and the group.
    pub owner: (u32, u32),
    pub mode: u32,
    /// Whether another file system is mounted here.
    pub is_mount: bool,
}

impl Stat {
    /// The bytes that removing this one name gives back. That is none while another name holds the file.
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
    /// Whether it is a regular file, and not a mount point.
    pub fn is_file(&self) -> bool {
        self.stat.kind == Kind::File && !self.stat.is_mount
    }

    /// Whether it is a folder, and not a mount point.
    pub fn is_folder(&self) -> bool {
        self.stat.kind == Kind::Folder && !self.stat.is_mount
    }
}

impl Place {
    pub fn root(root: impl AsRef<Path>) -> Self {
        Self { root: root.as_ref().into(), relative: PathBuf::new() }
    }

    /// The place of a file, with the file's folder as the root. So links on the way to that folder are followed.
    pub fn of_file(path: &Path) -> Self {
        let folder = match path.parent() {
            Some(parent) if !parent.as_os_str().is_empty() => parent,
            _ => Path::new("."),
        };
        let name = path.file_name().unwrap_or_default();
        Self::root(folder).join(name)
    }

    pub fn join(&self, below: impl AsRef<Path>) -> Self {
        Self { root: self.root.clone(), relative: self.relative.join(below) }
    }

    /// The place with this name in the same folder.
    pub fn with_name(&self, name: impl AsRef<OsStr>) -> Self {
        Self { root: self.root.clone(), relative: self.relative.with_file_name(name) }
    }

    /// The folder that holds this place. For the root, it is the root itself.
    pub fn folder_above(&self) -> Self {
        let parent = self.relative.parent().unwrap_or(Path::new(""));
        Self { root: self.root.clone(), relative: parent.into() }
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

    /// The last part of the path below the root. It is empty for the root itself.
    pub fn name(&self) -> Cow<'_, str> {
        self.relative.file_name().unwrap_or_default().to_string_lossy()
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.path().display().fmt(f)
    }
}

/// What follows `folder` in `path`, if `path` is that folder or lies in it.
///
/// The path is text as an agent has stored it, so it may have the separators of another system.
pub fn path_below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder)?;
    let ends_at_separator = rest.is_empty() || rest.starts_with(['/', '\\']);
    if ends_at_separator { Some(rest) } else { None }
}
