//! Measuring and removing whole trees.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io;

use super::Dir;
use crate::model::units::Millis;
use crate::model::{Item, Kind, Leftover, Stat, WaitsFor, busy, if_found, names, outdated};

/// Each level holds a descriptor, and a process may have as few as 1,024.
const MAX_DEPTH: usize = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// On the disk, with each hard-linked file counted once.
    pub bytes: u64,
    /// Without the files that a name outside the tree would keep.
    pub freeable: u64,
    pub files: u64,
    pub newest: Millis,
    /// Folders that could not be read, and so are not counted.
    pub unreadable: u64,
    /// Whether a volume of an archive or a backup is in it.
    pub holds_way_back: bool,
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.bytes += other.bytes;
        self.freeable += other.freeable;
        self.files += other.files;
        self.newest = self.newest.max(other.newest);
        self.unreadable += other.unreadable;
        self.holds_way_back |= other.holds_way_back;
    }
}

/// Measures one tree after another, and counts a file that is linked into several of them once.
#[derive(Default)]
pub struct Meter {
    usage: Usage,
    links_seen: HashMap<(u64, u64), u32>,
}

impl Meter {
    /// The item and everything below it, on its mount.
    pub fn measure(&mut self, item: &Item) -> Usage {
        self.count(&item.stat);
        if item.stat.kind == Kind::Folder {
            match item.place.parent_and_name() {
                Ok((parent, name)) => self.descend(&parent, name, 0),
                Err(_) => self.usage.unreadable += 1,
            }
        }
        std::mem::take(&mut self.usage)
    }

    fn count(&mut self, stat: &Stat) {
        self.usage.newest = self.usage.newest.max(stat.modified);
        self.usage.files += u64::from(stat.kind != Kind::Folder);
        let (mut is_first, mut is_last) = (true, true);
        if stat.kind != Kind::Folder && stat.links > 1 {
            let seen = self.links_seen.entry(stat.id).or_default();
            *seen += 1;
            (is_first, is_last) = (*seen == 1, *seen == stat.links);
        }
        self.usage.bytes += if is_first { stat.disk } else { 0 };
        self.usage.freeable += if is_last { stat.disk } else { 0 };
    }

    fn descend(&mut self, parent: &Dir, name: &OsStr, depth: usize) {
        let Ok((dir, names)) = open_and_list(parent, name, depth) else {
            self.usage.unreadable += 1;
            return;
        };
        for name in names {
            let Ok(stat) = if_found(dir.stat(&name)) else {
                self.usage.unreadable += 1;
                return;
            };
            let Some(stat) = stat.filter(|stat| !stat.is_mount) else { continue };
            self.count(&stat);
            self.usage.holds_way_back |= name.to_str().is_some_and(names::is_volume_or_backup);
            if stat.kind == Kind::Folder {
                self.descend(&dir, &name, depth + 1);
            }
        }
    }
}

impl From<Item> for Leftover {
    fn from(item: Item) -> Self {
        if !item.is_folder() {
            return Self::of_file(item);
        }
        let usage = Meter::default().measure(&item);
        let doubt = match usage {
            _ if usage.holds_way_back => Some(&"it holds an archive or a backup" as crate::model::Remark),
            _ if usage.unreadable > 0 => Some(&"some of it cannot be read" as crate::model::Remark),
            _ => None,
        };
        Self { place: item.place, bytes: usage.freeable, modified: usage.newest, doubt }
    }
}

/// Fails if `item` has been written since the survey saw it, or is in use.
pub fn require_as_surveyed(item: &Item, surveyed: &Leftover, waits_for: WaitsFor) -> anyhow::Result<()> {
    let now = Leftover::from(item.clone());
    // Unlinking a file that is being written would free nothing, and hide its growth.
    let is_in_use = match waits_for {
        WaitsFor::Readers => item.place.files_below()?.iter().any(|file| super::is_open(&file.place).may_be()),
        WaitsFor::Writers => item.place.files_below()?.iter().any(super::may_be_written),
        // The agent is stopped, and a cache has too many files to ask about each.
        WaitsFor::Agent => item.is_file() && super::may_be_written(item),
    };
    anyhow::ensure!(!is_in_use, busy("it is still being written"));
    anyhow::ensure!(now.modified == surveyed.modified, outdated("it has changed since the survey"));
    now.doubt.map_or(Ok(()), |why| Err(outdated(why)))
}

fn open_and_list(parent: &Dir, name: &OsStr, depth: usize) -> io::Result<(Dir, Vec<std::ffi::OsString>)> {
    if depth > MAX_DEPTH {
        return Err(io::Error::other(format!("folders are nested more than {MAX_DEPTH} deep")));
    }
    let dir = parent.child(name)?;
    let names = dir.names()?;
    Ok((dir, names))
}

pub fn remove(parent: &Dir, name: &OsStr) -> io::Result<u64> {
    remove_at(parent, name, parent.stat_self()?.id.0, 0)
}

/// Goes on past an entry that fails, and returns the first such error.
fn remove_at(parent: &Dir, name: &OsStr, device: u64, depth: usize) -> io::Result<u64> {
    let Some(stat) = if_found(parent.stat(name))? else { return Ok(0) };
    // A Btrfs subvolume is no mount, but has a device of its own.
    if stat.is_mount || (stat.kind == Kind::Folder && stat.id.0 != device) {
        return Err(io::Error::other(format!("{} is a mount point, and stays", name.display())));
    }
    let mut freed = stat.freeable();
    if stat.kind == Kind::Folder {
        let (dir, names) = open_and_list(parent, name, depth)?;
        let mut first_error = None;
        for name in names {
            match remove_at(&dir, &name, device, depth + 1) {
                Ok(bytes) => freed += bytes,
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        first_error.map_or(Ok(()), Err)?;
    }
    parent.unlink(name, stat.kind)?;
    Ok(freed)
}
