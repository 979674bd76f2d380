//! Codex's SQLite files. `state` lists the threads, `thread_history` is an index that Codex rebuilds from a rollout
//! when its rows are missing, and `logs` is only ever made smaller. The others are never opened.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};

use super::{Codex, LOGS};
use crate::agents::Restored;
use crate::agents::jsonl::{Dialect, Reader, Splitter};
use crate::archive::{RowNote, Sink, StoredRow};
use crate::model::{Area, Database, Pages, Place, Problem, Request, SideDatabase};
use crate::sqlite::rows::{Closure, Misfits, Selection, insert_missing};
use crate::sqlite::{self, Access, AgentProbe, Needs, Schema, explained, lossy};
use crate::sys::read_settings;
use crate::sys::{self, Home};

const STATE: &str = "state_";
const INDEX: &str = "thread_history_";
const LOG: &str = "logs_";
/// Current releases pin a thread by putting it into this section, and leave `is_pinned` at 0.
const PINNED_SECTION: &str = "01984de2-8f74-7c91-a3b2-5c5e937cf318";
const KNOWN_INDEX: &str = "thread_history_1.sqlite";
const INDEX_TABLES: [&str; 3] = ["thread_items", "thread_turns", "thread_history_projection_state"];

/// What the list of threads knows beyond the rollout.
#[derive(Default)]
pub struct Thread {
    /// Given by the user.
    pub name: Option<String>,
    pub title: String,
}

pub struct Databases {
    codex: Place,
    /// `CODEX_SQLITE_HOME`, over which the config wins.
    from_environment: Option<PathBuf>,
    /// What `~` means in those.
    home: Option<PathBuf>,
    folder: OnceCell<Result<Place, Problem>>,
    assumes_stopped: bool,
}

impl Databases {
    pub fn new(codex: &Place, home: &Home) -> Self {
        let from_environment = home.variable("CODEX_SQLITE_HOME").map(PathBuf::from);
        Self {
            codex: codex.clone(),
            from_environment,
            home: home.dir.clone(),
            folder: OnceCell::new(),
            assumes_stopped: home.assumes_stopped,
        }
    }

    fn located(&self) -> &Result<Place, Problem> {
        #[derive(serde::Deserialize)]
        struct Config {
            sqlite_home: Option<PathBuf>,
        }
        let locate = || -> Result<Place> {
            let parse = |text: &str| toml::from_str::<Config>(text).map_err(|error| anyhow!("{}", error.message()));
            let config_file = self.codex.join("config.toml").path();
            let config = read_settings(&config_file, parse)?;
            let Some(moved) = config.and_then(|config| config.sqlite_home).or(self.from_environment.clone()) else {
                return Ok(self.codex.clone());
            };
            let folder = match (moved.strip_prefix("~"), &self.home) {
                (Ok(below), Some(home)) => home.join(below),
                _ => self.codex.path().join(moved),
            };
            crate::sys::require_no_foreign_path(self.home.as_deref(), &config_file, &folder)?;
            Ok(Place::root(folder))
        };
        self.folder.get_or_init(|| locate().map_err(|error| (&error).into()))
    }

    /// Where the config cannot be read, the usual place.
    fn folder(&self) -> &Place {
        self.located().as_ref().unwrap_or(&self.codex)
    }

    /// Fails if Codex has a list of threads that cannot be seen from here.
    fn require_in_sight(&self) -> Result<()> {
        let folder = self.located().clone()?;
        let is_database = |name: &String| [STATE, LOG].iter().any(|kind| name.starts_with(kind));
        let has_run = folder != self.codex
            || self.codex.join("installation_id").item()?.is_some()
            || folder.names()?.iter().any(is_database);
        let unseen = Problem::new(format!("Codex has a state database, but none is found in {folder}"));
        ensure!(
            !has_run || self.state()?.is_some(),
            unseen.hint("mount the folder that has it, at the path that Codex uses")
        );
        Ok(())
    }

    pub fn pinned(&self) -> Result<Vec<String>> {
        self.require_in_sight()?;
        let Some(path) = self.state()? else { return Ok(Vec::new()) };
        let read = sqlite::read(&path, |connection| {
            let schema = Schema::read(connection)?;
            let [flag, section] =
                ["is_pinned", "thread_section_id"].map(|column| schema.column_or_null("threads", column));
            let sql = format!("SELECT id FROM threads NOT INDEXED WHERE {} OR {} = ?1", flag?, section?);
            Ok(sqlite::strings(connection, &sql, [PINNED_SECTION])?)
        });
        read.map_err(|error| unreadable(error, &path))
    }

