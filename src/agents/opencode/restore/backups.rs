//! Puts a whole backup back, into the database that it came from and no other.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use rusqlite::Connection;

use super::facts::RestoreFact;
use crate::agents::facts::BackupFact;
use crate::agents::opencode::config::setting;
use crate::agents::opencode::events::event_block;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::{sessions, turns};
use crate::agents::opencode::snapshots;
use crate::agents::opencode::undo::bookmark::{self, Bookmarks};
use crate::agents::opencode::undo::restored;
use crate::agents::{Replacement, RunContext};
use crate::archive::{Archive, Lineage, backup};
use crate::model::names::origin_of_backup;
use crate::model::{Failure, Notice, Problem};
use crate::sqlite;

/// A backup file, and what its name and this home's journal say about it.
struct Backup<'a> {
    file: &'a Path,
    /// The database that it is to replace.
    database: PathBuf,
    origin: Origin,
    /// The id of the run that made it, unless that is unknown or was another home's.
    run: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// This home has made it from this very database.
    ThisDatabase,
    AnotherHome,
    Unknown,
}

/// Whether the backup's name has the label of one of this install's databases.
pub fn is_source_of_backup(install: &Install, backup: &Path) -> bool {
    source_of(install, backup).is_some()
}

fn source_of(install: &Install, copy: &Path) -> Option<PathBuf> {
    let name = copy.file_name()?.to_string_lossy();
    let (label, _) = origin_of_backup(&name)?;
    database_with(install, label)
}

/// Whether the database that this copy was made from is sound and has one of the copy's sessions. OpenCode makes a new
/// database where it finds none, and that cannot take the copy's place.
pub fn is_superseded(install: &Install, copy: &Path) -> bool {
    let Some(database) = source_of(install, copy) else { return false };
    let ids_in = |path| sqlite::read(path, |connection| sessions::ids(&Db::recognise(connection)?)).unwrap_or_default();
    // Of a damaged copy no session is known, and then any in the database will do.
    let of_copy: HashSet<String> = HashSet::from_iter(ids_in(copy));
    let is_successor = ids_in(&database).iter().any(|id| of_copy.is_empty() || of_copy.contains(id));
    is_successor && sqlite::read(&database, |connection| sqlite::check(connection, "quick_check", None)).is_ok()
}

/// The database that the backup would replace. The backup gets the same checks as in a real restore.
pub fn target_of_backup(install: &Install, file: &Path) -> Result<PathBuf> {
    let backup = Backup::identify(install, file)?;
    sqlite::read(file, |connection| sqlite::check(connection, "quick_check", None))
        .with_context(|| Failure::CannotUse(file.display().to_string()))?;
    sqlite::read(file, |connection| backup.require_fitting(connection).map(drop))?;
    Ok(backup.database)
}

pub fn put_backup_back(
    install: &Install,
    archive: &Archive,
    bookmarks: &Bookmarks,
    file: &Path,
    run: RunContext,
) -> Result<Replacement> {
    let backup = Backup::identify(install, file)?;
    let replacing = sqlite::open_for_replacing(run.lock, &backup.database, install)?;
    bookmark::reset_all(install, bookmarks)?;

    let is_block_wanted = event_block::is_wanted(install, &backup.database);
    let mut warnings = Vec::new();
    let mut expected = Census::new();
    let prepare = |copy: &Connection| {
        let db = backup.require_fitting(copy)?;
        warnings = disarm_harmful_undo(install, archive, &db, backup.run.as_deref())?;
        if is_block_wanted {
            event_block::carry_into(&db)?;
        }
        expected = census(&db)?;
        Ok(())
    };
    let replaced = backup::restore(file, &backup.database, replacing, &install.janitors_home, run.id, prepare)?;
    if let Err(error) = require_as_staged(install, &backup.database, &expected) {
        bail!(Problem::of(RestoreFact::BackupDoesNotReadBack { cause: Problem::from(&error), saved: replaced.saved }));
    }
    warnings.extend(replaced.warning);
    let notices = warnings.into_iter().map(Notice::warning).collect();
    Ok(Replacement { database: backup.database, saved: replaced.saved, notices })
}

/// For each table of conversations, how many rows it has and a sum over the times at which they were written.
type Census = BTreeMap<&'static str, (u64, i64)>;

fn census(db: &Db) -> Result<Census> {
    let mut census = Census::new();
    for generation in &db.generations {
        for table in [generation.sessions, generation.messages, generation.parts] {
            if db.schema.has_columns(table, &["time_updated"])? {
                // The lowest 32 bits of a time change with every write, and their sum cannot overflow.
                let sql = format!("SELECT count(*), coalesce(sum(time_updated & 0xFFFFFFFF), 0) FROM {table}");
                let found = db.connection.query_row(&sql, [], |row| Ok((sqlite::unsigned(row, 0)?, row.get(1)?)))?;
                census.insert(table, found);
            }
        }
    }
    Ok(census)
}

