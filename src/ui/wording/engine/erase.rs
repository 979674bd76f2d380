//! What `erase` says besides its report.

use crate::engine::erase::facts::EraseFact;
use crate::model::{Fact, Text};
use crate::ui::wording::text;

impl Fact for EraseFact {
    fn text(&self) -> Text {
        match self {
            Self::TextIsUnknown { session } => text!("erase-text-is-unknown", session),
            Self::TextIsIncomplete { session } => text!("erase-text-is-incomplete", session),
            Self::OthersAreUnknown { cause } => text!("erase-others-are-unknown", cause = cause.message),
            Self::TextIsTooLong => text!("erase-text-is-too-long"),
            Self::ArchiveWaits => text!("erase-archive-waits"),
            Self::StillInArchive => text!("erase-still-in-archive"),
        }
    }
}
