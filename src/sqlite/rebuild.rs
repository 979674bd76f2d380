//! Shrinking by copying what stays, verifying the copy and writing it back through SQLite.
//!
//! The file is never swapped: a process that had opened the old one would lose every later write.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rusqlite::Connection;
use rusqlite::backup::{Backup, StepResult};

use super::copy::WorkingCopy;
use super::writer::{connect, data_version};
use super::{Access, Schema, Sweep, Writer, table_sizes, with_suffix};
use crate::model::units::Size;
use crate::model::{Pages, Place, Problem, busy};
use crate::sys::progress::Progress;
use crate::sys::{self, AtomicFile};

const PAGES_A_STEP: i32 = 512;
/// Steps between sending the WAL to the disk, so that the commit has little left to wait for.
const STEPS_A_SYNC: u64 = 4;
const STEPS_A_WAIT: u64 = 4 * STEPS_A_SYNC;
/// What the batches that make room need for their WAL.
const ROOM_FOR_BATCHES: u64 = 8_000_000;

/// What a rebuild has to work with.
pub struct Room<'a> {
    /// An estimate of the file's size afterwards.
    pub kept_bytes: u64,
    /// Where the working copy goes, if not beside the database.
    pub scratch: Option<&'a Path>,
}

/// A private file in `folder` for work on this database. Its name is one that every system takes.
pub(super) fn working_draft(purpose: &str, database: &Path, folder: &Path) -> std::io::Result<AtomicFile> {
    let name = format!("{purpose} of {}", sys::identity(database).unwrap_or_default());
    AtomicFile::new(&Place::root(folder).join(name), 0o600)
}

impl Writer {
    /// Rebuilds the file without its free pages and without the `swept_rows` rows of `sweep`.
    ///
    /// It gives up, changing nothing, as soon as another process opens the database.
    pub fn rebuild(&mut self, mut sweep: Option<&Sweep>, swept_rows: u64, room: &Room) -> Result<()> {
        let scratch = room.scratch.unwrap_or(self.folder()).to_owned();
        sys::create_dirs(&scratch, 0o700).with_context(|| format!("cannot create {}", scratch.display()))?;
        sys::remove_temporary_files(&Place::root(&scratch));
        if self.is_small()? || super::wal_len(&self.path) > ROOM_FOR_BATCHES {
            self.require_sound(sweep.map(|sweep| sweep.table))?;
            // The write-back is appended to the WAL, so a large one is emptied first.
            self.truncate_wal()?;
        }
        let room = &Room { kept_bytes: self.kept_bytes(sweep, room, &scratch)?, ..*room };
        let needed = self.room_needed(room, &scratch)?;
        let has_spare = || sys::spare_space(self.folder()).is_ok_and(|spare| spare >= needed);
        anyhow::ensure!(self.access == Access::Alone || has_spare(), busy("a rebuild would nearly fill the disk"));
        if self.free_space()? < needed {
            self.make_room(sweep.take(), swept_rows, room, needed)?;
            if Pages::read(&self.connection)?.free == 0 {
                return Ok(());
            }
        }
        // The copy is made through a second connection, which can tell later whether anyone has committed since.
        let mut witness = if self.is_exclusive { None } else { Some(connect(&self.path)?) };
        let draft = working_draft("copy", &self.path, &scratch)?;
        let path = sys::real_path(&scratch)?.join(draft.name());
        let source = witness.as_mut().unwrap_or(&mut self.connection);
        let version = data_version(source)?;
        let WorkingCopy { for_reading, for_checking, inventory } =
            WorkingCopy::make(source, sweep, &draft, &path, room.kept_bytes)?;
        let (file, new_len) = (Arc::clone(&self.file), Pages::read(&for_reading)?.total_bytes());
        // After an error it has to outlive the threads, because Windows removes no file that SQLite has open.
        let mut draft = Some(draft);
        std::thread::scope(|scope| {
            scope.spawn(move || sys::forget_from(&file, new_len));
            let verdict = scope.spawn(move || inventory.verify(&for_checking));
            let lookout = Arc::clone(&self.lookout);
            let approve = || {
                // The check runs beside the write-back, and an agent must not have to wait for it.
                while !verdict.is_finished() {
                    anyhow::ensure!(!lookout.has_just_seen_agent(), rolled_back());
                    std::thread::sleep(Duration::from_millis(1));
                }
                verdict.join().map_err(|_| anyhow::anyhow!("the check of the working copy crashed"))??;
                let is_unchanged = witness.as_ref().map_or(Ok(version), data_version)? == version;
                anyhow::ensure!(is_unchanged, busy("the database changed during the rebuild"));
                Ok(())
            };
            self.write_back(&for_reading, approve)?;
            // The checkpoint may need the room that the copy had.
            drop((for_reading, witness, draft.take()));
            self.is_known_sound = true;
            self.truncate_wal().map(drop)
        })
    }

