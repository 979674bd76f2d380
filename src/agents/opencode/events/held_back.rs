//! The sessions whose events stay, because a repair may need them.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::facts::EventsFact;
use super::faults;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::schema::database::Db;
use crate::model::{Notice, Problem, outdated};
use crate::sqlite::{FileState, Sweep};

/// What a survey has found in one database.
#[derive(Clone, Default)]
pub struct HeldBack {
    sessions: BTreeSet<String>,
    /// The state of the database's files from before the survey began to read.
    files: FileState,
}

/// The sessions that have events to prune and a missing or damaged row. Other sessions are not read.
pub fn find(db: &Db) -> Result<BTreeSet<String>> {
    let Some(sessions) = super::sessions_to_prune(db)? else { return Ok(BTreeSet::new()) };
    Ok(faults::of_sessions(db, &sessions)?.into_keys().collect())
}

/// By database, what the last survey found.
#[derive(Default)]
pub struct HeldBackByDatabase(RefCell<BTreeMap<PathBuf, HeldBack>>);

/// Returns the events that a pass may prune, and warns of the sessions whose events are held back.
pub fn survey_events(
    install: &Install,
    held_back: &HeldBackByDatabase,
    db: &Db,
    path: &Path,
    files: FileState,
    notices: &mut Vec<Notice>,
) -> Result<Option<Sweep>> {
    let sessions = find(db)?;
    if !sessions.is_empty() {
        let fact = EventsFact::HeldBack { database: install.home.shown(path), sessions: sessions.clone() };
        notices.push(Notice::warning(Problem::of(fact)));
    }
    let sweep = super::redundant(db, &sessions)?;
    held_back.0.borrow_mut().insert(path.into(), HeldBack { sessions, files });
    Ok(sweep)
}

/// The events to prune from a database that is open for writing. If anything has been written to it since the survey,
/// the sessions are checked again.
pub fn events_to_prune(held_back: &HeldBackByDatabase, db: &Db, path: &Path) -> Result<Sweep> {
    let surveyed = held_back.0.borrow_mut().remove(path).unwrap_or_default();
    if !surveyed.files.has_content_of(&FileState::of(path)) {
        let harmed = &find(db)? - &surveyed.sessions;
        ensure!(harmed.is_empty(), outdated(EventsFact::HarmedSinceSurvey { sessions: harmed }));
    }
    super::redundant(db, &surveyed.sessions)?.context(Problem::of(EventsFact::LogHasChangedShape))
}
