//! Finding the database files of an installation.
//!
//! There are three sets, each wider than the one before: the databases that may be changed, the files that are also
//! read, and the files that OpenCode could possibly be using.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::Install;
use super::channels::{self, Candidate};
use super::facts::{InstallFact, NamedBy};
use crate::agents::opencode::schema::database::Db;
use crate::archive::Archived;
use crate::model::text::last_name;
use crate::model::units::Size;
use crate::model::{Item, Kind, Notice, Place, Problem, Stat, names};
use crate::{sqlite, sys};

/// The bytes with which every SQLite file starts.
const SQLITE_MAGIC: &[u8; 16] = b"SQLite format 3\0";

impl Install {
    /// Returns every database that OpenCode is shown to use or that the user has named, once each, by its real path.
    /// No other is ever changed.
    pub fn databases(&self) -> Vec<PathBuf> {
        let usual = self.data.path().join(self.edition.file("db"));
        let channels = self.channels.borrow_mut().get_or_insert_with(|| self.channels_in_use(&usual)).clone();
        let mut paths = vec![usual];
        paths.extend(channels);
        if let Some(name) = self.home.variable(&self.edition.variable("DB"))
            && name != ":memory:"
        {
            paths.push(self.data.path().join(name));
        }
        paths.extend_from_slice(&self.home.databases);
        distinct_files(paths)
    }

    /// Returns [`Self::databases`] and [`Self::lookalikes`] together. All of them are read, and checked for locks.
    pub fn readable_databases(&self) -> Vec<PathBuf> {
        let candidates = self.named_like_channels();
        let mut paths = self.databases();
        paths.extend(candidates.into_iter().map(|candidate| candidate.path));
        distinct_files(paths)
    }

    /// Returns the usual database and the files that are named like a release channel's, without opening any.
    pub fn database_files(&self) -> Vec<PathBuf> {
        let mut paths = vec![self.data.path().join(self.edition.file("db"))];
        paths.extend(self.named_like_channels().into_iter().map(|candidate| candidate.path));
        distinct_files(paths)
    }

    /// Returns the files that are named like the database of a release channel, but are not shown to be one.
    pub fn lookalikes(&self) -> Vec<PathBuf> {
        let databases = self.databases();
        self.readable_databases().into_iter().filter(|path| !databases.contains(path)).collect()
    }

    /// Returns the databases that builds of other release channels use. `usual` is that of the released builds.
    fn channels_in_use(&self, usual: &Path) -> Vec<PathBuf> {
        let named_like_channels = self.named_like_channels();
        let mut seen_ids = Vec::new();
        if let Ok(file) = Stat::of(usual) {
            seen_ids.push(file.id);
        }
        // A channel may share another's database through a link. That must not be mistaken for a copy.
        let mut candidates = Vec::new();
        for candidate in named_like_channels {
            if let Ok(file) = Stat::of(&candidate.path) {
                if seen_ids.contains(&file.id) {
                    continue;
                }
                seen_ids.push(file.id);
            }
            candidates.push(candidate);
        }
        channels::in_use(&candidates, usual)
    }

    /// Lists the files `opencode-<channel>.db` in the data folder, sorted by name.
    fn named_like_channels(&self) -> Vec<Candidate> {
        let mut names = self.data.names().unwrap_or_default();
        names.sort();
        let mut candidates = Vec::new();
        for name in &names {
            if let Some(channel) = self.channel_in(name) {
                candidates.push(Candidate { path: self.data.path().join(name), channel: channel.into() });
            }
        }
        candidates
    }

