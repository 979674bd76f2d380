//! The sessions whose events stay, because a repair may need them.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::faults;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::schema::database::Db;
use crate::model::text::{counted, one_line};
use crate::model::{Notice, Problem, outdated};
use crate::sqlite::{FileState, Sweep};

/// `doctor` lists the others.
const SESSIONS_NAMED: usize = 5;

/// What a survey has found in one database.
#[derive(Clone, Default)]
pub struct HeldBack {
    sessions: BTreeSet<String>,
    /// From before the survey began to read.
    files: FileState,
}

/// Reads only the sessions that have events to prune.
pub fn find(db: &Db) -> Result<BTreeSet<String>> {
    let Some(sessions) = super::sessions_to_prune(db)? else { return Ok(BTreeSet::new()) };
    Ok(faults::of_sessions(db, &sessions)?.into_keys().collect())
}

fn named(sessions: &BTreeSet<String>) -> String {
    let mut names: Vec<_> = sessions.iter().take(SESSIONS_NAMED).map(|id| one_line(id).into_owned()).collect();
    if sessions.len() > SESSIONS_NAMED {
        names.push(format!("and {} more", sessions.len() - SESSIONS_NAMED));
    }
    names.join(", ")
}

/// By database, what the last survey found.
#[derive(Default)]
pub struct HeldBackByDatabase(RefCell<BTreeMap<PathBuf, HeldBack>>);

/// The events that a pass may prune. It names the sessions that it holds back.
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
        let what = format!(
            "the events of {} in {} stay, because rows are missing or damaged and the events may be the only copy: {}",
            counted(sessions.len(), "session"),
            install.home.shown(path),
            named(&sessions)
        );
        let hint = "`doctor` says what is wrong; `doctor --repair` mends it, and the next pass prunes them";
        notices.push(Notice::warning(Problem::new(what).hint(hint)));
    }
    let sweep = super::redundant(db, &sessions)?;
    held_back.0.borrow_mut().insert(path.into(), HeldBack { sessions, files });
    Ok(sweep)
}

/// The same for a database that is open for writing. If anything has been written to it since the survey, the
/// sessions are checked again.
pub fn events_to_prune(held_back: &HeldBackByDatabase, db: &Db, path: &Path) -> Result<Sweep> {
    let surveyed = held_back.0.borrow_mut().remove(path).unwrap_or_default();
    if !surveyed.files.has_content_of(&FileState::of(path)) {
        let harmed = &find(db)? - &surveyed.sessions;
        ensure!(
            harmed.is_empty(),
            outdated(format!("rows of {} have been lost or damaged since the survey", named(&harmed)))
        );
    }
    super::redundant(db, &surveyed.sessions)?.context("its event log has changed shape")
}
