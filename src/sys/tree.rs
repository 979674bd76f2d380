//! Opening the folders of a tree, and removing a whole tree.

use std::ffi::{OsStr, OsString};
use std::io;

use super::Dir;
use crate::model::{Failure, Kind, Stat, if_found};

/// How deep a tree may be. Each level keeps a descriptor open, and a process may be limited to 1,024 of them.
const MAX_DEPTH: usize = 256;

/// An open folder, and the names of its entries.
pub(super) struct Listing {
    pub dir: Dir,
    pub names: Vec<OsString>,
}

impl Listing {
    /// Opens and lists the subfolder `name`, which is `depth` levels below the top of its tree.
    pub fn read(parent: &Dir, name: &OsStr, depth: usize) -> io::Result<Self> {
        if depth > MAX_DEPTH {
            return Err(io::Error::other(Failure::NestedTooDeep(MAX_DEPTH.to_string())));
        }
        let dir = parent.child(name)?;
        let names = dir.names()?;
        Ok(Self { dir, names })
    }
}

/// Fails if the entry `name`, or anything below it, is a mount point.
pub(super) fn require_no_mount_in(parent: &Dir, name: &OsStr) -> io::Result<()> {
    let device = parent.stat_self()?.device();
    check_entry(parent, name, device, 0)
}

fn check_entry(parent: &Dir, name: &OsStr, device: u64, depth: usize) -> io::Result<()> {
    let Some(stat) = if_found(parent.stat(name))? else { return Ok(()) };
    require_no_mount(name, &stat, device)?;
    if stat.kind == Kind::Folder {
        let Listing { dir, names } = Listing::read(parent, name, depth)?;
        for name in names {
            check_entry(&dir, &name, device, depth + 1)?;
        }
    }
    Ok(())
}

/// Fails if the entry is a mount point. `device` is that of the folder that it is in.
fn require_no_mount(name: &OsStr, stat: &Stat, device: u64) -> io::Result<()> {
    // A Btrfs subvolume is not a mount point, but it has a device of its own and is kept like one.
    let is_subvolume = stat.kind == Kind::Folder && stat.device() != device;
    if stat.is_mount || is_subvolume {
        return Err(io::Error::other(Failure::MountPoint(name.display().to_string())));
    }
    Ok(())
}

/// Removes the entry `name` and everything below it, and returns the bytes that were freed. Mount points are kept.
pub(super) fn remove(parent: &Dir, name: &OsStr) -> io::Result<u64> {
    let device = parent.stat_self()?.device();
    remove_entry(parent, name, device, 0)
}

fn remove_entry(parent: &Dir, name: &OsStr, device: u64, depth: usize) -> io::Result<u64> {
    let Some(stat) = if_found(parent.stat(name))? else { return Ok(0) };
    require_no_mount(name, &stat, device)?;
    let mut freed = stat.freeable();
    if stat.kind == Kind::Folder {
        freed += remove_contents(parent, name, device, depth)?;
    }
    parent.unlink(name, stat.kind)?;
    Ok(freed)
}

/// Empties a folder. If an entry cannot be removed, the others still are, and the first error is returned.
fn remove_contents(parent: &Dir, name: &OsStr, device: u64, depth: usize) -> io::Result<u64> {
    let Listing { dir, names } = Listing::read(parent, name, depth)?;
    let mut freed = 0;
    let mut first_error = None;
    for name in names {
        match remove_entry(&dir, &name, device, depth + 1) {
            Ok(bytes) => freed += bytes,
            Err(error) => {
                if first_error.is_none() {
                    first_error = Some(error);
                }
            }
        }
    }
    match first_error {
        Some(error) => Err(error),
        None => Ok(freed),
    }
}
