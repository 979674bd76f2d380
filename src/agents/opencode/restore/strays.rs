//! Finds and takes in strays: sessions that OpenCode no longer shows, because it has left them behind in the 1.x tables
//! after its import, or in legacy JSON.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::carry_over::{carry_over, old_rows};
use super::facts::RestoreFact;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::install::legacy::Legacy;
use crate::agents::opencode::salvage::legacy_rows;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::generations::GENERATIONS;
use crate::agents::opencode::schema::sessions;
use crate::agents::{Restored, RunContext};
use crate::model::{Problem, SessionInfo};
use crate::sqlite::rows::{Misfits, Selection, insert_missing};
use crate::sqlite::{self, Writer};

/// Lists the ids of the sessions that have messages, and that only the older of the database's two generations has.
pub fn stranded(db: &Db) -> Result<Vec<String>> {
    let [old, new] = &db.generations[..] else {
        return Ok(Vec::new());
    };
    // An import that is still under way will get to them.
    let is_import_finished = (db.current().require_imported)(db).is_ok();
    if !is_import_finished {
        return Ok(Vec::new());
    }
    let sql = format!(
        "SELECT id FROM {} old WHERE id NOT IN (SELECT id FROM {}) AND EXISTS (SELECT 1 FROM {} WHERE session_id = old.id)",
        old.sessions, new.sessions, old.messages
    );
    Ok(sqlite::strings(db.connection, &sql, [])?)
}

/// What one database says about strays.
struct DatabaseSessions {
    stranded: Vec<SessionInfo>,
    /// The ids of all its sessions. Their legacy files are only old copies.
    all_ids: Vec<String>,
}

/// Lists the strays of all databases, and then those in legacy JSON.
pub fn stray_sessions(install: &Install) -> Result<Vec<SessionInfo>> {
    let mut strays = Vec::new();
    let mut in_databases = HashSet::new();
    for path in install.databases() {
        let found = sqlite::read(&path, |connection| sessions_in(&Db::recognise(connection)?))
            .map_err(|error| sqlite::explained(error, &path))?;
        strays.extend(found.stranded);
        in_databases.extend(found.all_ids);
    }
    let only_in_files = legacy_rows::legacy_sessions(install, |id| !in_databases.contains(id))?;
    strays.extend(only_in_files.into_iter().map(|session| session.info));
    Ok(strays)
}

fn sessions_in(db: &Db) -> Result<DatabaseSessions> {
    let mut infos = Vec::new();
    for id in stranded(db)? {
        if let Some(info) = sessions::info(db, &id)? {
            infos.push(info);
        }
    }
    Ok(DatabaseSessions { stranded: infos, all_ids: sessions::ids(db)? })
}

/// Copies a stray into the tables that OpenCode reads. The old copy stays where it is.
pub fn take_in_stray(install: &Install, id: &str, run: RunContext) -> Restored {
    let path = database_for_stray(install, id)?;
    let writer = super::open_for_restoring(install, &path, run)?;
    let db = Db::recognise(&writer.connection)?;
    match db.generation_of(id)? {
        Some(generation) if generation == db.current() => Ok(Vec::new()),
        Some(_) => take_in(install, &writer, &db, id, None),
        None => take_in_from_files(install, &writer, &db, id),
    }
}

fn take_in_from_files(install: &Install, writer: &Writer, db: &Db, id: &str) -> Restored {
    let legacy = Legacy::list(&install.data)?;
    let (connection, flaws) = legacy_rows::legacy_as_database(install, &legacy, id)?.context("its files are gone")?;
    let legacy_copy = Db::recognise(&connection)?;

    let mut warnings = Vec::new();
    for flaw in flaws {
        warnings.push(Problem::of(RestoreFact::LegacyFilesAreFlawed { id: id.to_owned(), flaw }));
    }
    warnings.extend(take_in(install, writer, db, id, Some(&legacy_copy))?);
    Ok(warnings)
}

/// Writes the stray in one transaction. It is read from the 1.x tables of `db`, or else from `legacy_copy`, which is a
/// 1.x database made of its legacy files.
fn take_in(install: &Install, writer: &Writer, db: &Db, id: &str, legacy_copy: Option<&Db>) -> Restored {
    let rows = old_rows(legacy_copy.unwrap_or(db), id, &[])?;
    super::require_small_if_live(install, writer, rows.bytes())?;
    writer.require_small_wal()?;

    let v1 = GENERATIONS[0];
    let needs_conversion = db.current() != v1;
    let mut tables_to_copy = vec!["project"];
    if !needs_conversion {
        tables_to_copy.extend([v1.sessions, v1.messages, v1.parts]);
    }
    let mut warnings = Vec::new();
    let transaction = writer.transaction(|| {
        if let Some(legacy_copy) = legacy_copy {
            copy_tables(legacy_copy, db, &tables_to_copy)?;
        }
        if needs_conversion {
            warnings.extend(carry_over(db, id, &rows)?);
        }
        Ok(())
    })?;
    transaction.commit()?;
    // If this fails, the rows are still durable in the WAL.
    let _ = writer.truncate_wal();
    Ok(warnings)
}

/// Picks the database that has the stray's 1.x rows, or else OpenCode's usual one.
fn database_for_stray(install: &Install, id: &str) -> Result<PathBuf> {
    let databases = install.databases();
    let with_old_rows = databases.iter().find(|path| has_old_rows(path, id));
    let Some(path) = with_old_rows.or(databases.first()) else {
        bail!(Problem::of(RestoreFact::NoDatabase));
    };
    Ok(path.clone())
}

fn has_old_rows(database: &Path, id: &str) -> bool {
    sqlite::read(database, |connection| Db::recognise(connection)?.holds_in(GENERATIONS[0], id)).unwrap_or(false)
}

/// Copies those rows of the `tables` that `to` does not have yet.
fn copy_tables(from: &Db, to: &Db, tables: &[&str]) -> Result<()> {
    let mut misfits = Misfits::default();
    for table in tables {
        let all_rows = Selection::new(table, "true");
        all_rows
            .each(&from.schema, &[], "NULL", |_, row, _| insert_missing(&to.schema, table, None, row, &mut misfits))?;
    }
    // A warning about missing columns is dropped: an older release lacks some, but legacy JSON has no values for them.
    misfits.verdict()?;
    Ok(())
}
