//! The words for what the salvage of an OpenCode database, or of legacy JSON, could not save.

use crate::agents::opencode::salvage::facts::SalvageFact;
use crate::model::text::counted;
use crate::model::{Fact, Text};

impl Fact for SalvageFact {
    fn text(&self) -> Text {
        match self {
            Self::NoKnownTables => Text::new("nothing in it can be read as OpenCode's tables").hint(
                "`restore --backup` puts a backup in its place; OpenCode starts afresh if you move it and its -wal away",
            ),
            Self::EventsMayBeLost => Text::new("some of the event log may be lost; only workspace sync reads it"),
            Self::WalWasMended { frames } => {
                Text::new(format!("{} of the WAL could be put right by the checksums", counted(*frames, "damaged frame")))
            }
            Self::WalHasLostFrames { frames } => Text::new(format!(
                "{} of the WAL cannot be read or verified, so recent changes may be missing or wrong, and what was \
                 deleted recently may be back",
                counted(*frames, "frame")
            )),
            Self::WalDoesNotFit => Text::new(
                "the WAL was cut off, or is from another time than the file, so the rows of both are kept; changes \
                 that neither has are missing, and what was deleted in only one of them is back",
            ),
            Self::RowsDifferedFromEvents { rows } => {
                let rows = counted(*rows, "row");
                Text::new(format!(
                    "the event log had other text for {rows}; only text that was plainly damaged was replaced, and \
                     the saved file has both"
                ))
            }
            Self::DefinitionsWereBorrowed { tables } => {
                let tables = tables.join(", ");
                Text::new(format!(
                    "the definitions of these tables were lost, and are those of the closest known release: {tables}"
                ))
            }
            Self::DefinitionIsDamaged { table } => Text::new(format!(
                "the definition of the table {table} is damaged, so only the saved file has its rows"
            )),
            Self::RowsAreUnconfirmed { rows } => {
                let rows = counted(*rows, "row");
                Text::new(format!("{rows} came from pages that no index vouches for, and may have been deleted before"))
            }
            Self::RowsFitSeveralTables { rows } => {
                Text::new(format!("{} can be read but fit several tables, and are left out", counted(*rows, "row")))
            }
            Self::MigrationsAreDamaged => Text::new(
                "the list of OpenCode's migrations is damaged, so it may not start; `export` still reads the sessions",
            ),
            Self::TriggerOrViewIsDamaged { name } => {
                Text::new(format!("the trigger or view {name} is damaged, and is left out"))
            }
            Self::LegacyFilesAreUnreadable { files } => {
                Text::new(format!("{} of its legacy JSON cannot be read", counted(*files, "file")))
            }
        }
    }
}
