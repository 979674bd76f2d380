//! Taking sessions out of the archive for good, and finding what else may still hold them.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{Janitor, select};
use crate::archive::journal::{ActionRecord, Journal};
use crate::archive::{Archived, Erasable, HomeState};
use crate::model::names::origin_of_backup;
use crate::model::{Change, Level, Notice, Outcome, Pages, Place, Problem, Rules, SessionInfo, if_found, units};
use crate::sqlite::{self, with_suffix};

#[derive(Default)]
pub struct Erasure {
    pub actions: Vec<(ActionRecord, Outcome)>,
    /// The databases and their copies that may still hold some of the sessions.
    pub still_in: Vec<PathBuf>,
    pub notices: Vec<Notice>,
}

/// How much of a session goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// With its subagents, who were often handed the same words.
    Family,
    /// Only the entries that fail their checksum.
    Damaged,
}

/// The named sessions, and those that go with them.
pub fn find(janitor: &Janitor, names: &[String], extent: Extent) -> Result<Vec<SessionInfo>> {
    let Erasable { mut entries, errors } = janitor.archive.erasable()?;
    entries.retain(|entry| match extent {
        Extent::Family => entry.change != Change::RemoveMedia,
        Extent::Damaged => entry.is_damaged(),
    });
    let mut found: BTreeMap<&str, &SessionInfo> = BTreeMap::new();
    for name in names {
        let session = find_one(janitor, name, &entries, extent);
        let session = session.with_context(|| match errors.first() {
            Some(error) => format!("in what can be read of the archive ({})", Problem::from(error)),
            None if extent == Extent::Damaged => "among the archive's damaged entries".into(),
            None => "in the archive, where `delete` puts a session".into(),
        })?;
        let is_own = entries.iter().any(|entry| entry.session.id == session.id && entry.stranger.is_none());
        ensure!(is_own, in_another_home(&session.id));
        found.insert(&session.id, session);
    }
    let own = entries.iter().filter(|entry| entry.stranger.is_none() && extent == Extent::Family);
    let own = || own.clone().map(|entry| &entry.session);
    while let Some(child) = own().find(|it| {
        !found.contains_key(&*it.id) && it.parent.as_deref().is_some_and(|parent| found.contains_key(parent))
    }) {
        found.insert(&child.id, child);
    }
    Ok(found.into_values().cloned().collect())
}

/// A session of which the archive has only what Undo works from has not been archived. It is meant only if no other
/// is, and its agent no longer has it: the archive is then the last place with its title and the names of its files.
fn find_one<'a>(janitor: &Janitor, name: &str, entries: &'a [Archived], extent: Extent) -> Result<&'a SessionInfo> {
    let (disarmed, archived): (Vec<_>, Vec<_>) =
        entries.iter().partition(|entry| entry.change == Change::DisarmUndo && extent == Extent::Family);
    let find_among =
        |entries: &[&'a Archived]| select::session(name, entries.iter().map(|it| &it.session), "sessions --archived");
    find_among(&archived).or_else(|error| {
        let Ok(session) = find_among(&disarmed) else { return Err(error) };
        let is_still_there = |entry: &&Archived| janitor.conversation(&entry.agent, &session.id).is_ok();
        match disarmed.iter().find(|entry| entry.session.id == session.id).is_some_and(is_still_there) {
            true => Err(error),
            false => Ok(session),
        }
    })
}

/// It may be that home's only copy.
fn in_another_home(id: &str) -> Problem {
    Problem::new(format!("what another home has archived of {id} stays")).hint("run `erase` in that home")
}

