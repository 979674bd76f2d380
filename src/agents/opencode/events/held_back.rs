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
use crate::sqlite::{self, FileState, Sweep};

/// SQL that is true for about every other session, because an id ends in a random character.
const HALF_OF_THE_SESSIONS: &str = "unicode(substr(session.id, -1)) % 2 = 0";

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

/// Does what [`find`] does, on two threads. Reading the start of every event is the longest step of a pass.
fn find_in_halves(db: &Db, path: &Path, files: FileState) -> Result<BTreeSet<String>> {
    let Some(sessions) = super::sessions_to_prune(db)? else { return Ok(BTreeSet::new()) };
    if !super::has_repeating_events(db)? {
        return Ok(BTreeSet::new());
    }
    let first_half = format!("{sessions} AND ({HALF_OF_THE_SESSIONS}) IS TRUE");
    let second_half = format!("{sessions} AND ({HALF_OF_THE_SESSIONS}) IS NOT TRUE");
    let (of_second_half, of_first_half) = sqlite::read_alongside(
        path,
        files,
        |connection| faults::of_sessions(&Db::recognise(connection)?, &second_half),
        || faults::of_sessions(db, &first_half),
    );
    let mut harmed = of_first_half?;
    match of_second_half {
        Some(found) => harmed.extend(found),
        None => harmed.extend(faults::of_sessions(db, &second_half)?),
    }
    Ok(harmed.into_keys().collect())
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
    let sessions = find_in_halves(db, path, files)?;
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
