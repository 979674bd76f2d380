//! All the work on one database, through one connection.

use std::path::Path;

use anyhow::{Context, Result};

use super::shrink::Pruning;
use super::{Worker, abandon};
use crate::agents::{RunContext, Sessions};
use crate::archive::{HomeState, backup};
use crate::engine::facts::PassFact;
use crate::model::units::DAY;
use crate::model::{Action, Notice, Outcome, Pages, Place, Problem, Step, Work};
use crate::sqlite::{self, Writer, files_on_disk};
use crate::sys;

/// Carries out the actions on the database at `path`, and measures what the disk has gained or lost by them.
pub fn apply(context: RunContext, path: &Path, actions: &mut [&mut Action], worker: &mut Worker, owner: &dyn Sessions) {
    let bytes_before = files_on_disk(path);
    let applied = OpenDatabase::open(context, path, owner).and_then(|mut database| database.apply(actions, worker));
    if let Err(error) = applied {
        abandon(actions, &sqlite::explained(error, path));
    }
    let bytes_after = files_on_disk(path);
    worker.freed_bytes += bytes_before.saturating_sub(bytes_after);
    worker.spent_bytes += bytes_after.saturating_sub(bytes_before);
}

/// A database that the opener has admitted, and whose schema its agent has recognised.
pub(super) struct OpenDatabase<'a> {
    context: RunContext<'a>,
    /// As the survey has it. The writer's own path has the links resolved.
    path: &'a Path,
    owner: &'a dyn Sessions,
    pub writer: Writer,
    /// The table that can have redundant rows. It may be most of the file, so a check for damage can leave it out.
    bulk_table: Option<&'static str>,
}

impl<'a> OpenDatabase<'a> {
    fn open(context: RunContext<'a>, path: &'a Path, owner: &'a dyn Sessions) -> Result<Self> {
        let agent = owner.probe().context("the agent has no databases")?;
        let writer = sqlite::open_for_writing(context.lock, path, agent, context.policy.mode.into())?;
        let bulk_table = owner.recognise(&writer)?;
        Ok(Self { context, path, owner, writer, bulk_table })
    }

    /// An error from here ends all work on this database. Any other is the outcome of one action.
    fn apply(&mut self, actions: &mut [&mut Action], worker: &mut Worker) -> Result<()> {
        // What the files would take if they had lost only what the actions so far have reported. Removed content counts
        // on its own actions, although it is the shrinking that returns it to the disk. Whatever else its removal has
        // freed, such as a large WAL, counts on the next action.
        let mut expected_bytes = files_on_disk(self.path);
        for group in actions.chunk_by_mut(|a, b| a.content().is_some() && b.content().is_some()) {
            if group[0].step.removal().is_some() {
                expected_bytes = expected_bytes.saturating_sub(self.remove_content(group, worker)?);
                continue;
            }
            let action = &mut group[0];
            let Step::Database(_, work) = action.step.clone() else { continue };
            match self.carry_out(&work, worker) {
                Ok(()) => {
                    let freed_bytes = expected_bytes.saturating_sub(files_on_disk(self.path));
                    expected_bytes -= freed_bytes;
                    action.settle(Ok(freed_bytes));
                }
                // Nothing may be changed without the backup that was asked for, nor in a damaged file.
                Err(error) if work == Work::Backup || sqlite::is_corruption(&error) => return Err(error),
                Err(error) => action.settle(Err(error)),
            }
        }
        Ok(())
    }

    /// Returns the bytes of the rows that were removed.
    fn remove_content(&mut self, actions: &mut [&mut Action], worker: &mut Worker) -> Result<u64> {
        self.writer.require_sound(self.bulk_table)?;
        if let Err(error) = worker.remove_content(self.context, self.owner, Some(&self.writer), actions) {
            abandon(actions, &sqlite::explained(error, self.path));
        }
        // A rebuild may follow, with caches of its own.
        sys::release_freed_memory();
        self.writer.truncate_wal()?;
        let done = actions.iter().filter(|action| action.outcome == Outcome::Done);
        Ok(done.map(|action| action.bytes).sum())
    }

    fn carry_out(&mut self, work: &Work, worker: &mut Worker) -> Result<()> {
        match *work {
            Work::PruneEvents { events, rebuild } => {
                let sweep = self.owner.redundant_rows(self.path, &self.writer)?;
                self.shrink(Some(Pruning { sweep: &sweep, estimate: events }), rebuild, worker)?;
            }
            Work::Shrink { rebuild } => self.shrink(None, rebuild, worker)?,
            Work::BlockEvents { .. } | Work::UnblockEvents | Work::RearmUndo { .. } => {
                self.check_daily(worker)?;
                self.owner.tend_database(work, &self.writer)?;
                self.writer.truncate_wal()?;
            }
            Work::Checkpoint => {
                self.writer.truncate_wal()?;
                self.writer.require_small_wal()?;
            }
            Work::Backup => self.back_up(worker)?,
            // A skip is never planned, and disarming goes through the archive as content does.
            Work::Skip | Work::DisarmUndo(_) => {}
        }
        Ok(())
    }

    fn back_up(&self, worker: &mut Worker) -> Result<()> {
        let recovery = &worker.policy.rules.recovery;
        let Some(folder) = &recovery.backup_dir else { return Ok(()) };
        self.context.require_room(folder, Pages::read(&self.writer.connection)?.total_bytes())?;

        let bytes_before = bytes_in(folder);
        let keep = recovery.backup_keep as usize;
        let of_others = backup::make(Some(&self.writer), self.path, worker.home, folder, keep, self.context.id)?;
        let growth = bytes_in(folder).saturating_sub(bytes_before);
        worker.backup_bytes += growth;
        worker.spend(folder, growth);
        if of_others > 0 {
            worker.notices.push(Notice::note(Problem::of(PassFact::BackupsOfOthers { count: of_others })));
        }
        Ok(())
    }

    /// Fails on a damaged database. A large one is checked only once a day, because nearly every restart has a few
    /// events to remove. No event's removal relies on this check: the rows that it repeats have been read in this pass.
    pub fn check_daily(&mut self, worker: &Worker) -> Result<()> {
        if self.writer.is_small()? {
            return self.writer.require_sound(self.bulk_table);
        }
        let name = worker.home.shown(self.writer.path());
        let now = worker.run.now;
        let last_check = HomeState::load(&worker.home.own).ok().and_then(|state| state.checked.get(&name).copied());
        if last_check.is_some_and(|last_check| (0..DAY).contains(&now.saturating_sub(last_check))) {
            return Ok(());
        }
        self.writer.require_sound(self.bulk_table)?;
        // If this cannot be recorded, the next pass only checks again.
        let _ = HomeState::update(&worker.home.own, |state| {
            state.checked.insert(name, now);
        });
        Ok(())
    }
}

/// What the files directly in the folder take on the disk.
fn bytes_in(folder: &Path) -> u64 {
    let files = Place::root(folder).list().unwrap_or_default();
    files.iter().map(|file| file.stat.disk).sum()
}
