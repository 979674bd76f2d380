//! Turns that a pass cannot disarm, because their database is left alone or is out of sight.
//!
//! One config serves every database of a home, so snapshots stay on while there may be such turns.

use std::path::{Path, PathBuf};

use anyhow::Result;
use rusqlite::{Connection, ErrorCode};

use super::facts::UndoFact;
use super::is_empty;
use super::sparing::Sparing;
use crate::agents::opencode::config;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::install::facts::NamedBy;
use crate::agents::opencode::install::legacy::Legacy;
use crate::agents::opencode::schema::database::{Db, generations_in};
use crate::agents::opencode::schema::turns::{self, Turn};
use crate::model::{Place, Problem, names};
use crate::sqlite::{self, Schema};

/// What a database needs snapshots for.
#[derive(Default)]
struct Needs {
    has_pending_redo: bool,
    armed_turns: Vec<Turn>,
}

/// Returns why snapshots have to stay on for a database in the data folder that no pass changes, if they have to.
pub fn obstacle_in_unnamed(install: &Install, precedes_start: bool) -> Option<UndoFact> {
    let known = install.databases();
    let others = match install.possible_databases(&known) {
        Ok(others) => others,
        Err(error) => return Some(UndoFact::DatabasesCannotBeListed { cause: Problem::from(&error) }),
    };
    for path in others {
        // Our own backups come back disarmed.
        if is_empty(&path) || names::is_volume_or_backup(&Place::of_file(&path).name()) {
            continue;
        }
        let database = install.home.shown(&path);
        match needs_snapshots(install, &path, &known, precedes_start) {
            Ok(false) => {}
            Ok(true) => {
                let edition = install.edition;
                let named_by =
                    if edition.is_fork() { NamedBy::Variable(edition.variable("DB")) } else { NamedBy::Flag };
                return Some(UndoFact::UnnamedDatabaseNeedsSnapshots { database, path, named_by });
            }
            Err(error) => {
                return Some(UndoFact::UnnamedDatabaseIsUnreadable { database, cause: Problem::from(&error) });
            }
        }
    }
    None
}

/// Whether the database has a pending Redo, or armed turns that none of the `known` ones has. One whose turns are all
/// in those is a copy in which nobody has worked.
fn needs_snapshots(install: &Install, path: &Path, known: &[PathBuf], precedes_start: bool) -> Result<bool> {
    let needs = match sqlite::read(path, |connection| read_needs(install, connection, precedes_start)) {
        Ok(needs) => needs,
        // No agent can work in such a file.
        Err(error) if sqlite::has_code(&error, &[ErrorCode::NotADatabase]) => return Ok(false),
        Err(error) => return Err(error),
    };
    if needs.has_pending_redo {
        return Ok(true);
    }
    let mut own_turns = needs.armed_turns;
    for database in known {
        if !own_turns.is_empty() && !is_empty(database) {
            own_turns = sqlite::read(database, |connection| missing_from(&Db::recognise(connection)?, &own_turns))?;
        }
    }
    Ok(!own_turns.is_empty())
}

fn read_needs(install: &Install, connection: &Connection, precedes_start: bool) -> Result<Needs> {
    let mut needs = Needs::default();
    if generations_in(&Schema::read(connection)?).is_empty() {
        return Ok(needs);
    }
    needs.has_pending_redo = config::session_with_pending_redo(install, connection)?.is_some();
    let db = Db::recognise(connection)?;
    let mut sparing = Sparing::new(install, &db, precedes_start);
    for (session, turns) in turns::by_session(&db)? {
        if !sparing.spares(&session)? {
            needs.armed_turns.extend(turns.into_iter().map(|armed| armed.turn));
        }
    }
    Ok(needs)
}

/// Returns those of `turns` that have no row in this database.
fn missing_from(db: &Db, turns: &[Turn]) -> Result<Vec<Turn>> {
    let mut missing = Vec::new();
    for turn in turns {
        let table = turn.rows.table;
        let is_here =
            db.schema.has_table(table) && db.exists(&format!("SELECT 1 FROM {table} WHERE id = ?1"), &turn.id)?;
        if !is_here {
            missing.push(turn.clone());
        }
    }
    Ok(missing)
}

/// For a home without a database, returns a folder which shows that the agent has worked here all the same. A home
/// before its first start has none.
pub fn sign_of_use(install: &Install, legacy: &Legacy, precedes_start: bool) -> Option<PathBuf> {
    let data = install.data.path();
    let mut folders = vec![data.join("snapshot")];
    // The agent that `run` starts sees the files that we see, and legacy JSON explains the rest without a database.
    if !precedes_start && legacy.0.is_empty() {
        folders.push(data.join("log"));
        folders.push(data.join("tool-output"));
        // These are still there when the volume of the data folder is not mounted.
        folders.extend(install.state_folder());
        if let Some(config) = &install.home.config {
            folders.push(config.join("node_modules"));
        }
    }
    folders.into_iter().find(|folder| may_have_entries(folder))
}

fn may_have_entries(folder: &Path) -> bool {
    match folder.read_dir() {
        Ok(mut entries) => entries.next().is_some(),
        Err(_) => folder.symlink_metadata().is_ok(),
    }
}
