//! What is reported about taking content out of a session. The words are in `ui/wording/opencode_removal.rs`.

/// Why a planned change to a session is not made: the session is no longer as the survey saw it.
#[derive(Debug)]
pub enum ChangeSinceSurvey {
    /// The events that were to go as orphans have a session again.
    SessionIsBack,
    SessionIsGone,
    SessionWasUsed,
    NewSubagent,
}

/// Why the old copy of a session may be the only one of some of its content.
#[derive(Clone, Debug)]
pub enum ImportDoubt {
    NotImported,
    PartsWithoutMessage,
    /// The 2.x tables lack something that the 1.x rows of this message have.
    NewTablesLackContent {
        message_id: String,
    },
    /// The database lacks something that the legacy JSON files of this message have.
    DatabaseLacksContent {
        message_id: String,
    },
}
