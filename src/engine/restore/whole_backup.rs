//! `restore --backup`: replacing a database with a backup, and then finding out what the archive still has to offer.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::set_status;
use crate::agents::{Backups, Replacement};
use crate::archive::journal::ActionRecord;
use crate::archive::{Archived, HomeState, Status, Witness};
use crate::engine::Janitor;
use crate::engine::facts::ArchiveFact;
use crate::engine::run::Run;
use crate::model::{ActionKind, AgentId, Change, Notice, Outcome, Policy, Problem, Rules};

/// The database that the backup would replace. It writes nothing.
pub fn preview_backup(janitor: &Janitor, backup: &Path) -> Result<PathBuf> {
    let (_, backups) = owner_of(janitor, backup)?;
    backups.target_of(backup)
}

pub fn restore_backup(janitor: &Janitor, backup: &Path) -> Result<Replacement> {
    let (agent, backups) = owner_of(janitor, backup)?;
    let policy = Policy::from(Rules::DEFAULT);
    let run = Run::start(janitor, "restore", &policy)?;

    // The backup may lack what was once restored. Until that is known it counts as removed, also after a kill.
    let once_restored = once_restored(janitor, agent)?;
    set_status(janitor, &once_restored, Status::Removed)?;

    let reason = ArchiveFact::BackupWasNamed;
    let planned = ActionRecord::of_file(ActionKind::RestoreBackup, agent, backup, &janitor.home, reason);
    let started = run.begin([planned.clone()]);
    let replaced = backups.put_back(backup, started.context());
    started.end([planned.with_outcome(&Outcome::of(&replaced))]);
    let mut notices = run.warnings.clone();
    run.finish(Vec::new(), &mut notices);

    let mut replacement = match replaced {
        Ok(replacement) => replacement,
        Err(error) => {
            // If this fails too, the entries only stay on offer, and restoring them again changes nothing.
            let _ = set_status(janitor, &once_restored, Status::Restored);
            return Err(error);
        }
    };
    replacement.notices.extend(notices);
    replacement.notices.extend(compare_with_archive(&run, agent)?);
    Ok(replacement)
}

/// The agent that has a database of the backup's name or, if none has, the first that has backups at all.
fn owner_of<'a>(janitor: &'a Janitor, backup: &Path) -> Result<(AgentId, &'a dyn Backups)> {
    let candidates: Vec<_> = janitor.every_agent().filter_map(|agent| Some((agent.id(), agent.backups()?))).collect();
    let by_name = candidates.iter().find(|(_, backups)| backups.is_source_of(backup));
    by_name.or(candidates.first()).copied().context("no agent has backups")
}

/// The restored entries that still have their content. Of a session's deletions only the last counts.
fn once_restored(janitor: &Janitor, agent: AgentId) -> Result<Vec<Archived>> {
    let (all_entries, _) = janitor.archive.entries()?;
    let mut deleted_later = BTreeSet::new();
    let mut restored = Vec::new();
    for entry in all_entries.into_iter().rev() {
        if entry.agent != agent.name || entry.content.is_none() {
            continue;
        }
        let is_earlier_deletion =
            entry.change == Change::DeleteSession && !deleted_later.insert(entry.session.id.clone());
        if !is_earlier_deletion && entry.status == Status::Restored {
            restored.push(entry);
        }
    }
    Ok(restored)
}

/// Reads back which archived entries the database now has, and records them as restored. Returns a note if the archive
/// has more than that.
fn compare_with_archive(run: &Run, agent: AgentId) -> Result<Option<Notice>> {
    let janitor = run.janitor;
    let (mut entries, _) = janitor.archive.standing()?;
    entries.retain(|entry| entry.agent == agent.name);
    let mut back = Vec::new();
    let mut missing = Vec::new();
    let mut answers = janitor.still_holds(&entries).into_iter();
    for entry in &entries {
        match answers.next() {
            Some(Ok(true)) => back.push(entry),
            _ => missing.push(entry),
        }
    }

    // The next pass must not take these again. A deleted session counts too, since it may be back without its files.
    let deleted = missing.iter().filter(|entry| entry.change == Change::DeleteSession);
    let spared = back.iter().chain(deleted).map(|entry| (entry.session.id.clone(), run.now));
    HomeState::update(&janitor.home.own, |state| state.restored.extend(spared))?;
    set_status(janitor, back, Status::Restored)?;

    let restorable = missing.iter().filter(|entry| entry.content.is_some());
    let sessions: BTreeSet<&String> = restorable.map(|entry| &entry.session.id).collect();
    if sessions.is_empty() {
        return Ok(None);
    }
    Ok(Some(Notice::note(Problem::of(ArchiveFact::StillInArchive { sessions: sessions.len() }))))
}
