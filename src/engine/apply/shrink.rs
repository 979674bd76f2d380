//! Giving a database's free pages back to the disk: by a rebuild, by shortening the file in place, or as holes.

use anyhow::{Result, ensure};

use super::Worker;
use super::database::OpenDatabase;
use crate::engine::facts::PassFact;
use crate::model::{Notice, Pages, Problem, Rebuild, Refusal, Rows, busy};
use crate::sqlite::{Room, Sweep};

/// The redundant rows that go as part of the shrinking.
#[derive(Clone, Copy)]
pub(super) struct Pruning<'a> {
    pub sweep: &'a Sweep,
    /// How many they are and what they take, according to the survey.
    pub estimate: Rows,
}

impl OpenDatabase<'_> {
    /// Removes the rows of `pruning`, and gives back their pages and those that were free already.
    pub fn shrink(&mut self, pruning: Option<Pruning>, rebuild: Rebuild, worker: &mut Worker) -> Result<()> {
        // If this is set at the end, the rows are gone but the file still takes its room, for this reason.
        let mut obstacle = None;
        if rebuild == Rebuild::Yes {
            let pages = Pages::read(&self.writer.connection)?;
            match self.rebuild(pruning, &pages, worker) {
                // The agent opened the database, or disk space is short. Skip the rebuild and work in place. A file
                // with incremental auto-vacuum shrinks that way too.
                Err(error) if Refusal::behind(&error).is_some() => {
                    log::debug!("no rebuild: {error}");
                    if !pages.is_incremental {
                        obstacle = Some(error);
                    }
                }
                rebuilt => return rebuilt,
            }
        }
        self.check_daily(worker)?;

        let wants_holes = rebuild == Rebuild::HolesInstead || obstacle.is_some();
        let uses_holes = wants_holes && self.writer.can_punch_holes();
        if rebuild == Rebuild::HolesInstead && !uses_holes {
            obstacle = Some(busy(PassFact::FileSystemHasNoHoles));
        }
        let mut has_made_holes = false;
        // On a full disk, the pages that are free already make the room that deleting needs.
        if uses_holes && self.writer.require_spare_space().is_err() {
            has_made_holes = self.writer.punch_free_pages()?;
        }
        let rows_too_large = match pruning {
            Some(pruning) => self.writer.sweep(pruning.sweep, pruning.estimate.count)?,
            None => 0,
        };

        let pages = Pages::read(&self.writer.connection)?;
        if rebuild == Rebuild::IfWorthIt && Rebuild::is_worth_it(pages.free_bytes(), pages.total_bytes()) {
            // The write-back would start our WAL over, which looks to the rebuild like another process's commit.
            self.writer.truncate_wal()?;
            return self.shrink(None, Rebuild::Yes, worker);
        }
        if pages.is_incremental {
            self.writer.give_back_pages()?;
        } else if uses_holes {
            has_made_holes |= self.writer.punch_free_pages()?;
            if has_made_holes {
                let name = worker.home.shown(self.writer.path());
                worker.notices.push(Notice::note(Problem::of(PassFact::HolesKeepTheLength { name })));
                obstacle = None;
            }
        }
        self.writer.truncate_wal()?;

        ensure!(rows_too_large == 0, busy(PassFact::EventsTooLargeForLive { count: rows_too_large }));
        match obstacle {
            Some(error) => Err(error),
            None => Ok(()),
        }
    }

    fn rebuild(&mut self, pruning: Option<Pruning>, pages: &Pages, worker: &Worker) -> Result<()> {
        let going = pruning.map(|pruning| pruning.estimate).unwrap_or_default();
        let room = Room {
            kept_bytes: pages.used_bytes().saturating_sub(going.bytes),
            scratch: worker.policy.rules.scratch_dir.as_deref(),
        };
        self.writer.rebuild(pruning.map(|pruning| pruning.sweep), going.count, &room)
    }
}
