//! The words for sessions that are kept in files of JSON lines, whichever agent they belong to.

use std::fmt;

use crate::agents::facts::{JsonlFact, LineFlaw, Mismatch};
use crate::model::text::clipped;
use crate::model::units::Size;
use crate::model::{Fact, Text};

/// How much of a session's title a notice repeats.
const TITLE_COLUMNS: usize = 40;

impl Fact for JsonlFact {
    fn text(&self) -> Text {
        match self {
            Self::CompressingTranscripts => Text::new("compressing transcripts"),
            Self::Restoring => Text::new("restoring"),

            Self::TranscriptHasFlaw => Text::new("its transcript has a broken or unknown shape"),
            Self::FlawInFile { file, flaw } => Text::new(format!("in {file}, {flaw}")),
            Self::SessionSkipped { id, title, flaw } => {
                Text::new(format!("{id} ({}) is skipped: {flaw}", clipped(title, TITLE_COLUMNS)))
            }
            Self::SessionNotTrimmed { id, title, obstacle } => {
                Text::new(format!("{id} ({}) is not trimmed: {obstacle}", clipped(title, TITLE_COLUMNS)))
            }
            Self::ArchivedPartMissing { cause } => Text::new(format!("some of it is missing: {cause}")),
            Self::NoImport { agent } => {
                Text::new(format!("{} has no import to write a file for", agent.title)).hint("add --format markdown")
            }

            Self::UsedSinceSurvey => Text::new("it has been used since the survey"),
            Self::NothingToTrim => Text::new("there is nothing to trim"),
            Self::BeingWritten => Text::new("it is being written to"),
            Self::TrimFailed { transcript } => Text::new(format!("cannot trim {transcript}, so it stays as it is")),
            Self::CompressionFailed { transcript } => Text::new(format!("cannot compress {transcript}, so it stays")),

            Self::FileOutsideSessions { file } => {
                Text::new(format!("the archive names a file that is no part of a session: {file}"))
            }
            Self::CannotRestore { mismatch, session, agent } => Text::new(mismatch.to_string())
                .hint(format!("`show {session} --agent {agent} --dump --all` reads what the archive has")),
        }
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RestIsGone { file } => write!(f, "the rest of the session, {file}, is gone"),
            Self::RewrittenSinceTrim { transcript } => write!(f, "{transcript} has been rewritten since the trim"),
            Self::NameIsTaken { transcript } => write!(f, "another {transcript} has taken its place"),
        }
    }
}

impl Fact for LineFlaw {
    fn text(&self) -> Text {
        match self {
            Self::NotAnObject { line } => Text::new(format!("line {line} is not a JSON object")),
            Self::TooLong { line, limit } => {
                Text::new(format!("line {line} is over {} even without its long texts", Size(*limit)))
            }
        }
    }
}
