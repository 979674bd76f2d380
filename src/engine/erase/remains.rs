//! The last step of an erasure: reading the home back, to name each place that may still hold the sessions.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::files;
use super::marks::{Kind, Marks};
use super::subject::Subject;
use crate::agents::Trace;
use crate::archive::{HomeState, Lineage};
use crate::engine::Janitor;
use crate::engine::facts::ArchiveFact;
use crate::model::names::{REPLACED_SUFFIX, origin_of_backup};
use crate::model::{Item, Notice, Pages, Place, Problem};
use crate::sqlite;

/// Installed programs are in the categories with these endings. They are large, and have nothing of a session.
const CATEGORIES_OF_PROGRAMS: [&str; 2] = ["packages", "releases"];

/// Why a place may still hold an erased session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Remnant {
    /// The agent still has the session.
    NotDeleted,
    /// It has a key, a title or a line of the session.
    Text,
    /// It is a database that has the session's id.
    Id,
    /// It is a copy of a database with free pages, which may have the end of a deleted row.
    FreePages,
    Snapshots,
    Unreadable,
}

/// The copies of databases in the folders that have ever been given one.
#[derive(Default)]
pub struct Copies {
    pub all: Vec<PathBuf>,
    /// Those that this home has saved before replacing a database. The others are backups, which are never changed.
    pub saved: Vec<PathBuf>,
    out_of_sight: Vec<PathBuf>,
}

impl Copies {
    pub fn find(janitor: &Janitor, backup_dir: Option<&Path>, notices: &mut Vec<Notice>) -> Self {
        let own_folders: Vec<PathBuf> = janitor.home.own_folders().collect();
        let lineage = Lineage::read(&janitor.home.own);
        let mut copies = Self::default();
        for folder in backup_folders(janitor, backup_dir, notices) {
            let listed = Place::root(&folder).files(|name| origin_of_backup(name).is_some());
            let (Ok(files), true) = (listed, folder.is_dir()) else {
                notices.push(Notice::warning(Problem::of(ArchiveFact::BackupsOutOfSight { folder: folder.clone() })));
                copies.out_of_sight.push(folder);
                continue;
            };
            for file in files {
                let name = file.place.name();
                let is_ours =
                    own_folders.contains(&folder) || origin_of_backup(&name).is_some_and(|(_, run)| lineage.made(run));
                if is_ours && name.ends_with(REPLACED_SUFFIX) {
                    copies.saved.push(file.place.path());
                }
                copies.all.push(file.place.path());
            }
        }
        copies
    }
}

/// The folders that have ever been given a copy of a database, and the one that the user names now.
fn backup_folders(janitor: &Janitor, backup_dir: Option<&Path>, notices: &mut Vec<Notice>) -> BTreeSet<PathBuf> {
    let home = &janitor.home;
    let mut folders: BTreeSet<PathBuf> = home.own_folders().collect();
    folders.extend(backup_dir.map(PathBuf::from));
    match HomeState::load(&home.own) {
        Ok(state) => {
            // The state has each folder relative to the home if it is inside, and otherwise as an absolute path.
            let home_dir = home.dir.clone().unwrap_or_default();
            folders.extend(state.backups.iter().map(|folder| home_dir.join(folder)));
        }
        Err(error) => notices.push(Notice::error(&error)),
    }
    folders
}

