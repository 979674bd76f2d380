//! Tells whether Codex is writing a thread, and keeps it from starting to while we change the thread.
//!
//! Since release 0.150, a Codex that writes a thread holds a lock on `thread-writer-locks/THREAD.lock`. Such a file may
//! only be opened under a shared lock on `.coordination.lock`, and only be removed under an exclusive one. We follow
//! the same protocol. Older releases take no lock, and just keep the rollout open, which is the file
//! with the thread's transcript.

use std::fs::{File, TryLockError};

use anyhow::{Result, bail};

use super::Codex;
use super::facts::CodexFact;
use crate::model::units::{self, Age, DAY};
use crate::model::{Answer, Item, Place, Remark, busy};
use crate::sys::{self, Open};

/// On a mount where Codex's locks may be invisible to us, a thread counts as idle once it has not been written for this
/// long.
const IDLE_WITHOUT_LOCKS: Age = Age(DAY);

/// The lock on one thread. Until it is dropped, `codex resume` refuses that thread.
pub struct WriterLock {
    place: Place,
    /// Closing this file releases the lock.
    _file: File,
}

#[derive(Clone, Copy)]
enum LockMode {
    Shared,
    Exclusive,
}

impl Codex {
    fn locks_folder(&self) -> Place {
        self.folder.join("thread-writer-locks")
    }

    fn lock_file(&self, thread_id: &str) -> Place {
        self.locks_folder().join(format!("{thread_id}.lock"))
    }

    /// Whether a release that locks its threads has run in this home.
    fn has_locks_folder(&self) -> bool {
        self.locks_folder().item().is_ok_and(|folder| folder.is_some())
    }

    /// Why the thread cannot be changed now, if Codex may be using it. This changes nothing on the disk. `is_running`
    /// says whether any Codex is running.
    pub(super) fn reason_to_wait(&self, thread_id: &str, rollouts: &[Item], is_running: bool) -> Option<Remark> {
        if may_be_locked(&self.lock_file(thread_id)) {
            return Some(&CodexFact::ThreadIsOpen);
        }
        self.reason_to_wait_without_lock(rollouts, is_running)
    }

    /// Why Codex may be using these rollouts although it holds no lock on their thread that we can see.
    fn reason_to_wait_without_lock(&self, rollouts: &[Item], is_running: bool) -> Option<Remark> {
        let are_open: Vec<Answer> = rollouts.iter().map(|rollout| sys::is_open_for_writing(&rollout.place)).collect();
        if are_open.contains(&Answer::Yes) {
            Some(&CodexFact::ThreadIsOpen)
        } else if is_running && !self.has_locks_folder() {
            Some(&CodexFact::RunningWithoutThreadLocks)
        } else if is_running && are_open.contains(&Answer::CannotTell) {
            // An older release may run beside the one that made the folder of locks.
            Some(&CodexFact::RunningAndOpenFilesUnknown)
        } else if sys::untrusted_locks(&self.folder.path()).is_some() && rollouts.iter().any(is_recently_written) {
            Some(&CodexFact::ActiveInLastDayOnUntrustedMount)
        } else {
            None
        }
    }

    /// Takes the thread's lock, if Codex uses locks in this home. Fails as busy if Codex may be using the thread.
    pub(super) fn lock_thread(&self, thread_id: &str, rollouts: &[Item]) -> Result<Option<WriterLock>> {
        let lock = if self.has_locks_folder() { Some(WriterLock::acquire(self.lock_file(thread_id))?) } else { None };
        // A running Codex keeps its databases open, so they give it away even where we cannot see its locks.
        if self.databases.may_be_used_unseen() {
            bail!(busy(CodexFact::MayRunUnseen));
        }
        if let Some(reason) = self.reason_to_wait_without_lock(rollouts, self.databases.are_in_use()) {
            bail!(busy(reason));
        }
        Ok(lock)
    }
}

fn is_recently_written(rollout: &Item) -> bool {
    !IDLE_WITHOUT_LOCKS.has_passed(rollout.stat.modified, units::now())
}

impl WriterLock {
    fn acquire(place: Place) -> Result<Self> {
        let _coordination = open_and_lock(&coordination_file(&place), LockMode::Shared)?;
        let file = open_and_lock(&place, LockMode::Exclusive)?;
        Ok(Self { place, _file: file })
    }
}

impl Drop for WriterLock {
    /// Removes the lock file if possible. One that stays is harmless: Codex leaves one whenever it is killed.
    fn drop(&mut self) {
        if let Ok(_coordination) = open_and_lock(&coordination_file(&self.place), LockMode::Exclusive) {
            let _ = self.place.remove();
        }
    }
}

/// Whether a process holds an exclusive lock on the file. A file that is missing is not locked. After any other
/// failure the answer is true, because waiting does no harm.
pub fn may_be_locked(lock_file: &Place) -> bool {
    let is_locked = lock_file.open().map(|file| file.try_lock_shared().is_err());
    Answer::from(is_locked).may_be()
}

fn coordination_file(lock_file: &Place) -> Place {
    lock_file.with_name(".coordination.lock")
}

/// Creates the file if need be, and locks it. Fails as busy if another process holds a conflicting lock.
fn open_and_lock(lock_file: &Place, mode: LockMode) -> Result<File> {
    // The file is opened twice. On Docker Desktop, other containers may not see a lock that is taken on the descriptor
    // which created the file.
    let creating_descriptor = sys::create_private(lock_file, Open::ReadWrite)?;
    let file = lock_file.open_as(Open::ReadWrite)?;
    drop(creating_descriptor);

    let locked = match mode {
        LockMode::Shared => file.try_lock_shared(),
        LockMode::Exclusive => file.try_lock(),
    };
    match locked {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => bail!(busy(CodexFact::ThreadIsOpen)),
        Err(TryLockError::Error(error)) => Err(error.into()),
    }
}
