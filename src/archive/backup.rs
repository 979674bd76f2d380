//! Whole, verified copies of a database, and writing one back.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rusqlite::Connection;
use rusqlite::backup::{Backup, StepResult};
use rustix::fs::OFlags;

use super::is_stamp;
use crate::error::{Problem, busy, if_found};
use crate::fs::{self, Draft, Place};
use crate::home::Home;
use crate::sqlite::{self, Access, Writer};
use crate::units::{Millis, stamp};

const SUFFIX: &str = ".backup";
const REPLACED_SUFFIX: &str = ".replaced";

/// `opencode.db.20260301-093000-125.backup` gives the database's label and the stamp.
pub fn origin(backup_name: &str) -> Option<(&str, &str)> {
    backup_name
        .strip_suffix(SUFFIX)
        .or(backup_name.strip_suffix(REPLACED_SUFFIX))?
        .rsplit_once('.')
        .filter(|(_, time)| is_stamp(time))
}

/// The file's name, with a hash of its path if it is outside the data folder, where names can repeat.
pub fn label(home: &Home, database: &Path) -> String {
    let name = database.file_name().unwrap_or_default().to_string_lossy();
    if database.parent() == home.data.as_deref() {
        return name.into_owned();
    }
    format!("{name}@{:08x}", xxhash_rust::xxh3::xxh3_64(home.shown(database).as_bytes()) >> 32)
}

/// Backs the database up into `folder`, and then removes all but its newest `keep` backups there.
pub fn make(writer: &Writer, database: &str, folder: &Path, keep: usize, now: Millis) -> Result<()> {
    let name = format!("{database}.{}{SUFFIX}", stamp(now));
    copy(&writer.connection, folder, &name).with_context(|| format!("cannot back up into {}", folder.display()))?;
    let is_older =
        |other: &str| other != name && other.ends_with(SUFFIX) && origin(other).is_some_and(|(of, _)| of == database);
    for old in Place::root(folder).files(is_older)?.iter().rev().skip(keep.saturating_sub(1)) {
        old.place.remove()?;
    }
    Ok(())
}

fn copy(source: &Connection, folder: &Path, name: &str) -> Result<()> {
    fs::create_dirs(folder, 0o700)?;
    fs::remove_drafts(&Place::root(folder));
    let draft = Draft::new(&Place::root(folder).join(name), 0o600)?;
    let mut copy = Connection::open(folder.join(draft.name()))?;
    copy.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
    ensure!(Backup::new(source, &mut copy)?.step(-1)? == StepResult::Done, busy("the database is busy"));
    drop(copy);
    sqlite::read(&folder.join(draft.name()), |copy| sqlite::check(copy, "quick_check", None))?;
    Ok(draft.commit()?)
}

/// Replaces the database with the backup, after saving what is there now into our own folder. Returns that file.
///
/// `prepare` may adjust a private copy of the backup first, so that no kill can come between the two.
pub fn restore(
    backup: &Path,
    database: &Path,
    home: &Home,
    now: Millis,
    prepare: impl FnOnce(&Connection) -> Result<()>,
) -> Result<Option<PathBuf>> {
    let (folder, staged_name) = (home.own.as_path(), ".janitor-draft-restore");
    sqlite::read(backup, |source| copy(source, folder, staged_name))
        .with_context(|| format!("cannot use {}", backup.display()))?;
    let staged = Connection::open(folder.join(staged_name))?;
    staged.execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = OFF")?;
    Place::root(folder).join(staged_name).remove()?;
    prepare(&staged)?;

    let saved_name = format!("{}.{}{REPLACED_SUFFIX}", label(home, database), stamp(now));
    let (mut writer, was_saved) = open_for_replacing(database, folder, &saved_name)?;
    let was_empty = sqlite::Pages::read(&writer.connection)?.total <= 1;
    writer.write_back(&staged, || Ok(()))?;
    if was_empty {
        writer.connection.pragma_update(None, "journal_mode", "WAL")?;
    }
    writer.fold_wal()?;
    Ok(was_saved.then(|| folder.join(saved_name)))
}

fn open_for_replacing(database: &Path, folder: &Path, saved_name: &str) -> Result<(Writer, bool)> {
    if !database.exists() {
        fs::create_dirs(database.parent().unwrap_or(folder), 0o755)?;
        fs::create_private(&Place::of_file(database), OFlags::RDWR)?;
        return Ok((Writer::open(database, Access::Exclusive)?, false));
    }
    let database = &database.canonicalize()?;
    ensure!(!sqlite::is_locked(database)?, busy("the database is in use"));
    let saved = Writer::open(database, Access::Exclusive)
        .and_then(|writer| copy(&writer.connection, folder, saved_name).map(|()| writer));
    match saved {
        Ok(writer) => return Ok((writer, true)),
        Err(error) if sqlite::is_corruption(&error) => {}
        Err(error) => bail!(error.context(Problem::new("cannot save the present database, so it stays"))),
    }
    // SQLite cannot write over a damaged file. Its bytes are saved as they are, and then it is emptied.
    let mut files = Vec::new();
    for suffix in ["-wal", ""] {
        let Some(mut file) = if_found(Place::of_file(&sqlite::sidecar(database, suffix)).open_as(OFlags::RDWR))? else {
            continue;
        };
        let mut draft = Draft::new(&Place::root(folder).join(format!("{saved_name}{suffix}")), 0o600)?;
        std::io::copy(&mut file, &mut draft.file)?;
        draft.commit()?;
        files.push(file);
    }
    files.into_iter().try_for_each(|file| file.set_len(0))?;
    Ok((Writer::open(database, Access::Exclusive)?, true))
}
