//! Makes whole, verified copies of a database, and puts such a backup back in the database's place.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rusqlite::Connection;
use rusqlite::backup::{Backup, StepResult};
use xxhash_rust::xxh3::xxh3_64;

use super::{ArchiveFact, HomeState, Lineage};
use crate::model::names::{BACKUP_SUFFIX, REPLACED_SUFFIX, origin_of_backup};
use crate::model::{Failure, Place, Problem, busy, if_found};
use crate::sqlite::{self, Replacing, Successor, Writer};
use crate::sys::{self, AtomicFile, Home, Saved};

/// The page count that makes SQLite's backup copy the whole database in one step.
const ALL_PAGES: i32 = -1;

/// Returns how the names of a database's copies begin. That is the database's file name, with a hash of its path if it
/// lies outside the data folder, where names can repeat.
pub fn label(home: &Home, database: &Path) -> String {
    let name = database.file_name().unwrap_or_default().to_string_lossy();
    if database.parent() == home.data.as_deref() {
        return name.into_owned();
    }
    let short_hash = xxh3_64(home.shown(database).as_bytes()) >> 32;
    format!("{name}@{short_hash:08x}")
}

/// Returns the file name of the backup that `run` makes of the database.
pub fn name(home: &Home, database: &Path, run: &str) -> String {
    format!("{}.{run}{BACKUP_SUFFIX}", label(home, database))
}

/// Returns the file name under which `run` saves the database before replacing it.
pub fn name_of_replaced(home: &Home, database: &Path, run: &str) -> String {
    format!("{}.{run}{REPLACED_SUFFIX}", label(home, database))
}

/// Records in the home's state that `folder` is about to get a copy of a database. By that record `erase` finds the
/// copies, and the archive's limits find what a killed attempt has left.
///
/// A failure is ignored, because a full disk in the home is one of the reasons to back up elsewhere.
pub fn remember(home: &Home, folder: &Path) {
    if folder == home.own {
        return;
    }
    let stored_path = match std::path::absolute(folder) {
        Ok(folder) => home.shown(&folder),
        Err(_) => String::new(),
    };
    let Ok(state) = HomeState::load(&home.own) else {
        return;
    };
    if !state.backups.contains(&stored_path) {
        let _ = HomeState::update(&home.own, |state| {
            state.backups.insert(stored_path);
        });
    }
}

/// Backs the database up into `folder`, and then removes all but the newest `keep` backups that this home has made of
/// it. Returns how many more backups of that name stay, because they may be another home's.
///
/// Without a `writer` that has the database open, the database is read as any reader would.
pub fn make(
    writer: Option<&Writer>,
    database: &Path,
    home: &Home,
    folder: &Path,
    keep: usize,
    run: &str,
) -> Result<usize> {
    sys::require_lasting(Saved::Backup, folder, database)?;
    let failure = || Failure::CannotBackUp(folder.display().to_string());
    sys::create_dirs(folder, 0o700).with_context(failure)?;
    remember(home, folder);
    write_backup(writer, database, folder, &name(home, database, run)).with_context(failure)?;
    remove_old_backups(database, home, folder, keep, run)
}

fn write_backup(writer: Option<&Writer>, database: &Path, folder: &Path, name: &str) -> Result<()> {
    let is_name_free = Place::root(folder).join(name).item()?.is_none();
    ensure!(is_name_free, Failure::BackupNameIsTaken(name.to_string()));
    let temporary = match writer {
        Some(writer) => checked_copy(&writer.connection, folder, name)?,
        None => read_and_copy(database, folder, name)?,
    };
    temporary.commit()?;
    Ok(())
}

/// Removes this home's oldest backups of the database, until `keep` are left with the one that `run` has just made.
/// Returns how many backups it left alone because they may be another home's.
fn remove_old_backups(database: &Path, home: &Home, folder: &Path, keep: usize, run: &str) -> Result<usize> {
    let is_earlier_backup = |file_name: &str| match run_of_backup(file_name) {
        Some(other_run) => other_run != run && file_name == name(home, database, other_run),
        None => false,
    };
    let earlier = Place::root(folder).files(is_earlier_backup)?;
    let lineage = Lineage::read(&home.own);
    let is_folder_in_home = home.dir.as_ref().is_some_and(|home| sys::is_inside(folder, home));

    let mut ours = Vec::new();
    for backup in &earlier {
        let file_name = backup.place.name();
        let Some(other_run) = run_of_backup(&file_name) else {
            continue;
        };
        // A backup that lies in the home itself belongs to that home, unless the journal says otherwise.
        let came_with_home = is_folder_in_home && (lineage.has(other_run) || lineage.is_before_record(other_run));
        if lineage.made(other_run) || came_with_home {
            ours.push(backup);
        }
    }

    let newest_first = ours.iter().rev();
    for backup in newest_first.skip(keep.saturating_sub(1)) {
        backup.place.remove()?;
    }
    Ok(earlier.len().saturating_sub(ours.len()))
}

