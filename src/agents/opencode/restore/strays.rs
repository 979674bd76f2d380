//! Finds and takes in strays: sessions that OpenCode no longer shows, because it has left them behind in the 1.x tables
//! after its import, or in legacy JSON.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::carry_over::{carry_over, old_rows};
use super::facts::RestoreFact;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::install::legacy::Legacy;
use crate::agents::opencode::projects::Projects;
use crate::agents::opencode::salvage::legacy_rows;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::generations::GENERATIONS;
use crate::agents::opencode::schema::sessions;
use crate::agents::{Restored, RunContext};
use crate::model::{Failure, Problem, SessionInfo};
use crate::sqlite::rows::{Misfits, Selection, insert_missing};
use crate::sqlite::{self, Writer};
use crate::sys::progress::Progress;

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
    strays.extend(only_in_files.into_iter().map(|session| Arc::unwrap_or_clone(session.info)));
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

/// Copies strays into the tables that OpenCode reads. The old copies stay where they are. Calls `done` once for each
/// stray, in order.
pub fn take_in_strays(install: &Install, ids: &[&str], run: RunContext, done: &mut dyn FnMut(Restored)) {
    let databases = install.databases();
    let mut ids_by_database: BTreeMap<Option<&PathBuf>, Vec<&str>> = BTreeMap::new();
    let stranded_in = stranded_by_database(&databases);
    for id in ids {
        // A session of legacy JSON goes into OpenCode's usual database.
        let database = stranded_in.get(*id).copied().or(databases.first());
        ids_by_database.entry(database).or_default().push(id);
    }

    let mut outcomes = HashMap::new();
    for (database, ids) in ids_by_database {
        if let Err(error) = take_into(install, database, &ids, run, &mut outcomes) {
            outcomes.extend(ids.iter().map(|id| (*id, Err(super::copy_of(&error)))));
        }
    }
    for id in ids {
        // A stray that is listed twice has had its outcome already.
        done(outcomes.remove(id).unwrap_or(Ok(Vec::new())));
    }
}

/// For each session that is left behind in the 1.x tables of one of the databases, the first such database.
fn stranded_by_database(databases: &[PathBuf]) -> HashMap<String, &PathBuf> {
    let mut found = HashMap::new();
    for path in databases.iter().rev() {
        let ids = sqlite::read(path, |connection| stranded(&Db::recognise(connection)?)).unwrap_or_default();
        found.extend(ids.into_iter().map(|id| (id, path)));
    }
    found
}

/// Opens and checks the database once, and adds the outcome of each stray to `outcomes`. An error is that of all.
fn take_into<'a>(
    install: &Install,
    database: Option<&PathBuf>,
    ids: &[&'a str],
    run: RunContext,
    outcomes: &mut HashMap<&'a str, Restored>,
) -> Result<()> {
    let Some(path) = database else { bail!(Problem::of(RestoreFact::NoDatabase)) };
    let writer = super::open_for_restoring(install, path, run)?;
    let db = Db::recognise(&writer.connection)?;
    let legacy = Legacy::list(&install.data)?;
    let projects = Projects::read(install, &db)?;
    let intake = Intake { install, writer: &writer, db: &db, legacy: &legacy, projects: &projects, run };
    let mut progress = Progress::start(&RestoreFact::Restoring, ids.len() as u64);
    for (index, id) in ids.iter().enumerate() {
        progress.reach(index as u64);
        outcomes.insert(id, intake.take(id));
        // The session is in, whether or not the checkpoint succeeds.
        let _ = writer.let_others_write();
    }
    // If this fails, the rows are still durable in the WAL.
    let _ = writer.truncate_wal();
    Ok(())
}

/// A database that is open to take in strays.
struct Intake<'a> {
    install: &'a Install,
    writer: &'a Writer,
    db: &'a Db<'a>,
    legacy: &'a Legacy,
    projects: &'a Projects,
    run: RunContext<'a>,
}

impl Intake<'_> {
    fn take(&self, id: &str) -> Restored {
        match self.db.generation_of(id)? {
            Some(generation) if generation == self.db.current() => Ok(Vec::new()),
            Some(_) => self.write(id, None),
            None => self.take_from_files(id),
        }
    }

    fn take_from_files(&self, id: &str) -> Restored {
        let (connection, flaws) =
            legacy_rows::legacy_as_database(self.install, self.legacy, id)?.context(Failure::FilesAreGone)?;
        let legacy_copy = Db::recognise(&connection)?;

        let mut warnings = Vec::new();
        for flaw in flaws {
            warnings.push(Problem::of(RestoreFact::LegacyFilesAreFlawed { id: id.to_owned(), flaw }));
        }
        warnings.extend(self.write(id, Some(&legacy_copy))?);
        Ok(warnings)
    }

    /// Writes the stray in one transaction. It is read from the 1.x tables of the database, or else from `legacy_copy`, which is a
    /// 1.x database made of its legacy files.
    fn write(&self, id: &str, legacy_copy: Option<&Db>) -> Restored {
        let Self { install, writer, db, run, .. } = *self;
        let rows = old_rows(legacy_copy.unwrap_or(db), id, &[])?;
        super::require_harmless_if_live(install, writer, run, rows.bytes())?;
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
            warnings.extend(self.projects.list_restored(db, id)?);
            Ok(())
        })?;
        transaction.commit()?;
        Ok(warnings)
    }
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
