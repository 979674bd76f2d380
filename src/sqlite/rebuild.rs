//! Shrinks a database by copying what stays, verifying the copy and writing it back through SQLite.
//!
//! The file is never swapped for the copy, because a process that had opened the old file would lose every later write.

use std::path::Path;
use std::sync::Arc;
use std::thread::ScopedJoinHandle;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use rusqlite::Connection;

use super::arrival::AgentWatch;
use super::connection::{connect, data_version};
use super::copy::{WorkingCopy, working_file};
use super::{Access, Schema, SqliteFact, Sweep, Writer, table_sizes, wal_len};
use crate::model::units::Size;
use crate::model::{Failure, Pages, Place, Problem, Stat, busy};
use crate::sys;

/// The free space that deleting in place needs for its WAL.
const ROOM_FOR_BATCHES: u64 = 8_000_000;
/// How often we look for the agent while we wait for the check of the working copy.
const POLL_INTERVAL: Duration = Duration::from_millis(1);

/// What a rebuild needs to know about disk space.
pub struct Room<'a> {
    /// An estimate of the file's size after the rebuild.
    pub kept_bytes: u64,
    /// Where the working copy goes, if not beside the database.
    pub scratch: Option<&'a Path>,
}

impl Writer {
    /// Rebuilds the file without its free pages and without the rows of `sweep`, of which there are `swept_rows`.
    ///
    /// The write-back gives up, changing nothing, as soon as another process opens the database.
    pub fn rebuild(&mut self, mut sweep: Option<&Sweep>, swept_rows: u64, room: &Room) -> Result<()> {
        let scratch = room.scratch.unwrap_or(self.folder()).to_owned();
        sys::create_dirs(&scratch, 0o700).with_context(|| Failure::CannotCreate(scratch.display().to_string()))?;
        sys::remove_temporary_files(&Place::root(&scratch));

        if self.is_small()? || wal_len(&self.path) > ROOM_FOR_BATCHES {
            self.require_sound(sweep.map(|sweep| sweep.table))?;
            // The write-back is appended to the WAL, so a large WAL is emptied first.
            self.truncate_wal()?;
        }

        let kept_bytes = self.kept_bytes(sweep, room, &scratch)?;
        let room = Room { kept_bytes, scratch: room.scratch };
        let needed = self.room_needed(&room, &scratch)?;
        if self.access == Access::Shared {
            let has_spare_space = sys::spare_space(self.folder()).is_ok_and(|spare| spare >= needed);
            ensure!(has_spare_space, busy(SqliteFact::RebuildWouldFillDisk));
        }
        if self.free_space()? < needed {
            self.make_room(sweep, swept_rows, &room, needed)?;
            // The rows have now been deleted in place, so a rebuild has only free pages left to remove.
            sweep = None;
            if Pages::read(&self.connection)?.free == 0 {
                return Ok(());
            }
        }
        self.copy_and_write_back(sweep, kept_bytes, &scratch)
    }

    /// Writes every page anew, so that nothing is left of what was deleted. Unlike [`Self::rebuild`], it never makes do
    /// with giving the free pages back.
    pub fn rewrite(&mut self, room: &Room) -> Result<()> {
        let scratch = room.scratch.unwrap_or(self.folder()).to_owned();
        sys::create_dirs(&scratch, 0o700)?;
        sys::remove_temporary_files(&Place::root(&scratch));
        self.truncate_wal()?;
        let (needed, free) = (self.room_needed(room, &scratch)?, self.free_space()?);
        ensure!(free >= needed, too_little_room(self.folder(), needed, free, room));
        self.copy_and_write_back(None, room.kept_bytes, &scratch)
    }

    /// Makes the working copy in `scratch`, and then writes it back while another thread verifies it.
    fn copy_and_write_back(&mut self, sweep: Option<&Sweep>, kept_bytes: u64, scratch: &Path) -> Result<()> {
        // The copy is made through a second connection, which can tell later whether anyone has committed since.
        let mut second_connection = self.second_connection()?;
        // The pages of earlier work are of no use to the write-back.
        self.connection.execute_batch("PRAGMA shrink_memory")?;
        if let Some(connection) = &second_connection {
            // The copying reads most pages once, so a small cache serves it as well as a large one.
            connection.execute_batch("PRAGMA cache_size = -2000")?;
        }
        let temporary = working_file("copy", &self.path, scratch)?;
        let copy_path = sys::real_path(scratch)?.join(temporary.name());
        let source = second_connection.as_mut().unwrap_or(&mut self.connection);
        let copied_version = data_version(source)?;
        let WorkingCopy { for_reading, for_checking, inventory } =
            WorkingCopy::make(source, sweep, &temporary, &copy_path, kept_bytes)?;

        let file = Arc::clone(&self.file);
        let new_len = Pages::read(&for_reading)?.total_bytes();
        // The scope below only borrows the temporary file. After an error the file has to outlive the threads,
        // because Windows removes no file that SQLite has open.
        let mut temporary = Some(temporary);
        std::thread::scope(|scope| {
            scope.spawn(move || sys::forget_from(&file, new_len));
            let verification = scope.spawn(move || inventory.verify(&for_checking));
            let agent_watch = Arc::clone(&self.agent_watch);
            self.write_back(&for_reading, || {
                wait_for_verification(verification, &agent_watch)?;
                require_unchanged(second_connection.as_ref(), copied_version)
            })?;

            // The checkpoint may need the disk space that the copy takes, so the copy goes first.
            drop(for_reading);
            drop(second_connection);
            drop(temporary.take());
            self.is_known_sound = true;
            self.truncate_wal()?;
            Ok(())
        })
    }

