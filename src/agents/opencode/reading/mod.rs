//! Reading OpenCode's conversations: from its databases joined with our archive, and from its exports.

pub mod composition;
mod export;
mod file;
mod joined;
pub mod live;
#[cfg(test)]
mod properties;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::rc::Rc;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail};

use self::joined::Joined;
use crate::agents::Pieces;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::install::legacy::Legacy;
use crate::agents::opencode::salvage::legacy_rows;
use crate::agents::opencode::salvage::readable::{Readable, Readables};
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::sessions;
use crate::agents::opencode::snapshots;
use crate::archive::{Archive, Archived};
use crate::model::text::counted;
use crate::model::{Change, Notice, Problem, SessionInfo};
use crate::sqlite;
use crate::transcript::{Reading, Sieve, Which};

pub use self::file::read_export;

/// What a session's own row takes in memory.
const OWN_ROW_BYTES: usize = 3000;

/// The archive's entries by session, oldest first.
type Entries = BTreeMap<String, Vec<Archived>>;

/// The entries that hold some of a conversation. Old copies have a newer one, and Undo stays disarmed.
fn entries(install: &Install, archive: &Archive, only: Option<&str>, mut report: impl FnMut(anyhow::Error)) -> Entries {
    let standing = archive.standing_of(|session| only.is_none_or(|id| id == session.id));
    let (standing, errors) = standing.unwrap_or_else(|error| (Vec::new(), vec![error]));
    errors.into_iter().for_each(&mut report);
    let mut entries = Entries::new();
    for entry in standing {
        let has_content = matches!(
            entry.change,
            Change::DeleteSession | Change::TrimSession | Change::StripDiffs | Change::StripAttachments
        );
        if has_content && entry.agent == install.edition.id.name {
            entries.entry(entry.session.id.clone()).or_default().push(entry);
        }
    }
    entries
}

pub fn list_sessions(
    install: &Install,
    archive: &Archive,
    readables: &Readables,
    notices: &mut Vec<Notice>,
) -> Vec<SessionInfo> {
    let mut found = Vec::new();
    for path in install.readable_databases() {
        let infos = |db: &Db| sessions::ids(db)?.iter().filter_map(|id| sessions::info(db, id).transpose()).collect();
        match readables.of(&path).read::<Vec<_>>(infos) {
            Ok(infos) => found.extend(infos),
            Err(error) => notices.push(Notice::error(&error)),
        }
    }
    let known: HashSet<String> = found.iter().map(|session| session.id.clone()).collect();
    match legacy_rows::legacy_sessions(install, |id| !known.contains(id)) {
        Ok(legacy) => found.extend(legacy.into_iter().map(|session| session.info)),
        Err(error) => notices.push(Notice::error(&error)),
    }
    let entries = entries(install, archive, None, |error| notices.push(Notice::error(&error)));
    found.extend(entries.into_values().filter_map(|mut entries| Some(entries.pop()?.entry.session)));
    found
}

pub fn offer_sessions<'a>(
    install: &Install,
    archive: &Archive,
    readables: &Readables,
    which: Which<'a>,
    offer: &mut dyn FnMut(Result<Reading<'a>>),
) {
    static OPEN: LazyLock<Sieve> = LazyLock::new(Sieve::open);
    match which {
        Which::All(sieve) => each_session(install, archive, readables, sieve, &mut |one| {
            offer(one.map(|one| one.into_reading(install.edition.id, sieve)))
        }),
        Which::One(id) => {
            if let Some(found) = whole(install, archive, readables, id, false).transpose() {
                offer(found.map(|joined| joined.into_reading(install.edition.id, &OPEN)));
            }
        }
    }
}

fn whole(
    install: &Install,
    archive: &Archive,
    readables: &Readables,
    id: &str,
    with_blobs: bool,
) -> Result<Option<Joined<'static>>> {
    let load = |db: &Db, database: &Rc<Readable>| {
        let mut joined = Joined::load(db, Some(database), id, None)?;
        if let Some(joined) = &mut joined
            && with_blobs
        {
            joined.rows.load_blobs(db, id)?;
        }
        Ok(joined)
    };
    let mut errors = Vec::new();
    let live = install
        .readable_databases()
        .iter()
        .find_map(|path| read_database(readables, path, load).map_err(|error| errors.push(error)).ok().flatten());
    let of_files = || legacy_conversation(install, &Legacy::list(&install.data)?, id);
    let live = live.or_else(|| of_files().map_err(|error| errors.push(error)).ok().flatten());
    let mut entries = entries(install, archive, Some(id), |error| errors.push(error)).remove(id).unwrap_or_default();
    // A clone's session of the same id has gone its own way.
    entries.retain(|entry| live.is_none() || entry.stranger.is_none());
    let Some(mut joined) = live.or_else(|| Some(Joined::gone(entries.last()?.session.clone()))) else {
        return errors.pop().map_or(Ok(None), Err);
    };
    joined.warnings.extend(errors.iter().map(|error| format!("some of it may be missing: {}", Problem::from(error))));
    joined.join(&entries).map(Some).with_context(|| format!("cannot read {id}"))
}

