//! The words for a home that is over its budget, and for what keeps it there.

use super::{phrase, text};
use crate::engine::budget::Part;
use crate::engine::budget::facts::BudgetFact;
use crate::model::text::clipped;
use crate::model::{Fact, Phrase, Text};
use crate::plan::facts::{KeptSession, KeptSessions};

const TITLE_COLUMNS: usize = 40;

impl Fact for BudgetFact {
    fn text(&self) -> Text {
        match self {
            Self::Exceeded { total, budget, largest } => {
                let parts =
                    largest.iter().map(|(part, size)| phrase!("budget-part-size", part = part.text().message, size));
                text!("budget-exceeded", total, budget, parts = Phrase::join(parts, ", "))
            }
            Self::NotOurs { size, largest } => {
                let paths: Vec<String> = largest.iter().map(|(path, size)| format!("{path} ({size})")).collect();
                text!("budget-not-ours", size, paths = paths.join(", "))
            }
            Self::ArchiveWillShrink { archive, limit } => text!("budget-archive-will-shrink", archive, limit),
            Self::EarlierArchive { folder, size, archive } => text!("budget-earlier-archive", folder, size, archive),
            Self::OutOfReach { fixed, budget } => text!("budget-out-of-reach", fixed, budget),
        }
    }
}

impl Fact for Part {
    fn text(&self) -> Text {
        match self {
            Self::Database => text!("budget-part-database"),
            Self::Archive => text!("budget-part-archive"),
            Self::Snapshots => text!("budget-part-snapshots"),
            Self::Logs => text!("budget-part-logs"),
            Self::Output => text!("budget-part-output"),
            Self::Caches => text!("budget-part-caches"),
            Self::Other => text!("budget-part-other"),
        }
    }
}

impl Fact for KeptSessions {
    fn text(&self) -> Text {
        let lines = self.largest.iter().map(|kept| with_size_and_reason(kept).map(|line| format!("\n  {line}")));
        let sessions = Phrase::join(lines, "");
        text!("budget-kept-sessions", count = self.count, sessions)
    }
}

fn with_size_and_reason(kept: &KeptSession) -> Phrase {
    let title = clipped(&kept.session.title, TITLE_COLUMNS);
    let why = match &kept.protection {
        Some(protection) => protection.text().message,
        None => phrase!("budget-used-today"),
    };
    phrase!("budget-kept-session", title, id = kept.session.id, size = kept.size, why)
}