/// Reads the database as OpenCode will find it. Fails unless it is sound and has the rows that the backup had.
fn require_as_staged(install: &Install, database: &Path, expected: &Census) -> Result<()> {
    let found = sqlite::read(database, |connection| {
        sqlite::check(connection, "quick_check", None)?;
        census(&Db::recognise(connection)?)
    })?;
    let differing = expected.iter().find(|(table, rows)| found.get(*table) != Some(rows));
    match differing {
        // An agent that has started since the replacement may have written already.
        Some((table, _)) if !install.is_running() => bail!(Problem::of(RestoreFact::RowsDifferFromBackup { table })),
        _ => Ok(()),
    }
}

impl<'a> Backup<'a> {
    fn identify(install: &Install, file: &'a Path) -> Result<Self> {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let (label, run) = origin_of_backup(&name).unzip();
        let database = match label {
            Some(label) => database_labelled(install, label),
            None => only_database(install),
        };
        let database = database.with_context(|| Problem::of(BackupFact::UnknownDatabase { name: name.to_string() }))?;

        let lineage = Lineage::read(&install.home.own);
        let has_label_of_database = label == Some(&backup::label(&install.janitors_home, &database));
        let origin = match run {
            Some(run) if lineage.has(run) && has_label_of_database => Origin::ThisDatabase,
            Some(run) if lineage.excludes(run) => Origin::AnotherHome,
            _ => Origin::Unknown,
        };
        let run = if origin == Origin::AnotherHome { None } else { run.map(String::from) };
        Ok(Self { file, database, origin, run })
    }

    /// Fails unless `connection`, which has the backup's content, is an OpenCode database that may replace ours.
    fn require_fitting<'c>(&self, connection: &'c Connection) -> Result<Db<'c>> {
        let db = Db::recognise(connection).with_context(|| Failure::NoBackup(self.file.display().to_string()))?;
        if self.origin != Origin::ThisDatabase {
            self.require_related(&db)?;
        }
        Ok(db)
    }

    /// Fails if the backup and the database have no session in common. Another home's backup has to have every
    /// session, because two copies of one home have some in common.
    fn require_related(&self, backup: &Db) -> Result<()> {
        // A database that cannot be read is what a backup is for, so it counts as empty.
        let present =
            sqlite::read(&self.database, |connection| sessions::ids(&Db::recognise(connection)?)).unwrap_or_default();
        let saved: HashSet<String> = sessions::ids(backup)?.into_iter().collect();
        let lost = present.iter().filter(|id| !saved.contains(*id)).count();
        if lost > 0 && (self.origin == Origin::AnotherHome || lost == present.len()) {
            bail!(Problem::of(BackupFact::OfAnotherDatabase { lacks: lost, database: self.database.clone() }));
        }
        Ok(())
    }
}

/// Disarms the turns in the backup whose Undo would harm files: those whose snapshots may have been removed since the
/// run `made_in`, and all of them while snapshots are off. Returns the warnings about that.
fn disarm_harmful_undo(install: &Install, archive: &Archive, db: &Db, made_in: Option<&str>) -> Result<Vec<Problem>> {
    let history = snapshots::store_history(install, archive);
    let mut projects = BTreeSet::new();
    for session in snapshots::armed_sessions(db)? {
        if !history.has_snapshots(&session.project_id, made_in) {
            turns::disarm_restored(db, &session.id, None)?;
            projects.insert(session.project);
        }
    }
    let mut warnings: Vec<Problem> = projects.iter().map(|project| snapshots::undo_is_disarmed(project)).collect();
    if setting::are_snapshots_off(install) {
        warnings.extend(restored::disarm_restored_database(install, db)?);
    }
    Ok(warnings)
}

/// Where this edition keeps its database unless it is told otherwise.
fn usual_database(install: &Install) -> PathBuf {
    install.data.path().join(install.edition.file("db"))
}

/// The database for a backup whose name has no label, if there can be no doubt about it.
fn only_database(install: &Install) -> Option<PathBuf> {
    let named = install.home.databases.as_slice();
    match (named, install.databases().as_slice()) {
        ([only], _) | ([], [only]) => Some(only.clone()),
        ([], []) => Some(usual_database(install)),
        _ => None,
    }
}

/// The known database that has exactly this label.
fn database_with(install: &Install, label: &str) -> Option<PathBuf> {
    let mut known = install.readable_databases();
    known.extend(install.home.databases.iter().cloned());
    if install.data.path().is_dir() {
        known.push(usual_database(install));
    }
    known.into_iter().find(|path| backup::label(&install.janitors_home, path) == label)
}

/// The database that a label stands for, also if it is missing or is now mounted at another path.
fn database_labelled(install: &Install, label: &str) -> Option<PathBuf> {
    if let Some(database) = database_with(install, label) {
        return Some(database);
    }
    // The label of a database outside the data folder has a hash of its path after an `@`.
    let outside_name = label.rsplit_once('@').map(|(name, _)| name);
    let was_outside = outside_name.is_some();
    if was_outside || !install.data.path().is_dir() {
        let name = outside_name.unwrap_or(label);
        if let Some(named) = install.home.databases.iter().find(|path| path.ends_with(name)) {
            return Some(named.clone());
        }
    }
    if was_outside || install.edition.is_fork() {
        return None;
    }
    Some(install.data.path().join(label))
}
