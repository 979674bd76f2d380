//! `restore --backup`: replacing a database with a backup, and then finding out what the archive still has to offer.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::offers::OpenOffers;
use crate::agents::{Backups, Replacement};
use crate::archive::HomeState;
use crate::archive::journal::ActionRecord;
use crate::engine::Janitor;
use crate::engine::facts::ArchiveFact;
use crate::engine::run::Run;
use crate::model::{ActionKind, AgentId, Notice, Outcome, Policy, Rules};

/// The database that the backup would replace. It writes nothing.
pub fn preview_backup(janitor: &Janitor, backup: &Path) -> Result<PathBuf> {
    let (_, backups) = owner_of(janitor, backup)?;
    backups.target_of(backup)
}

pub fn restore_backup(janitor: &Janitor, backup: &Path) -> Result<Replacement> {
    let (agent, backups) = owner_of(janitor, backup)?;
    let policy = Policy::from(Rules::DEFAULT);
    let run = Run::start(janitor, "restore", &policy)?;

    let offers = OpenOffers::open(janitor, agent)?;
    let reason = ArchiveFact::BackupWasNamed;
    let planned = ActionRecord::of_file(ActionKind::RestoreBackup, agent, backup, &janitor.home, reason);
    let started = run.begin([planned.clone()]);
    let replaced = backups.put_back(backup, started.context());
    started.end([planned.with_outcome(&Outcome::of(&replaced))]);

    let mut notices = run.warnings.clone();
    match &replaced {
        Ok(_) => match settle_and_spare(&run, offers) {
            Ok(notice) => notices.extend(notice),
            Err(error) => notices.push(Notice::error(&error)),
        },
        Err(error) => offers.close_after(error),
    }
    run.finish(Vec::new(), &mut notices);
    let mut replacement = replaced?;
    replacement.notices.extend(notices);
    Ok(replacement)
}

/// The agent that has a database of the backup's name or, if none has, the first that has backups at all.
fn owner_of<'a>(janitor: &'a Janitor, backup: &Path) -> Result<(AgentId, &'a dyn Backups)> {
    let candidates: Vec<_> = janitor.every_agent().filter_map(|agent| Some((agent.id(), agent.backups()?))).collect();
    let by_name = candidates.iter().find(|(_, backups)| backups.is_source_of(backup));
    by_name.or(candidates.first()).copied().context("no agent has backups")
}

/// Keeps the next pass from taking again what the backup has brought back. Returns a note if the archive has more.
fn settle_and_spare(run: &Run, offers: OpenOffers) -> Result<Option<Notice>> {
    let comparison = offers.settle()?;
    let notice = comparison.notice();
    let spared = comparison.returned.into_iter().map(|id| (id, run.now));
    HomeState::update(&run.janitor.home.own, |state| state.restored.extend(spared))?;
    Ok(notice)
}
