//! After an erasure: finding the databases and backups that may still hold the erased sessions.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Erasure;
use crate::archive::HomeState;
use crate::engine::Janitor;
use crate::engine::facts::ArchiveFact;
use crate::model::names::origin_of_backup;
use crate::model::{Notice, Pages, Place, Problem, if_found};
use crate::sqlite::{self, with_suffix};

const CHUNK_BYTES: u64 = 1 << 20;

impl Erasure {
    /// Fills in `still_in`. It searches the files' bytes and not their rows, because deleted rows stay in free pages,
    /// and a saved file may be damaged.
    pub fn look_for_copies(&mut self, janitor: &Janitor, backup_dir: Option<&Path>) {
        let mut databases: Vec<PathBuf> =
            janitor.every_agent().filter_map(|agent| agent.backups()).flat_map(|backups| backups.sources()).collect();
        // `doctor` advises to rename a damaged volume like this. Nothing can tell what is in one.
        let set_aside = Place::root(janitor.archive.folder()).files(|name| name.ends_with(".damaged"));
        let mut unsearchable: Vec<PathBuf> =
            set_aside.unwrap_or_default().iter().map(|file| file.place.path()).collect();
        for folder in self.backup_folders(janitor, backup_dir) {
            match Place::root(&folder).files(|name| origin_of_backup(name).is_some()) {
                Ok(backups) if folder.is_dir() => databases.extend(backups.iter().map(|file| file.place.path())),
                _ => {
                    let fact = ArchiveFact::BackupsOutOfSight { folder: folder.clone() };
                    self.notices.push(Notice::warning(Problem::of(fact)));
                    unsearchable.push(folder);
                }
            }
        }
        let ids: Vec<&str> = self.actions.iter().map(|(record, _)| record.target.as_str()).collect();
        // A database that cannot be read may hold anything.
        databases.retain(|database| may_hold(database, &ids).unwrap_or(true));
        databases.extend(unsearchable);
        self.still_in = databases;
    }

    /// The folders that have ever been given a copy of a database, and the one that the user names now.
    fn backup_folders(&mut self, janitor: &Janitor, backup_dir: Option<&Path>) -> BTreeSet<PathBuf> {
        let home = &janitor.home;
        let mut folders: BTreeSet<PathBuf> = home.own_folders().collect();
        folders.extend(backup_dir.map(PathBuf::from));
        match HomeState::load(&home.own) {
            Ok(state) => {
                // The state has each folder relative to the home if it is inside, and otherwise as an absolute path.
                let home_dir = home.dir.clone().unwrap_or_default();
                folders.extend(state.backups.iter().map(|folder| home_dir.join(folder)));
            }
            Err(error) => self.notices.push(Notice::error(&error)),
        }
        folders
    }
}

/// Whether the database or its WAL has one of the ids, or has free pages. The later pages of a long row do not have
/// its session's id, so any free page may be one of them.
fn may_hold(database: &Path, ids: &[&str]) -> Result<bool> {
    if contains_any(database, ids)? || contains_any(&with_suffix(database, "-wal"), ids)? {
        return Ok(true);
    }
    sqlite::read(database, |connection| Ok(Pages::read(connection)?.free_bytes() > 0))
}

fn contains_any(path: &Path, words: &[&str]) -> io::Result<bool> {
    let Some(file) = if_found(Place::of_file(path).open())? else { return Ok(false) };
    let longest_word = words.iter().map(|word| word.len()).max().unwrap_or(0);
    let mut window = Vec::new();
    while (&file).take(CHUNK_BYTES).read_to_end(&mut window)? > 0 {
        if words.iter().any(|word| memchr::memmem::find(&window, word.as_bytes()).is_some()) {
            return Ok(true);
        }
        // The end of this chunk stays, so that a word is found that reaches into the next one.
        window.drain(..window.len().saturating_sub(longest_word));
    }
    Ok(false)
}
