//! Finds, reads and changes Codex's SQLite files.
//!
//! - `state_N.sqlite` lists the threads, with their names and pins.
//! - `thread_history_N.sqlite` is an index of the rollouts. Codex rebuilds a rollout's rows when they are missing.
//! - `logs_N.sqlite` holds logs. Only `erase` deletes any.
//!
//! Codex's other databases are never opened.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use serde::Deserialize;

use super::facts::CodexFact;
use super::{Codex, LOGS};
use crate::agents::jsonl::{Dialect, Reader, Splitter};
use crate::agents::{Restored, Trace};
use crate::archive::{RowNote, Sink, StoredRow};
use crate::model::{Area, Database, Pages, Place, Problem, Remark, Request, SideDatabase};
use crate::sqlite::rows::{Closure, Misfits, Selection, Twin, insert_missing};
use crate::sqlite::{self, Access, AgentProbe, Needs, Schema, explained, lossy};
use crate::sys::{self, Home, HomeLock, read_settings};

// The names of the databases start with these prefixes.
const STATE: &str = "state_";
const INDEX: &str = "thread_history_";
const LOG: &str = "logs_";
/// Current releases pin a thread by putting it into this section, and leave `is_pinned` at 0.
const PINNED_SECTION: &str = "01984de2-8f74-7c91-a3b2-5c5e937cf318";
/// The only generation of the index whose tables we know.
const KNOWN_INDEX: &str = "thread_history_1.sqlite";
const INDEX_TABLES: [&str; 3] = ["thread_items", "thread_turns", "thread_history_projection_state"];

/// A kind of database that holds no thread, and that a pass may make smaller.
struct SideKind {
    prefix: &'static str,
    area: Area,
    category: &'static str,
}

const SIDE_KINDS: [SideKind; 2] = [
    SideKind { prefix: LOG, area: Area::Logs, category: LOGS },
    SideKind { prefix: INDEX, area: Area::Database, category: Codex::SESSIONS },
];

/// What Codex records about a thread outside its rollouts.
#[derive(Default)]
pub struct ThreadRow {
    /// The name that the user has given to the thread.
    pub name: Option<String>,
    /// The start of the title that Codex has given to it.
    pub title: String,
}

/// The part of `config.toml` that moves the databases.
#[derive(Deserialize)]
struct Config {
    sqlite_home: Option<PathBuf>,
}

/// Codex's databases in one home.
pub struct Databases {
    /// Codex's main folder, where the databases are unless they have been moved.
    codex: Place,
    /// The value of `CODEX_SQLITE_HOME`. The config's `sqlite_home` takes precedence over it.
    from_environment: Option<PathBuf>,
    /// The folder that `~` stands for in those two settings.
    home: Option<PathBuf>,
    /// The folder of the databases, or why it is not known. It is looked up on first use.
    located: OnceCell<Result<Place, Problem>>,
    /// Whether the user has passed `--assume-stopped`.
    assumes_stopped: bool,
}

impl Databases {
    pub fn new(codex: &Place, home: &Home) -> Self {
        Self {
            codex: codex.clone(),
            from_environment: home.variable("CODEX_SQLITE_HOME").map(PathBuf::from),
            home: home.dir.clone(),
            located: OnceCell::new(),
            assumes_stopped: home.assumes_stopped,
        }
    }

    fn located(&self) -> &Result<Place, Problem> {
        self.located.get_or_init(|| self.locate().map_err(|error| Problem::from(&error)))
    }

    /// Finds the folder of the databases from the config and the environment.
    fn locate(&self) -> Result<Place> {
        let config_file = self.codex.join("config.toml").path();
        let config = read_settings(&config_file, parse_config)?;
        let from_config = config.and_then(|config| config.sqlite_home);
        let Some(setting) = from_config.or(self.from_environment.clone()) else {
            return Ok(self.codex.clone());
        };
        let folder = if let Ok(below_home) = setting.strip_prefix("~")
            && let Some(home) = &self.home
        {
            home.join(below_home)
        } else {
            self.codex.path().join(setting)
        };
        sys::require_no_foreign_path(self.home.as_deref(), &config_file, &folder)?;
        Ok(Place::root(folder))
    }

    /// The folder of the databases. If it cannot be located, Codex's main folder is used.
    fn folder(&self) -> &Place {
        self.located().as_ref().unwrap_or(&self.codex)
    }

