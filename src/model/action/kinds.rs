//! The kinds of action and of outcome, under the names that JSON and the journal have for them.
//!
//! A journal may come from a later release, so each has a variant for a name that this one does not know.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The variants are in the order of their names, which is the order in which the journal lists them.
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
    /// The journal has this until the action's second line is written.
    Started,
    Done,
    Deferred,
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
    /// The journal shows it as interrupted, and a janitor holds the home's lock. This is never stored.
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
