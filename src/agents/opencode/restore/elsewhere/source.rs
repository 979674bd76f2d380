//! Opens the databases and the legacy files that sessions are brought in from. Nothing is written there.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use rusqlite::Connection;

use super::facts::ElsewhereFact;
use crate::agents::opencode::events;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::install::legacy::Legacy;
use crate::agents::opencode::restore::facts::RestoreFact;
use crate::agents::opencode::salvage::{legacy_rows, readable};
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::sessions;
use crate::model::{Failure, Losses, Notice, Place, Problem, SessionInfo, Stat};
use crate::sqlite::{self, Untouched};
use crate::sys::{self, Home, Mounts};

/// One database, or the legacy JSON of one data folder.
pub struct Source {
    pub path: PathBuf,
    /// The name of the file or folder that the user has given, which marks a second version in its title.
    pub label: String,
    /// The data folder, which has the files that belong to the sessions.
    pub data: Place,
    pub sessions: Vec<SessionInfo>,
    store: Store,
}

enum Store {
    Sound(Untouched),
    /// A private copy of what could be read of a damaged database, and how many rows each session has lost.
    Salvaged(Connection, HashMap<String, u64>),
    Legacy(Box<Install>, Legacy),
}

/// What `--from` names.
pub struct Found {
    pub databases: Vec<PathBuf>,
    label: String,
    /// The installation that they belong to, unless a single file was named.
    install: Option<Install>,
}

impl Found {
    /// `path` is a database, a home, or a data folder.
    pub fn at(here: &Install, path: &Path) -> Result<Self> {
        let metadata = path.metadata().with_context(|| Failure::to_read(path.display()))?;
        let real_path = sys::real_path(path)?;
        let label = real_path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if metadata.is_file() {
            return Ok(Self { databases: vec![real_path], label, install: None });
        }
        let nothing_there = || Problem::of(ElsewhereFact::NothingThere { path: path.into(), agent: here.edition.id });
        ensure!(metadata.is_dir(), nothing_there());

        let home = Home::locate(Mounts { home: Some(path.into()), ..Mounts::default() })?;
        let mut install = Install::new(here.edition, &home);
        if !install.data.path().is_dir() {
            install.data = Place::root(real_path);
        }
        ensure!(!is_same_file(&install.data.path(), &here.data.path()), Problem::of(ElsewhereFact::IsThisHome));

        let databases = install.database_files();
        ensure!(!databases.is_empty() || !Legacy::list(&install.data)?.0.is_empty(), nothing_there());
        Ok(Self { databases, label, install: Some(install) })
    }

    /// Opens each source. One that cannot be read is added to the notices, unless it is the only one.
    pub fn open(self, notices: &mut Vec<Notice>) -> Result<Vec<Source>> {
        let mut sources = Vec::new();
        let mut errors = Vec::new();
        for path in &self.databases {
            match Source::of_database(path, &self.label, notices) {
                Ok(source) => sources.push(source),
                Err(error) => errors.push(error.context(Failure::to_read(path.display()))),
            }
        }
        if let Some(install) = self.install {
            notices.extend(note_on_archive(&install));
            match Source::of_legacy_files(install, &self.label, &sources) {
                Ok(source) => sources.extend(source),
                Err(error) => errors.push(error),
            }
        }
        if sources.is_empty()
            && let Some(error) = errors.pop()
        {
            return Err(error);
        }
        notices.extend(errors.iter().map(Notice::error));
        Ok(sources)
    }
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    matches!((Stat::of(a), Stat::of(b)), (Ok(a), Ok(b)) if a.id == b.id)
}

/// What a janitor has taken out of the other home is in no database there.
fn note_on_archive(install: &Install) -> Option<Notice> {
    let in_data = install.data.path().join("opencode-janitor");
    let mut folders = [&install.home.own, &in_data].into_iter().map(|own| own.join("archive"));
    let folder = folders.find(|folder| folder.read_dir().is_ok_and(|mut names| names.next().is_some()))?;
    Some(Notice::note(Problem::of(ElsewhereFact::ArchiveIsNotRead { folder })))
}

impl Source {
    fn of_database(path: &Path, label: &str, notices: &mut Vec<Notice>) -> Result<Self> {
        let (store, sessions) = match open_sound(path) {
            Ok((database, sessions)) => (Store::Sound(database), sessions),
            Err(damage) if sqlite::is_corruption(&damage) => {
                let Ok(copy) = readable::fullest_copy_of(path) else { return Err(damage) };
                let sessions = sessions::infos(&Db::recognise(&copy.connection)?)?;
                let fact = ElsewhereFact::SourceIsDamaged { path: path.into(), cause: Problem::from(&damage) };
                notices.push(Notice::warning(Problem::of(fact)));
                (Store::Salvaged(copy.connection, lost_rows(&copy.losses)), sessions)
            }
            Err(error) => return Err(error),
        };
        let data = Place::root(path.parent().unwrap_or(path));
        Ok(Self { path: path.into(), label: label.into(), data, sessions, store })
    }

