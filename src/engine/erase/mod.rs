//! `erase`: taking sessions out of the archive, and out of every other place that we write or clean, for good.
//!
//! The sessions' text is read from the archive (`subject`), and is known elsewhere by its `marks`. After the `cleaning`,
//! which spares what the `kept` sessions have too, the home is searched for those once more (`remains`). The report says
//! only what that search has found.

mod cleaning;
pub mod facts;
mod files;
mod kept;
mod marks;
mod output;
mod remains;
mod subject;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use self::cleaning::Cleaner;
use self::facts::EraseFact;
use self::remains::Copies;
pub use self::remains::Remnant;
use self::subject::Subject;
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
    /// The files outside the archive and the journal that were rewritten or removed.
    pub cleaned: Vec<PathBuf>,
    /// The places that may still hold some of the sessions.
    pub remains: BTreeMap<PathBuf, Remnant>,
    /// Whether everything was looked for everywhere, and nothing was found.
    pub has_left_no_trace: bool,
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

/// What the user has asked for, besides the sessions.
pub struct Options<'a> {
    pub extent: Extent,
    /// A folder with backups, besides those that this home has written to.
    pub backup_dir: Option<&'a Path>,
    /// The folder for a database's working copy, if that is not to lie beside the database.
    pub scratch_dir: Option<&'a Path>,
}

/// Takes the sessions out of every place that we write or clean, and then looks where they still are.
pub fn erase(janitor: &Janitor, sessions: &[SessionInfo], options: &Options) -> Result<Erasure> {
    let policy = Policy::from(Rules { scratch_dir: options.scratch_dir.map(PathBuf::from), ..Rules::database_only() });
    let run = Run::start(janitor, "erase", &policy)?;
    let mut erasure = Erasure { notices: run.warnings.clone(), ..Erasure::default() };
    let ids: HashSet<&str> = sessions.iter().map(|session| session.id.as_str()).collect();
    let is_to_go =
        |entry: &Archived| ids.contains(&*entry.session.id) && (options.extent == Extent::Family || entry.is_damaged());
    let entries = own_entries(janitor, is_to_go, &mut erasure.notices)?;
    let sessions: Vec<&[Archived]> = entries.chunk_by(|a, b| a.session.id == b.session.id).collect();
    let mut whole = None;
    if options.extent == Extent::Family {
        let subject = Subject::read(janitor, &entries, &mut erasure.notices)?;
        whole = Some((subject, Copies::find(janitor, options.backup_dir, &mut erasure.notices)));
    }

    let started = run.begin(sessions.iter().map(|entries| record_of(entries)));
    let mut obstacle = None;
    if let Some((subject, copies)) = &mut whole {
        let mut cleaner = Cleaner::new(started.context(), &subject.marks);
        cleaner.clean_journals(&janitor.home, &ids);
        for deleted in &mut subject.deleted {
            cleaner.clean(deleted, &copies.saved);
        }
        (erasure.cleaned, obstacle) = cleaner.finish(&mut erasure.notices);
    }
    // The archive goes last, because it is what a second try learns the sessions' text from.
    let outcomes = match obstacle {
        Some(obstacle) => vec![obstacle; sessions.len()],
        None => erase_from_archive(janitor, &sessions, is_to_go),
    };
    for (entries, outcome) in sessions.iter().zip(outcomes) {
        erasure.actions.push((record_of(entries).with_outcome(&outcome), outcome));
    }
    started.end(erasure.actions.iter().map(|(record, _)| record.clone()));
    run.finish(Vec::new(), &mut erasure.notices);

    if let Some((subject, copies)) = &whole {
        erasure.remains = remains::find(janitor, subject, copies);
        let has_failed = Notice::errors(&erasure.notices).next().is_some()
            || erasure.actions.iter().any(|(_, outcome)| *outcome != Outcome::Done);
        erasure.has_left_no_trace = subject.is_fully_known && erasure.remains.is_empty() && !has_failed;
    }
    Ok(erasure)
}

/// This home's entries that are to go, sorted by session. What keeps others from going is added to `notices`.
fn own_entries(
    janitor: &Janitor,
    is_to_go: impl Fn(&Archived) -> bool,
    notices: &mut Vec<Notice>,
) -> Result<Vec<Archived>> {
    let Erasable { entries, errors } = janitor.archive.erasable()?;
    for error in errors {
        notices.push(Notice::error(&error.context(Failure::VolumeMayStillHoldIt)));
    }
    for notice in janitor.archives_out_of_reach() {
        notices.push(Notice { level: Level::Error, ..notice });
    }
    let going = entries.into_iter().filter(is_to_go);
    let (mut own, of_others): (Vec<Archived>, Vec<Archived>) = going.partition(|entry| entry.stranger.is_none());
    notices.extend(of_others.iter().map(|entry| Notice::warning(archived_by_another_home(&entry.session.id))));
    own.sort_by(|a, b| a.session.id.cmp(&b.session.id));
    Ok(own)
}

/// Rewrites each volume that has an entry of the sessions, and lists the archive again. Returns each session's outcome.
fn erase_from_archive(
    janitor: &Janitor,
    sessions: &[&[Archived]],
    is_to_go: impl Fn(&Archived) -> bool + Copy,
) -> Vec<Outcome> {
    let volumes: BTreeSet<&str> = sessions.iter().copied().flatten().map(|entry| entry.volume.as_str()).collect();
    let mut errors_by_volume = BTreeMap::new();
    for volume in volumes {
        if let Err(error) = janitor.archive.erase(volume, is_to_go) {
            errors_by_volume.insert(volume, error);
        }
    }
    let left = own_entries(janitor, is_to_go, &mut Vec::new());
    let outcome_of = |entries: &&[Archived]| {
        if let Some(error) = entries.iter().find_map(|entry| errors_by_volume.get(entry.volume.as_str())) {
            return Outcome::from(error);
        }
        match &left {
            Err(error) => Outcome::from(error),
            Ok(left) if left.iter().any(|entry| entry.session.id == entries[0].session.id) => {
                Outcome::failed(Problem::of(EraseFact::StillInArchive))
            }
            Ok(_) => Outcome::Done,
        }
    };
    sessions.iter().map(outcome_of).collect()
}

/// The record has no title, because a title may be made from the very words that are being erased.
fn record_of(entries: &[Archived]) -> ActionRecord {
    let first = &entries[0];
    let bytes = entries.iter().map(|entry| entry.bytes).fold(0, u64::saturating_add);
    ActionRecord::planned(ActionKind::Erase, &first.agent, &first.session.id, bytes, ArchiveFact::Chosen)
}
