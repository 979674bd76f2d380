//! Puts archived rows and files back.
//!
//! This file opens the database and groups the sessions into transactions. `session.rs` restores one session, and
//! `rows.rs` one row. `verification.rs` reads the result back. `strays.rs`, `backups.rs` and `elsewhere/` restore
//! from other sources than the archive.

pub mod backups;
mod carry_over;
mod content;
mod conversion;
pub mod elsewhere;
pub mod facts;
mod gaps;
mod numbering;
mod rows;
mod session;
pub mod strays;
mod verification;

use std::path::Path;

use anyhow::{Context, Result, ensure};

use self::carry_over::EarlierEntries;
use self::facts::RestoreFact;
use self::session::Destination;
use crate::agents::opencode::config::setting;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::projects::Projects;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::undo::bookmark::{self, Bookmarks};
use crate::agents::opencode::undo::restored::{self, ArmedBefore};
use crate::agents::opencode::{events, snapshots};
use crate::agents::{Restored, RunContext};
use crate::archive::{Archive, Archived};
use crate::model::{Failure, Problem, Refusal, busy};
use crate::sqlite::{self, Groups, LARGEST_LIVE_CHANGE, Needs, Writer, explained};
use crate::sys;
use crate::sys::progress::Progress;

/// Restores sessions of one database, each from its entries. Calls `done` once for each session, in order.
pub fn restore_sessions(
    install: &Install,
    archive: &Archive,
    bookmarks: &Bookmarks,
    sessions: &[Vec<Archived>],
    run: RunContext,
    done: &mut dyn FnMut(Restored),
) {
    report_each(sessions.len(), done, |done| {
        let are_snapshots_off = setting::are_snapshots_off(install);
        let path = install.database_for(&sessions[0][0])?;
        let writer = open_for_restoring(install, &path, run)?;
        bookmark::reset_all(install, bookmarks)?;
        let db = Db::recognise(&writer.connection)?;
        let history = snapshots::store_history(install, archive);
        let earlier = EarlierEntries::in_archive(archive);
        let projects = Projects::read(install, &db)?;
        let destination = Destination { install, db: &db, history: &history, projects: &projects, earlier: &earlier };

        let sizes: Vec<u64> = sessions.iter().map(|entries| bytes_of(entries)).collect();
        let restore_one = |position: usize| restore_session(&destination, &sessions[position], are_snapshots_off);
        write_in_groups(install, &writer, run, &sizes, restore_one, done)
    });
}

/// Runs `work`, which reports on `count` sessions in turn. If it fails, its error is that of all that are left.
fn report_each(
    count: usize,
    done: &mut dyn FnMut(Restored),
    work: impl FnOnce(&mut dyn FnMut(Restored)) -> Result<()>,
) {
    let mut reported = 0;
    let outcome = work(&mut |restored| {
        reported += 1;
        done(restored);
    });
    if let Err(error) = outcome {
        for _ in reported..count {
            done(Err(copy_of(&error)));
        }
    }
}

/// Writes sessions of these `sizes`, several to a transaction. `write_one` gets the position of each, and its outer
/// error rolls that session back. An error of this function is that of all sessions for which `done` has not been called.
fn write_in_groups(
    install: &Install,
    writer: &Writer,
    run: RunContext,
    sizes: &[u64],
    write_one: impl Fn(usize) -> Result<Restored>,
    done: &mut dyn FnMut(Restored),
) -> Result<()> {
    let mut progress = Progress::start(&RestoreFact::Restoring, sizes.len() as u64);
    let mut groups = Groups::of(writer, sizes.iter().copied());
    let mut group_start = 0;
    while group_start < sizes.len() {
        writer.require_small_wal()?;
        let mut outcomes = Vec::new();
        let restore_one = |position: usize| {
            // A group that fails is tried again with fewer sessions, and the outcomes of the failed attempt are void.
            outcomes.truncate(position - group_start);
            require_harmless_if_live(install, writer, run, sizes[position])?;
            outcomes.push(write_one(position)?);
            Ok(())
        };
        let Some((group, transaction)) = groups.next(restore_one, || Ok(())) else {
            break;
        };
        group_start = group.end;
        match transaction.and_then(|transaction| transaction.commit()) {
            Ok(()) => {
                for outcome in outcomes {
                    done(outcome);
                }
            }
            Err(error) => {
                for _ in group {
                    done(Err(copy_of(&error)));
                }
            }
        }
        progress.reach(group_start as u64);
        // The sessions are back, whether or not the checkpoint succeeds.
        let _ = writer.let_others_write();
    }
    // If this fails, the rows are still durable in the WAL.
    let _ = writer.truncate_wal();
    Ok(())
}

