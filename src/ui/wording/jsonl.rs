//! The words for sessions that are kept in files of JSON lines, whichever agent they belong to.

use std::fmt;

use super::{phrase, text};
use crate::agents::facts::{JsonlFact, LineFlaw, Mismatch};
use crate::model::text::clipped;
use crate::model::units::Size;
use crate::model::{Fact, Text};

/// How much of a session's title a notice repeats.
const TITLE_COLUMNS: usize = 40;

impl Fact for JsonlFact {
    fn text(&self) -> Text {
        match self {
            Self::CompressingTranscripts => text!("jsonl-compressing-transcripts"),
            Self::Restoring => text!("jsonl-restoring"),

            Self::TranscriptHasFlaw => text!("jsonl-transcript-has-flaw"),
            Self::FlawInFile { file, flaw } => text!("jsonl-flaw-in-file", file, flaw),
            Self::SessionSkipped { id, title, flaw } => {
                text!("jsonl-session-skipped", id, title = clipped(title, TITLE_COLUMNS), flaw)
            }
            Self::SessionNotTrimmed { id, title, obstacle } => {
                text!("jsonl-session-not-trimmed", id, title = clipped(title, TITLE_COLUMNS), obstacle)
            }
            Self::ArchivedPartMissing { cause } => text!("jsonl-archived-part-missing", cause),
            Self::NoImport { agent } => text!("jsonl-no-import", agent),

            Self::UsedSinceSurvey => text!("jsonl-used-since-survey"),
            Self::NothingToTrim => text!("jsonl-nothing-to-trim"),
            Self::BeingWritten => text!("jsonl-being-written"),
            Self::TrimFailed { transcript } => text!("jsonl-trim-failed", transcript),
            Self::CompressionFailed { transcript } => text!("jsonl-compression-failed", transcript),

            Self::FileOutsideSessions { file } => text!("jsonl-file-outside-sessions", file),
            Self::CannotRestore { mismatch, session, agent } => {
                mismatch.text().hint(phrase!("jsonl-read-the-archive", session, agent))
            }
        }
    }
}

impl Fact for Mismatch {
    fn text(&self) -> Text {
        match self {
            Self::RestIsGone { file } => text!("jsonl-rest-is-gone", file),
            Self::RewrittenSinceTrim { transcript } => text!("jsonl-rewritten-since-trim", transcript),
            Self::NameIsTaken { transcript } => text!("jsonl-name-is-taken", transcript),
        }
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text().message.fmt(f)
    }
}

impl Fact for LineFlaw {
    fn text(&self) -> Text {
        match self {
            Self::NotAnObject { line } => text!("jsonl-not-an-object", line = line.to_string()),
            Self::TooLong { line, limit } => text!("jsonl-too-long", line = line.to_string(), limit = Size(*limit)),
        }
    }
}