    /// The databases with this prefix, such as `state_5.sqlite`, sorted by generation. An older generation may lie
    /// beside the current one, which comes last.
    fn with_prefix(&self, prefix: &str) -> Result<Vec<PathBuf>> {
        let mut files = self.folder().list_named(|name| generation(name, prefix).is_some())?;
        files.sort_by_key(|file| generation(&file.place.name(), prefix));
        Ok(files.iter().map(|file| file.place.path()).collect())
    }

    /// The current state database, if there is one.
    fn state(&self) -> Result<Option<PathBuf>> {
        Ok(self.with_prefix(STATE)?.pop())
    }

    /// Fails if Codex must have a state database, and none can be found from here.
    fn require_state_visible(&self) -> Result<()> {
        let folder = self.located().clone()?;
        if self.should_have_state(&folder)? && self.state()?.is_none() {
            bail!(Problem::of(CodexFact::StateDatabaseNotFound { folder }));
        }
        Ok(())
    }

    /// Whether there is a sign that a Codex which keeps a state database in `folder` has run.
    fn should_have_state(&self, folder: &Place) -> Result<bool> {
        if *folder != self.codex || self.codex.join("installation_id").item()?.is_some() {
            return Ok(true);
        }
        Ok(folder.names()?.iter().any(|name| name.starts_with(STATE) || name.starts_with(LOG)))
    }

    /// The files of the logs and the index, each with the category that `scan` counts it under.
    pub fn roots(&self) -> Vec<(PathBuf, &'static str)> {
        let mut roots = Vec::new();
        for kind in SIDE_KINDS {
            for path in self.with_prefix(kind.prefix).unwrap_or_default() {
                for suffix in ["", "-wal", "-shm"] {
                    roots.push((sqlite::with_suffix(&path, suffix), kind.category));
                }
            }
        }
        roots
    }

    /// The databases in which a deleted thread leaves text behind.
    pub fn traces(&self) -> Result<Vec<Trace>> {
        let mut traces = Vec::new();
        for (prefix, log_table) in [(STATE, None), (INDEX, None), (LOG, Some("logs"))] {
            traces.extend(self.with_prefix(prefix)?.into_iter().map(|path| Trace::Database { path, log_table }));
        }
        Ok(traces)
    }

    /// Whether a Codex is running, which keeps the state and the logs open. If that cannot be told, the answer is true.
    pub fn are_in_use(&self) -> bool {
        for prefix in [STATE, LOG] {
            let Ok(paths) = self.with_prefix(prefix) else { return true };
            if paths.iter().any(|path| sqlite::may_be_locked(path)) {
                return true;
            }
        }
        false
    }

    /// Whether a Codex whose locks we cannot see may have the state or the index open.
    pub fn may_be_used_unseen(&self) -> bool {
        for prefix in [STATE, INDEX] {
            let paths = self.with_prefix(prefix).unwrap_or_default();
            if paths.iter().any(|path| sqlite::unseen_agent(path, self).is_some()) {
                return true;
            }
        }
        false
    }

    /// Measures the logs and the index, as far as the request covers them.
    pub fn survey(&self, request: Request) -> Result<Vec<SideDatabase>> {
        let mut found = Vec::new();
        for SideKind { prefix, area, category } in SIDE_KINDS {
            for path in self.with_prefix(prefix)? {
                if request.covers(area) && !path.is_symlink() {
                    let database = self.measure(path)?;
                    found.push(SideDatabase { database, area, category, indexes_sessions: prefix == INDEX });
                }
            }
        }
        Ok(found)
    }

    fn measure(&self, path: PathBuf) -> Result<Database> {
        Ok(Database {
            pages: sqlite::read(&path, Pages::read).map_err(|error| unreadable(error, &path))?,
            is_in_use: sqlite::is_locked(&path)?,
            untrusted_mount: sys::untrusted_locks(&path),
            unseen_agent: sqlite::unseen_agent(&path, self),
            wal_bytes: sqlite::wal_len(&path),
            path,
            ..Database::default()
        })
    }

