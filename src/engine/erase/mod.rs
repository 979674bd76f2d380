//! `erase`: taking sessions out of the archive for good.

mod copies;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::facts::{ArchiveFact, ListedBy};
use super::run::Run;
use super::{Janitor, select};
use crate::archive::journal::ActionRecord;
use crate::archive::{Archived, Erasable};
use crate::model::{ActionKind, Change, Failure, Level, Notice, Outcome, Policy, Problem, Rules, SessionInfo};

#[derive(Default)]
pub struct Erasure {
    /// One record for each session.
    pub actions: Vec<(ActionRecord, Outcome)>,
    /// The databases and their copies that may still hold some of the sessions.
    pub still_in: Vec<PathBuf>,
    pub notices: Vec<Notice>,
}

/// How much of a session goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// All of it with its subagents, which were often handed the same words.
    Family,
    /// Only the entries that fail their checksum.
    Damaged,
}

/// The plan of an erasure: the named sessions, and those that go with them. It only reads.
pub fn find(janitor: &Janitor, names: &[String], extent: Extent) -> Result<Vec<SessionInfo>> {
    let Erasable { mut entries, errors } = janitor.archive.erasable()?;
    entries.retain(|entry| match extent {
        Extent::Family => entry.change != Change::RemoveMedia,
        Extent::Damaged => entry.is_damaged(),
    });
    let own_sessions: Vec<&SessionInfo> =
        entries.iter().filter(|entry| entry.stranger.is_none()).map(|entry| &entry.session).collect();

    let mut found: BTreeMap<&str, &SessionInfo> = BTreeMap::new();
    for name in names {
        let session = find_one(janitor, name, &entries, extent).map_err(|error| match errors.first() {
            Some(unreadable) => error.context(Failure::NotInReadablePart(Problem::from(unreadable).message)),
            None if extent == Extent::Damaged => error.context(Failure::NotAmongDamaged),
            None => error.context(Failure::NotInArchive),
        })?;
        ensure!(own_sessions.iter().any(|own| own.id == session.id), archived_by_another_home(&session.id));
        found.insert(&session.id, session);
    }
    if extent == Extent::Family {
        add_subagents(&mut found, &own_sessions);
    }
    Ok(found.into_values().cloned().collect())
}

/// Finds the session that the user has named.
///
/// A session of which the archive has only what Undo works from has not been archived. It is meant only if no other is,
/// and its agent no longer has it: the archive is then the last place with its title and the names of its files.
fn find_one<'a>(janitor: &Janitor, name: &str, entries: &'a [Archived], extent: Extent) -> Result<&'a SessionInfo> {
    let (disarmed, archived): (Vec<&Archived>, Vec<&Archived>) =
        entries.iter().partition(|entry| entry.change == Change::DisarmUndo && extent == Extent::Family);
    let not_found = match select::session(name, archived.iter().map(|entry| &entry.session), ListedBy::Archived) {
        Ok(session) => return Ok(session),
        Err(error) => error,
    };
    let Ok(session) = select::session(name, disarmed.iter().map(|entry| &entry.session), ListedBy::Archived) else {
        return Err(not_found);
    };
    let entry = disarmed.iter().find(|entry| entry.session.id == session.id);
    let agent_still_has_it = entry.is_some_and(|entry| janitor.conversation(&entry.agent, &session.id).is_ok());
    if agent_still_has_it { Err(not_found) } else { Ok(session) }
}

/// Adds the children of the found sessions, and theirs, until there are no more.
fn add_subagents<'a>(found: &mut BTreeMap<&'a str, &'a SessionInfo>, sessions: &[&'a SessionInfo]) {
    loop {
        let is_new_child = |session: &&&SessionInfo| {
            let has_found_parent = session.parent.as_deref().is_some_and(|parent| found.contains_key(parent));
            has_found_parent && !found.contains_key(session.id.as_str())
        };
        let Some(child) = sessions.iter().find(is_new_child) else { return };
        found.insert(&child.id, child);
    }
}

/// Another home's entries are never erased from here, because they may be that home's only copy.
fn archived_by_another_home(id: &str) -> Problem {
    Problem::of(ArchiveFact::ArchivedByAnotherHome { session: id.into() })
}

/// Rewrites each volume that has an entry of these sessions, without those entries.
pub fn erase(janitor: &Janitor, sessions: &[SessionInfo], extent: Extent) -> Result<Erasure> {
    let policy = Policy::from(Rules::database_only());
    let run = Run::start(janitor, "erase", &policy)?;
    let mut notices = run.warnings.clone();

    let Erasable { entries, errors } = janitor.archive.erasable()?;
    for error in errors {
        notices.push(Notice::error(&error.context(Failure::VolumeMayStillHoldIt)));
    }
    for notice in janitor.archives_out_of_reach() {
        notices.push(Notice { level: Level::Error, ..notice });
    }
    let ids: HashSet<&str> = sessions.iter().map(|session| session.id.as_str()).collect();
    let is_to_go =
        |entry: &Archived| ids.contains(&*entry.session.id) && (extent == Extent::Family || entry.is_damaged());
    let mut entries_by_session: BTreeMap<&str, Vec<&Archived>> = BTreeMap::new();
    for entry in entries.iter().filter(|entry| is_to_go(entry)) {
        if entry.stranger.is_some() {
            notices.push(Notice::warning(archived_by_another_home(&entry.session.id)));
        } else {
            entries_by_session.entry(&entry.session.id).or_default().push(entry);
        }
    }

    let started = run.begin(entries_by_session.values().map(|entries| record_of(entries)));
    let volumes: BTreeSet<&str> = entries_by_session.values().flatten().map(|entry| entry.volume.as_str()).collect();
    let mut errors_by_volume = BTreeMap::new();
    for volume in volumes {
        if let Err(error) = janitor.archive.erase(volume, is_to_go) {
            errors_by_volume.insert(volume, error);
        }
    }
    let mut actions = Vec::new();
    for entries in entries_by_session.values() {
        let error = entries.iter().find_map(|entry| errors_by_volume.get(entry.volume.as_str()));
        let outcome = error.map_or(Outcome::Done, Outcome::from);
        actions.push((record_of(entries).with_outcome(&outcome), outcome));
    }
    started.end(actions.iter().map(|(record, _)| record.clone()));
    run.finish(Vec::new(), &mut notices);
    Ok(Erasure { actions, still_in: Vec::new(), notices })
}

/// The record has no title, because a title may be made from the very words that are being erased.
fn record_of(entries: &[&Archived]) -> ActionRecord {
    let first = entries[0];
    let bytes = entries.iter().map(|entry| entry.bytes).fold(0, u64::saturating_add);
    ActionRecord::planned(ActionKind::Erase, &first.agent, &first.session.id, bytes, ArchiveFact::Chosen)
}
