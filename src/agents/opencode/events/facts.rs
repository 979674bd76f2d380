//! What the work on the event log has to tell the user. The words are in `ui/wording/opencode_events.rs`.

use std::collections::BTreeSet;

#[derive(Debug)]
pub enum EventsFact {
    /// `database` is the path as reports show it.
    HeldBack {
        database: String,
        sessions: BTreeSet<String>,
    },
    HarmedSinceSurvey {
        sessions: BTreeSet<String>,
    },
    LogHasChangedShape,
    SyncIsInUse,
}