    /// The ids of the threads that are pinned in the state database.
    pub fn pinned(&self) -> Result<Vec<String>> {
        self.require_state_visible()?;
        let Some(path) = self.state()? else { return Ok(Vec::new()) };
        let pinned = sqlite::read(&path, |connection| {
            let schema = Schema::read(connection)?;
            let flag = schema.column_or_null("threads", "is_pinned")?;
            let section = schema.column_or_null("threads", "thread_section_id")?;
            let sql = format!("SELECT id FROM threads NOT INDEXED WHERE {flag} OR {section} = ?1");
            Ok(sqlite::strings(connection, &sql, [PINNED_SECTION])?)
        });
        pinned.map_err(|error| unreadable(error, &path))
    }

    /// The name and the title of each thread, by its id.
    pub fn threads(&self) -> Result<BTreeMap<String, ThreadRow>> {
        let mut threads = self.read_state(read_thread_rows)?;
        for (id, name) in self.names_from_older_releases()? {
            let thread = threads.entry(id).or_default();
            if thread.name.is_none() {
                thread.name = Some(name);
            }
        }
        Ok(threads)
    }

    /// Older releases keep the names of threads in a file of JSON lines. The last line about a thread counts.
    fn names_from_older_releases(&self) -> Result<BTreeMap<String, String>> {
        let file = self.codex.join("session_index.jsonl");
        let mut names = BTreeMap::new();
        if file.item()?.is_some_and(|item| item.is_file()) {
            Reader::open(&file)?.lines(Splitter::abridging(), |line| {
                if let Some(id) = line.json.get("id").string()
                    && let Some(name) = line.json.get("thread_name").string()
                {
                    names.insert(id, name);
                }
            })?;
        }
        Ok(names)
    }

    /// Runs a query on the state database. If there is none, or it has no table of threads, the result is the default.
    fn read_state<T: Default>(&self, mut query: impl FnMut(&Schema) -> Result<T>) -> Result<T> {
        let Some(path) = self.state()? else { return Ok(T::default()) };
        let result = sqlite::read(&path, |connection| {
            let schema = Schema::read(connection)?;
            if schema.has_table("threads") { query(&schema) } else { Ok(T::default()) }
        });
        result.map_err(|error| unreadable(error, &path))
    }

    /// Why a rollout's byte offsets cannot be removed from the index, if there is a reason. If stale offsets stayed
    /// after a trim, Codex would index no further turn of that thread.
    pub fn index_obstacle(&self) -> Result<Option<Remark>> {
        if self.with_prefix(INDEX)?.iter().any(|path| !path.ends_with(KNOWN_INDEX)) {
            return Ok(Some(&CodexFact::UnknownIndex));
        }
        if self.require_state_visible().is_err() {
            return Ok(Some(&CodexFact::DatabasesNotFound));
        }
        Ok(None)
    }

    /// Deletes the rows of these rollouts from the index. Codex rebuilds them when it needs them.
    pub fn remove_from_index(&self, lock: &HomeLock, rollout_ids: &[String]) -> Result<()> {
        let indexes = self.with_prefix(INDEX)?;
        let Some(index) = indexes.iter().find(|path| path.ends_with(KNOWN_INDEX)) else { return Ok(()) };
        self.change(lock, index, |schema| {
            for table in INDEX_TABLES {
                ensure!(schema.has_columns(table, &["thread_id"])?, "it has no table {table} with a thread_id");
                let rows = Selection::new(table, "thread_id = ?1");
                for id in rollout_ids {
                    rows.delete(schema, &[id])?;
                }
            }
            Ok(())
        })
    }

    /// Writes the thread's rows in the state database to the archive.
    pub fn archive_thread(&self, thread_id: &str, sink: &mut Sink) -> Result<()> {
        // A read that has to be repeated archives some rows twice. That is harmless, because a restore only inserts the
        // rows that are missing.
        self.read_state(|schema| {
            let rows = rows_of_thread(schema)?;
            rows.require_self_contained(schema, &[thread_id])?;
            for member in &rows.members {
                member.each(schema, &[thread_id], "NULL", |rowid, columns, _| {
                    sink.row(&member.table, rowid, columns, &RowNote::default())
                })?;
            }
            Ok(())
        })
    }

    /// Deletes the thread's rows from the state database.
    pub fn delete_thread(&self, lock: &HomeLock, thread_id: &str) -> Result<()> {
        let Some(path) = self.state()? else { return Ok(()) };
        self.change(lock, &path, |schema| rows_of_thread(schema)?.delete(schema, &[thread_id]))
    }

