//! The kinds of action and of outcome, under the names that JSON and the journal have for them.
//!
//! A journal may come from a later release, so each has a variant for a name that this one does not know.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What an action does.
///
/// The journal lists the kinds in the order of the variants, so keep them sorted by their names in JSON. That is why
/// `Checkpoint` stands where `fold-wal` belongs.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ActionKind {
    Backup,
    BlockEvents,
    /// Stands for all work on a database that was left alone.
    CleanDatabase,
    CompressLog,
    CompressTranscript,
    DeleteSession,
    DisableSnapshots,
    DisarmUndo,
    DropImported,
    EnableSnapshots,
    Erase,
    ExpireArchive,
    ExpireStore,
    #[serde(rename = "fold-wal")]
    Checkpoint,
    PruneEvents,
    PurgeStore,
    RearmUndo,
    Relocate,
    Remove,
    RemoveMedia,
    RemoveOrphanEvents,
    RemoveStore,
    Repair,
    RestoreBackup,
    RestoreMedia,
    RestoreProject,
    RestoreSession,
    RotateLog,
    Shrink,
    StripAttachments,
    StripDiffs,
    TrimSession,
    UnblockEvents,
    #[serde(untagged)]
    Unknown(String),
}

/// What became of one action.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OutcomeKind {
    Planned,
    /// The journal gets a line before an action and another after it. This is the outcome in the first.
    Started,
    Done,
    /// The action is left for a later pass, usually because the agent is running.
    Deferred,
    /// What the plan relied on was no longer true when the action was due.
    Skipped,
    Failed,
    #[serde(untagged)]
    Unknown(String),
}

/// What became of a whole run, from the best to the worst.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RunOutcome {
    #[default]
    Done,
    #[serde(rename = "partly done")]
    PartlyDone,
    Failed,
    Interrupted,
    /// A run that has not ended yet looks interrupted in the journal, so `history` shows the newest run as this while
    /// a janitor holds the home's lock. This is never stored.
    Running,
    #[serde(untagged)]
    Unknown(String),
}

impl fmt::Display for ActionKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for RunOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn a_name_from_a_later_release_is_kept_as_it_is() {
        let stored = r#"{"fold-wal":"partly done","teleport":"vanished"}"#;
        let read: BTreeMap<ActionKind, RunOutcome> = serde_json::from_str(stored).unwrap();
        assert_eq!(read[&ActionKind::Checkpoint], RunOutcome::PartlyDone);
        assert_eq!(read[&ActionKind::Unknown("teleport".into())].to_string(), "vanished");
        assert_eq!(serde_json::to_string(&read).unwrap(), stored);
    }
}
