//! Overwrites a database with the pages of another, in one transaction that gives way to an arriving agent.

use std::fs::File;

use anyhow::{Result, ensure};
use rusqlite::Connection;
use rusqlite::backup::{Backup, StepResult};

use super::arrival::AgentWatch;
use super::{SqliteFact, Writer, wal_len, with_suffix};
use crate::model::{Failure, Pages, busy};
use crate::sys;
use crate::sys::progress::Progress;

const PAGES_PER_STEP: i32 = 512;
/// After this many steps the system is asked to start writing the WAL to the disk.
const STEPS_PER_WRITE_OUT: u64 = 4;
/// After this many steps we wait until the WAL is on the disk.
const STEPS_PER_SYNC: u64 = 4 * STEPS_PER_WRITE_OUT;
/// The page count that makes SQLite's backup copy all remaining pages and commit.
const ALL_PAGES: i32 = -1;

impl Writer {
    /// Replaces the database with `source` in one transaction, which commits only if `approve` succeeds.
    pub fn write_back(&mut self, source: &Connection, approve: impl FnOnce() -> Result<()>) -> Result<()> {
        let wal_was_empty = wal_len(&self.path) == 0;
        let result = self.write_pages(source, approve);
        if result.is_err() && wal_was_empty {
            // Only our abandoned pages are in the WAL, and they may be what filled the disk.
            let _ = self.truncate_wal();
        }
        result
    }

    fn write_pages(&mut self, source: &Connection, approve: impl FnOnce() -> Result<()>) -> Result<()> {
        self.require_still_alone()?;
        let pages = Pages::read(source)?;
        let mut progress = Progress::start(&SqliteFact::WritingBack, pages.total);
        // No agent can arrive while we hold the exclusive lock.
        let agent_watch = if self.is_exclusive { None } else { Some(&*self.agent_watch) };
        let backup = Backup::new(source, &mut self.connection)?;

        // A step of no pages takes the write lock.
        copy_pages(&backup, 0, agent_watch)?;
        let wal = File::options().read(true).write(true).open(with_suffix(&self.path, "-wal")).ok();
        let mut steps = 0;
        // The last page is held back, because copying it commits the transaction.
        while backup.progress().remaining > 1 {
            let count = PAGES_PER_STEP.min(backup.progress().remaining - 1);
            copy_pages(&backup, count, agent_watch)?;
            steps += 1;
            progress.reach(steps * PAGES_PER_STEP as u64);
            if let Some(wal) = &wal {
                flush_now_and_then(wal, steps)?;
            }
        }

        approve()?;
        // The locks of an agent in a container do not reach the Mac that it runs on, so the system is asked as well.
        ensure!(!sys::is_seen_open(&self.path), busy(SqliteFact::OpenedDuringRebuild));
        // This is the last look for the agent before the commit.
        copy_pages(&backup, 0, agent_watch)?;
        ensure!(backup.step(ALL_PAGES)? == StepResult::Done, Failure::WriteBackUnfinished);
        Ok(())
    }
}

/// Copies the next `count` pages, and then fails as busy if another process has opened or locked the database.
fn copy_pages(backup: &Backup, count: i32, agent_watch: Option<&AgentWatch>) -> Result<()> {
    let result = backup.step(count)?;
    if let Some(agent_watch) = agent_watch {
        ensure!(!agent_watch.sees_agent()?, busy(SqliteFact::OpenedDuringRebuild));
    }
    let is_locked_out = matches!(result, StepResult::Busy | StepResult::Locked);
    ensure!(!is_locked_out, busy(SqliteFact::OpenedDuringRebuild));
    Ok(())
}

/// Sends the WAL to the disk while the copying goes on, so that the commit has little left to wait for.
fn flush_now_and_then(wal: &File, steps: u64) -> Result<()> {
    if steps.is_multiple_of(STEPS_PER_WRITE_OUT) {
        sys::start_writing_out(wal);
    }
    if steps.is_multiple_of(STEPS_PER_SYNC) {
        wal.sync_data()?;
    }
    Ok(())
}