pub fn erase(janitor: &Janitor, sessions: &[SessionInfo], extent: Extent) -> Result<Erasure> {
    let (_lock, mut notices) = janitor.lock_home(&Rules::database_only().into())?;
    let ids: HashSet<&str> = sessions.iter().map(|session| session.id.as_str()).collect();
    let Erasable { mut entries, errors } = janitor.archive.erasable()?;
    let unchecked = errors.into_iter().map(|error| Notice::error(&error.context("a volume may still hold it")));
    let out_of_reach = janitor.archives_out_of_reach().into_iter().map(|said| Notice { level: Level::Error, ..said });
    notices.extend(unchecked.chain(out_of_reach));
    let goes = |entry: &Archived| ids.contains(&*entry.session.id) && (extent == Extent::Family || entry.is_damaged());
    entries.retain(goes);
    let foreign = entries.extract_if(.., |entry| entry.stranger.is_some());
    notices.extend(foreign.map(|entry| Notice::warning(in_another_home(&entry.session.id))));

    let mut by_session: BTreeMap<&str, Vec<&Archived>> = BTreeMap::new();
    entries.iter().for_each(|entry| by_session.entry(&entry.session.id).or_default().push(entry));
    let now = units::now();
    let mut journal = Journal::new(&janitor.home.own, &janitor.archive.new_run(now), now, "erase");
    let first = journal.begin(by_session.values().map(|entries| record(entries, &Outcome::Planned)));
    let volumes: BTreeSet<&str> = entries.iter().map(|entry| entry.volume.as_str()).collect();
    let failed: BTreeMap<_, _> =
        volumes.into_iter().filter_map(|name| Some((name, janitor.archive.erase(name, goes).err()?))).collect();
    let settle = |entries: &Vec<&Archived>| {
        let outcome = entries.iter().find_map(|entry| failed.get(&*entry.volume)).map_or(Outcome::Done, Outcome::from);
        (record(entries, &outcome), outcome)
    };
    let actions: Vec<_> = by_session.values().map(settle).collect();
    journal.end(first, actions.iter().map(|(record, _)| record.clone()));
    notices.extend(journal.finish(Vec::new(), []).err().as_ref().map(Notice::error));
    Ok(Erasure { actions, still_in: Vec::new(), notices })
}

/// Without the title, which may be made from the very words.
fn record(entries: &[&Archived], outcome: &Outcome) -> ActionRecord {
    ActionRecord {
        kind: "erase".into(),
        target: entries[0].session.id.clone(),
        bytes: entries.iter().map(|entry| entry.bytes).fold(0, u64::saturating_add),
        reason: "chosen".into(),
        outcome: outcome.name().into(),
        agent: entries[0].agent.clone(),
        title: None,
        detail: outcome.detail(),
        area: None,
    }
}

impl Erasure {
    /// Goes by the files' bytes, because deleted rows stay in free pages, and a saved file may be damaged.
    pub fn look_for_copies(&mut self, janitor: &Janitor, backup_dir: Option<&Path>) {
        let home = &janitor.home;
        let memory = HomeState::load(&home.own).map_err(|error| self.notices.push(Notice::error(&error)));
        let known =
            memory.unwrap_or_default().backups.into_iter().map(|name| home.dir.clone().unwrap_or_default().join(name));
        let folders: BTreeSet<_> = known.chain(home.own_folders()).chain(backup_dir.map(Into::into)).collect();
        let mut files =
            Vec::from_iter(janitor.every_agent().filter_map(|agent| agent.backups()).flat_map(|it| it.sources()));
        // What `doctor` advises to set aside.
        let aside = Place::root(janitor.archive.folder()).files(|name| name.ends_with(".damaged"));
        let mut unread = Vec::from_iter(aside.unwrap_or_default().iter().map(|file| file.place.path()));
        for folder in folders {
            match Place::root(&folder).files(|name| origin_of_backup(name).is_some()) {
                Ok(found) if folder.is_dir() => files.extend(found.iter().map(|file| file.place.path())),
                _ => {
                    let what = format!("the backups in {} cannot be seen from here", folder.display());
                    self.notices.push(Notice::warning(Problem::new(what)));
                    unread.push(folder);
                }
            }
        }
        let ids: Vec<&str> = self.actions.iter().map(|(record, _)| record.target.as_str()).collect();
        // One that cannot be read may hold anything.
        files.retain(|file| may_hold(file, &ids).unwrap_or(true));
        self.still_in = [files, unread].concat();
    }
}

/// The later pages of a long row do not have its id, so any free page may be one of them.
fn may_hold(database: &Path, ids: &[&str]) -> Result<bool> {
    Ok(has_any(database, ids)?
        || has_any(&with_suffix(database, "-wal"), ids)?
        || sqlite::read(database, |connection| Ok(Pages::read(connection)?.free_bytes() > 0))?)
}

fn has_any(path: &Path, words: &[&str]) -> std::io::Result<bool> {
    let Some(file) = if_found(Place::of_file(path).open())? else { return Ok(false) };
    let (overlap, mut window) = (words.iter().map(|word| word.len()).max().unwrap_or(0), Vec::new());
    while (&file).take(1 << 20).read_to_end(&mut window)? > 0 {
        if words.iter().any(|word| memchr::memmem::find(&window, word.as_bytes()).is_some()) {
            return Ok(true);
        }
        window.drain(..window.len().saturating_sub(overlap));
    }
    Ok(false)
}
