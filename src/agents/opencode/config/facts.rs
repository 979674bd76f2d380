//! What is reported about OpenCode's config and its setting for snapshots. `ui/wording/` has the words.

use std::path::PathBuf;

use super::Switch;
use crate::model::{AgentId, Problem};

/// A `setting` is the key and the value as the user wrote them. `wanted` is what the user has asked us to set.
#[derive(Debug)]
pub enum ConfigFact {
    /// The file or the variable `source` outranks the global config, and has the opposite of what is wanted.
    Overridden {
        source: String,
        setting: String,
    },
    /// The user has turned snapshots on in the global config, so we do not turn them off.
    SettingRespected {
        file: String,
        setting: String,
    },
    /// The data is mounted without the config folder.
    FolderNotShared {
        agent: AgentId,
        wanted: Switch,
    },
    /// A file of the global config cannot be read or parsed.
    Unreadable {
        file: PathBuf,
        wanted: Switch,
        cause: Problem,
    },
    Unwritable {
        file: PathBuf,
        wanted: Switch,
        cause: Problem,
    },
    /// The file has a zero byte, as text in UTF-16 does.
    NotUtf8,
    /// The file got a setting for snapshots between the survey and the edit.
    SetSinceSurvey,
    /// The survey has given up the edit that would have turned snapshots off.
    SnapshotsStayOn {
        cause: Problem,
    },
    /// The edit was planned, but a Redo may need snapshots by now.
    RedoIsInTheWay {
        cause: Problem,
    },
    /// A session has undone turns, and its Redo would fail without snapshots.
    PendingRedo {
        session: String,
    },
    /// A database cannot be read, so it is not known whether it has such a session.
    PendingRedoUnknown {
        database: String,
        cause: Problem,
    },
}
