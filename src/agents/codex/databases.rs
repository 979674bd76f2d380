//! Codex's SQLite files. `state` lists the threads, `thread_history` is an index that Codex rebuilds from a rollout
//! when its rows are missing, and `logs` is only ever made smaller. The others are never opened.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::{Codex, LOGS};
use crate::agents::jsonl::{Reader, Splitter, Store};
use crate::apply::database::{Owner, explained};
use crate::apply::{Worker, abandon};
use crate::archive::{RowNote, Sink, StoredRow};
use crate::error::busy;
use crate::fs::{self, Place};
use crate::home::Home;
use crate::plan::{Action, Area};
use crate::sqlite::rows::{Closure, Selection, insert_missing};
use crate::sqlite::{self, Access, Pages, Schema, Sweep, Writer, lossy};
use crate::survey::{Database, Request, SideDatabase};

const STATE: &str = "state_";
const INDEX: &str = "thread_history_";
const LOG: &str = "logs_";
const KNOWN_INDEX: &str = "thread_history_1.sqlite";
const INDEX_TABLES: [&str; 3] = ["thread_items", "thread_turns", "thread_history_projection_state"];

/// What the list of threads knows beyond the rollout.
#[derive(Default)]
pub struct Thread {
    /// Given by the user.
    pub name: Option<String>,
    pub title: String,
    pub is_pinned: bool,
}

pub struct Databases {
    codex: Place,
    /// `CODEX_SQLITE_HOME`, over which the config wins.
    from_environment: Option<PathBuf>,
    folder: OnceCell<Place>,
}

impl Databases {
    pub fn new(codex: &Place, home: &Home) -> Self {
        let from_environment = home.variable("CODEX_SQLITE_HOME").map(PathBuf::from);
        Self { codex: codex.clone(), from_environment, folder: OnceCell::new() }
    }

    fn folder(&self) -> &Place {
        self.folder.get_or_init(|| {
            let config = self.codex.join("config.toml").path();
            let config = config.is_file().then(|| std::fs::read_to_string(config).ok()).flatten().unwrap_or_default();
            let moved = configured_folder(&config).map(|folder| self.codex.path().join(folder));
            moved.or(self.from_environment.clone()).map_or_else(|| self.codex.clone(), Place::root)
        })
    }

    /// Such as `state_5.sqlite`. An older generation may lie beside the present one, which comes last.
    fn named(&self, kind: &str) -> Result<Vec<PathBuf>> {
        let generation = |name: &str| name.strip_prefix(kind)?.strip_suffix(".sqlite")?.parse::<u32>().ok();
        let mut files = self.folder().files(|name| generation(name).is_some())?;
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
                roots.extend(["", "-wal", "-shm"].map(|suffix| (sqlite::sidecar(&path, suffix), category)));
            }
        }
        roots
    }

    /// Every Codex keeps these two open.
    pub fn are_in_use(&self) -> bool {
        let mut paths = [STATE, LOG].into_iter().flat_map(|kind| self.named(kind).unwrap_or_default());
        paths.any(|path| sqlite::is_locked(&path).unwrap_or(false))
    }

    pub fn survey(&self, request: Request) -> Result<Vec<SideDatabase>> {
        let mut found = Vec::new();
        for (kind, area, category) in [(LOG, Area::Logs, LOGS), (INDEX, Area::Database, Codex::SESSIONS)] {
            for path in self.named(kind)?.into_iter().filter(|_| request.policy.covers(area)) {
                let database = Database {
                    pages: sqlite::read(&path, Pages::read).map_err(|error| explained(error, &path))?,
                    is_in_use: sqlite::is_locked(&path)?,
                    untrusted_mount: fs::untrusted_locks(&path),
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
            let [name, title, pinned] =
                ["name", "title", "is_pinned"].map(|column| schema.column_or_null("threads", column));
            let sql = format!("SELECT id, {}, substr({}, 1, 200), {} IS 1 FROM threads", name?, title?, pinned?);
            Ok(sqlite::collect(schema.connection, &sql, [], |row| {
                let thread =
                    Thread { name: lossy(row, 1)?, title: lossy(row, 2)?.unwrap_or_default(), is_pinned: row.get(3)? };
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
        read.with_context(|| format!("cannot read {}", path.display()))
    }

    /// Why the offsets in the index cannot be cleared. With stale ones, Codex would index no further turn.
    pub fn index_obstacle(&self) -> Result<Option<&'static str>> {
        let has_run_here = self.codex.join("installation_id").item()?.is_some() || *self.folder() != self.codex;
        Ok(if self.named(INDEX)?.iter().any(|path| !path.ends_with(KNOWN_INDEX)) {
            Some("Codex has an index that this release does not know")
        } else if has_run_here && self.state()?.is_none() {
            Some("Codex keeps its databases in a folder that is not found here")
        } else {
            None
        })
    }

    pub fn forget_rollouts(&self, rollouts: &[String]) -> Result<()> {
        let Some(path) = self.named(INDEX)?.into_iter().find(|path| path.ends_with(KNOWN_INDEX)) else { return Ok(()) };
        change(&path, |schema| {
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

    pub fn delete_thread(&self, thread: &str) -> Result<()> {
        self.state()?.map_or(Ok(()), |path| change(&path, |schema| rows_of_thread(schema)?.delete(schema, &[thread])))
    }

    pub fn restore_thread(&self, rows: &[StoredRow]) -> Result<()> {
        let Some(path) = self.state()?.filter(|_| !rows.is_empty()) else { return Ok(()) };
        change(&path, |schema| {
            let mut known = rows.iter().filter(|row| schema.has_table(&row.table));
            known.try_for_each(|row| insert_missing(schema, &row.table, row.rowid, &row.columns()).map(drop))
        })
    }
}

fn rows_of_thread(schema: &Schema) -> Result<Closure> {
    let keys = [("threads", "id"), ("thread_spawn_edges", "child_thread_id"), ("thread_read_receipts", "thread_id")];
    Closure::of(schema, keys.map(|(table, key)| Selection::new(table, format!("{key} = ?1"))))
}

/// One short transaction as a guest, so that a Codex that runs or starts only waits for it.
fn change(database: &Path, work: impl FnOnce(&Schema) -> Result<()>) -> Result<()> {
    let attempt = || {
        let writer = Writer::open(database, Access::Guest)?;
        if let Some(mount) = fs::untrusted_locks(database).filter(|_| writer.has_company().unwrap_or(true)) {
            bail!(busy(format!("Codex is running, and locks cannot be trusted on {mount}")));
        }
        let transaction = writer.transaction()?;
        work(&Schema::read(&writer.connection)?)?;
        Ok(transaction.commit()?)
    };
    attempt().map_err(|error| explained(error, database))
}

/// The top-level `sqlite_home` of `config.toml`.
fn configured_folder(config: &str) -> Option<&str> {
    let mut top_level = config.lines().map(str::trim).take_while(|line| !line.starts_with('['));
    let value = top_level.find_map(|line| line.strip_prefix("sqlite_home")?.trim_start().strip_prefix('='))?;
    value.split(['"', '\'']).nth(1)
}

impl Owner for Databases {
    /// Shrinking changes no row, so any schema will do.
    fn recognise(&self, _writer: &Writer) -> Result<Option<Sweep>> {
        Ok(None)
    }

    fn change_sessions(&self, _writer: &Writer, actions: &mut [&mut Action], _worker: &mut Worker) {
        abandon(actions, &anyhow::anyhow!("Codex keeps no session in a database"));
    }
}
