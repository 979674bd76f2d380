//! Tells which sessions are open, from the file `sessions/PID.json` that each running Claude Code keeps.
//!
//! These files are evidence, but no proof. A killed process leaves its file behind. A process in another container may
//! have the same pid as a live one, and so remove that one's file.

use std::collections::HashSet;
use std::io::Read;

use anyhow::{Context, Result};

use crate::agents::jsonl::count;
use crate::model::units::{self, Age, DAY};
use crate::model::{Failure, Item, Place, SessionInfo, if_found};
use crate::sys;
use crate::transcript::json::{Index, Json};

/// An entry of this age only counts if its process is seen running. Containers are often killed, and the entries that
/// they leave must not protect a session for ever.
const ABANDONED: Age = Age(7 * DAY);
/// The most that is read of one entry.
const ENTRY_BYTES: u64 = 64 * 1024;

/// The sessions of the Claude Code processes that may be running.
#[derive(Default)]
pub struct Registry {
    open_sessions: HashSet<String>,
    /// Whether an entry does not say which session it is for. Any session may then be open.
    has_unknown_session: bool,
}

/// The entry of a process that may still be running.
struct LiveEntry {
    session_id: Option<String>,
}

impl Registry {
    /// `claude` is Claude Code's main folder.
    pub fn read(claude: &Place) -> Result<Self> {
        let mut registry = Self::default();
        for file in claude.join("sessions").files(|name| name.ends_with(".json"))? {
            let Some(entry) = read_live_entry(&file)? else { continue };
            if let Some(id) = entry.session_id {
                registry.open_sessions.insert(id);
            } else {
                registry.has_unknown_session = true;
            }
        }
        Ok(registry)
    }

    /// Whether there is no sign of a running Claude Code.
    pub fn is_empty(&self) -> bool {
        self.open_sessions.is_empty() && !self.has_unknown_session
    }

    /// Whether a process may write to the session. A subagent is in use while its parent is open, because the parent
    /// can continue it.
    pub fn may_be_using(&self, session: &SessionInfo) -> bool {
        self.may_have_open(session.parent.as_ref().unwrap_or(&session.id))
    }

    pub fn may_have_open(&self, session_id: &str) -> bool {
        self.has_unknown_session || self.open_sessions.contains(session_id)
    }
}

/// Whether `folder` holds an entry, like those in `sessions/`, of a process that may still be running.
pub fn has_live_entry(folder: &Place) -> Result<bool> {
    for file in folder.files(|_| true)? {
        if read_live_entry(&file)?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Returns `None` if the file has vanished or its process is gone.
fn read_live_entry(entry: &Item) -> Result<Option<LiveEntry>> {
    let mut text = Vec::new();
    let read = entry.place.open().and_then(|file| file.take(ENTRY_BYTES).read_to_end(&mut text));
    let length = if_found(read).with_context(|| Failure::to_read(&entry.place))?;
    if length.is_none() {
        return Ok(None);
    }

    // An entry that cannot be parsed is treated as one without fields.
    let mut index = Index::default();
    let process = index.parse(&text).unwrap_or_default();
    if ABANDONED.has_passed(entry.stat.modified, units::now()) && !is_seen_running(process) {
        return Ok(None);
    }
    Ok(Some(LiveEntry { session_id: process.get("sessionId").string() }))
}

/// Whether a process in our own pid namespace has the entry's pid and, where the system tells it, its start time.
fn is_seen_running(process: Json) -> bool {
    let pid = count(process.get("pid"));
    sys::process::may_be_running(pid, |start_time| process.get("procStart").is(start_time))
}
