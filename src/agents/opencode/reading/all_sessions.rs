//! Goes through all sessions for a search: those of the databases, of legacy JSON, and of the archive alone.
//!
//! The search's [`Sieve`] tells from raw JSON whether it could hold a hit, so most sessions are never decoded.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};

use anyhow::{Context, Result};

use super::joined::Joined;
use super::{Entries, conversation_entries, live, load_from_legacy_files};
use crate::agents::opencode::install::Install;
use crate::agents::opencode::install::legacy::Legacy;
use crate::agents::opencode::salvage::readable::{Readable, Readables};
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::sessions;
use crate::archive::{Archive, Archived};
use crate::model::Failure;
use crate::sqlite;
use crate::transcript::Sieve;

/// About how much memory the row of the session itself takes.
const SESSION_ROW_BYTES: usize = 3000;

/// Calls `offer` with each session in which the search could find something, and with each error.
pub fn offer_each<'a>(
    install: &Install,
    archive: &Archive,
    readables: &Readables,
    sieve: &'a Sieve,
    offer: &mut dyn FnMut(Result<Joined<'a>>),
) {
    let entries = conversation_entries(install, archive, None, |error| offer(Err(error)));
    let may_have_archived_hit = sessions_admitted(&entries, sieve);
    let mut walk =
        Walk { sieve, entries: &entries, may_have_archived_hit: &may_have_archived_hit, seen: HashSet::new(), offer };
    for path in install.readable_databases() {
        if let Err(error) = walk.offer_from_database(&readables.of(&path)) {
            (walk.offer)(Err(error));
        }
    }
    walk.offer_from_legacy_files(install);
    walk.offer_from_archive();
}

/// The state of one walk through all sessions. `'a` is the lifetime of the sieve.
struct Walk<'a, 'walk> {
    sieve: &'a Sieve,
    entries: &'walk Entries,
    /// The ids of the sessions in whose archived rows the search could find something.
    may_have_archived_hit: &'walk HashSet<&'walk str>,
    /// The ids that an earlier source has had. A session is read only from the first source that has it.
    seen: HashSet<String>,
    offer: &'walk mut dyn FnMut(Result<Joined<'a>>),
}

impl<'a> Walk<'a, '_> {
    /// A second thread loads the next batch while the sessions of this one are decoded and searched.
    fn offer_from_database(&mut self, database: &Arc<Readable>) -> Result<()> {
        let mut ids = database.read(sessions::ids)?;
        ids.retain(|id| self.seen.insert(id.clone()));

        let loader = BatchLoader { database, sieve: self.sieve, may_have_archived_hit: self.may_have_archived_hit };
        std::thread::scope(|scope| {
            // The channel has no buffer, so only two batches are in memory.
            let (sender, batches) = sync_channel(0);
            std::thread::Builder::new().spawn_scoped(scope, move || loader.send_batches(&ids, &sender))?;
            for batch in batches {
                for loaded in batch? {
                    match loaded {
                        Ok(Some(session)) => self.offer_live(session),
                        Ok(None) => {}
                        Err(error) => (self.offer)(Err(error)),
                    }
                }
            }
            Ok(())
        })
    }

    fn offer_live(&mut self, session: Joined<'a>) {
        // A clone of this home may have archived a session with the same id, which has gone its own way since.
        let entries: &[Archived] = match self.entries.get(&session.info.id) {
            Some(entries) if entries[0].stranger.is_none() => entries,
            _ => &[],
        };
        (self.offer)(join(session, entries));
    }

    fn offer_from_legacy_files(&mut self, install: &Install) {
        let legacy = match Legacy::list(&install.data) {
            Ok(legacy) => legacy,
            Err(error) => {
                (self.offer)(Err(error.into()));
                return;
            }
        };
        let sorted_ids: BTreeSet<&String> = legacy.0.keys().collect();
        for id in sorted_ids {
            let is_new = self.seen.insert(id.clone());
            if !is_new {
                continue;
            }
            if let Some(loaded) = load_from_legacy_files(install, &legacy, id).transpose() {
                (self.offer)(loaded);
            }
        }
    }

    /// Offers the sessions that only the archive has.
    fn offer_from_archive(&mut self) {
        for (id, entries) in self.entries {
            if !self.may_have_archived_hit.contains(id.as_str()) || self.seen.contains(id) {
                continue;
            }
            if let Some(newest) = entries.last() {
                let session = Joined::empty(newest.session.clone());
                (self.offer)(join(session, entries));
            }
        }
    }
}

