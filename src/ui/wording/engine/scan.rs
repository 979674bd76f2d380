//! What `scan` says about the space that a pass leaves, and about the options that would take more.

use crate::engine::facts::{Offered, PartLeftAlone, ScanFact};
use crate::model::{Fact, Phrase, Text};
use crate::ui::wording::{phrase, text};

impl Fact for ScanFact {
    fn text(&self) -> Text {
        match self {
            Self::NoContentRuleOffered { agent, doubt } => {
                text!("scan-no-content-rule-offered", agent, doubt).hint_of(doubt)
            }
            Self::NotKnownToBeSafe => text!("scan-not-known-to-be-safe"),
            Self::MuchInCaches { agent, bytes } => text!("scan-much-in-caches", agent, bytes),
            Self::MuchIsLeftAlone { agent, left_alone, total, largest } => text!(
                "scan-much-is-left-alone",
                left_alone,
                agent,
                total,
                parts = Phrase::join(largest.iter().map(part_with_reason), "; ")
            ),
            Self::TempFolderUnseen { agent, contents } => text!("scan-temp-folder-unseen", agent, contents),
        }
    }
}

fn part_with_reason(part: &PartLeftAlone) -> Phrase {
    phrase!("scan-part-with-reason", name = part.name, size = part.bytes, reason = part.reason)
}

impl Fact for Offered {
    fn text(&self) -> Text {
        match *self {
            Self::Caches => text!("scan-caches"),
            Self::Media => text!("scan-media"),
            Self::QuietSnapshots => text!("scan-quiet-snapshots"),
            Self::AllSnapshots => text!("scan-all-snapshots"),
            Self::OldCopies => text!("scan-old-copies"),
            Self::CompactedHistory => text!("scan-compacted-history"),
            Self::LargePatches => text!("scan-large-patches"),
            Self::OldSubagents => text!("scan-old-subagents"),
            Self::SessionsQuietFor { days } => text!("scan-sessions-quiet-for", days = days.unsigned_abs()),
            Self::PassOver(agent) => text!("scan-pass-over", agent),
            Self::CachesOf { agent, on_top_of_pass } => text!("scan-caches-of", agent, on_top_of_pass),
            Self::MediaOf { agent, on_top_of_pass } => text!("scan-media-of", agent, on_top_of_pass),
        }
    }
}

/// JSON has the words.
impl serde::Serialize for Offered {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text().message)
    }
}