/// Searches the bytes of every file of the sessions' agents, of our own folders, of the archives and of the copies.
pub fn find(janitor: &Janitor, subject: &Subject, copies: &Copies) -> BTreeMap<PathBuf, Remnant> {
    let mut search = Search { marks: &subject.marks, skipped: BTreeSet::new(), found: BTreeMap::new() };
    search.found.extend(copies.out_of_sight.iter().map(|folder| (folder.clone(), Remnant::Unreadable)));
    search.found.extend(subject.sources_of_live.iter().map(|source| (source.clone(), Remnant::NotDeleted)));
    if subject.deleted.is_empty() {
        return search.found;
    }

    let mut roots: BTreeSet<PathBuf> = janitor.home.own_folders().collect();
    roots.insert(janitor.archive.folder().into());
    roots.extend(janitor.archive.elsewhere().iter().map(|archive| archive.folder().to_owned()));
    roots.extend(copies.all.iter().flat_map(|copy| [copy.clone(), sqlite::with_suffix(copy, "-wal")]));
    for deleted in &subject.deleted {
        for (path, category) in deleted.agent.roots() {
            if CATEGORIES_OF_PROGRAMS.iter().any(|ending| category.ends_with(ending)) {
                search.skipped.insert(path);
            } else {
                roots.insert(path);
            }
        }
        for trace in &deleted.traces {
            match trace {
                Trace::History(file) | Trace::State(file) => roots.extend([file.folder_above().path()]),
                Trace::Database { path, .. } => roots.extend([path.clone(), sqlite::with_suffix(path, "-wal")]),
                Trace::Snapshots(store) => search.found.extend([(store.path(), Remnant::Snapshots)]),
                Trace::Logs(_) | Trace::Pastes(_) | Trace::Output(_) | Trace::Leftover(_) => {}
            }
        }
    }
    // Each root is searched by itself, since it may be a link that the search of the folder above does not follow.
    search.skipped.extend(roots.iter().cloned());
    for root in &roots {
        search.root(root);
    }
    for copy in &copies.all {
        if let Some(remnant) = doubt_about_copy(copy) {
            search.found.entry(copy.clone()).or_insert(remnant);
        }
    }
    search.found
}

/// The later pages of a long row have no id and need have no mark, so any free page may be one of them.
fn doubt_about_copy(copy: &Path) -> Option<Remnant> {
    match sqlite::read(copy, |connection| Ok(Pages::read(connection)?.free)) {
        Ok(0) => None,
        Ok(_) => Some(Remnant::FreePages),
        Err(_) => Some(Remnant::Unreadable),
    }
}

struct Search<'a> {
    marks: &'a Marks,
    /// The paths that are not searched as part of the folder that they are in.
    skipped: BTreeSet<PathBuf>,
    found: BTreeMap<PathBuf, Remnant>,
}

impl Search<'_> {
    fn root(&mut self, root: &Path) {
        match root.metadata() {
            Ok(metadata) if metadata.is_dir() => self.folder(Place::root(root)),
            Ok(_) => self.file(root, &Place::of_file(&crate::sys::resolved(root))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(_) => self.note(root, Remnant::Unreadable),
        }
    }

    fn folder(&mut self, top: Place) {
        let mut pending = vec![top];
        while let Some(folder) = pending.pop() {
            let Ok(items) = folder.list() else {
                self.note(&folder.path(), Remnant::Unreadable);
                continue;
            };
            for item in items {
                self.item(item, &mut pending);
            }
        }
    }

    fn item(&mut self, item: Item, pending_folders: &mut Vec<Place>) {
        let path = item.place.path();
        if self.skipped.contains(&path) {
            return;
        }
        match item.stat.kind {
            crate::model::Kind::Folder => pending_folders.push(item.place),
            crate::model::Kind::File => self.file(&path, &item.place),
            crate::model::Kind::Other => {}
        }
    }

    fn file(&mut self, path: &Path, file: &Place) {
        match self.remnant_in(file) {
            Ok(None) => {}
            Ok(Some(remnant)) => self.note(path, remnant),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(_) => self.note(path, Remnant::Unreadable),
        }
    }

    fn remnant_in(&self, file: &Place) -> io::Result<Option<Remnant>> {
        // `doctor` advises to rename a damaged volume like this. Nothing can tell what is in one.
        if file.name().ends_with(".damaged") {
            return Ok(Some(Remnant::Unreadable));
        }
        if files::has_marks(file, self.marks, Kind::TELLING)? {
            return Ok(Some(Remnant::Text));
        }
        // Logs and the journal keep the id, which is no secret. In a database it shows rows of the session.
        let has_id = may_be_database(file)? && files::has_marks(file, self.marks, &[Kind::SessionId])?;
        Ok(has_id.then_some(Remnant::Id))
    }

    fn note(&mut self, path: &Path, remnant: Remnant) {
        self.found.entry(path.into()).or_insert(remnant);
    }
}

fn may_be_database(file: &Place) -> io::Result<bool> {
    let name = file.name();
    if name.ends_with("-wal") || origin_of_backup(&name).is_some() {
        return Ok(true);
    }
    let mut start = Vec::new();
    file.open()?.take(sqlite::MAGIC.len() as u64).read_to_end(&mut start)?;
    Ok(start == sqlite::MAGIC)
}
