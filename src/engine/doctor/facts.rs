//! What the checks of a WAL and of a finished repair have to tell. The words are in `ui/wording/engine/doctor.rs`.

use std::path::PathBuf;

use crate::model::Problem;

#[derive(Debug)]
pub enum DamageFact {
    WalHasLostItsEnd { database: PathBuf },
    SavedBeforeStart { database: PathBuf, saved: PathBuf },
    NotSavedBeforeStart { database: PathBuf },
    RepairDoesNotReadBack { database: PathBuf, saved: PathBuf, cause: Problem },
    RepairIsInUseAlready { database: PathBuf },
}