    /// Such as `state_5.sqlite`. An older generation may lie beside the present one, which comes last.
    fn named(&self, kind: &str) -> Result<Vec<PathBuf>> {
        let generation = |name: &str| name.strip_prefix(kind)?.strip_suffix(".sqlite")?.parse::<u32>().ok();
        let mut files = self.folder().list_named(|name| generation(name).is_some())?;
        files.sort_by_key(|file| generation(&file.place.name()));
        Ok(files.iter().map(|file| file.place.path()).collect())
    }

    fn state(&self) -> Result<Option<PathBuf>> {
        Ok(self.named(STATE)?.pop())
    }

    pub fn roots(&self) -> Vec<(PathBuf, &'static str)> {
        let mut roots = Vec::new();
        for (kind, category) in [(LOG, LOGS), (INDEX, Codex::SESSIONS)] {
            for path in self.named(kind).unwrap_or_default() {
                roots.extend(["", "-wal", "-shm"].map(|suffix| (sqlite::with_suffix(&path, suffix), category)));
            }
        }
        roots
    }

    /// Every Codex keeps these two open.
    pub fn are_in_use(&self) -> bool {
        let is_in_use = |path: &PathBuf| sqlite::may_be_locked(path);
        [STATE, LOG].into_iter().any(|kind| self.named(kind).map_or(true, |paths| paths.iter().any(is_in_use)))
    }

    /// Whether a Codex whose locks we do not see may have them open.
    pub fn may_be_used_unseen(&self) -> bool {
        let mut paths = [STATE, INDEX].into_iter().flat_map(|kind| self.named(kind).unwrap_or_default());
        paths.any(|path| sqlite::unseen_agent(&path, self).is_some())
    }

    pub fn survey(&self, request: Request) -> Result<Vec<SideDatabase>> {
        let mut found = Vec::new();
        for (kind, area, category) in [(LOG, Area::Logs, LOGS), (INDEX, Area::Database, Codex::SESSIONS)] {
            for path in self.named(kind)?.into_iter().filter(|path| request.covers(area) && !path.is_symlink()) {
                let database = Database {
                    pages: sqlite::read(&path, Pages::read).map_err(|error| unreadable(error, &path))?,
                    is_in_use: sqlite::is_locked(&path)?,
                    untrusted_mount: sys::untrusted_locks(&path),
                    unseen_agent: sqlite::unseen_agent(&path, self),
                    wal_bytes: sqlite::wal_len(&path),
                    path,
                    ..Database::default()
                };
                found.push(SideDatabase { database, area, category, indexes_sessions: kind == INDEX });
            }
        }
        Ok(found)
    }

    pub fn threads(&self) -> Result<BTreeMap<String, Thread>> {
        let mut threads: BTreeMap<String, Thread> = self.read_state(|schema| {
            let [name, title] = ["name", "title"].map(|column| schema.column_or_null("threads", column));
            let sql = format!("SELECT id, {}, substr({}, 1, 200) FROM threads", name?, title?);
            Ok(sqlite::collect(schema.connection, &sql, [], |row| {
                let thread = Thread { name: lossy(row, 1)?, title: lossy(row, 2)?.unwrap_or_default() };
                Ok((lossy(row, 0)?.unwrap_or_default(), thread))
            })?)
        })?;
        // Older releases keep the names in a file, where the last line for a thread counts.
        let (file, mut names) = (self.codex.join("session_index.jsonl"), BTreeMap::new());
        if file.item()?.is_some_and(|file| file.is_file()) {
            Reader::open(&file)?.lines(Splitter::abridging(), |line| {
                names.extend(line.json.get("id").string().zip(line.json.get("thread_name").string()));
            })?;
        }
        for (id, name) in names {
            threads.entry(id).or_default().name.get_or_insert(name);
        }
        Ok(threads)
    }

    fn read_state<T: Default>(&self, mut query: impl FnMut(&Schema) -> Result<T>) -> Result<T> {
        let Some(path) = self.state()? else { return Ok(T::default()) };
        let read = sqlite::read(&path, |connection| {
            let schema = Schema::read(connection)?;
            if schema.has_table("threads") { query(&schema) } else { Ok(T::default()) }
        });
        read.map_err(|error| unreadable(error, &path))
    }