    /// Inserts the archived rows that the state database lacks.
    pub fn restore_thread(&self, lock: &HomeLock, rows: &[StoredRow]) -> Restored {
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        let Some(path) = self.state()? else {
            bail!(Problem::of(CodexFact::NoStateDatabaseForRestore));
        };
        let mut misfits = Misfits::default();
        self.change(lock, &path, |schema| {
            for row in rows {
                insert_missing(schema, &row.table, row.rowid, &row.columns(), &mut misfits)?;
            }
            Ok(())
        })?;
        match misfits.verdict()? {
            Some(warning) => Ok(vec![warning]),
            None => Ok(Vec::new()),
        }
    }

    /// Whether the state database has all of these archived rows.
    pub fn has_rows(&self, rows: &[StoredRow]) -> Result<bool> {
        if rows.is_empty() {
            return Ok(true);
        }
        self.read_state(|schema| {
            for row in rows {
                let table = &row.table;
                if !schema.has_table(table) || !Twin::of(table, schema.table(table)?, &row.columns()).exists(schema)? {
                    return Ok(false);
                }
            }
            Ok(true)
        })
    }

    /// Runs `work` in a transaction, and adds the database's path and a hint to any error.
    fn change(&self, lock: &HomeLock, database: &Path, work: impl FnOnce(&Schema) -> Result<()>) -> Result<()> {
        match self.run_transaction(lock, database, work) {
            Ok(()) => Ok(()),
            Err(error) if sqlite::is_corruption(&error) => Err(unreadable(error, database)),
            Err(error) => Err(explained(error, database)),
        }
    }

    /// The change is one short transaction without an exclusive lock, so a Codex that runs or starts only has to wait.
    fn run_transaction(
        &self,
        lock: &HomeLock,
        database: &Path,
        work: impl FnOnce(&Schema) -> Result<()>,
    ) -> Result<()> {
        let needs = Needs { beside_agent: true, ..Needs::default() };
        let writer = sqlite::open_for_writing(lock, database, self, needs)?;
        writer.require_small_wal()?;
        writer.transaction(|| work(&Schema::read(&writer.connection)?))?.commit()?;
        if writer.access == Access::Alone {
            // On a shared folder, a WAL that stays would make the next change believe that Codex may be running.
            writer.truncate_wal()?;
        }
        Ok(())
    }
}

impl AgentProbe for Databases {
    fn title(&self) -> &'static str {
        Codex::ID.title
    }

    fn is_assumed_stopped(&self) -> bool {
        self.assumes_stopped
    }
}

fn parse_config(text: &str) -> Result<Config> {
    toml::from_str(text).map_err(|error| anyhow!("{}", error.message()))
}

/// The number in a name such as `state_5.sqlite`, if the name has this prefix.
fn generation(name: &str, prefix: &str) -> Option<u32> {
    let number = name.strip_prefix(prefix)?.strip_suffix(".sqlite")?;
    number.parse().ok()
}

fn read_thread_rows(schema: &Schema) -> Result<BTreeMap<String, ThreadRow>> {
    let name = schema.column_or_null("threads", "name")?;
    let title = schema.column_or_null("threads", "title")?;
    let sql = format!("SELECT id, {name}, substr({title}, 1, 200) FROM threads");
    let threads = sqlite::collect(schema.connection, &sql, [], |row| {
        let name = lossy(row, 1)?;
        let title = lossy(row, 2)?.unwrap_or_default();
        let id = lossy(row, 0)?.unwrap_or_default();
        Ok((id, ThreadRow { name, title }))
    })?;
    Ok(threads)
}

/// Selects the rows of the thread whose id is the parameter `?1`, and all rows that depend on them.
fn rows_of_thread(schema: &Schema) -> Result<Closure> {
    let own_rows = [
        Selection::new("threads", "id = ?1"),
        Selection::new("thread_spawn_edges", "child_thread_id = ?1"),
        Selection::new("thread_read_receipts", "thread_id = ?1"),
    ];
    Closure::of(schema, own_rows)
}

/// Adds the database's path to an error from reading it, and a way out if the database is corrupt.
fn unreadable(error: anyhow::Error, database: &Path) -> anyhow::Error {
    let path = database.to_owned();
    let fact = if sqlite::is_corruption(&error) {
        CodexFact::DatabaseCorrupt { path }
    } else {
        CodexFact::DatabaseUnreadable { path }
    };
    error.context(Problem::of(fact))
}
