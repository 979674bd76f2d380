//! The words for what all agents share, and for Antigravity, the editors and the desktop apps.

use crate::agents::facts::{AgentFact, AntigravityFact, EditorFact, MediaFact};
use crate::model::units::Size;
use crate::model::{Fact, Text};

impl Fact for AgentFact {
    fn text(&self) -> Text {
        match self {
            Self::HasStarted(agent) => Text::new(format!("{} has started", agent.title)),
            Self::WouldNearlyFillDisk { bytes } => {
                Text::new(format!("up to {} would nearly fill the disk", Size(*bytes)))
            }
            Self::NotAKnownLog => Text::new("is not a log that this release knows"),
            Self::AllLeftoversStay { kind } => Text::new(format!("every {kind} stays")),
            Self::SupersededRelease => Text::new("release that is neither current nor running"),
        }
    }
}

impl Fact for AntigravityFact {
    fn text(&self) -> Text {
        match self {
            Self::BrowserRecording => Text::new("browser recording"),
            Self::TemporaryImage => Text::new("temporary image"),

            // These follow the path of a folder.
            Self::FormatNotPublished => Text::new("has no published format"),
            Self::HoldsPlansAndTranscripts => Text::new("holds plans and transcripts"),
            Self::IsDefaultWorkingFolder => Text::new("is the working folder where no workspace is set"),
            Self::HoldsResumeState => Text::new("holds what resume starts from"),
        }
    }
}

impl Fact for EditorFact {
    fn text(&self) -> Text {
        match self {
            Self::EditorCache => Text::new("editor cache"),
            Self::DesktopAppCache => Text::new("cache of the desktop app"),
            Self::DesktopAppCrashDump => Text::new("crash dump of the desktop app"),

            // This follows the path of a folder.
            Self::MayHoldUserData => Text::new("may hold chats, drafts, logins or settings"),
        }
    }
}

impl Fact for MediaFact {
    fn text(&self) -> Text {
        match self {
            Self::ChangedSinceSurvey => Text::new("it has changed since the survey"),
            Self::StillBeingWritten => Text::new("it is still being written"),
            Self::ChangedWhileArchiving => Text::new("it changed while it was being archived"),
            Self::UnknownOrigin { folder, agent } => {
                Text::new(format!("it came from {folder}, which is no folder of {} here", agent.title))
                    .hint("if that is the agent's temp folder, name it with --tmp-dir")
            }
        }
    }
}