/// The result of [`Joined::load`] for each of some sessions that were read together.
type Batch<'a> = Vec<Result<Option<Joined<'a>>>>;

/// Loads the sessions of one database.
struct BatchLoader<'a, 'walk> {
    database: &'walk Arc<Readable>,
    sieve: &'a Sieve,
    may_have_archived_hit: &'walk HashSet<&'walk str>,
}

impl<'a> BatchLoader<'a, '_> {
    /// Sends the sessions in their order. It stops after a read that has failed, and when nobody receives any more.
    fn send_batches(&self, mut ids: &[String], sender: &SyncSender<Result<Batch<'a>>>) {
        while !ids.is_empty() {
            let batch = self.database.read(|db| self.load_batch(db, ids));
            ids = match &batch {
                Ok(sessions) => &ids[sessions.len()..],
                Err(_) => &[],
            };
            if sender.send(batch).is_err() {
                return;
            }
        }
    }

    /// Loads the first of the `ids`, and further ones until a stretch is full.
    fn load_batch(&self, db: &Db, ids: &[String]) -> Result<Batch<'a>> {
        let mut batch = Vec::new();
        let mut bytes = 0;
        for id in ids {
            let loaded = match Joined::load(db, Some(self.database), id, self.sieve_for(id)) {
                // Corruption fails the whole read, so that it can be repeated on what can be salvaged.
                Err(error) if sqlite::is_corruption(&error) => return Err(error),
                other => other.with_context(|| Failure::to_read(id)),
            };
            if let Ok(Some(Joined { live: Some(live), .. })) = &loaded {
                bytes += live.bytes + SESSION_ROW_BYTES;
            }
            batch.push(loaded);
            if bytes > live::STRETCH_BYTES {
                break;
            }
        }
        Ok(batch)
    }

    /// A session that may have a hit in the archive is loaded without the sieve, because the archived original of an
    /// edited row replaces that row only if it is loaded.
    fn sieve_for(&self, id: &str) -> Option<&'a Sieve> {
        if self.may_have_archived_hit.contains(id) { None } else { Some(self.sieve) }
    }
}

fn join<'a>(session: Joined<'a>, entries: &[Archived]) -> Result<Joined<'a>> {
    let id = session.info.id.clone();
    session.join(entries).with_context(|| Failure::to_read(&id))
}

/// Returns the ids of the sessions in whose archived rows the search could find something.
///
/// The entries have to be decompressed for that, so two threads each take every other session.
fn sessions_admitted<'a>(entries: &'a Entries, sieve: &Sieve) -> HashSet<&'a str> {
    if entries.len() <= 1 {
        return admitted_among_every_other(entries, 0, sieve);
    }
    std::thread::scope(|scope| {
        let second_thread = scope.spawn(|| admitted_among_every_other(entries, 1, sieve));
        let mut admitted = admitted_among_every_other(entries, 0, sieve);
        match second_thread.join() {
            Ok(others) => admitted.extend(others),
            Err(panic) => std::panic::resume_unwind(panic),
        }
        admitted
    })
}

fn admitted_among_every_other<'a>(entries: &'a Entries, first: usize, sieve: &Sieve) -> HashSet<&'a str> {
    let mut admitted = HashSet::new();
    for (id, session_entries) in entries.iter().skip(first).step_by(2) {
        if session_entries.iter().any(|entry| entry.may_have(|json| sieve.admits(json))) {
            admitted.insert(id.as_str());
        }
    }
    admitted
}
