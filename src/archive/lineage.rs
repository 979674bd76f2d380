//! Which runs were this home's own, and which it has inherited from the home that it was moved or cloned from.

use std::collections::HashMap;
use std::path::Path;

use super::journal;
use crate::model::units::{self, Millis};
use crate::sys;

/// The first run makes the janitor's folder, at the latest when its survey is done.
const FIRST_SURVEY: Millis = 1000;

pub struct Lineage {
    /// Each run in the journal, with the home that made it. Format 1 does not say.
    runs: HashMap<String, Option<String>>,
    identity: Option<String>,
    born: Option<Millis>,
    is_complete: bool,
}

impl Lineage {
    /// `own` is the janitor's folder. A journal that cannot be read has no runs.
    pub fn read(own: &Path) -> Self {
        let runs = journal::read(own).unwrap_or_default().into_iter().map(|past| (past.run, past.home)).collect();
        Self { runs, identity: sys::identity(own), born: sys::born(own), is_complete: journal::is_complete(own) }
    }

    /// Whether the run is this home's or an ancestor's.
    pub fn has(&self, run: &str) -> bool {
        self.runs.contains_key(run)
    }

    pub(super) fn has_of(&self, run: &str, home: Option<&String>) -> bool {
        self.runs.get(run).is_some_and(|its| its.as_ref() == home)
    }

    /// Whether the run is certainly neither.
    pub fn excludes(&self, run: &str) -> bool {
        self.is_complete && !self.has(run)
    }

    /// Whether this very home made it.
    pub fn made(&self, run: &str) -> bool {
        self.runs
            .get(run)
            .is_some_and(|home| if home.is_some() { *home == self.identity } else { self.was_here_at(run) })
    }

    /// Whether whatever passes did here since that run is remembered.
    pub fn reaches_back_to(&self, run: &str) -> bool {
        self.has(run) || self.was_here_at(run)
    }

    /// Whether the run is older than all that the journal has.
    pub fn is_before_record(&self, run: &str) -> bool {
        self.runs.keys().all(|known| run < known.as_str())
    }

    fn was_here_at(&self, run: &str) -> bool {
        self.born.zip(units::from_stamp(run)).is_some_and(|(born, run)| born <= run + FIRST_SURVEY)
    }
}
