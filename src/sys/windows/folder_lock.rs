//! Where janitors put up signs for each other. A folder takes no lock here, so each sign is a named event, which
//! every session of the machine sees and which ends with its last handle.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::os::windows::io::{FromRawHandle, OwnedHandle};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, ERROR_ALREADY_EXISTS, HANDLE};
use windows_sys::Win32::System::Threading::{CreateEventW, OpenEventW, SYNCHRONIZATION_SYNCHRONIZE};

use super::{has_code, wide};
use crate::model::Stat;

const TURN: u64 = 2;

pub struct FolderLock {
    id: (u64, u64),
    ours: Mutex<BTreeMap<u64, OwnedHandle>>,
}

impl FolderLock {
    /// Each has to be asked for by name, so there are few.
    pub const SIGNS: u64 = 20;

    pub fn open(folder: &Path) -> io::Result<Self> {
        Ok(Self { id: Stat::of(folder)?.id, ours: Mutex::default() })
    }

    pub fn id(&self) -> io::Result<(u64, u64)> {
        Ok(self.id)
    }

    pub fn try_lock_folder(&self) -> io::Result<bool> {
        match self.create(TURN) {
            Ok((event, true)) => Ok(self.ours().insert(TURN, event).is_none()),
            // It is another user's.
            Err(error) if has_code(&error, ERROR_ACCESS_DENIED) => Ok(false),
            other => other.map(|_| false),
        }
    }

    pub fn is_folder_locked(&self) -> bool {
        self.is_up(TURN)
    }

    pub fn put_up(&self, sign: u64) -> io::Result<()> {
        self.create(sign).map(|(event, _)| drop(self.ours().insert(sign, event)))
    }

    pub fn take_down(&self, signs: Range<u64>) -> io::Result<()> {
        self.ours().retain(|sign, _| !signs.contains(sign));
        Ok(())
    }

    /// The first of these that is up.
    pub fn first_of(&self, mut signs: Range<u64>) -> Option<u64> {
        signs.find(|sign| self.is_up(*sign))
    }

    /// What keeps the signs up in any process that has it.
    pub fn into_handles(self) -> Vec<OwnedHandle> {
        std::mem::take(&mut *self.ours()).into_values().collect()
    }

    /// The event, and whether it is new.
    fn create(&self, sign: u64) -> io::Result<(OwnedHandle, bool)> {
        let name = self.name(sign);
        // SAFETY: the name ends in a zero.
        let event = unsafe { CreateEventW(std::ptr::null(), 0, 0, name.as_ptr()) };
        let is_new = !has_code(&io::Error::last_os_error(), ERROR_ALREADY_EXISTS);
        Ok((owned(event)?, is_new))
    }

    fn is_up(&self, sign: u64) -> bool {
        let name = self.name(sign);
        // SAFETY: the name ends in a zero.
        let event = owned(unsafe { OpenEventW(SYNCHRONIZATION_SYNCHRONIZE, 0, name.as_ptr()) });
        !event.is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
    }

    fn name(&self, sign: u64) -> Vec<u16> {
        wide(format!(r"Global\opencode-janitor-{:x}-{:x}-{sign}", self.id.0, self.id.1))
    }

    fn ours(&self) -> MutexGuard<'_, BTreeMap<u64, OwnedHandle>> {
        self.ours.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Of a call that has just returned a new handle, or null.
pub(super) fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    // SAFETY: nothing else has the handle.
    if handle.is_null() { Err(io::Error::last_os_error()) } else { Ok(unsafe { OwnedHandle::from_raw_handle(handle) }) }
}