    /// Why the offsets in the index cannot be cleared. With stale ones, Codex would index no further turn.
    pub fn index_obstacle(&self) -> Result<Option<crate::model::Remark>> {
        Ok(if self.named(INDEX)?.iter().any(|path| !path.ends_with(KNOWN_INDEX)) {
            Some(&"Codex has an index that this release does not know")
        } else if self.require_in_sight().is_err() {
            Some(&"Codex keeps its databases in a folder that is not found here")
        } else {
            None
        })
    }

    pub fn forget_rollouts(&self, lock: &sys::HomeLock, rollouts: &[String]) -> Result<()> {
        let Some(path) = self.named(INDEX)?.into_iter().find(|path| path.ends_with(KNOWN_INDEX)) else { return Ok(()) };
        self.change(lock, &path, |schema| {
            for table in INDEX_TABLES {
                ensure!(schema.has_columns(table, &["thread_id"])?, "it has no table {table} with a thread_id");
                let rows = Selection::new(table, "thread_id = ?1");
                rollouts.iter().try_for_each(|rollout| rows.delete(schema, &[rollout]))?;
            }
            Ok(())
        })
    }

    pub fn archive_thread(&self, thread: &str, sink: &mut Sink) -> Result<()> {
        // A read that has to be repeated archives rows twice, and a restore inserts only the missing ones.
        self.read_state(|schema| {
            let rows = rows_of_thread(schema)?;
            rows.require_self_contained(schema, &[thread])?;
            rows.members.iter().try_for_each(|member| {
                member.each(schema, &[thread], "NULL", |rowid, columns, _| {
                    sink.row(&member.table, rowid, columns, &RowNote::default())
                })
            })
        })
    }

    pub fn delete_thread(&self, lock: &sys::HomeLock, thread: &str) -> Result<()> {
        self.state()?
            .map_or(Ok(()), |path| self.change(lock, &path, |schema| rows_of_thread(schema)?.delete(schema, &[thread])))
    }

    pub fn restore_thread(&self, lock: &sys::HomeLock, rows: &[StoredRow]) -> Restored {
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        let missing =
            Problem::new("the rollout is back, but Codex has no state database here for its name and its pin");
        let path = self.state()?.ok_or(missing.hint("start Codex once, and restore it again"))?;
        let mut misfits = Misfits::default();
        self.change(lock, &path, |schema| {
            rows.iter().try_for_each(|row| insert_missing(schema, &row.table, row.rowid, &row.columns(), &mut misfits))
        })?;
        Ok(Vec::from_iter(misfits.verdict()?))
    }
}

fn rows_of_thread(schema: &Schema) -> Result<Closure> {
    let keys = [("threads", "id"), ("thread_spawn_edges", "child_thread_id"), ("thread_read_receipts", "thread_id")];
    Closure::of(schema, keys.map(|(table, key)| Selection::new(table, format!("{key} = ?1"))))
}

impl Databases {
    /// One short transaction, so that a Codex that runs or starts only waits for it.
    fn change(&self, lock: &sys::HomeLock, database: &Path, work: impl FnOnce(&Schema) -> Result<()>) -> Result<()> {
        let attempt = || {
            let writer =
                sqlite::open_for_writing(lock, database, self, Needs { beside_agent: true, ..Needs::default() })?;
            writer.require_small_wal()?;
            writer.transaction(|| work(&Schema::read(&writer.connection)?))?.commit()?;
            if writer.access == Access::Alone {
                // On a shared folder, a WAL that stays would tell the next change that Codex may be running.
                writer.truncate_wal()?;
            }
            Ok(())
        };
        attempt().map_err(|error| {
            if sqlite::is_corruption(&error) { unreadable(error, database) } else { explained(error, database) }
        })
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

fn unreadable(error: anyhow::Error, database: &Path) -> anyhow::Error {
    const HINT: &str = "stop Codex, and move that file away with its -wal and -shm; Codex makes it anew and keeps \
        every rollout, but a new state database has no pins";
    let problem = Problem::new(format!("cannot read {}", database.display()));
    let problem = if sqlite::is_corruption(&error) { problem.hint(HINT) } else { problem };
    error.context(problem)
}