    /// Opens another connection to the database. Returns `None` if our exclusive lock would keep it out.
    pub(super) fn second_connection(&self) -> Result<Option<Connection>> {
        if self.is_exclusive {
            return Ok(None);
        }
        Ok(Some(connect(&self.path)?))
    }

    /// Returns the size that the file will have. The caller's estimate is good enough where both disks have plenty
    /// of space. Otherwise the size is measured.
    fn kept_bytes(&self, sweep: Option<&Sweep>, room: &Room, scratch: &Path) -> Result<u64> {
        let used = Pages::read(&self.connection)?.used_bytes();
        let Some(sweep) = sweep else {
            return Ok(room.kept_bytes);
        };
        // A rebuild needs space for two copies, so space for three is plenty even if nothing goes.
        let may_be_short = |folder: &Path| sys::free_space(folder).is_ok_and(|free| free < 3 * used);
        if !may_be_short(self.folder()) && !may_be_short(scratch) {
            return Ok(room.kept_bytes);
        }
        let schema = Schema::read(&self.connection)?;
        let tables = table_sizes(&schema, sweep.table)?;
        let swept_bytes = sweep.bytes_by_tables(&schema, &tables)?;
        Ok(used.saturating_sub(swept_bytes))
    }

    /// Returns the free space that the database's own disk needs. That disk takes the WAL, and also the working copy
    /// unless `scratch` is on another disk. Fails if that other disk is too full.
    fn room_needed(&self, room: &Room, scratch: &Path) -> Result<u64> {
        let safety_margin = room.kept_bytes / 16 + 1_000_000;
        let one_copy = room.kept_bytes + safety_margin;
        if device_of(scratch)? == device_of(self.folder())? {
            return Ok(2 * one_copy);
        }
        let free = sys::free_space(scratch)?;
        if free < one_copy {
            bail!(too_little_room(scratch, one_copy, free, room));
        }
        Ok(one_copy)
    }

    /// Deletes the rows in place and gives the freed pages to the file system. It fails before it changes anything
    /// unless that is sure to be enough.
    fn make_room(&mut self, sweep: Option<&Sweep>, swept_rows: u64, room: &Room, needed: u64) -> Result<()> {
        let free = self.free_space()?;
        let is_incremental = Pages::read(&self.connection)?.is_incremental;
        let gain = Stat::of_open(&self.file)?.disk.saturating_sub(room.kept_bytes);
        // A file with incremental auto-vacuum shrinks in place, and needs no rebuild afterwards.
        let is_enough = is_incremental || (self.can_punch_holes() && free + gain >= needed);
        if !is_enough {
            bail!(too_little_room(self.folder(), needed, free, room));
        }
        if free < ROOM_FOR_BATCHES {
            bail!(too_little_room(self.folder(), ROOM_FOR_BATCHES.min(needed), free, room));
        }

        self.require_sound(sweep.map(|sweep| sweep.table))?;
        if let Some(sweep) = sweep {
            self.sweep(sweep, swept_rows)?;
        }
        if is_incremental {
            self.give_back_pages()?;
            self.truncate_wal()?;
        } else {
            self.truncate_wal()?;
            self.punch_free_pages()?;
        }
        Ok(())
    }
}

/// Returns the result of the working copy's check. We hold the write lock meanwhile, so the wait ends with an error
/// as soon as an agent arrives.
fn wait_for_verification(verification: ScopedJoinHandle<Result<()>>, agent_watch: &AgentWatch) -> Result<()> {
    while !verification.is_finished() {
        ensure!(!agent_watch.has_just_seen_agent(), busy(SqliteFact::OpenedDuringRebuild));
        std::thread::sleep(POLL_INTERVAL);
    }
    match verification.join() {
        Ok(result) => result,
        Err(_) => Err(anyhow!("the check of the working copy crashed")),
    }
}

/// Fails if anyone has committed since the copy was made. Without a second connection we hold the exclusive lock, so
/// nobody can have.
fn require_unchanged(second_connection: Option<&Connection>, copied_version: i64) -> Result<()> {
    if let Some(connection) = second_connection {
        ensure!(data_version(connection)? == copied_version, busy(SqliteFact::ChangedDuringRebuild));
    }
    Ok(())
}

fn device_of(path: &Path) -> Result<u64> {
    let (device, _inode) = Stat::of(path)?.id;
    Ok(device)
}

fn too_little_room(folder: &Path, needed: u64, free: u64, room: &Room) -> Problem {
    Problem::of(SqliteFact::TooLittleRoomToShrink {
        folder: folder.into(),
        needed: Size(needed),
        free: Size(free),
        has_scratch_dir: room.scratch.is_some(),
    })
}
