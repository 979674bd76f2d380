//! Measuring the disk space of whole trees.

use std::collections::HashMap;
use std::ffi::OsStr;

use super::Dir;
use super::tree::Listing;
use crate::model::units::Millis;
use crate::model::{Item, Kind, Stat, if_found, names};

/// What was found in a tree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// The bytes on the disk. A file with several hard links is counted once.
    pub bytes: u64,
    /// The bytes that removing the tree would free. This leaves out files that have a hard link outside the tree.
    pub freeable: u64,
    pub files: u64,
    /// The latest modification time.
    pub newest: Millis,
    /// The number of folders that could not be read. Their content is not counted.
    pub unreadable: u64,
    /// Whether the tree contains an archive volume or a backup.
    pub holds_archive_or_backup: bool,
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.bytes += other.bytes;
        self.freeable += other.freeable;
        self.files += other.files;
        self.newest = self.newest.max(other.newest);
        self.unreadable += other.unreadable;
        self.holds_archive_or_backup |= other.holds_archive_or_backup;
    }
}

/// Measures one tree after another. A file that is hard-linked into several of them is counted once.
#[derive(Default)]
pub struct Meter {
    /// The running total of the tree that is being measured.
    usage: Usage,
    /// How many links have been seen so far of each file that has several, by device and inode.
    links_seen: HashMap<(u64, u64), u32>,
}

impl Meter {
    /// Measures the item and everything below it. Other mounts are not entered.
    pub fn measure(&mut self, item: &Item) -> Usage {
        self.count(&item.stat);
        if item.stat.kind == Kind::Folder {
            match item.place.parent_and_name() {
                Ok((parent, name)) => self.count_contents(&parent, name, 0),
                Err(_) => self.usage.unreadable += 1,
            }
        }
        std::mem::take(&mut self.usage)
    }

    /// Adds one entry to the total, without what is below it.
    fn count(&mut self, stat: &Stat) {
        self.usage.newest = self.usage.newest.max(stat.modified);
        let is_folder = stat.kind == Kind::Folder;
        if !is_folder {
            self.usage.files += 1;
        }
        if is_folder || stat.links <= 1 {
            self.usage.bytes += stat.disk;
            self.usage.freeable += stat.disk;
            return;
        }
        // A hard-linked file takes its space once, and frees it only when its last link is removed.
        let links_seen = self.links_seen.entry(stat.id).or_default();
        *links_seen += 1;
        if *links_seen == 1 {
            self.usage.bytes += stat.disk;
        }
        if *links_seen == stat.links {
            self.usage.freeable += stat.disk;
        }
    }

    /// Adds everything below the subfolder `name` to the total.
    fn count_contents(&mut self, parent: &Dir, name: &OsStr, depth: usize) {
        let Ok(Listing { dir, names }) = Listing::read(parent, name, depth) else {
            self.usage.unreadable += 1;
            return;
        };
        for name in names {
            let stat = match if_found(dir.stat(&name)) {
                Ok(Some(stat)) => stat,
                // The entry has been removed since the folder was listed.
                Ok(None) => continue,
                Err(_) => {
                    self.usage.unreadable += 1;
                    return;
                }
            };
            if stat.is_mount {
                continue;
            }
            self.count(&stat);
            if name.to_str().is_some_and(names::is_volume_or_backup) {
                self.usage.holds_archive_or_backup = true;
            }
            if stat.kind == Kind::Folder {
                self.count_contents(&dir, &name, depth + 1);
            }
        }
    }
}
