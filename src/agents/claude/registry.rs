//! `sessions/PID.json`, which a running Claude Code keeps for its session.
//!
//! It is evidence and no proof. A killed process leaves its file, and one in another container can remove that of
//! a live one, since both may have the same pid.

use std::collections::HashSet;
use std::io::Read;

use anyhow::{Context, Result};

use crate::error::if_found;
use crate::fs::Place;
use crate::survey::SessionInfo;
use crate::transcript::json::Index;
use crate::units::{self, Age, DAY};

/// Containers are often killed, and what they leave must not hold a session for good.
const ABANDONED: Age = Age(7 * DAY);
const ENTRY_BYTES: u64 = 64 * 1024;

pub struct Registry(HashSet<String>);

impl Registry {
    pub fn read(claude: &Place) -> Result<Self> {
        let mut sessions = HashSet::new();
        for entry in claude.join("sessions").files(|name| name.ends_with(".json"))? {
            let (place, mut text) = (&entry.place, Vec::new());
            let read = place.open().and_then(|file| file.take(ENTRY_BYTES).read_to_end(&mut text));
            if_found(read).with_context(|| format!("cannot read {place}"))?;
            if !ABANDONED.has_passed(entry.stat.modified, units::now()) {
                sessions.extend(Index::default().parse(&text).ok().and_then(|entry| entry.get("sessionId").string()));
            }
        }
        Ok(Self(sessions))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A session that is open can go on with its subagents.
    pub fn lists(&self, session: &SessionInfo) -> bool {
        self.0.contains(session.parent.as_ref().unwrap_or(&session.id))
    }
}
