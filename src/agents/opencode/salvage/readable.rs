//! Reading a database past its damage.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use rusqlite::Connection;

use super::mend::{self, EventLog};
use crate::agents::opencode::schema::database::Db;
use crate::model::{Failure, Losses};
use crate::sqlite;

/// SQLite's name for a database in a temporary file that is gone once it is closed.
const TEMPORARY_FILE: &str = "";
/// SQLite's name for a database in memory.
const MEMORY: &str = ":memory:";

/// A database, and once a read has met damage in it, a private copy of what can be read.
pub struct Readable {
    path: PathBuf,
    /// Its lock is held during every query. Threads have to take turns even without a copy, because a read begins with a
    /// probe that would drop the locks of another read.
    copy: Mutex<Option<Connection>>,
    has_met_damage: AtomicBool,
}

impl Readable {
    /// Runs `query` on the database. If that meets damage, it runs again on a salvaged copy, as do all later queries.
    /// `query` must not start another query of this database.
    pub fn query<T>(&self, mut query: impl FnMut(&Connection) -> Result<T>) -> Result<T> {
        let mut copy = self.copy.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(copy) = &*copy {
            return query(copy);
        }
        let damage = match sqlite::read(&self.path, &mut query) {
            Err(error) if sqlite::is_corruption(&error) => error,
            other => return other,
        };
        let Ok(salvaged) = copy_of(&self.path) else { return Err(damage) };
        self.has_met_damage.store(true, Ordering::Relaxed);
        query(copy.insert(salvaged.connection))
    }

    /// Runs `query` as [`Self::query`] does, on the recognised tables.
    pub fn read<T>(&self, query: impl Fn(&Db) -> Result<T>) -> Result<T> {
        self.query(|connection| query(&Db::recognise(connection)?))
            .with_context(|| Failure::to_read(self.path.display()))
    }

    pub fn has_met_damage(&self) -> bool {
        self.has_met_damage.load(Ordering::Relaxed)
    }
}

/// The databases that this command has read.
#[derive(Default)]
pub struct Readables(RefCell<BTreeMap<PathBuf, Arc<Readable>>>);

impl Readables {
    /// The reader of a database. It is the same for the whole command, so that a copy is made only once.
    pub fn of(&self, path: &Path) -> Arc<Readable> {
        let mut readables = self.0.borrow_mut();
        let new =
            || Arc::new(Readable { path: path.into(), copy: Mutex::default(), has_met_damage: AtomicBool::new(false) });
        Arc::clone(readables.entry(path.into()).or_insert_with(new))
    }

    /// The databases in which a read has met damage.
    pub fn damaged(&self) -> Vec<PathBuf> {
        let readables = self.0.borrow();
        readables.iter().filter(|(_, readable)| readable.has_met_damage()).map(|(path, _)| path.clone()).collect()
    }
}

/// A private database with what could be read of a damaged one.
pub struct SalvagedCopy {
    pub connection: Connection,
    pub losses: Losses,
}

/// Salvages a database without its event log into the temp folder, or into memory if no file can be made there.
pub fn copy_of(path: &Path) -> Result<SalvagedCopy> {
    match copy_to(TEMPORARY_FILE, path, EventLog::LeaveOut) {
        Err(error) if sqlite::has_code(&error, &[rusqlite::ErrorCode::CannotOpen]) => {
            copy_to(MEMORY, path, EventLog::LeaveOut)
        }
        result => result,
    }
}

/// Salvages a database with its event log, from which lost rows come back. If the temp folder has no room for that, it
/// does what [`copy_of`] does.
pub fn fullest_copy_of(path: &Path) -> Result<SalvagedCopy> {
    copy_to(TEMPORARY_FILE, path, EventLog::Copy).or_else(|_| copy_of(path))
}

fn copy_to(destination: &str, path: &Path, event_log: EventLog) -> Result<SalvagedCopy> {
    let connection = Connection::open(destination)?;
    connection.execute_batch("PRAGMA journal_mode = OFF")?;
    let losses = mend::salvage(path, &connection, event_log)?;
    Ok(SalvagedCopy { connection, losses })
}
