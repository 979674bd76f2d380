//! `backup`: a verified copy of each database, now. It only reads them, so the agent may be running.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::Janitor;
use super::facts::CopyFact;
use super::run::Run;
use crate::agents::Agent;
use crate::archive::backup;
use crate::archive::journal::ActionRecord;
use crate::model::units::Size;
use crate::model::{ActionKind, Mode, Notice, Outcome, Pages, Policy, Problem, Rules};
use crate::{sqlite, sys};

#[derive(Default)]
pub struct Copies {
    /// Each database with its backup.
    pub made: Vec<(PathBuf, PathBuf)>,
    pub failures: Vec<Outcome>,
    pub notices: Vec<Notice>,
}

/// Copies each database of the selected agents into `folder`. Without `keep`, no earlier backup is removed.
pub fn back_up(janitor: &Janitor, folder: &Path, keep: Option<u32>) -> Result<Copies> {
    let databases = databases_of(janitor);
    if databases.is_empty() {
        match janitor.dead_links().pop() {
            Some(dead_link) => bail!(dead_link.problem),
            None => bail!(Problem::of(CopyFact::NoDatabaseToBackUp)),
        }
    }
    // As a live run, it does not hold up a start under `run`.
    let policy = Policy { mode: Mode { live: true, ..Mode::default() }, ..Rules::database_only().into() };
    let run = Run::start(janitor, "backup", &policy)?;
    let keep = keep.map_or(usize::MAX, |keep| keep as usize);
    let home = &janitor.home;

    let mut copies = Copies { notices: run.warnings.clone(), ..Copies::default() };
    for (agent, database) in databases {
        let file = folder.join(backup::name(home, &database, &run.id));
        let reason = CopyFact::CopiedTo { file: file.clone() };
        let planned = ActionRecord::of_file(ActionKind::Backup, agent.id(), &database, home, reason);
        let started = run.begin([planned.clone()]);
        let outcome = match copy(&run, agent, &database, folder, keep) {
            Ok(()) => Outcome::Done,
            Err(error) => Outcome::from(&sqlite::explained(error, &database)),
        };
        started.end([planned.with_outcome(&outcome)]);
        match outcome {
            Outcome::Done => copies.made.push((database, file)),
            failure => copies.failures.push(failure),
        }
    }
    run.finish(Vec::new(), &mut copies.notices);
    Ok(copies)
}

fn databases_of(janitor: &Janitor) -> Vec<(&dyn Agent, PathBuf)> {
    let mut databases = Vec::new();
    for agent in &janitor.agents {
        let Some(backups) = agent.backups() else { continue };
        for database in backups.sources() {
            databases.push((agent.as_ref(), database));
        }
    }
    databases
}

/// Makes one backup, which `backup::make` checks before it gets its name.
fn copy(run: &Run, agent: &dyn Agent, database: &Path, folder: &Path, keep: usize) -> Result<()> {
    sqlite::require_whole_view(database, agent.probe()?)?;
    sys::create_dirs(folder, 0o700)?;
    require_room(database, folder, agent)?;
    backup::make(None, database, &run.janitor.home, folder, keep, &run.id)?;
    Ok(())
}

/// Fails if the copy does not fit, or would take the room that a running agent needs.
fn require_room(database: &Path, folder: &Path, agent: &dyn Agent) -> Result<()> {
    let needed = sqlite::read(database, |connection| Ok(Pages::read(connection)?.total_bytes()))?;
    let room = if agent.is_running() { sys::spare_space(folder)? } else { sys::free_space(folder)? };
    if room < needed {
        bail!(Problem::of(CopyFact::NoRoomForBackup { needed: Size(needed), folder: folder.into(), room: Size(room) }));
    }
    Ok(())
}
