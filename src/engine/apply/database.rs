//! All the work on one database, through one connection.

use std::path::Path;

use anyhow::{Context, Result};

use super::{Worker, abandon};
use crate::agents::Sessions;
use crate::archive::{HomeState, backup};
use crate::model::text::counted;
use crate::model::units::DAY;
use crate::model::{Action, Notice, Outcome, Pages, Place, Problem, Rebuild, Refusal, Rows, Step, Work, busy};
use crate::sqlite::{self, Room, Sweep, Writer, files_on_disk};

pub fn apply(path: &Path, actions: &mut [&mut Action], worker: &mut Worker, owner: &dyn Sessions) {
    let before = files_on_disk(path);
    if let Err(error) = apply_locked(path, actions, worker, owner) {
        abandon(actions, &sqlite::explained(error, path));
    }
    let after = files_on_disk(path);
    worker.freed_bytes += before.saturating_sub(after);
    worker.spent_bytes += after.saturating_sub(before);
}

/// An error from here ends the work on this database; any other belongs to one action.
fn apply_locked(path: &Path, actions: &mut [&mut Action], worker: &mut Worker, owner: &dyn Sessions) -> Result<()> {
    let agent = owner.probe().context("the agent has no databases")?;
    let mut writer = sqlite::open_for_writing(worker.lock, path, agent, worker.policy.mode.into())?;
    let bulk = owner.recognise(&writer)?;
    // Content is counted on its own actions, though it is the shrinking that returns it to the disk.
    let mut counted_already = 0;
    for group in actions.chunk_by_mut(|a, b| a.content().is_some() && b.content().is_some()) {
        if group[0].step.removal().is_some() {
            writer.require_sound(bulk)?;
            if let Err(error) = worker.remove_from(owner, Some(&writer), group) {
                abandon(group, &sqlite::explained(error, path));
            }
            let done = group.iter().filter(|action| action.outcome == Outcome::Done);
            counted_already += done.map(|action| action.bytes).sum::<u64>();
            writer.truncate_wal()?;
            continue;
        }
        let Step::Database(_, work) = group[0].step.clone() else { continue };
        let before = files_on_disk(path);
        match carry_out(&work, path, &mut writer, bulk, worker, owner) {
            Ok(()) => group[0].settle(Ok(before.saturating_sub(files_on_disk(path) + counted_already))),
            Err(error) if work == Work::Backup || sqlite::is_corruption(&error) => return Err(error),
            Err(error) => group[0].settle(Err(error)),
        }
    }
    Ok(())
}

fn carry_out(
    work: &Work,
    path: &Path,
    writer: &mut Writer,
    bulk: Option<&str>,
    worker: &mut Worker,
    owner: &dyn Sessions,
) -> Result<()> {
    let recovery = &worker.policy.rules.recovery;
    match *work {
        Work::PruneEvents { events, rebuild } => {
            let sweep = owner.redundant_rows(path, writer)?;
            shrink(writer, bulk, Some((&sweep, events)), rebuild, worker)
        }
        Work::Shrink { rebuild } => shrink(writer, bulk, None, rebuild, worker),
        Work::BlockEvents { .. } | Work::UnblockEvents | Work::RearmUndo { .. } => {
            check_daily(writer, bulk, worker)?;
            owner.tend_database(work, writer)?;
            writer.truncate_wal().map(drop)
        }
        Work::Checkpoint => writer.truncate_wal().and_then(|_| writer.require_small_wal()),
        Work::Backup => {
            let Some(folder) = &recovery.backup_dir else { return Ok(()) };
            worker.as_run().require_room(folder, Pages::read(&writer.connection)?.total_bytes())?;
            let size = || Place::root(folder).list().iter().flatten().map(|file| file.stat.disk).sum::<u64>();
            let before = size();
            let others =
                backup::make(Some(writer), path, worker.home, folder, recovery.backup_keep as usize, &worker.run)?;
            let growth = size().saturating_sub(before);
            worker.backup_bytes += growth;
            worker.spend(folder, growth);
            if others > 0 {
                let others = counted(others, "backup");
                let what = format!("--backup-keep leaves out {others} that this home's journal does not list");
                worker.notices.push(Notice::note(Problem::new(what)));
            }
            Ok(())
        }
        Work::Skip | Work::DisarmUndo(_) => Ok(()),
    }
}

