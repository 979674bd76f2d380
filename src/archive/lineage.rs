//! Tells which runs this home made itself, and which it inherited from the home that it was moved or cloned from.

use std::collections::HashMap;
use std::path::Path;

use super::journal;
use crate::model::units::{self, Millis};
use crate::sys;

/// How much later than the first run's id the janitor's folder may have been created. That run creates the folder at
/// the latest when its survey is done.
const FIRST_SURVEY_DURATION: Millis = 1000;

/// The runs of this home and of its ancestors, as far as the journal has them.
pub struct Lineage {
    /// The identity of the home that made each run in the journal. Format 1 does not record it.
    home_by_run: HashMap<String, Option<String>>,
    /// The identity of this home.
    identity: Option<String>,
    /// When the janitor's folder was created, if the file system knows.
    folder_created: Option<Millis>,
    is_journal_complete: bool,
}

impl Lineage {
    /// Reads the journal. One that cannot be read counts as having no runs.
    pub fn read(janitor_folder: &Path) -> Self {
        let runs = journal::read(janitor_folder).unwrap_or_default();
        Self {
            home_by_run: runs.into_iter().map(|record| (record.run, record.home)).collect(),
            identity: sys::identity(janitor_folder),
            folder_created: sys::born(janitor_folder),
            is_journal_complete: journal::is_complete(janitor_folder),
        }
    }

    /// Whether the journal shows that this home or one of its ancestors made the run.
    pub fn has(&self, run: &str) -> bool {
        self.home_by_run.contains_key(run)
    }

    /// Whether the journal has the run, and says that the home with this identity made it.
    pub(super) fn has_run_of(&self, run: &str, home: &str) -> bool {
        self.home_by_run.get(run).is_some_and(|maker| maker.as_deref() == Some(home))
    }

    /// Whether it is certain that neither this home nor an ancestor made the run.
    pub fn excludes(&self, run: &str) -> bool {
        self.is_journal_complete && !self.has(run)
    }

    /// Whether this very home made the run, and not an ancestor.
    pub fn made(&self, run: &str) -> bool {
        match self.home_by_run.get(run) {
            Some(Some(maker)) => self.identity.as_ref() == Some(maker),
            // Format 1 does not name the home, but a clone's folder is younger than the runs that it inherited.
            Some(None) => self.folder_existed_at(run),
            None => false,
        }
    }

    /// Whether the janitor's folder has a record of everything that passes have done here since that run.
    pub fn reaches_back_to(&self, run: &str) -> bool {
        self.has(run) || self.folder_existed_at(run)
    }

    /// Whether the run is older than every run in the journal.
    pub fn is_before_record(&self, run: &str) -> bool {
        self.home_by_run.keys().all(|known| run < known.as_str())
    }

    /// Whether the janitor's folder is known to have existed when the run was made.
    fn folder_existed_at(&self, run: &str) -> bool {
        let Some(folder_created) = self.folder_created else {
            return false;
        };
        units::from_stamp(run).is_some_and(|run_time| folder_created <= run_time + FIRST_SURVEY_DURATION)
    }
}