    /// The files of a session that one of the `databases` has are only an old copy of it.
    fn of_legacy_files(install: Install, label: &str, databases: &[Self]) -> Result<Option<Self>> {
        let in_databases: HashSet<&str> =
            databases.iter().flat_map(|source| &source.sessions).map(|session| session.id.as_str()).collect();
        let found = legacy_rows::legacy_sessions(&install, |id| !in_databases.contains(id))?;
        if found.is_empty() {
            return Ok(None);
        }
        let data = install.data.clone();
        Ok(Some(Self {
            path: data.path().join("storage"),
            label: label.into(),
            sessions: found.into_iter().map(|session| Arc::unwrap_or_clone(session.info)).collect(),
            store: Store::Legacy(Box::new(install), Legacy::list(&data)?),
            data,
        }))
    }

    /// Whether some of its rows may be placeholders that a salvage has made.
    pub fn is_damaged(&self) -> bool {
        matches!(self.store, Store::Salvaged(..))
    }

    /// Fails if what has been read so far may not be of one state of the database.
    pub fn require_unchanged(&self) -> Result<()> {
        if let Store::Sound(database) = &self.store
            && database.has_changed()
        {
            bail!(Problem::of(ElsewhereFact::SourceHasChanged { path: self.path.clone() }));
        }
        Ok(())
    }

    pub fn reader(&self) -> Result<Reader<'_>> {
        Ok(match &self.store {
            Store::Sound(database) => Reader::Database(Db::recognise(&database.connection)?, None),
            Store::Salvaged(connection, lost) => Reader::Database(Db::recognise(connection)?, Some(lost)),
            Store::Legacy(install, legacy) => Reader::Legacy(install, legacy),
        })
    }
}

/// Reads the sessions of a source one after another.
pub enum Reader<'a> {
    Database(Db<'a>, Option<&'a HashMap<String, u64>>),
    Legacy(&'a Install, &'a Legacy),
}

impl Reader<'_> {
    /// Calls `work` with a database that has the session, and with warnings about what it lacks of it.
    pub fn with<T>(&self, id: &str, work: impl FnOnce(&Db, Vec<Problem>) -> Result<T>) -> Result<T> {
        match self {
            Self::Database(db, lost) => {
                let lost_rows = lost.and_then(|lost| lost.get(id));
                let warning = lost_rows.map(|&rows| Problem::of(ElsewhereFact::RowsAreLost { id: id.into(), rows }));
                work(db, warning.into_iter().collect())
            }
            Self::Legacy(install, legacy) => {
                let (connection, flaws) =
                    legacy_rows::legacy_as_database(install, legacy, id)?.context(Failure::FilesAreGone)?;
                let warning = |flaw| Problem::of(RestoreFact::LegacyFilesAreFlawed { id: id.into(), flaw });
                work(&Db::recognise(&connection)?, flaws.into_iter().map(warning).collect())
            }
        }
    }
}

/// Opens the database and lists its sessions. Fails as corrupt if anything that will be read is damaged.
///
/// A damaged index can hide rows without any error, so the tables are checked first. Most of the event log is never
/// read, and is too large to check.
fn open_sound(path: &Path) -> Result<(Untouched, Vec<SessionInfo>)> {
    let database = Untouched::open(path)?;
    let db = Db::recognise(&database.connection)?;
    let tables: Vec<&str> = db.schema.tables().filter(|table| *table != events::TABLE).collect();
    sqlite::check_indexes(&db.schema, &tables)?;
    if events::has_log(&db)? {
        let sql = format!(
            "SELECT sum(length(data)) FROM event WHERE aggregate_id IN (SELECT aggregate_id FROM event_sequence) AND {}",
            is_needed_event()
        );
        sqlite::count(db.connection, &sql, [])?;
    }
    let sessions = sessions::infos(&db)?;
    drop(db);
    Ok((database, sessions))
}

/// SQL that is true for an event that does not just repeat a row. A pass would remove the others again.
pub fn is_needed_event() -> String {
    format!("type NOT IN ({})", events::REDUNDANT_TYPES.join(", "))
}

fn lost_rows(losses: &Losses) -> HashMap<String, u64> {
    let mut rows_by_session = HashMap::new();
    for loss in &losses.sessions {
        let of_conversation = loss.lost.iter().filter(|(table, _)| *table != events::TABLE);
        let rows = of_conversation.map(|(_, rows)| rows).sum();
        if rows > 0 {
            rows_by_session.insert(loss.id.clone(), rows);
        }
    }
    rows_by_session
}
