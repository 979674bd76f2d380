//! What `doctor` and `relocate` report about OpenCode's data. The words are in `ui/wording/opencode_doctor.rs`.

use std::path::PathBuf;

use crate::model::Problem;
use crate::model::units::Size;

/// A `database` field, and any other path that is held as a string, has the path as reports show it.
#[derive(Debug)]
pub enum DoctorFact {
    // The state of a database as a whole.
    FileIsEmpty,
    Damaged {
        database: String,
        sessions: usize,
        /// Whether rows may be lost whose session is not known.
        may_touch_more: bool,
    },
    DamagedToUnknownExtent {
        database: String,
        cause: Problem,
    },
    /// A file that only looks like one of the agent's databases is damaged.
    LookalikeIsDamaged {
        database: String,
        named_by: DatabaseOption,
    },
    ReadPastCorruption {
        database: String,
    },

    // Findings about rows.
    UnparsableValues {
        database: String,
        values: usize,
    },
    OverwrittenRows {
        database: String,
        sessions: usize,
    },
    SessionsOnlyInEventLog {
        database: String,
        sessions: usize,
    },
    MessagesOnlyInEventLog {
        database: String,
        sessions: usize,
    },
    SessionsOnlyInOldTables {
        database: String,
        sessions: usize,
    },
    SessionsOnlyInLegacyJson {
        sessions: usize,
    },
    GiantRows {
        database: String,
        sessions: usize,
        over: Size,
        content: GiantContent,
        /// Whether OpenCode 2 has yet to finish its import of the 1.x tables.
        is_importing: bool,
    },

    // Findings about what OpenCode does when it starts.
    MigrationIsNotListed {
        database: String,
        migration: &'static str,
    },
    ImportStandsStill {
        database: String,
        days: u64,
        /// Whether the finding names the session that is to be imported next.
        is_at_session: bool,
    },

    // Findings about folders.
    ProjectHasChanged {
        agent: &'static str,
        sessions: usize,
        folder: String,
    },
    HomeOfOtherMachine {
        sessions: usize,
        old: String,
        new: String,
    },
    PathsOfOtherSystem {
        sessions: usize,
        example: String,
    },
    StaleLock {
        agent: &'static str,
        lock: String,
    },
    ParentOfOtherUser {
        agent: &'static str,
        parent: String,
        folder: String,
        user: u32,
    },
    FolderHasMoved {
        sessions: usize,
        old: String,
        new: String,
    },
    UnusedWorktree {
        worktree: String,
    },
    WrongOwner {
        agent: &'static str,
        files: usize,
        folder: String,
        user: u32,
        example: String,
        example_owner: u32,
    },

    // What `relocate` says about a move.
    RedoRestoresNoFilesAfterMove {
        session: String,
    },
    UndoLeavesFilesAfterMove,
    /// Stands in the place of a session's title, in the line for a project's own row.
    ProjectInListOfSessions,
}

/// How the user can name a database that the janitor would not find by itself.
#[derive(Debug)]
pub enum DatabaseOption {
    /// In the environment variable of this name.
    Variable(String),
    /// By passing this path to `--db`.
    Flag(PathBuf),
}

/// What makes a row too large for OpenCode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GiantContent {
    Attachments,
    StoredPatches,
    Text,
}