    /// Returns the channel that a file's name refers to, such as `dev` for `opencode-dev.db`.
    fn channel_in<'a>(&self, file_name: &'a str) -> Option<&'a str> {
        // Something else leaves files `opencode-wal-*.db` in the data folder.
        if file_name.contains("-wal-") {
            return None;
        }
        // A fork goes on using a channel's file that has OpenCode's name.
        let rest = file_name.strip_prefix(self.edition.id.name).or(file_name.strip_prefix("opencode"))?;
        rest.strip_prefix('-')?.strip_suffix(".db")
    }

    /// Returns the SQLite files in the data folder that are not among `known`, and what `OPENCODE_DB` names even if
    /// `--home` overrules it. We leave them alone, but OpenCode may be using one, whose sessions then need their files.
    pub fn possible_databases(&self, known: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let mut items = self.data.list()?;
        items.extend(self.data.join("storage").list()?);

        // The known ones come first, so that a link to one of them is dropped as a duplicate.
        let mut paths = known.to_vec();
        for item in items {
            let name = item.place.name();
            let path = item.place.path();
            if name.starts_with("opencode-wal-") || name.starts_with('.') || known.contains(&path) {
                continue;
            }
            if let Some(database_name) = name.strip_suffix("-wal")
                && item.stat.len > 0
            {
                let has_database = item.place.with_name(database_name).item()?.is_some();
                ensure!(has_database, Problem::of(InstallFact::WalWithoutDatabase { wal: item.place.clone() }));
            } else if item.stat.kind != Kind::Folder && (name.ends_with(".db") || is_sqlite(&item)) {
                paths.push(path);
            }
        }
        for variable in [&self.edition.variable("DB"), "JANITOR_DB"] {
            if let Some(name) = sys::variable(variable) {
                paths.push(self.data.path().join(name));
            }
        }

        let mut others = distinct_files(paths);
        others.retain(|path| !known.contains(path));
        Ok(others)
    }

    /// Returns a note for each OpenCode database in the data folder that is not among `known`. Such a file may be a
    /// copy that the user keeps, so it is reported and not cleaned.
    pub fn unnamed_databases(&self, known: &[PathBuf]) -> impl Iterator<Item = Notice> {
        let others = self.possible_databases(known).unwrap_or_default();
        others
            .into_iter()
            .filter(|path| !names::is_volume_or_backup(&Place::of_file(path).name()))
            .filter(|path| has_known_schema(path))
            .map(|path| self.note_on_unnamed(path))
    }

    fn note_on_unnamed(&self, path: PathBuf) -> Notice {
        let shown = self.home.shown(&path);
        let size = Size(sqlite::files_on_disk(&path));
        let named_by =
            if self.edition.is_fork() { NamedBy::Variable(self.edition.variable("DB")) } else { NamedBy::Flag };
        Notice::note(Problem::of(InstallFact::UnnamedDatabase { path, shown, size, named_by }))
    }

    /// Returns the database that an archive entry came from, wherever it is mounted now. If that very file is not
    /// here, it returns the one that has its place in this home.
    pub fn database_of(&self, entry: &Archived) -> Option<PathBuf> {
        let databases = self.readable_databases();
        if entry.source_identity.is_some()
            && let Some(same_file) = databases.iter().find(|path| sys::identity(path) == entry.source_identity)
        {
            return Some(same_file.clone());
        }
        databases.into_iter().find(|path| self.home.shown(path) == entry.source)
    }

    /// Returns the database that a restore puts the entry into. That is its own or, if that is nowhere here, one with
    /// the same file name.
    pub fn database_for(&self, entry: &Archived) -> Result<PathBuf> {
        if let Some(database) = self.database_of(entry) {
            return Ok(database);
        }
        // If its own database still exists and only was not named this time, no other may stand in for it.
        let source = Path::new(&entry.source);
        let source_still_exists = source.is_absolute() && source.exists() && entry.stranger.is_none();
        if !source_still_exists {
            let file_name = last_name(&entry.source);
            if let Some(database) = self.databases().into_iter().find(|path| path.ends_with(file_name)) {
                return Ok(database);
            }
        }
        let missing = InstallFact::NoDatabaseToRestoreInto { source: entry.source.clone(), agent: self.edition.id };
        bail!(Problem::of(missing))
    }
}

/// Returns those of `paths` that exist, with each file once.
///
/// A link is replaced by its target, because the WAL is named after the target. A link that leads nowhere stays, so
/// that it can be reported.
fn distinct_files(paths: Vec<PathBuf>) -> Vec<PathBuf> {
    let mut distinct = Vec::new();
    let mut seen_ids = Vec::new();
    for path in paths {
        if path.symlink_metadata().is_err() {
            continue;
        }
        if let Ok(file) = Stat::of(&path) {
            if seen_ids.contains(&file.id) {
                continue;
            }
            seen_ids.push(file.id);
        }
        if path.is_symlink() {
            distinct.push(sys::real_path(&path).unwrap_or(path));
        } else {
            distinct.push(path);
        }
    }
    distinct
}

fn is_sqlite(item: &Item) -> bool {
    let Ok(mut file) = item.place.open() else { return false };
    let mut first_bytes = [0; SQLITE_MAGIC.len()];
    file.read_exact(&mut first_bytes).is_ok() && first_bytes == *SQLITE_MAGIC
}

fn has_known_schema(path: &Path) -> bool {
    let recognised = sqlite::read(path, |connection| {
        Db::recognise(connection)?;
        Ok(())
    });
    recognised.is_ok()
}