/// Restores one session inside the caller's transaction.
///
/// The outer error means that the transaction has to be rolled back. The inner result is reported once it commits.
fn restore_session(destination: &Destination, entries: &[Archived], are_snapshots_off: bool) -> Result<Restored> {
    if !are_snapshots_off {
        return destination.restore(entries);
    }
    let armed_before = ArmedBefore::find(destination.db, &entries[0].session.id)?;
    let mut outcome = destination.restore(entries)?;
    let warning = restored::disarm_restored_session(destination.install, destination.db, &armed_before)?;
    if let Ok(warnings) = &mut outcome {
        warnings.extend(warning);
    }
    Ok(outcome)
}

/// Opens the database for writing, and checks that it is sound. Without `--live`, the agent has to be stopped.
fn open_for_restoring(install: &Install, path: &Path, run: RunContext) -> Result<Writer> {
    let is_live = run.policy.mode.live;
    // Where locks cannot be trusted, `--live` would not help, and opening the database gives the right advice.
    if !is_live && sys::untrusted_locks(path).is_none() && install.is_running() {
        return Err(busy(RestoreFact::AgentIsRunning { agent_title: install.title() }));
    }
    let needs = Needs { beside_agent: is_live, ..Needs::default() };
    open_sound_database(install, path, run, needs).map_err(|error| explained(error, path))
}

fn open_sound_database(install: &Install, path: &Path, run: RunContext, needs: Needs) -> Result<Writer> {
    let mut writer = sqlite::open_for_writing(run.lock, path, install, needs)?;
    writer.require_sound(Some(events::TABLE))?;
    Ok(writer)
}

/// Fails if the agent has the database open, and a transaction of this size would keep it waiting for too long. Fails
/// too if a live restore would leave it too little room on the disk.
fn require_harmless_if_live(install: &Install, writer: &Writer, run: RunContext, bytes: u64) -> Result<()> {
    ensure!(
        bytes <= LARGEST_LIVE_CHANGE.0 || !writer.is_open_elsewhere()?,
        busy(RestoreFact::TooLargeBesideAgent { limit: LARGEST_LIVE_CHANGE, agent_title: install.title() })
    );
    // New rows are on the disk twice for a while, in the WAL and in the file. Its free pages may be holes.
    run.require_room(writer.path(), bytes.saturating_mul(2))
}

/// Tells for each session of one database, and for each of its entries, whether the home has all of it.
pub fn read_back(install: &Install, archive: &Archive, sessions: &[Vec<Archived>]) -> Result<Vec<Result<Vec<bool>>>> {
    let path = install.database_for(&sessions[0][0])?;
    let earlier = EarlierEntries::in_archive(archive);
    sqlite::read(&path, |connection| {
        let db = Db::recognise(connection)?;
        let mut progress = Progress::start(&RestoreFact::ReadingBack, sessions.len() as u64);
        let mut answers = Vec::new();
        for entries in sessions {
            progress.reach(answers.len() as u64);
            answers.push(verification::read_back(install, &db, &earlier, entries));
        }
        Ok(answers)
    })
}

/// Tells for each entry whether all that it holds is in the home. The entries must be from one database.
///
/// The database is opened only once, because each opening reads the whole of a WAL that was left behind.
pub fn are_in_place(install: &Install, entries: &[Archived]) -> Result<Vec<Result<bool>>> {
    let path = entries.first().and_then(|entry| install.database_of(entry)).context(Failure::DatabaseIsNotHere)?;
    sqlite::read(&path, |connection| {
        let db = Db::recognise(connection)?;
        Ok(entries.iter().map(|entry| session::is_in_place(install, &db, entry)).collect())
    })
}

fn bytes_of(entries: &[Archived]) -> u64 {
    entries.iter().map(|entry| entry.bytes).fold(0, u64::saturating_add)
}

/// Copies an error, so that it can be reported for each of several sessions. A refusal stays a refusal.
fn copy_of(error: &anyhow::Error) -> anyhow::Error {
    match Refusal::behind(error) {
        Some(refusal) => refusal.clone().into(),
        None => Problem::from(error).into(),
    }
}