    /// Replaces the database with `source` in one transaction, which commits only if `approve` agrees.
    pub fn write_back(&mut self, source: &Connection, approve: impl FnOnce() -> Result<()>) -> Result<()> {
        let wal_before = super::wal_len(&self.path);
        let written = self.write_pages(source, approve);
        if written.is_err() && wal_before == 0 {
            // Only our abandoned pages are in the WAL, and they may be what filled the disk.
            let _ = self.truncate_wal();
        }
        written
    }

    fn write_pages(&mut self, source: &Connection, approve: impl FnOnce() -> Result<()>) -> Result<()> {
        self.require_still_alone()?;
        let pages = Pages::read(source)?;
        let mut progress = Progress::start(&"writing it back", pages.total);
        let backup = Backup::new(source, &mut self.connection)?;
        let step = |pages: i32| match backup.step(pages)? {
            _ if !self.is_exclusive && self.lookout.sees_agent()? => Ok(None),
            StepResult::Busy | StepResult::Locked => Ok::<_, anyhow::Error>(None),
            result => Ok(Some(result)),
        };
        // A step of no pages takes the write lock. The last page is held back, because it commits.
        step(0)?.ok_or_else(rolled_back)?;
        let wal = File::options().read(true).write(true).open(with_suffix(&self.path, "-wal")).ok();
        let mut steps = 0;
        while backup.progress().remaining > 1 {
            step(PAGES_A_STEP.min(backup.progress().remaining - 1))?.ok_or_else(rolled_back)?;
            steps += 1;
            progress.reach(steps * PAGES_A_STEP as u64);
            if let Some(wal) = wal.as_ref().filter(|_| steps % STEPS_A_SYNC == 0) {
                // The disk works on this while we go on. Waiting for it now and then keeps the commit short.
                sys::start_writing_out(wal);
                if steps % STEPS_A_WAIT == 0 {
                    wal.sync_data()?;
                }
            }
        }
        approve()?;
        // An agent in a container takes no lock that reaches its Mac.
        anyhow::ensure!(!sys::is_seen_open(&self.path), rolled_back());
        step(0)?.ok_or_else(rolled_back)?;
        anyhow::ensure!(backup.step(-1)? == StepResult::Done, "the write-back did not finish");
        Ok(())
    }

    /// The estimate where even the whole file would fit twice. Where room may be short, it is measured.
    fn kept_bytes(&self, sweep: Option<&Sweep>, room: &Room, scratch: &Path) -> Result<u64> {
        let used = Pages::read(&self.connection)?.used_bytes();
        let Some(sweep) = sweep.filter(|_| {
            [self.folder(), scratch].iter().any(|disk| sys::free_space(disk).is_ok_and(|free| free < 3 * used))
        }) else {
            return Ok(room.kept_bytes);
        };
        let schema = Schema::read(&self.connection)?;
        Ok(used.saturating_sub(sweep.bytes_by_tables(&schema, &table_sizes(&schema, sweep.table)?)?))
    }

    /// On the database's own disk: the WAL, and the working copy unless that goes to another one.
    fn room_needed(&self, room: &Room, scratch: &Path) -> Result<u64> {
        let one_copy = room.kept_bytes + room.kept_bytes / 16 + 1_000_000;
        if crate::model::Stat::of(scratch)?.id.0 == crate::model::Stat::of(self.folder())?.id.0 {
            return Ok(2 * one_copy);
        }
        let free = sys::free_space(scratch)?;
        if free < one_copy {
            bail!(too_little_room(scratch, one_copy, free, room));
        }
        Ok(one_copy)
    }

    /// Deletes in place and hands the freed pages to the file system, if that is sure to be enough.
    fn make_room(&mut self, sweep: Option<&Sweep>, swept_rows: u64, room: &Room, needed: u64) -> Result<()> {
        let free = self.free_space()?;
        let is_incremental = Pages::read(&self.connection)?.is_incremental;
        let gain = crate::model::Stat::of_open(&self.file)?.disk.saturating_sub(room.kept_bytes);
        let is_enough = is_incremental || (self.can_punch_holes() && free + gain >= needed);
        if !is_enough || free < ROOM_FOR_BATCHES {
            let least = if is_enough { ROOM_FOR_BATCHES.min(needed) } else { needed };
            bail!(too_little_room(self.folder(), least, free, room));
        }
        self.require_sound(sweep.map(|sweep| sweep.table))?;
        if let Some(sweep) = sweep {
            self.sweep(sweep, swept_rows)?;
        }
        if is_incremental {
            self.give_back_pages()?;
            self.truncate_wal().map(drop)
        } else {
            self.truncate_wal()?;
            self.punch_free_pages().map(drop)
        }
    }
}

fn rolled_back() -> anyhow::Error {
    busy("another process opened the database, so the rebuild was rolled back")
}

fn too_little_room(folder: &Path, needed: u64, free: u64, room: &Room) -> Problem {
    let or_move =
        if room.scratch.is_none() { ", or put the working copy on another disk with --scratch-dir" } else { "" };
    Problem::new(format!("shrinking needs {} free in {}, which has {}", Size(needed), folder.display(), Size(free)))
        .hint(format!("free that much{or_move}"))
}
