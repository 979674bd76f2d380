//! Write transactions that the database's owner never has to wait long for.

use std::fs::File;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use super::arrival::Lookout;
use super::{Writer, has_code, with_suffix};
use crate::model::{Place, busy};
use crate::sys;

/// What can be checked and changed in one transaction without making the owner wait noticeably.
pub const LARGEST_LIVE_CHANGE: crate::model::units::Size = crate::model::units::Size(32_000_000);
/// A transaction that has lasted this long is rolled back as soon as the owner is there.
const LONGEST: Duration = Duration::from_millis(500);
const INSTRUCTIONS_BETWEEN_LOOKS: i32 = 500;
/// The byte of the `-shm` file that a checkpoint locks.
const CHECKPOINT_LOCK: std::ops::Range<u64> = 121..122;
const CHECKPOINT_PATIENCE: Duration = Duration::from_secs(10);

const KEPT_BUSY: &str = "another process keeps the database busy";

pub struct Transaction<'a> {
    inner: rusqlite::Transaction<'a>,
    _checkpoints: Option<NoCheckpoints<'a>>,
}

impl Transaction<'_> {
    pub fn commit(self) -> Result<()> {
        Ok(self.inner.commit()?)
    }
}

/// Keeps the owner from checkpointing. SQLite before 3.51.3, as in OpenCode 1.3, loses committed writes if another
/// process starts the WAL over, which any commit may do, while a checkpoint of its own is beginning.
struct NoCheckpoints<'a>(&'a File);

impl Drop for NoCheckpoints<'_> {
    fn drop(&mut self) {
        let _ = sys::unlock_bytes(self.0, CHECKPOINT_LOCK);
    }
}

/// When the work in the present transaction began.
#[derive(Clone, Default)]
pub(super) struct Stopwatch(Arc<Mutex<Option<Instant>>>);

impl Stopwatch {
    /// Lets it interrupt the connection's statements.
    pub fn watch(&self, connection: &mut Connection, lookout: Arc<Lookout>) -> Result<()> {
        let began = Arc::clone(&self.0);
        let is_overdue = move || began.lock().is_ok_and(|began| began.is_some_and(|began| began.elapsed() > LONGEST));
        let must_yield = move || is_overdue() && lookout.has_just_seen_agent();
        Ok(connection.progress_handler(INSTRUCTIONS_BETWEEN_LOOKS, Some(must_yield))?)
    }

    fn set(&self, began: Option<Instant>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = began;
    }
}

impl Writer {
    /// Does `work` in a transaction, for the caller to commit. It is on the disk when that returns.
    pub fn transaction(&self, work: impl FnOnce() -> Result<()>) -> Result<Transaction<'_>> {
        if self.is_open_elsewhere()? {
            self.require_spare_space()?;
        }
        self.connection.execute_batch("PRAGMA synchronous = FULL")?;
        let transaction = self.begin()?;
        self.stopwatch.set(Some(Instant::now()));
        let worked = work();
        self.stopwatch.set(None);
        match worked {
            Err(error) if has_code(&error, &[ErrorCode::OperationInterrupted]) => {
                Err(busy("it takes too long for one transaction beside the agent"))
            }
            Err(error) => Err(error),
            // The work may have relied on being alone. An agent that arrives after this cannot write before we commit.
            Ok(()) => self.require_still_alone().map(|()| transaction),
        }
    }

    /// Keeps other writers out until it is dropped.
    pub(super) fn write_lock(&self) -> Result<rusqlite::Transaction<'_>> {
        self.require_still_alone()?;
        match rusqlite::Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate) {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => Err(busy(KEPT_BUSY)),
            other => Ok(other.inspect(|_| self.locked_at.set(self.locked_at.get().or(Some(Instant::now()))))?),
        }
    }

    pub(super) fn begin(&self) -> Result<Transaction<'_>> {
        let started = Instant::now();
        while started.elapsed() < CHECKPOINT_PATIENCE {
            let inner = self.write_lock()?;
            let open = || Place::of_file(&with_suffix(&self.path, "-shm")).open().ok();
            let Some(index) = self.wal_index.get_or_init(|| if self.is_exclusive { None } else { open() }) else {
                return Ok(Transaction { inner, _checkpoints: None });
            };
            match sys::share_bytes(index, CHECKPOINT_LOCK) {
                // The owner's checkpoint may be waiting for the write lock, so that is given up meanwhile.
                Err(error) if error.kind() == std::io::ErrorKind::WouldBlock => drop(inner),
                held => return Ok(Transaction { inner, _checkpoints: Some(held.map(|()| NoCheckpoints(index))?) }),
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        bail!(busy(KEPT_BUSY))
    }
}
