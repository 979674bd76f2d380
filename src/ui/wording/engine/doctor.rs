//! What is said about a damaged WAL, and about a repair that could not be verified.

use crate::engine::doctor::facts::DamageFact;
use crate::model::text::shell_word;
use crate::model::{Fact, Text};
use crate::ui::wording::text;

impl Fact for DamageFact {
    fn text(&self) -> Text {
        match self {
            Self::WalHasLostItsEnd { database } => text!("damage-wal-has-lost-its-end", database),
            Self::SavedBeforeStart { database, saved } => {
                let argument = shell_word(&saved.to_string_lossy());
                text!("damage-saved-before-start", database, saved, argument)
            }
            Self::NotSavedBeforeStart { database } => text!("damage-not-saved-before-start", database),
            Self::RepairDoesNotReadBack { database, saved, cause } => {
                text!("damage-repair-does-not-read-back", database, saved, cause)
            }
            Self::RepairIsInUseAlready { database } => text!("damage-repair-is-in-use-already", database),
        }
    }
}
