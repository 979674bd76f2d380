//! What is reported about an installation and its files. `ui/wording/` has the words.

use std::path::PathBuf;

use crate::model::units::Size;
use crate::model::{AgentId, Place};

#[derive(Debug)]
pub enum InstallFact {
    /// There is no data folder or database at the place where it was looked for.
    NoData {
        looked_in: PathBuf,
        cause: NoDataCause,
    },
    /// The database that an archive entry came from is not here.
    NoDatabaseToRestoreInto {
        source: String,
        agent: AgentId,
    },
    /// A file in the data folder is an OpenCode database that nobody has named. `shown` is its name in reports.
    UnnamedDatabase {
        path: PathBuf,
        shown: String,
        size: Size,
        named_by: NamedBy,
    },
    WalWithoutDatabase {
        wal: Place,
    },
    /// A link or a mount among the legacy JSON files is not entered, so it may have sessions that are not listed.
    SessionsMayBeHidden {
        place: Place,
    },
}

/// The likely reason why no data was found.
#[derive(Debug)]
pub enum NoDataCause {
    /// Another folder was given as the home.
    Mistaken(WrongFolder),
    /// A folder inside the given one is the home.
    HomeIsBelow(Place),
    /// Nothing points to a mistake, so OpenCode may not have been started yet.
    Unknown,
}

/// A folder that users give in place of the home.
#[derive(Clone, Copy, Debug)]
pub enum WrongFolder {
    Data,
    /// `.local/share`
    LocalShare,
    /// `.local`
    Local,
    ConfigOrProject,
}

/// How the user can have another database cleaned.
#[derive(Debug)]
pub enum NamedBy {
    /// `--db`, which is for OpenCode itself.
    Flag,
    /// The environment variable of this name, which is for a fork.
    Variable(String),
}

/// Why it is not known which sessions are pinned.
#[derive(Debug)]
pub enum PinsFact {
    FileUnreadable {
        agent: AgentId,
    },
    /// `--state-dir` names something that is not a folder.
    NamedFolderMissing {
        folder: PathBuf,
        agent: AgentId,
    },
    /// `--state-dir` names a folder that has other things in it, and none of the agent's state.
    NamedFolderIsAnother {
        folder: PathBuf,
        agent: AgentId,
    },
    /// The data is mounted without the state folder. `--state-dir` can name that for OpenCode, but not for a fork.
    StateFolderNotMounted {
        agent: AgentId,
        is_fork: bool,
    },
}

/// What a rule for files removes.
#[derive(Debug)]
pub enum LeftoverKind {
    ToolOutput,
    DownloadCache,
    LeakedLibrary,
    SupersededPackage,
    UnfinishedInstall,
    JavaIndex,
}

/// Why no rule touches a folder.
#[derive(Debug)]
pub enum LeftAlone {
    Worktrees,
    Repositories,
    Tools,
    Settings,
    Packages,
    ExtensionTasks,
}