fn each_session<'a>(
    install: &Install,
    archive: &Archive,
    readables: &Readables,
    sieve: &'a Sieve,
    offer: &mut dyn FnMut(Result<Joined<'a>>),
) {
    let entries = entries(install, archive, None, |error| offer(Err(error)));
    let join = |joined: Joined<'a>, is_live: bool| {
        let id = joined.info.id.clone();
        let own = entries.get(&id).filter(|entries| !is_live || entries[0].stranger.is_none());
        joined.join(own.map_or(&[], Vec::as_slice)).with_context(|| format!("cannot read {id}"))
    };
    let admitted = sessions_admitted(&entries, sieve);
    // Such a session is needed whole: an archived original replaces a row only if that row is loaded.
    let sieve_for = |id: &str| (!admitted.contains(id)).then_some(sieve);
    let mut seen = HashSet::new();
    for path in install.readable_databases() {
        let mut read_all = || {
            let mut ids = readables.of(&path).read(sessions::ids)?;
            ids.retain(|id| seen.insert(id.clone()));
            let mut rest = &ids[..];
            while !rest.is_empty() {
                let batch = read_database(readables, &path, |db, database| load_batch(db, database, rest, sieve_for))?;
                rest = &rest[batch.len()..];
                batch
                    .into_iter()
                    .filter_map(Result::transpose)
                    .for_each(|joined| offer(joined.and_then(|joined| join(joined, true))));
            }
            Ok(())
        };
        read_all().unwrap_or_else(|error| offer(Err(error)));
    }
    let legacy = Legacy::list(&install.data).map_err(|error| offer(Err(error.into()))).unwrap_or_default();
    for id in BTreeSet::from_iter(legacy.0.keys()).into_iter().filter(|id| seen.insert((*id).clone())) {
        legacy_conversation(install, &legacy, id).transpose().into_iter().for_each(&mut *offer);
    }
    let newest = entries.values().filter_map(|entries| entries.last());
    for gone in newest.map(|entry| &entry.session) {
        if admitted.contains(gone.id.as_str()) && !seen.contains(&gone.id) {
            offer(join(Joined::gone(gone.clone()), false));
        }
    }
}

fn legacy_conversation(install: &Install, legacy: &Legacy, id: &str) -> Result<Option<Joined<'static>>> {
    let Some((copy, warnings)) = legacy_rows::legacy_as_database(install, legacy, id)? else { return Ok(None) };
    Ok(Joined::load(&Db::recognise(&copy)?, None, id, None)?.map(|joined| Joined { warnings, ..joined }))
}

pub fn write_export(
    install: &Install,
    archive: &Archive,
    readables: &Readables,
    id: &str,
    out: Pieces,
) -> Result<Vec<String>> {
    let Some(Joined { info, rows, live, earlier, mut warnings }) = whole(install, archive, readables, id, true)? else {
        bail!("there is no session {id}");
    };
    if rows.session.is_empty() {
        bail!(
            Problem::new("the archive has some of its messages, but the session itself is gone")
                .hint("--format markdown writes what there is")
        );
    }
    if let left_out @ 1.. = earlier.iter().map(|rows| rows.messages.len()).sum::<usize>() {
        warnings.push(format!(
            "left out {} trimmed before the upgrade, in a form that 2.x cannot import; `restore` converts them",
            counted(left_out, "message")
        ));
    }
    let has_archived = !rows.messages.is_empty();
    let oldest = entries(install, archive, Some(id), drop).remove(id).and_then(|entries| entries.into_iter().next());
    let since = oldest.filter(|entry| entry.stranger.is_none()).map(|entry| entry.run);
    let (history, since) = (snapshots::store_history(install, archive), since.as_deref());
    let disarms_undo = has_archived
        && (!history.has_snapshots(&info.project_id, since) || since.is_some_and(|run| history.has_moved(id, run)));
    export::write(rows, live, disarms_undo, out)?;
    Ok(warnings)
}

fn read_database<T>(
    readables: &Readables,
    database: &Path,
    query: impl Fn(&Db, &Rc<Readable>) -> Result<T>,
) -> Result<T> {
    let database = readables.of(database);
    database.read(|db| query(db, &database))
}

/// The sessions in whose archived rows a search could find something. Decompressing them is shared between two cores.
fn sessions_admitted<'a>(entries: &'a Entries, sieve: &Sieve) -> HashSet<&'a str> {
    let every_other = |first: usize| {
        let mine = entries.iter().skip(first).step_by(2);
        let admitted =
            mine.filter(|(_, entries)| entries.iter().any(|entry| entry.may_have(|json| sieve.admits(json))));
        admitted.map(|(id, _)| id.as_str()).collect::<Vec<_>>()
    };
    std::thread::scope(|scope| {
        let odd = (entries.len() > 1).then(|| scope.spawn(|| every_other(1)));
        let even = every_other(0);
        let odd = odd.into_iter().flat_map(|odd| odd.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        odd.chain(even).collect()
    })
}

/// What there is of each of the first of `ids`, and of at least one.
fn load_batch<'a>(
    db: &Db,
    database: &Rc<Readable>,
    ids: &[String],
    sieve_for: impl Fn(&str) -> Option<&'a Sieve>,
) -> Result<Vec<Result<Option<Joined<'a>>>>> {
    let (mut batch, mut bytes) = (Vec::new(), 0);
    for id in ids {
        let loaded = match Joined::load(db, Some(database), id, sieve_for(id)) {
            Err(error) if sqlite::is_corruption(&error) => return Err(error),
            other => other.with_context(|| format!("cannot read {id}")),
        };
        bytes += loaded
            .iter()
            .flatten()
            .flat_map(|joined| &joined.live)
            .map(|live| live.bytes + OWN_ROW_BYTES)
            .sum::<usize>();
        batch.push(loaded);
        if bytes > live::STRETCH_BYTES {
            break;
        }
    }
    Ok(batch)
}
