//! The words for what all agents share, and for Antigravity, the editors and the desktop apps.

use super::text;
use crate::agents::facts::{AgentFact, AntigravityFact, EditorFact, MediaFact};
use crate::model::units::Size;
use crate::model::{Fact, Text};

impl Fact for AgentFact {
    fn text(&self) -> Text {
        match self {
            Self::HasStarted(agent) => text!("agents-has-started", agent),
            Self::WouldNearlyFillDisk { bytes } => text!("agents-would-nearly-fill-disk", size = Size(*bytes)),
            Self::NotAKnownLog => text!("agents-not-aknown-log"),
            Self::AllLeftoversStay { kind } => text!("agents-all-leftovers-stay", kind),
            Self::SupersededRelease => text!("agents-superseded-release"),
        }
    }
}

impl Fact for AntigravityFact {
    fn text(&self) -> Text {
        match self {
            Self::BrowserRecording => text!("agents-browser-recording"),
            Self::TemporaryImage => text!("agents-temporary-image"),

            Self::FormatNotPublished => text!("agents-format-not-published"),
            Self::HoldsPlansAndTranscripts => text!("agents-holds-plans-and-transcripts"),
            Self::IsDefaultWorkingFolder => text!("agents-is-default-working-folder"),
            Self::HoldsResumeState => text!("agents-holds-resume-state"),
        }
    }
}

impl Fact for EditorFact {
    fn text(&self) -> Text {
        match self {
            Self::EditorCache => text!("agents-editor-cache"),
            Self::DesktopAppCache => text!("agents-desktop-app-cache"),
            Self::DesktopAppCrashDump => text!("agents-desktop-app-crash-dump"),

            Self::MayHoldUserData => text!("agents-may-hold-user-data"),
        }
    }
}

impl Fact for MediaFact {
    fn text(&self) -> Text {
        match self {
            Self::ChangedSinceSurvey => text!("agents-changed-since-survey"),
            Self::StillBeingWritten => text!("agents-still-being-written"),
            Self::ChangedWhileArchiving => text!("agents-changed-while-archiving"),
            Self::UnknownOrigin { folder, agent } => text!("agents-unknown-origin", folder, agent),
        }
    }
}
