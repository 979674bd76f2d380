//! Write transactions that the agent never has to wait long for.

use std::fs::File;
use std::io::ErrorKind;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use super::arrival::AgentWatch;
use super::{SqliteFact, Writer, has_code, with_suffix};
use crate::model::units::Size;
use crate::model::{Place, busy};
use crate::sys;

/// How much can be checked and changed in one transaction without making the agent wait noticeably.
pub const LARGEST_LIVE_CHANGE: Size = Size(32_000_000);
/// A transaction that has lasted this long is rolled back as soon as the agent has the database open.
const LONGEST_TRANSACTION: Duration = Duration::from_millis(500);
/// How many of its instructions SQLite runs before it asks us again whether to interrupt a statement.
const INSTRUCTIONS_BETWEEN_CHECKS: i32 = 500;
/// The byte of the `-shm` file that a checkpoint locks.
const CHECKPOINT_LOCK_BYTE: Range<u64> = 121..122;
/// How long we wait for a checkpoint of the agent to end, and how often we look.
const CHECKPOINT_TIMEOUT: Duration = Duration::from_secs(10);
const CHECKPOINT_RETRY_INTERVAL: Duration = Duration::from_millis(10);

/// A write transaction during which nobody else can checkpoint. It is rolled back if it is dropped.
pub struct Transaction<'a> {
    inner: rusqlite::Transaction<'a>,
    /// It is declared after `inner`, so that the lock is released only after the transaction has ended.
    _checkpoint_lock: Option<CheckpointLock<'a>>,
}

impl Transaction<'_> {
    pub fn commit(self) -> Result<()> {
        Ok(self.inner.commit()?)
    }
}

/// A lock on the `-shm` file that keeps the agent from checkpointing until it is dropped.
///
/// SQLite before 3.51.3, as in OpenCode 1.3, loses committed writes if another process starts the WAL over while a
/// checkpoint of its own is beginning. Any of our commits may start the WAL over.
struct CheckpointLock<'a> {
    wal_index: &'a File,
}

impl Drop for CheckpointLock<'_> {
    fn drop(&mut self) {
        let _ = sys::unlock_bytes(self.wal_index, CHECKPOINT_LOCK_BYTE);
    }
}

/// Measures how long the work in the present transaction has taken. Its clones share one clock.
#[derive(Clone, Default)]
pub(super) struct TransactionTimer {
    started: Arc<Mutex<Option<Instant>>>,
}

impl TransactionTimer {
    /// Makes SQLite interrupt a statement of this connection once the work is overdue and the agent is there.
    pub fn install(&self, connection: &mut Connection, agent_watch: Arc<AgentWatch>) -> Result<()> {
        let timer = self.clone();
        let should_interrupt = move || timer.is_overdue() && agent_watch.has_just_seen_agent();
        connection.progress_handler(INSTRUCTIONS_BETWEEN_CHECKS, Some(should_interrupt))?;
        Ok(())
    }

    fn is_overdue(&self) -> bool {
        let Ok(started) = self.started.lock() else {
            return false;
        };
        started.is_some_and(|started| started.elapsed() > LONGEST_TRANSACTION)
    }

    fn start(&self) {
        *self.started.lock().unwrap_or_else(PoisonError::into_inner) = Some(Instant::now());
    }

    fn stop(&self) {
        *self.started.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

impl Writer {
    /// Does `work` in a transaction, and returns that for the caller to commit. The commit waits for the disk.
    pub fn transaction(&self, work: impl FnOnce() -> Result<()>) -> Result<Transaction<'_>> {
        if self.is_open_elsewhere()? {
            self.require_spare_space()?;
        }
        self.connection.execute_batch("PRAGMA synchronous = FULL")?;
        let transaction = self.begin()?;
        self.timer.start();
        let result = work();
        self.timer.stop();
        if let Err(error) = result {
            if has_code(&error, &[ErrorCode::OperationInterrupted]) {
                bail!(busy(SqliteFact::TransactionTakesTooLong));
            }
            return Err(error);
        }
        // The work may have relied on being alone. An agent that arrives after this cannot write before we commit.
        self.require_still_alone()?;
        Ok(transaction)
    }

    /// Takes SQLite's write lock, which keeps other writers out until the result is dropped.
    pub(super) fn write_lock(&self) -> Result<rusqlite::Transaction<'_>> {
        self.require_still_alone()?;
        let transaction = match rusqlite::Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate) {
            Ok(transaction) => transaction,
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => {
                bail!(busy(SqliteFact::KeptBusy))
            }
            Err(error) => return Err(error.into()),
        };
        if self.locked_at.get().is_none() {
            self.locked_at.set(Some(Instant::now()));
        }
        Ok(transaction)
    }

    /// Begins a transaction by taking the write lock and then the checkpoint lock.
    pub(super) fn begin(&self) -> Result<Transaction<'_>> {
        let started = Instant::now();
        while started.elapsed() < CHECKPOINT_TIMEOUT {
            let inner = self.write_lock()?;
            let Some(wal_index) = self.wal_index() else {
                return Ok(Transaction { inner, _checkpoint_lock: None });
            };
            match sys::share_bytes(wal_index, CHECKPOINT_LOCK_BYTE) {
                Ok(()) => return Ok(Transaction { inner, _checkpoint_lock: Some(CheckpointLock { wal_index }) }),
                // The agent's checkpoint may be waiting for the write lock, so we give that up while we wait.
                Err(error) if error.kind() == ErrorKind::WouldBlock => drop(inner),
                Err(error) => return Err(error.into()),
            }
            std::thread::sleep(CHECKPOINT_RETRY_INTERVAL);
        }
        bail!(busy(SqliteFact::KeptBusy))
    }

    /// Returns the `-shm` file, which is opened on first use. An exclusive connection has none.
    fn wal_index(&self) -> Option<&File> {
        if self.is_exclusive {
            return None;
        }
        let open = || Place::of_file(&with_suffix(&self.path, "-shm")).open().ok();
        self.wal_index.get_or_init(open).as_ref()
    }
}
