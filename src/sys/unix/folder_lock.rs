//! A lock and a set of flags on a folder. They are kernel locks, so janitors in all containers of a host see them.

use std::io;
use std::ops::Range;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

use super::locks::{first_locked_byte, share_bytes, unlock_bytes};
use super::{Dir, kernel};
use crate::model::Stat;

/// An open folder on which a janitor can take an exclusive lock, and set numbered flags for other janitors to read.
///
/// Flag number N is a shared lock on byte N of the folder. Dropping this releases the lock and clears the flags.
pub struct FolderLock(Dir);

impl FolderLock {
    /// How many flags there are. One call can search a whole range of bytes, so there can be many.
    pub const FLAG_COUNT: u64 = 1 << 30;

    /// Opens the folder, without locking it yet.
    pub fn open(folder: &Path) -> io::Result<Self> {
        Dir::open(folder).map(Self)
    }

    /// The folder's device and inode.
    pub fn id(&self) -> io::Result<(u64, u64)> {
        Ok(Stat::of_open(&self.0)?.id)
    }

    /// Takes the lock. Returns false at once if another janitor holds it.
    pub fn try_lock(&self) -> io::Result<bool> {
        kernel::try_lock_folder(&self.0)
    }

    /// Whether another janitor holds the lock.
    pub fn is_locked(&self) -> bool {
        kernel::is_folder_locked(&self.0)
    }

    pub fn set_flag(&self, flag: u64) -> io::Result<()> {
        share_bytes(&self.0, flag..flag + 1)
    }

    /// Clears those of these flags that we have set.
    pub fn clear_flags(&self, flags: Range<u64>) -> io::Result<()> {
        unlock_bytes(&self.0, flags)
    }

    /// The first of these flags that another janitor has set.
    pub fn first_set_flag(&self, flags: Range<u64>) -> Option<u64> {
        first_locked_byte(&self.0, flags).unwrap_or(None)
    }

    /// The handles that keep our flags set, for as long as any process has them open.
    pub fn into_handles(self) -> Vec<OwnedFd> {
        match self.0.as_fd().try_clone_to_owned() {
            Ok(descriptor) => vec![descriptor],
            Err(_) => Vec::new(),
        }
    }
}