/// Gives the free pages back, and with `swept` also those of a sweep's rows, of which there are about that many.
fn shrink(
    writer: &mut Writer,
    bulk: Option<&str>,
    swept: Option<(&Sweep, Rows)>,
    rebuild: Rebuild,
    worker: &mut Worker,
) -> Result<()> {
    let sweep_now = swept.map(|(sweep, _)| sweep);
    let rows = swept.map(|(_, rows)| rows).unwrap_or_default();
    let pages = Pages::read(&writer.connection)?;
    let mut unfinished = None;
    if rebuild == Rebuild::Yes {
        let room = Room {
            kept_bytes: pages.used_bytes().saturating_sub(rows.bytes),
            scratch: worker.policy.rules.scratch_dir.as_deref(),
        };
        match writer.rebuild(sweep_now, rows.count, &room) {
            // The agent has arrived, or may need the room. What can be done in place still is.
            Err(error) if Refusal::behind(&error).is_some() => {
                unfinished = Some(error).filter(|_| !pages.is_incremental)
            }
            other => return other,
        }
    }
    check_daily(writer, bulk, worker)?;
    let punches = (rebuild == Rebuild::HolesInstead || unfinished.is_some()) && writer.can_punch_holes();
    if rebuild == Rebuild::HolesInstead && !punches {
        unfinished = Some(busy("this file system has no holes, so the file cannot shrink beside the agent"));
    }
    let mut has_punched = false;
    // The pages that are free already make the room that deleting needs.
    if punches && writer.require_spare_space().is_err() {
        has_punched = writer.punch_free_pages()?;
    }
    let too_large = sweep_now.map_or(Ok(0), |sweep| writer.sweep(sweep, rows.count))?;
    let pages = Pages::read(&writer.connection)?;
    if rebuild == Rebuild::IfWorthIt && Rebuild::is_worth_it(pages.free_bytes(), pages.total_bytes()) {
        return shrink(writer, bulk, None, Rebuild::Yes, worker);
    }
    if pages.is_incremental {
        writer.give_back_pages()?;
    } else if punches && (writer.punch_free_pages()? || has_punched) {
        let name = worker.home.shown(writer.path());
        let what = format!("the disk has the free pages of {name} back, but `ls` shows the old length until a rebuild");
        let hint = "`du` shows what it takes; `clean` rebuilds it once the agent has stopped";
        worker.notices.push(Notice::note(Problem::new(what).hint(hint)));
        unfinished = None;
    }
    writer.truncate_wal()?;
    anyhow::ensure!(
        too_large == 0,
        busy(format!("all but {} too large for a short transaction", counted(too_large, "event")))
    );
    unfinished.map_or(Ok(()), Err)
}

/// Nearly every restart has a few events to remove, and must not read a large database whole each time for that.
/// No event's removal relies on this: the rows that it repeats have been read in this pass.
fn check_daily(writer: &mut Writer, bulk: Option<&str>, worker: &Worker) -> Result<()> {
    let (name, is_large) = (worker.home.shown(writer.path()), !writer.is_small()?);
    let last = || HomeState::load(&worker.home.own).ok()?.checked.get(&name).copied();
    if is_large && last().is_some_and(|last| (0..DAY).contains(&worker.now.saturating_sub(last))) {
        return Ok(());
    }
    writer.require_sound(bulk)?;
    if is_large {
        // Without the record, the next pass only checks again.
        let _ = HomeState::update(&worker.home.own, |memory| memory.checked.extend([(name, worker.now)]));
    }
    Ok(())
}
