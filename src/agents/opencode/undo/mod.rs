//! Keeping Undo harmless.
//!
//! A turn is *armed* while its rows say which files Undo is to take back. With snapshots off, Undo of an armed turn
//! overwrites those files in 1.x, and Redo brings nothing back; in 2.x and Kilo it fails. So while they are off every
//! turn is disarmed, and Undo takes back messages only.

pub mod bookmark;
pub mod disarming;
pub mod expiry;
pub mod facts;
mod other_databases;
pub mod rearming;
pub mod restored;
mod sparing;
mod spent_revert;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::ControlFlow;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use self::bookmark::Bookmarks;
use self::facts::UndoFact;
use self::sparing::Sparing;
use crate::agents::opencode::config::{self, setting};
use crate::agents::opencode::install::Install;
use crate::agents::opencode::install::legacy::Legacy;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::turns;
use crate::model::{Area, Pages, Problem, Reason, Request, SnapshotSetting, Survey, Undo, outdated};
use crate::sqlite;

/// A smaller database is read whole in a few milliseconds, and gets no bookmark.
const WORTH_A_BOOKMARK: u64 = 4_000_000;

/// Finds out whether a database has a turn that needs disarming. The search begins where an earlier pass has left off,
/// and stops at the first such turn.
pub fn look_for_armed_turns(
    install: &Install,
    bookmarks: &Bookmarks,
    db: &Db,
    path: &Path,
    setting: SnapshotSetting,
    precedes_start: bool,
) -> Result<Undo> {
    let is_large = Pages::read(db.connection)?.used_bytes() > WORTH_A_BOOKMARK;
    let mut bookmark = bookmarks.get(install, path).unwrap_or_default();
    let mut sparing = Sparing::new(install, db, precedes_start);
    // The project of each spared session.
    let mut spared = BTreeMap::new();
    for session in &bookmark.spared {
        if let Some(project) = sparing.project_if_spared(session)? {
            spared.insert(session.clone(), project);
        }
    }
    let are_all_still_spared = spared.len() == bookmark.spared.len();
    let can_resume = is_large && setting == SnapshotSetting::Off && are_all_still_spared && bookmark.holds(db, path)?;
    if !can_resume {
        bookmark.reset();
        // A revert names a snapshot only if it was made while they were on.
        if !spent_revert::sessions(db, &install.data, None)?.is_empty() {
            return Ok(Undo::Armed);
        }
    }
    for rows in db.undo_rows()? {
        let search = turns::each_from(db, rows, bookmark.first_unread(rows), |armed| {
            if let Entry::Vacant(session) = spared.entry(armed.session) {
                let Some(project) = sparing.project_if_spared(session.key())? else {
                    return Ok(ControlFlow::Break(()));
                };
                session.insert(project);
            }
            Ok(ControlFlow::Continue(()))
        })?;
        if search.is_break() {
            return Ok(Undo::Armed);
        }
    }
    if is_large {
        bookmark.spared = spared.keys().cloned().collect();
        bookmark.advance(db, path)?;
        bookmarks.propose(install, path, bookmark);
    }
    Ok(Undo::Disarmed { spared_projects: spared.into_values().collect() })
}

/// Fails unless this pass can disarm every turn, as it must before it turns snapshots off.
pub fn require_disarmable(install: &Install, request: Request, legacy: &Legacy, survey: &Survey) -> Result<()> {
    let databases = install.databases();
    for path in databases.iter().filter(|path| !is_empty(path)) {
        let surveyed = survey.databases.iter().find(|database| database.path == *path);
        let database = install.home.shown(path);
        match surveyed.map(|surveyed| &surveyed.undo) {
            Some(Undo::Disarmed { .. }) => {}
            Some(Undo::Armed) => {
                if request.policy.rules.skip.contains(&Area::Database) {
                    bail!(Problem::of(UndoFact::ArmedTurnsInSkippedDatabase { database }));
                }
            }
            _ => bail!(Problem::of(UndoFact::DatabaseMayHaveArmedTurns { database })),
        }
    }
    let has_store = |project: &String| install.data.join("snapshot").join(project).path().exists();
    if databases.is_empty() && legacy.0.values().any(has_store) {
        bail!(Problem::of(UndoFact::SessionsAreInJsonFiles { agent: install.edition.id }));
    }
    let precedes_start = request.policy.mode.precedes_start;
    if let Some(obstacle) = other_databases::obstacle_in_unnamed(install, precedes_start) {
        bail!(Problem::of(obstacle));
    }
    if databases.iter().all(|path| is_empty(path))
        && let Some(folder) = other_databases::sign_of_use(install, legacy, precedes_start)
    {
        let sign = install.home.shown(&folder);
        bail!(Problem::of(UndoFact::DatabaseIsOutOfSight { agent: install.edition.id, sign }));
    }
    Ok(())
}

/// Fails if a turn is still armed. It reads the databases again, just before the config is edited.
pub fn require_disarmed(install: &Install, bookmarks: &Bookmarks, precedes_start: bool) -> Result<()> {
    for path in install.databases().iter().filter(|path| !is_empty(path)) {
        let look = |connection: &rusqlite::Connection| {
            let db = Db::recognise(connection)?;
            look_for_armed_turns(install, bookmarks, &db, path, SnapshotSetting::OffOnceEdited, precedes_start)
        };
        let database = install.home.shown(path);
        let undo = sqlite::read(path, look)
            .with_context(|| Reason::from(UndoFact::DatabaseCannotBeCheckedAgain { database: database.clone() }))?;
        ensure!(undo != Undo::Armed, outdated(UndoFact::TurnsAreStillArmed { database }));
    }
    if let Some(obstacle) = other_databases::obstacle_in_unnamed(install, precedes_start) {
        return Err(outdated(obstacle));
    }
    Ok(())
}

/// Whether OpenCode has yet to write anything to the database.
fn is_empty(database: &Path) -> bool {
    sqlite::wal_len(database) == 0 && database.metadata().is_ok_and(|file| file.is_file() && file.len() == 0)
}

/// Turns snapshots off in a config file. It first checks again what the plan relied on: that no Redo needs snapshots,
/// and that no Undo is harmful without them.
pub fn turn_snapshots_off(install: &Install, bookmarks: &Bookmarks, file: &Path, precedes_start: bool) -> Result<()> {
    config::require_may_turn_off(install, file)?;
    if !setting::is_global_config_overridden(install, precedes_start) {
        require_disarmed(install, bookmarks, precedes_start)?;
    }
    config::set_snapshots(install, file, false)
}