fn run_of_backup(file_name: &str) -> Option<&str> {
    let (_label, run) = origin_of_backup(file_name)?;
    Some(run)
}

/// Makes a [`checked_copy`] of a database that this process does not have open.
fn read_and_copy(database: &Path, folder: &Path, name: &str) -> Result<AtomicFile> {
    let mut temporary = None;
    sqlite::read(database, |source| {
        // A read that is repeated makes its temporary file under the same name, so the first one has to go.
        temporary = None;
        temporary = Some(checked_copy(source, folder, name)?);
        Ok(())
    })?;
    temporary.context("no copy was made")
}

/// Copies the database into a temporary file and checks that. It becomes `name` in `folder` when it is committed.
fn checked_copy(source: &Connection, folder: &Path, name: &str) -> Result<AtomicFile> {
    sys::create_dirs(folder, 0o700)?;
    sys::remove_temporary_files(&Place::root(folder));
    let temporary = AtomicFile::new(&Place::root(folder).join(name), 0o600)?;
    let mut copy = Connection::open(sys::real_path(folder)?.join(temporary.name()))?;
    copy.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
    let result = Backup::new(source, &mut copy)?.step(ALL_PAGES)?;
    ensure!(result == StepResult::Done, busy(ArchiveFact::DatabaseIsBusy));
    drop(copy);
    sqlite::read(&folder.join(temporary.name()), |copy| sqlite::check(copy, "quick_check", None))?;
    Ok(temporary)
}

/// What is left to tell after a database has been replaced.
pub struct Replaced {
    /// The copy of the database that was there before, if there was one.
    pub saved: Option<PathBuf>,
    pub warning: Option<Problem>,
}

/// Replaces the database with the backup. If there is a database, it is first saved into the janitor's folder.
///
/// `prepare` may adjust a private copy of the backup first, so that no kill can leave the backup in place unadjusted.
pub fn restore(
    backup: &Path,
    database: &Path,
    replacing: Replacing,
    home: &Home,
    run: &str,
    prepare: impl FnOnce(&Connection) -> Result<()>,
) -> Result<Replaced> {
    let folder = home.own.as_path();
    if replacing.path().exists() {
        sys::require_lasting(Saved::BeforeRestore, folder, database)?;
    }
    let staged = read_and_copy(backup, folder, "staged backup")
        .with_context(|| Failure::CannotUse(backup.display().to_string()))?;
    let successor = Successor::open(staged, folder)?;
    prepare(&successor.connection)?;

    let mut saved = None;
    if replacing.path().exists() {
        let name = name_of_replaced(home, database, run);
        let copy =
            save(replacing.path(), folder, &name).context(Problem::of(ArchiveFact::CannotSavePresentDatabase))?;
        saved = Some(copy);
    }
    let checkpointed = replacing.replace_with(successor)?;
    // The backup is in place even if its pages could not be moved out of the WAL, so that is no failure.
    let warning =
        checkpointed.err().map(|error| Problem::of(ArchiveFact::BackupIsStillInWal { cause: Problem::from(&error) }));
    Ok(Replaced { saved, warning })
}

/// Saves a sound database as one checked file, which includes what its WAL holds, and a damaged one byte for byte.
fn save(database: &Path, folder: &Path, name: &str) -> Result<PathBuf> {
    let saved = sqlite::read(database, |source| {
        checked_copy(source, folder, name)?.commit()?;
        Ok(())
    });
    match saved {
        Ok(()) => Ok(folder.join(name)),
        Err(error) if sqlite::is_corruption(&error) => save_as_it_is(database, folder, name),
        Err(error) => Err(error),
    }
}

/// Copies the bytes of a database that no process has open, and those of its WAL. Returns the path of the copy.
pub fn save_as_it_is(database: &Path, folder: &Path, name: &str) -> Result<PathBuf> {
    sys::remove_temporary_files(&Place::root(folder));
    let file = Place::of_file(database).open()?;
    let wal = if_found(Place::of_file(&sqlite::with_suffix(database, "-wal")).open())?;
    // The WAL goes first, so that no kill can leave a copy of the database that lacks it.
    if let Some(wal) = &wal {
        save_wal(wal, &Place::root(folder).join(format!("{name}-wal")))?;
    }
    let mut temporary = AtomicFile::new(&Place::root(folder).join(name), 0o600)?;
    std::io::copy(&mut &file, &mut temporary.file)?;
    temporary.commit()?;
    Ok(folder.join(name))
}

/// Copies the WAL to `place`, unless it is empty.
fn save_wal(mut wal: &File, place: &Place) -> Result<()> {
    let mut temporary = AtomicFile::new(place, 0o600)?;
    let copied_bytes = std::io::copy(&mut wal, &mut temporary.file)?;
    if copied_bytes > 0 {
        temporary.commit()?;
    }
    Ok(())
}
