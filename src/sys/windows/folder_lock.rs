//! A lock and a set of flags on a folder.
//!
//! Windows cannot lock a folder, so the lock and each flag are a named event. All sessions of the machine see such an
//! event, and it exists until its last handle is closed.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::os::windows::io::OwnedHandle;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, ERROR_ALREADY_EXISTS};
use windows_sys::Win32::System::Threading::{CreateEventW, OpenEventW, SYNCHRONIZATION_SYNCHRONIZE};

use super::{checked_handle, has_code, wide};
use crate::model::Stat;

/// The number of the event that stands for the lock. No flag of `home_lock.rs` has this number.
const LOCK_EVENT: u64 = 2;

/// A folder on which a janitor can take an exclusive lock, and set numbered flags for other janitors to read.
///
/// Dropping this releases the lock and clears the flags.
pub struct FolderLock {
    id: (u64, u64),
    /// The events that we keep in existence, by their numbers.
    held_events: Mutex<BTreeMap<u64, OwnedHandle>>,
}

struct Event {
    handle: OwnedHandle,
    /// Whether we have created the event, and not merely opened one that existed.
    is_new: bool,
}

impl FolderLock {
    /// How many flags there are. Each has to be looked up by its name, so there are few.
    pub const FLAG_COUNT: u64 = 20;

    /// Identifies the folder, without locking it yet.
    pub fn open(folder: &Path) -> io::Result<Self> {
        Ok(Self { id: Stat::of(folder)?.id, held_events: Mutex::default() })
    }

    /// The folder's volume and file number.
    pub fn id(&self) -> io::Result<(u64, u64)> {
        Ok(self.id)
    }

    /// Takes the lock. Returns false at once if another janitor holds it.
    pub fn try_lock(&self) -> io::Result<bool> {
        let event = match self.create_event(LOCK_EVENT) {
            Ok(event) => event,
            // The event exists, and belongs to another user.
            Err(error) if has_code(&error, ERROR_ACCESS_DENIED) => return Ok(false),
            Err(error) => return Err(error),
        };
        if !event.is_new {
            return Ok(false);
        }
        self.held_events().insert(LOCK_EVENT, event.handle);
        Ok(true)
    }

    /// Whether a janitor holds the lock.
    pub fn is_locked(&self) -> bool {
        self.event_exists(LOCK_EVENT)
    }

    pub fn set_flag(&self, flag: u64) -> io::Result<()> {
        let event = self.create_event(flag)?;
        self.held_events().insert(flag, event.handle);
        Ok(())
    }

    /// Clears those of these flags that we have set.
    pub fn clear_flags(&self, flags: Range<u64>) -> io::Result<()> {
        self.held_events().retain(|number, _| !flags.contains(number));
        Ok(())
    }

    /// The first of these flags that any janitor has set.
    pub fn first_set_flag(&self, mut flags: Range<u64>) -> Option<u64> {
        flags.find(|flag| self.event_exists(*flag))
    }

    /// The handles that keep our flags set, for as long as any process has them open.
    pub fn into_handles(self) -> Vec<OwnedHandle> {
        let events = self.held_events.into_inner().unwrap_or_else(PoisonError::into_inner);
        events.into_values().collect()
    }

    /// Creates the event with this number, or opens it if it exists.
    fn create_event(&self, number: u64) -> io::Result<Event> {
        let name = self.event_name(number);
        // SAFETY: the name ends in a zero.
        let handle = unsafe { CreateEventW(std::ptr::null(), 0, 0, name.as_ptr()) };
        // The call succeeds either way, and only the last error says whether the event existed.
        let is_new = !has_code(&io::Error::last_os_error(), ERROR_ALREADY_EXISTS);
        Ok(Event { handle: checked_handle(handle)?, is_new })
    }

    fn event_exists(&self, number: u64) -> bool {
        let name = self.event_name(number);
        // SAFETY: the name ends in a zero.
        let handle = unsafe { OpenEventW(SYNCHRONIZATION_SYNCHRONIZE, 0, name.as_ptr()) };
        match checked_handle(handle) {
            Ok(_) => true,
            // Another user's event exists too, although we may not open it.
            Err(error) => error.kind() != io::ErrorKind::NotFound,
        }
    }

    fn event_name(&self, number: u64) -> Vec<u16> {
        let (volume, file_number) = self.id;
        wide(format!(r"Global\opencode-janitor-{volume:x}-{file_number:x}-{number}"))
    }

    fn held_events(&self) -> MutexGuard<'_, BTreeMap<u64, OwnedHandle>> {
        self.held_events.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
