//! Whether Codex is writing a thread, and keeping it from starting to.
//!
//! Since 0.150 a writer holds `thread-writer-locks/THREAD.lock`. Such a file is opened only under a shared lock on
//! `.coordination.lock`, and removed only under an exclusive one. Older releases just keep the rollout open.

use std::fs::{File, TryLockError};

use anyhow::{Result, bail};

use super::Codex;
use crate::model::units::{self, Age, DAY};
use crate::model::{Answer, Item, Place, busy};
use crate::sys::{self, Open};

const HAS_IT_OPEN: &str = "Codex has it open";
/// Where locks may not reach us, only time can tell.
const QUIET_WITHOUT_LOCKS: Age = Age(DAY);

/// While it lives, `codex resume` refuses the thread.
pub struct WriterLock {
    place: Place,
    _file: File,
}

pub(super) const MAY_RUN_UNSEEN: &str = "Codex may be running on the other side of this shared folder; stop it, and pass --assume-stopped if this is still said then";

impl Codex {
    fn locks(&self) -> Place {
        self.folder.join("thread-writer-locks")
    }

    fn has_locks(&self) -> bool {
        self.locks().item().is_ok_and(|folder| folder.is_some())
    }

    /// Why the thread cannot be changed now. Only reads.
    pub(super) fn use_of(&self, thread: &str, rollouts: &[Item], is_running: bool) -> Option<crate::model::Remark> {
        let is_locked = is_held(&self.locks().join(format!("{thread}.lock")));
        is_locked
            .then_some(&HAS_IT_OPEN as crate::model::Remark)
            .or_else(|| self.use_without_lock(rollouts, is_running))
    }

    fn use_without_lock(&self, rollouts: &[Item], is_running: bool) -> Option<crate::model::Remark> {
        let is_recent = |rollout: &Item| !QUIET_WITHOUT_LOCKS.has_passed(rollout.stat.modified, units::now());
        let are_open: Vec<_> = rollouts.iter().map(|rollout| sys::is_open_for_writing(&rollout.place)).collect();
        if are_open.contains(&Answer::Yes) {
            Some(&HAS_IT_OPEN)
        } else if is_running && !self.has_locks() {
            Some(&"Codex is running, and this release of it does not lock its threads")
        } else if is_running && are_open.contains(&Answer::CannotTell) {
            // An older release may run beside the one that made the folder of locks.
            Some(&"Codex is running, and it cannot be told which rollouts it has open")
        } else if sys::untrusted_locks(&self.folder.path()).is_some() && rollouts.iter().any(is_recent) {
            Some(&"active in the last day, and locks cannot be trusted on this mount")
        } else {
            None
        }
    }

    pub(super) fn lock(&self, thread: &str, rollouts: &[Item]) -> Result<Option<WriterLock>> {
        let lock =
            self.has_locks().then(|| WriterLock::take(self.locks().join(format!("{thread}.lock")))).transpose()?;
        anyhow::ensure!(!self.databases.may_be_used_unseen(), busy(MAY_RUN_UNSEEN));
        match self.use_without_lock(rollouts, self.databases.are_in_use()) {
            Some(why) => bail!(busy(why)),
            None => Ok(lock),
        }
    }
}

impl WriterLock {
    fn take(place: Place) -> Result<Self> {
        let _coordination = held(&coordination(&place), File::try_lock_shared)?;
        Ok(Self { _file: held(&place, File::try_lock)?, place })
    }
}

impl Drop for WriterLock {
    /// A file that stays is harmless: Codex leaves one whenever it is killed.
    fn drop(&mut self) {
        if let Ok(_coordination) = held(&coordination(&self.place), File::try_lock) {
            let _ = self.place.remove();
        }
    }
}

/// Also where that cannot be told.
pub fn is_held(lock: &Place) -> bool {
    Answer::from(lock.open().map(|lock| lock.try_lock_shared().is_err())).may_be()
}

fn coordination(lock: &Place) -> Place {
    lock.with_name(".coordination.lock")
}

fn held(lock: &Place, take: fn(&File) -> Result<(), TryLockError>) -> Result<File> {
    // On Docker Desktop, other containers may not see a lock on the descriptor that made the file.
    let file = sys::create_private(lock, Open::ReadWrite).and_then(|_| lock.open_as(Open::ReadWrite))?;
    match take(&file) {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => bail!(busy(HAS_IT_OPEN)),
        Err(TryLockError::Error(error)) => Err(error.into()),
    }
}
