//! `sessions/PID.json`, which a running Claude Code keeps for its session.
//!
//! It is evidence and no proof. A killed process leaves its file, and one in another container can remove that of
//! a live one, since both may have the same pid.

use std::collections::HashSet;
use std::io::Read;

use anyhow::{Context, Result};

use crate::agents::jsonl::count;
use crate::model::units::{self, Age, DAY};
use crate::model::{Item, Place, SessionInfo, if_found};
use crate::transcript::json::{Index, Json};

/// Containers are often killed, and what they leave must not hold a session for good.
const ABANDONED: Age = Age(7 * DAY);
const ENTRY_BYTES: u64 = 64 * 1024;

/// `None` stands for an entry that does not say which session it is for, and so may be for any.
pub struct Registry(HashSet<Option<String>>);

impl Registry {
    pub fn read(claude: &Place) -> Result<Self> {
        let entries = claude.join("sessions").files(|name| name.ends_with(".json"))?;
        entries.iter().filter_map(|entry| session_if_live(entry).transpose()).collect::<Result<_>>().map(Self)
    }

    /// Whether a process that may still run has left such a file in `folder`.
    pub fn has_user(folder: &Place) -> Result<bool> {
        for entry in folder.files(|_| true)? {
            if session_if_live(&entry)?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A session that is open can go on with its subagents.
    pub fn lists(&self, session: &SessionInfo) -> bool {
        self.names(session.parent.as_ref().unwrap_or(&session.id))
    }

    pub fn names(&self, session: &str) -> bool {
        self.0.contains(&None) || self.0.contains(&Some(session.into()))
    }
}

/// The session that the entry names, unless its process is gone.
fn session_if_live(entry: &Item) -> Result<Option<Option<String>>> {
    let (place, mut text) = (&entry.place, Vec::new());
    let read = place.open().and_then(|file| file.take(ENTRY_BYTES).read_to_end(&mut text));
    if if_found(read).with_context(|| format!("cannot read {place}"))?.is_none() {
        return Ok(None);
    }
    let mut index = Index::default();
    let process = index.parse(&text).unwrap_or_default();
    let is_live = !ABANDONED.has_passed(entry.stat.modified, units::now()) || is_seen_running(process);
    Ok(is_live.then(|| process.get("sessionId").string()))
}

/// Whether a process in our own pid namespace has that pid and, where the system tells it, that start time.
fn is_seen_running(process: Json) -> bool {
    crate::sys::process::may_be_running(count(process.get("pid")), |start| process.get("procStart").is(start))
}
