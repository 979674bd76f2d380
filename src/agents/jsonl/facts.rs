//! What is reported about sessions that are kept in JSON lines. The words are in `ui/wording/jsonl.rs`.

use crate::model::{AgentId, Place, Problem, Reason, Remark};

/// What can be reported about the sessions of any agent that keeps JSON lines.
#[derive(Debug)]
pub enum JsonlFact {
    // The labels of progress bars.
    CompressingTranscripts,
    Restoring,

    // What the survey and the readers find.
    /// Why a session with a flaw is kept.
    TranscriptHasFlaw,
    FlawInFile {
        file: String,
        flaw: Reason,
    },
    SessionSkipped {
        id: String,
        title: String,
        flaw: Reason,
    },
    SessionNotTrimmed {
        id: String,
        title: String,
        obstacle: Remark,
    },
    /// A conversation is shown without a part that could not be read from the archive.
    ArchivedPartMissing {
        cause: Problem,
    },
    /// The agent cannot import sessions, so there is no format to export them in.
    NoImport {
        agent: AgentId,
    },

    // Why a change is not made.
    UsedSinceSurvey,
    NothingToTrim,
    BeingWritten,
    TrimFailed {
        transcript: Place,
    },
    CompressionFailed {
        transcript: Place,
    },

    // Why a restore fails.
    FileOutsideSessions {
        file: String,
    },
    CannotRestore {
        mismatch: Mismatch,
        session: String,
        agent: String,
    },
}

/// How the agent's files differ from the state that a removal left them in. Such a removal cannot be undone.
#[derive(Debug)]
pub enum Mismatch {
    /// The transcript that a trim left no longer exists.
    RestIsGone {
        file: String,
    },
    RewrittenSinceTrim {
        transcript: Place,
    },
    /// A transcript with other content has the name of the deleted one.
    NameIsTaken {
        transcript: Place,
    },
}

impl std::error::Error for Mismatch {}

/// What is wrong with a line of a transcript. Lines are numbered from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineFlaw {
    NotAnObject {
        line: u64,
    },
    /// The line has more than `limit` bytes even after its strings have been shortened.
    TooLong {
        line: u64,
        limit: u64,
    },
}
