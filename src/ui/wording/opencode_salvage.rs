//! The words for what the salvage of an OpenCode database, or of legacy JSON, could not save.

use super::text;
use crate::agents::opencode::salvage::facts::SalvageFact;
use crate::model::{Fact, Text};

impl Fact for SalvageFact {
    fn text(&self) -> Text {
        match self {
            Self::NoKnownTables => text!("opencode-salvage-no-known-tables"),
            Self::EventsMayBeLost => text!("opencode-salvage-events-may-be-lost"),
            Self::WalWasMended { frames } => text!("opencode-salvage-wal-was-mended", frames),
            Self::WalHasLostFrames { frames } => text!("opencode-salvage-wal-has-lost-frames", frames),
            Self::WalDoesNotFit => text!("opencode-salvage-wal-does-not-fit"),
            Self::RowsDifferedFromEvents { rows } => text!("opencode-salvage-rows-differed-from-events", rows),
            Self::DefinitionsWereBorrowed { tables } => {
                text!("opencode-salvage-definitions-were-borrowed", tables = tables.join(", "))
            }
            Self::DefinitionIsDamaged { table } => text!("opencode-salvage-definition-is-damaged", table),
            Self::RowsAreUnconfirmed { rows } => text!("opencode-salvage-rows-are-unconfirmed", rows),
            Self::RowsFitSeveralTables { rows } => text!("opencode-salvage-rows-fit-several-tables", rows),
            Self::MigrationsAreDamaged => text!("opencode-salvage-migrations-are-damaged"),
            Self::TriggerOrViewIsDamaged { name } => text!("opencode-salvage-trigger-or-view-is-damaged", name),
            Self::LegacyFilesAreUnreadable { files } => text!("opencode-salvage-legacy-files-are-unreadable", files),
        }
    }
}
