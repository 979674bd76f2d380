//! Keeping Undo harmless.
//!
//! A turn is *armed* while its rows say which files Undo is to take back. With snapshots off, Undo of an armed turn
//! overwrites those files in 1.x, and Redo brings nothing back; in 2.x and Kilo it fails. So while they are off every
//! turn is disarmed, and Undo takes back messages only.

pub mod bookmark;
pub mod disarming;
pub mod rearming;
pub mod restored;
mod sparing;
mod spent_revert;

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use self::bookmark::UnsavedBookmarks;
use self::sparing::Sparing;
use crate::agents::opencode::config::{self, setting};
use crate::agents::opencode::install::Install;
use crate::agents::opencode::install::legacy::Legacy;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::turns;
use crate::model::{Area, Pages, Problem, Request, SnapshotSetting, Survey, Undo, outdated};
use crate::sqlite;

/// A smaller database is read whole in a few milliseconds, and gets no bookmark.
const WORTH_A_BOOKMARK: u64 = 4_000_000;

/// It stops at the first armed turn, and begins where an earlier pass has left off.
pub fn look_for_armed_turns(
    install: &Install,
    unsaved_bookmarks: &UnsavedBookmarks,
    db: &Db,
    path: &Path,
    setting: SnapshotSetting,
    precedes_start: bool,
) -> Result<Undo> {
    let is_large = Pages::read(db.connection)?.used_bytes() > WORTH_A_BOOKMARK;
    let mut bookmark = bookmark::bookmark(install, unsaved_bookmarks, path);
    let mut sparing = Sparing::new(install, db, precedes_start);
    // The project of each spared session.
    let mut spared = BTreeMap::new();
    for session in &bookmark.spared {
        if let Some(project) = sparing.project_if_spared(session)? {
            spared.insert(session.clone(), project);
        }
    }
    let are_all_still_spared = spared.len() == bookmark.spared.len();
    if !(is_large && setting == SnapshotSetting::Off && are_all_still_spared && bookmark.holds(db, path)?) {
        bookmark.reset();
        // A revert names a snapshot only if it was made while they were on.
        if !spent_revert::sessions(db, &install.data, None)?.is_empty() {
            return Ok(Undo::Armed);
        }
    }
    for rows in db.undo_rows()? {
        let search = turns::each_from(db, rows, bookmark.first_unread(rows), |armed| {
            if !spared.contains_key(&armed.session) {
                let Some(project) = sparing.project_if_spared(&armed.session)? else {
                    return Ok(ControlFlow::Break(()));
                };
                spared.insert(armed.session, project);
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
        bookmark::propose_bookmark(install, unsaved_bookmarks, path, bookmark);
    }
    Ok(Undo::Disarmed { spared_projects: spared.into_values().collect() })
}

/// Fails unless this pass can disarm every turn, as it must before it turns snapshots off.
pub fn require_disarmable(install: &Install, request: Request, legacy: &Legacy, survey: &Survey) -> Result<()> {
    let databases = install.databases();
    for path in databases.iter().filter(|path| !is_empty(path)) {
        let name = install.home.shown(path);
        match survey.databases.iter().find(|database| database.path == *path).map(|database| &database.undo) {
            Some(Undo::Disarmed { .. }) => {}
            Some(Undo::Armed) if !request.policy.rules.skip.contains(&Area::Database) => {}
            Some(Undo::Armed) => bail!(
                Problem::new(format!("earlier turns in {name} have to be disarmed first, and the database is skipped"))
                    .hint("make one pass without --skip database, or pass --snapshots keep")
            ),
            _ => bail!("{name} could not be read, and may have earlier turns whose Undo needs them"),
        }
    }
    let has_store = |project: &String| install.data.join("snapshot").join(project).path().exists();
    ensure!(
        !databases.is_empty() || !legacy.0.values().any(has_store),
        Problem::new("this release keeps its sessions in JSON files, where Undo cannot be disarmed")
            .hint(format!("upgrade {}, or pass --snapshots keep", install.title()))
    );
    Ok(())
}

/// Reads the databases again, just before the config is edited.
pub fn require_disarmed(install: &Install, unsaved_bookmarks: &UnsavedBookmarks, precedes_start: bool) -> Result<()> {
    for path in install.databases().iter().filter(|path| !is_empty(path)) {
        let look = |connection: &rusqlite::Connection| {
            let db = Db::recognise(connection)?;
            look_for_armed_turns(install, unsaved_bookmarks, &db, path, SnapshotSetting::OffOnceEdited, precedes_start)
        };
        let name = install.home.shown(path);
        let undo = sqlite::read(path, look).with_context(|| format!("snapshots stay on: cannot read {name}"))?;
        ensure!(undo != Undo::Armed, outdated(format!("Undo of some turns in {name} still needs them")));
    }
    Ok(())
}

/// OpenCode has not begun it yet.
fn is_empty(database: &Path) -> bool {
    sqlite::wal_len(database) == 0 && database.metadata().is_ok_and(|file| file.is_file() && file.len() == 0)
}

/// Checks again what the plan relied on: no Redo needs snapshots, and no Undo is harmful without them.
pub fn turn_snapshots_off(
    install: &Install,
    unsaved_bookmarks: &UnsavedBookmarks,
    file: &Path,
    precedes_start: bool,
) -> Result<()> {
    config::require_may_turn_off(install, file)?;
    if !setting::is_global_config_overridden(install, precedes_start) {
        require_disarmed(install, unsaved_bookmarks, precedes_start)?;
    }
    config::set_snapshots(install, file, false)
}
