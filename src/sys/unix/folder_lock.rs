//! Where janitors put up signs for each other: kernel locks on a folder, which every container sees.

use std::io;
use std::ops::Range;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

use super::locks::{first_locked_byte, share_bytes, unlock_bytes};
use super::{Dir, kernel};
use crate::model::Stat;

pub struct FolderLock(Dir);

impl FolderLock {
    /// Each sign is a shared lock on one byte, so there are many.
    pub const SIGNS: u64 = 1 << 30;

    pub fn open(folder: &Path) -> io::Result<Self> {
        Dir::open(folder).map(Self)
    }

    pub fn id(&self) -> io::Result<(u64, u64)> {
        Ok(Stat::of_open(&self.0)?.id)
    }

    pub fn try_lock_folder(&self) -> io::Result<bool> {
        kernel::try_lock_folder(&self.0)
    }

    pub fn is_folder_locked(&self) -> bool {
        kernel::is_folder_locked(&self.0)
    }

    pub fn put_up(&self, sign: u64) -> io::Result<()> {
        share_bytes(&self.0, sign..sign + 1)
    }

    pub fn take_down(&self, signs: Range<u64>) -> io::Result<()> {
        unlock_bytes(&self.0, signs)
    }

    /// The first of these that another has put up.
    pub fn first_of(&self, signs: Range<u64>) -> Option<u64> {
        first_locked_byte(&self.0, signs).ok()?
    }

    /// What keeps the signs up in any process that has it.
    pub fn into_handles(self) -> Vec<OwnedFd> {
        self.0.as_fd().try_clone_to_owned().into_iter().collect()
    }
}
