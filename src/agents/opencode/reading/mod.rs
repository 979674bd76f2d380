//! Reads OpenCode's conversations: from its databases and legacy files joined with our archive, and from its exports.

mod all_sessions;
mod api_messages;
pub mod composition;
mod export;
pub mod facts;
mod file;
mod joined;
pub mod live;
#[cfg(test)]
mod properties;

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result};

use self::facts::ReadingFact;
use self::joined::Joined;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::install::legacy::Legacy;
use crate::agents::opencode::salvage::legacy_rows;
use crate::agents::opencode::salvage::readable::{Readable, Readables};
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::sessions;
use crate::archive::{Archive, Archived};
use crate::model::{Change, Failure, Notice, Problem, SessionInfo};
use crate::transcript::{Reading, Sieve, Which};

pub use self::export::write_export;
pub use self::file::read_export;

static ADMITS_ALL: LazyLock<Sieve> = LazyLock::new(Sieve::open);

/// The archive's entries by session id, each session's oldest first.
type Entries = BTreeMap<String, Vec<Archived>>;

/// Whether to load the images that 2.x stores apart from its messages. Only an export needs them.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Blobs {
    Load,
    Skip,
}

/// Lists the sessions of the databases, of legacy JSON and of the archive. One that is live and archived comes twice.
pub fn list_sessions(
    install: &Install,
    archive: &Archive,
    readables: &Readables,
    notices: &mut Vec<Notice>,
) -> Vec<SessionInfo> {
    let mut found = Vec::new();
    for path in install.readable_databases() {
        match readables.of(&path).read(sessions::infos) {
            Ok(sessions) => found.extend(sessions),
            Err(error) => notices.push(Notice::error(&error)),
        }
    }
    let in_databases: HashSet<String> = found.iter().map(|session| session.id.clone()).collect();
    match legacy_rows::legacy_sessions(install, |id| !in_databases.contains(id)) {
        Ok(legacy) => found.extend(legacy.into_iter().map(|session| Arc::unwrap_or_clone(session.info))),
        Err(error) => notices.push(Notice::error(&error)),
    }
    let archived = conversation_entries(install, archive, None, |error| notices.push(Notice::error(&error)));
    for mut entries in archived.into_values() {
        if let Some(newest) = entries.pop() {
            found.push(newest.entry.session);
        }
    }
    found
}

/// Calls `offer` with each session that `which` asks for, and with each error.
pub fn offer_sessions<'a>(
    install: &Install,
    archive: &Archive,
    readables: &Readables,
    which: Which<'a>,
    offer: &mut dyn FnMut(Result<Reading<'a>>),
) {
    let agent = install.edition.id;
    match which {
        Which::All(sieve) => all_sessions::offer_each(install, archive, readables, sieve, &mut |session| {
            offer(session.map(|session| session.into_reading(agent, sieve)));
        }),
        Which::One(id) => match find_session(install, archive, readables, id, Blobs::Skip) {
            Ok(Some(session)) => offer(Ok(session.into_reading(agent, &ADMITS_ALL))),
            Ok(None) => {}
            Err(error) => offer(Err(error)),
        },
    }
}

/// Reads the messages of one archive entry alone.
pub fn read_entry(install: &Install, entry: &Archived) -> Result<Reading<'static>> {
    let session = Joined::empty(entry.session.clone()).join(std::slice::from_ref(entry))?;
    Ok(session.into_reading(install.edition.id, &ADMITS_ALL))
}

/// Lists the archive's entries that hold part of a conversation, for all sessions or for `only_session`.
///
/// Other entries are left out: a dropped old copy has a newer one, and Undo that was disarmed stays so.
fn conversation_entries(
    install: &Install,
    archive: &Archive,
    only_session: Option<&str>,
    mut report: impl FnMut(anyhow::Error),
) -> Entries {
    let mut entries = Entries::new();
    let (standing, errors) = match archive.standing_of(|session| only_session.is_none_or(|id| id == session.id)) {
        Ok(listing) => listing,
        Err(error) => {
            report(error);
            return entries;
        }
    };
    for error in errors {
        report(error);
    }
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

/// Finds one session, and joins it with what the archive has of it.
///
/// A source that cannot be read is an error if no other source has the session, and otherwise a warning.
fn find_session(
    install: &Install,
    archive: &Archive,
    readables: &Readables,
    id: &str,
    blobs: Blobs,
) -> Result<Option<Joined<'static>>> {
    let mut errors = Vec::new();
    let live = find_live_session(install, readables, id, blobs, &mut errors);
    let mut entries_by_session = conversation_entries(install, archive, Some(id), |error| errors.push(error));
    let mut entries = entries_by_session.remove(id).unwrap_or_default();

    let mut session = if let Some(live) = live {
        // A clone of this home may have archived a session with the same id, which has gone its own way since.
        entries.retain(|entry| entry.stranger.is_none());
        live
    } else if let Some(newest) = entries.last() {
        Joined::empty(newest.session.clone())
    } else if let Some(error) = errors.pop() {
        return Err(error);
    } else {
        return Ok(None);
    };
    for error in &errors {
        session.warnings.push(ReadingFact::SourceIsUnreadable { cause: Problem::from(error) }.into());
    }
    let joined = session.join(&entries).with_context(|| Failure::to_read(id))?;
    Ok(Some(joined))
}

/// Looks for the session in each database, and then in legacy JSON. What cannot be read is added to `errors`.
fn find_live_session(
    install: &Install,
    readables: &Readables,
    id: &str,
    blobs: Blobs,
    errors: &mut Vec<anyhow::Error>,
) -> Option<Joined<'static>> {
    for path in install.readable_databases() {
        let database = readables.of(&path);
        match database.read(|db| load_from_database(db, &database, id, blobs)) {
            Ok(Some(session)) => return Some(session),
            Ok(None) => {}
            Err(error) => errors.push(error),
        }
    }
    let from_files = match Legacy::list(&install.data) {
        Ok(legacy) => load_from_legacy_files(install, &legacy, id),
        Err(error) => Err(error.into()),
    };
    match from_files {
        Ok(session) => session,
        Err(error) => {
            errors.push(error);
            None
        }
    }
}

fn load_from_database(db: &Db, database: &Arc<Readable>, id: &str, blobs: Blobs) -> Result<Option<Joined<'static>>> {
    let Some(mut session) = Joined::load(db, Some(database), id, None)? else {
        return Ok(None);
    };
    if blobs == Blobs::Load {
        session.rows.load_blobs(db, id)?;
    }
    Ok(Some(session))
}

fn load_from_legacy_files(install: &Install, legacy: &Legacy, id: &str) -> Result<Option<Joined<'static>>> {
    let Some((copy, warnings)) = legacy_rows::legacy_as_database(install, legacy, id)? else {
        return Ok(None);
    };
    let Some(mut session) = Joined::load(&Db::recognise(&copy)?, None, id, None)? else {
        return Ok(None);
    };
    session.warnings = warnings;
    Ok(Some(session))
}
