//! Whole, verified copies of a database, and writing one back.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rusqlite::Connection;
use rusqlite::backup::{Backup, StepResult};

use super::{HomeState, Lineage};
use crate::model::names::{BACKUP_SUFFIX, REPLACED_SUFFIX, origin_of_backup};
use crate::model::{Place, Problem, busy, if_found};
use crate::sqlite::{self, Replacing, Successor, Writer};
use crate::sys::{self, AtomicFile, Home, Saved};

/// The file's name, with a hash of its path if it is outside the data folder, where names can repeat.
pub fn label(home: &Home, database: &Path) -> String {
    let name = database.file_name().unwrap_or_default().to_string_lossy();
    if database.parent() == home.data.as_deref() {
        return name.into_owned();
    }
    format!("{name}@{:08x}", xxhash_rust::xxh3::xxh3_64(home.shown(database).as_bytes()) >> 32)
}

pub fn name(home: &Home, database: &Path, run: &str) -> String {
    format!("{}.{run}{BACKUP_SUFFIX}", label(home, database))
}

/// Lets `erase` find the copies in a folder. The home's disk may be full, which is a reason to back up elsewhere.
pub fn remember(home: &Home, folder: &Path) {
    let name = std::path::absolute(folder).map(|folder| home.shown(&folder)).unwrap_or_default();
    if folder != home.own && HomeState::load(&home.own).is_ok_and(|memory| !memory.backups.contains(&name)) {
        let _ = HomeState::update(&home.own, |memory| _ = memory.backups.insert(name));
    }
}

/// Backs the database up into `folder`, and then removes all but the newest `keep` that this home has made of it.
/// Returns how many backups of that name stay beside those, because they may be another home's.
///
/// Without a `writer` that holds the database, it is read as any reader would.
pub fn make(
    writer: Option<&Writer>,
    database: &Path,
    home: &Home,
    folder: &Path,
    keep: usize,
    run: &str,
) -> Result<usize> {
    sys::require_lasting(Saved::Backup, folder, database)?;
    let (place, name_of) = (Place::root(folder), |run: &str| name(home, database, run));
    let back_up = || {
        ensure!(place.join(name_of(run)).item()?.is_none(), "another home has just made {}", name_of(run));
        // A read that is repeated makes its draft under the same name, so the first has to be gone by then.
        let mut draft = None;
        let mut copy_of = |source: &Connection| {
            draft = None;
            copy(source, folder, &name_of(run)).map(|made| draft = Some(made))
        };
        match writer {
            Some(writer) => copy_of(&writer.connection),
            None => sqlite::read(database, copy_of),
        }?;
        Ok(draft.context("no copy was made")?.commit()?)
    };
    back_up().with_context(|| format!("cannot back up into {}", folder.display()))?;
    remember(home, folder);
    let is_earlier = |name: &str| origin_of_backup(name).is_some_and(|(_, its)| its != run && name == name_of(its));
    let (earlier, lineage) = (place.files(is_earlier)?, Lineage::read(&home.own));
    // What lies in the home itself is the home's, unless the journal says otherwise.
    let is_in_home = home.dir.as_ref().is_some_and(|home| sys::is_inside(folder, home));
    let is_own = |run: &str| lineage.made(run) || (is_in_home && (lineage.has(run) || lineage.is_before_record(run)));
    let own: Vec<_> =
        earlier.iter().filter(|old| origin_of_backup(&old.place.name()).is_some_and(|(_, run)| is_own(run))).collect();
    for old in own.iter().rev().skip(keep.saturating_sub(1)) {
        old.place.remove()?;
    }
    Ok(earlier.len().saturating_sub(own.len()))
}

/// A checked copy, to become `name` in `folder`.
fn copy(source: &Connection, folder: &Path, name: &str) -> Result<AtomicFile> {
    sys::create_dirs(folder, 0o700)?;
    sys::remove_temporary_files(&Place::root(folder));
    let draft = AtomicFile::new(&Place::root(folder).join(name), 0o600)?;
    let mut copy = Connection::open(sys::real_path(folder)?.join(draft.name()))?;
    copy.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
    ensure!(Backup::new(source, &mut copy)?.step(-1)? == StepResult::Done, busy("the database is busy"));
    drop(copy);
    sqlite::read(&folder.join(draft.name()), |copy| sqlite::check(copy, "quick_check", None))?;
    Ok(draft)
}

/// Replaces the database with the backup, after saving what is there now into our own folder. Returns that file.
///
/// `prepare` may adjust a private copy of the backup first, so that no kill can come between the two.
pub fn restore(
    backup: &Path,
    database: &Path,
    replacing: Replacing,
    home: &Home,
    run: &str,
    prepare: impl FnOnce(&Connection) -> Result<()>,
) -> Result<Option<PathBuf>> {
    let folder = home.own.as_path();
    if replacing.path().exists() {
        sys::require_lasting(Saved::BeforeRestore, folder, database)?;
    }
    let mut staged = None;
    let stage = |source: &Connection| {
        // A read that is repeated makes its draft under the same name, so the first has to be gone by then.
        staged = None;
        staged = Some(copy(source, folder, "staged backup")?);
        Ok(())
    };
    sqlite::read(backup, stage).with_context(|| format!("cannot use {}", backup.display()))?;
    let successor = Successor::open(staged.context("no copy was made")?, folder)?;
    prepare(&successor.connection)?;

    let mut saved = None;
    if replacing.path().exists() {
        let name = name_of_replaced(home, database, run);
        let stays = Problem::new("cannot save the present database, so it stays");
        saved = Some(save(replacing.path(), folder, &name).context(stays)?);
    }
    replacing.replace_with(successor)??;
    Ok(saved)
}

/// A sound database becomes one checked file, with what its WAL holds. A damaged one is saved byte for byte.
fn save(database: &Path, folder: &Path, name: &str) -> Result<PathBuf> {
    match sqlite::read(database, |source| Ok(copy(source, folder, name)?.commit()?)) {
        Ok(()) => Ok(folder.join(name)),
        Err(error) if sqlite::is_corruption(&error) => save_as_it_is(database, folder, name),
        Err(error) => Err(error),
    }
}

pub fn name_of_replaced(home: &Home, database: &Path, run: &str) -> String {
    format!("{}.{run}{REPLACED_SUFFIX}", label(home, database))
}

/// Copies the bytes of a database that no SQLite has open, and those of its WAL. Returns the copy.
pub fn save_as_it_is(database: &Path, folder: &Path, name: &str) -> Result<PathBuf> {
    sys::remove_temporary_files(&Place::root(folder));
    let file = &Place::of_file(database).open()?;
    let wal = if_found(Place::of_file(&sqlite::with_suffix(database, "-wal")).open())?;
    for (suffix, mut file) in wal.iter().map(|wal| ("-wal", wal)).chain([("", file)]) {
        let mut draft = AtomicFile::new(&Place::root(folder).join(format!("{name}{suffix}")), 0o600)?;
        if std::io::copy(&mut file, &mut draft.file)? > 0 || suffix.is_empty() {
            draft.commit()?;
        }
    }
    Ok(folder.join(name))
}
