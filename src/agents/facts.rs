//! What the files directly in this folder report. The words are in `ui/wording/agents.rs`.
//!
//! The facts of the private subfolders are exported here too, so that `ui/wording/` can name them.

use std::path::PathBuf;

use crate::model::{AgentId, Reason, Remark};

pub use super::claude::facts::ClaudeFact;
pub use super::codex::facts::{CodexFact, HeadFlaw};
pub use super::jsonl::facts::{JsonlFact, LineFlaw, Mismatch};

/// What can be reported about any agent.
#[derive(Debug)]
pub enum AgentFact {
    /// The agent is running now, although the work was planned for a stopped one.
    HasStarted(AgentId),
    /// Beside a running agent, the work would take disk space that the agent may need.
    WouldNearlyFillDisk { bytes: u64 },
    /// A file in a log folder is left alone, because its name is not that of a log.
    NotAKnownLog,
    /// All leftovers of one kind stay, because it cannot be told which of them are needed.
    AllLeftoversStay { kind: Remark },
    /// A kind of leftover: an installed release that an update has replaced.
    SupersededRelease,
}

/// What is reported about Antigravity's files.
#[derive(Debug)]
pub enum AntigravityFact {
    // The kinds of leftovers.
    BrowserRecording,
    TemporaryImage,

    // Why a folder is left alone.
    FormatNotPublished,
    HoldsPlansAndTranscripts,
    IsDefaultWorkingFolder,
    HoldsResumeState,
}

/// What is reported about the files of editors and of the agents' desktop apps.
#[derive(Debug)]
pub enum EditorFact {
    // The kinds of leftovers.
    EditorCache,
    DesktopAppCache,
    DesktopAppCrashDump,

    // Why a folder is left alone.
    MayHoldUserData,
}

/// Why a recording or an image is not removed, or cannot be restored.
#[derive(Debug)]
pub enum MediaFact {
    ChangedSinceSurvey,
    StillBeingWritten,
    ChangedWhileArchiving,
    /// The archive says that it came from `folder`, and the agent has no such folder in this home.
    UnknownOrigin {
        folder: String,
        agent: AgentId,
    },
}

/// Why a backup is not put back.
#[derive(Debug)]
pub enum BackupFact {
    /// `name` is the backup's file name, which has the label of no database here.
    UnknownDatabase { name: String },
    /// The backup lacks that many of the database's sessions.
    OfAnotherDatabase { lacks: usize, database: PathBuf },
}

/// Whether an agent's reason to wait is that the session was active in the last day. Stopping the agent does not end
/// such a wait.
pub fn ends_after_quiet_day(reason: &Reason) -> bool {
    matches!(reason.fact(), Some(ClaudeFact::ActiveInLastDay))
        || matches!(reason.fact(), Some(CodexFact::ActiveInLastDayOnUntrustedMount))
}
