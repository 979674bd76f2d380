//! The copies of databases that come under the archive's limits: those that a repair or a restore has set aside, and
//! those that a killed backup has left unfinished. A finished backup goes by `--backup-keep` instead.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{HomeState, Lineage};
use crate::model::names::{REPLACED_SUFFIX, origin_of_backup};
use crate::model::{ArchiveFiles, Failure, Leftover, Place, Problem, busy, units};
use crate::sys::facts::FileFact;
use crate::sys::{self, Home};

/// What SQLite appends to a database's name for the files that belong to it.
const SIDE_FILE_SUFFIXES: [&str; 2] = ["-wal", "-shm"];

/// Adds this home's copies to `files`. A folder that cannot be read is recorded there, and keeps what it has.
pub fn survey(home: &Home, files: &mut ArchiveFiles) {
    let own_folders: Vec<PathBuf> = home.own_folders().collect();
    for folder in &own_folders {
        add_replaced(folder, |_run| true, files);
    }

    let mut backup_folders = backup_folders(home);
    backup_folders.retain(|folder| !own_folders.iter().any(|own| sys::resolved(own) == *folder));
    if !backup_folders.is_empty() {
        let lineage = Lineage::read(&home.own);
        for folder in &backup_folders {
            // Other homes may save their databases into the same folder, under the same names.
            let is_in_home = home.dir.as_ref().is_some_and(|home| sys::is_inside(folder, home));
            add_replaced(folder, |run| lineage.made(run) || (is_in_home && lineage.has(run)), files);
            let unfinished = sys::abandoned_temporary_files(&Place::root(folder));
            files.unfinished.extend(unfinished.into_iter().map(Leftover::from));
        }
    }

    // A copy that the user has named with `--db` is a database in use.
    let named: Vec<PathBuf> = home.databases.iter().map(|path| sys::resolved(path)).collect();
    files.replaced.retain(|copy| !named.contains(&sys::resolved(&copy.place.path())));
}

/// The real paths of the folders that have ever been given a copy of one of this home's databases.
fn backup_folders(home: &Home) -> BTreeSet<PathBuf> {
    // Without the state no such folder is known, so their files stay.
    let state = HomeState::load(&home.own).unwrap_or_default();
    // The state has each folder relative to the home if it is inside, and otherwise as an absolute path.
    let home_dir = home.dir.clone().unwrap_or_default();
    state.backups.iter().map(|folder| sys::resolved(&home_dir.join(folder))).collect()
}

fn add_replaced(folder: &Path, is_our_run: impl Fn(&str) -> bool, files: &mut ArchiveFiles) {
    match replaced_in(&Place::root(folder), is_our_run) {
        Ok(copies) => files.replaced.extend(copies),
        Err(error) => files.unreadable.push(Problem::from(&anyhow::Error::from(error))),
    }
}

/// Lists the replaced databases in a folder. The size and the time of each include its side files.
fn replaced_in(folder: &Place, is_our_run: impl Fn(&str) -> bool) -> io::Result<Vec<Leftover>> {
    let mut copies: BTreeMap<String, Leftover> = BTreeMap::new();
    for file in folder.files(|name| name.contains(REPLACED_SUFFIX))? {
        let file_name = file.place.name();
        let name = without_side_suffix(&file_name);
        let Some(run) = run_of_replaced(name).filter(|run| is_our_run(run)) else { continue };
        // A copy is no older than the run that made it, whatever has happened to the time of its file.
        let made = units::from_stamp(run).unwrap_or(file.stat.modified);
        let new_copy = || Leftover { place: folder.join(name), bytes: 0, modified: made, doubt: None };
        let copy = copies.entry(name.to_owned()).or_insert_with(new_copy);
        copy.bytes += file.stat.freeable();
        copy.modified = copy.modified.max(file.stat.modified);
    }
    Ok(copies.into_values().collect())
}

fn without_side_suffix(name: &str) -> &str {
    SIDE_FILE_SUFFIXES.iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name)
}

fn run_of_replaced(name: &str) -> Option<&str> {
    let (_label, run) = origin_of_backup(name)?;
    name.ends_with(REPLACED_SUFFIX).then_some(run)
}

/// Whether this file of the archive's is a replaced database, and not a volume.
pub fn is_replaced(file: &Place) -> bool {
    run_of_replaced(&file.name()).is_some()
}

/// Removes a volume or a copy that has expired, and returns the bytes freed.
pub fn expire(file: &Place) -> Result<u64> {
    let remove = |place: &Place| place.remove().with_context(|| Failure::to_remove(place));
    let name = file.name();
    if !is_replaced(file) {
        return remove(file);
    }
    // The user may have opened the copy to get something out of it.
    let is_in_use = file.item()?.is_some_and(|item| sys::may_be_written(&item)) || sys::is_locked(file).may_be();
    ensure!(!is_in_use, busy(FileFact::StillBeingWritten));
    // The database goes first, so that no kill can leave it without its WAL.
    let mut freed_bytes = remove(file)?;
    for suffix in SIDE_FILE_SUFFIXES {
        freed_bytes += remove(&file.with_name(format!("{name}{suffix}")))?;
    }
    Ok(freed_bytes)
}
