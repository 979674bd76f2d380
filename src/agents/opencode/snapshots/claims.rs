//! Finds out which snapshot stores are still needed ("claimed") by a session, and which sessions no database has.
//!
//! A claim can come from a database, from legacy JSON or from the archive. The survey asks, and a removal asks again.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::facts::{SessionName, SnapshotFact};
use super::reverts;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::install::legacy::Legacy;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::generations::Generation;
use crate::archive::Archive;
use crate::model::units::{self, Millis};
use crate::model::{Failure, Item, Place, Problem, SNAPSHOTS_LAST, STORE_IS_ABANDONED, StoreUse};
use crate::sqlite::{self, Schema, lossy};

/// What is known about the stores and sessions that were asked about.
pub struct Claims {
    /// The strongest claim on each store, by project id.
    pub stores: BTreeMap<String, StoreUse>,
    /// When a session of each of those projects was last used. It is filled in only for a purge.
    pub last_active: BTreeMap<String, Millis>,
    /// Of the sessions that were asked about, those that no database has.
    pub in_no_database: HashSet<String>,
    /// What could not be read, if that is why nothing counts as unused.
    pub doubt: Option<Problem>,
    /// A purge also removes stores that sessions use, so it has to know which of them cannot be lost without harm.
    is_for_purge: bool,
}

/// Finds the claims on the `stores`, and looks for the `sessions`.
///
/// If a source cannot be read, nothing counts as unused.
pub fn claims(
    install: &Install,
    archive: &Archive,
    stores: &[Item],
    sessions: HashSet<String>,
    is_for_purge: bool,
) -> Claims {
    let mut claims = Claims {
        stores: stores.iter().map(|store| (store.place.name().into_owned(), StoreUse::Nothing)).collect(),
        last_active: BTreeMap::new(),
        in_no_database: sessions,
        doubt: None,
        is_for_purge,
    };
    if !claims.has_unclaimed() {
        return claims;
    }
    if let Err(error) = claims.gather(install, archive, stores) {
        // The error is worth a report only if something might have been removed without it.
        if claims.has_unclaimed() {
            claims.doubt = Some(Problem::from(&error));
        }
        for store_use in claims.stores.values_mut() {
            *store_use = StoreUse::CannotTell;
        }
        claims.in_no_database.clear();
    }
    claims
}

/// Adds what a purge has to know, but only for the stores that have expired. For all stores, that would take too long
/// to be done at every start of the agent.
pub fn add_claims_on_expired(install: &Install, archive: &Archive, claims: &mut Claims, stores: &[Item]) {
    let expired: Vec<Item> = stores.iter().filter(|store| claims.has_expired(store)).cloned().collect();
    if claims.is_for_purge || expired.is_empty() {
        return;
    }
    let is_for_purge = true;
    let on_expired = self::claims(install, archive, &expired, HashSet::new(), is_for_purge);
    claims.stores.extend(on_expired.stores);
    if claims.doubt.is_none() {
        claims.doubt = on_expired.doubt;
    }
}

impl Claims {
    /// Records a claim on a project's store, unless that has a stronger one already or was not asked about.
    fn add(&mut self, project: &str, claim: StoreUse) {
        if let Some(store_use) = self.stores.get_mut(project)
            && claim > *store_use
        {
            *store_use = claim;
        }
    }

    /// Records a claim that keeps the store even in a purge.
    fn hold(&mut self, project: &str, why: SnapshotFact) {
        self.add(project, StoreUse::Held(why.into()));
    }

    /// Whether anything could be removed, going by the claims that have been found so far.
    fn has_unclaimed(&self) -> bool {
        let highest_removable_use = if self.is_for_purge { StoreUse::Sessions } else { StoreUse::Nothing };
        !self.in_no_database.is_empty() || self.stores.values().any(|store_use| *store_use <= highest_removable_use)
    }

    /// Whether sessions use the store, but it has not been written to for as long as OpenCode keeps a snapshot.
    pub fn has_expired(&self, store: &Item) -> bool {
        self.stores.get(&*store.place.name()) == Some(&StoreUse::Sessions)
            && SNAPSHOTS_LAST.has_passed(super::last_touched(store), units::now())
    }

    /// Whether no session uses the store, and it has not been written to for long enough to be removed.
    fn is_abandoned(&self, store: &Item) -> bool {
        self.stores.get(&*store.place.name()) == Some(&StoreUse::Nothing)
            && STORE_IS_ABANDONED.has_passed(super::last_touched(store), units::now())
    }

    /// Asks every source of claims. The slower ones are left out if everything is claimed already.
    fn gather(&mut self, install: &Install, archive: &Archive, stores: &[Item]) -> Result<()> {
        let databases = install.databases();
        let legacy = Legacy::list(&install.data)?;
        ensure!(!databases.is_empty() || !legacy.0.is_empty(), Problem::of(SnapshotFact::NoDatabaseToAsk));

        let asked_about = self.in_no_database.clone();
        if self.is_for_purge {
            // Undo cannot be disarmed in a session that is only in legacy JSON, so those are looked for as well.
            self.in_no_database.extend(legacy.0.keys().cloned());
        }
        for project in legacy.0.values() {
            self.add(project, StoreUse::Sessions);
        }
        for path in &databases {
            sqlite::read(path, |connection| self.consult(&Db::recognise(connection)?, &install.data, stores, None))
                .with_context(|| Failure::to_read(path.display()))?;
        }
        if !self.has_unclaimed() {
            return Ok(());
        }

        for path in install.possible_databases(&databases)? {
            self.consult_unnamed_database(&path, &install.data, stores)
                .with_context(|| Failure::to_read(path.display()))?;
        }
        Legacy::require_in_sight(&install.data)?;
        for (id, project) in &legacy.0 {
            if self.in_no_database.contains(id) {
                self.hold(project, SnapshotFact::SessionIsOnlyInLegacyJson { id: id.clone() });
            }
        }
        self.in_no_database.retain(|id| asked_about.contains(id));
        self.consult_archive(archive)
    }

    /// Adds the claims of a file that may be a database of OpenCode's, but that the janitor was not told to work on.
    fn consult_unnamed_database(&mut self, path: &Path, data: &Place, stores: &[Item]) -> Result<()> {
        sqlite::read(path, |connection| {
            let has_sessions = Schema::read(connection)?.tables().any(|table| table.starts_with("session"));
            if !has_sessions {
                return Ok(());
            }
            self.consult(&Db::recognise(connection)?, data, stores, Some(path))
        })
    }

    /// Adds the claims of one database. `unnamed` is its path if the janitor leaves it alone; Undo cannot be disarmed
    /// there, so its sessions hold their stores.
    fn consult(&mut self, db: &Db, data: &Place, stores: &[Item], unnamed: Option<&Path>) -> Result<()> {
        let projects: Vec<String> = self.stores.keys().cloned().collect();
        for generation in &db.generations {
            for project in &projects {
                let Some(session) = any_session_of(db, generation, project)? else {
                    continue;
                };
                match unnamed {
                    Some(path) => {
                        let database = path.to_owned();
                        self.hold(project, SnapshotFact::SessionIsInUnnamedDatabase { session, database });
                    }
                    None => self.add(project, StoreUse::Sessions),
                }
                if self.is_for_purge {
                    self.hold_for_pending_revert(db, generation, data, project)?;
                    self.update_last_active(db, generation, project)?;
                }
            }
        }
        for id in self.in_no_database.clone() {
            if db.generation_of(&id)?.is_some() {
                self.in_no_database.remove(&id);
            }
        }

        // A damaged index can hide a session. Checking the indexes is too slow for every start of the agent, so it is
        // done only where something may be removed because no session was found.
        let may_remove =
            self.is_for_purge || !self.in_no_database.is_empty() || stores.iter().any(|store| self.is_abandoned(store));
        if may_remove && self.has_unclaimed() {
            let tables: Vec<_> = db.generations.iter().map(|generation| generation.sessions).collect();
            sqlite::check_indexes(&db.schema, &tables)?;
        }
        Ok(())
    }

    fn hold_for_pending_revert(&mut self, db: &Db, generation: &Generation, data: &Place, project: &str) -> Result<()> {
        let reverts = reverts::needing_store(db, generation, data, Some(project))?;
        let Some(revert) = reverts.into_iter().next() else {
            return Ok(());
        };
        let session = SessionName { id: revert.session, title: revert.title };
        if generation.sessions == db.current().sessions {
            self.hold(project, SnapshotFact::PendingRevert { session });
        } else {
            self.hold(project, SnapshotFact::PendingRevertInOldTables { session });
        }
        Ok(())
    }

    fn update_last_active(&mut self, db: &Db, generation: &Generation, project: &str) -> Result<()> {
        let table = generation.sessions;
        let sql = format!("SELECT max(CAST(time_updated AS INTEGER)) FROM {table} WHERE project_id = ?1");
        let time = sqlite::count(db.connection, &sql, [project])?.cast_signed();
        let latest = self.last_active.entry(project.to_owned()).or_insert(time);
        *latest = time.max(*latest);
        Ok(())
    }

    /// Adds the claims of the archived sessions, which may be restored.
    fn consult_archive(&mut self, archive: &Archive) -> Result<()> {
        let (entries, errors) = archive.standing()?;
        if let Some(error) = errors.into_iter().next() {
            return Err(error);
        }
        for entry in entries.iter().filter(|entry| entry.content.is_some()) {
            let project = &entry.session.project_id;
            if entry.pending_revert {
                let session = SessionName { id: entry.session.id.clone(), title: entry.session.title.clone() };
                self.hold(project, SnapshotFact::PendingRevertInArchive { session });
            } else {
                self.add(project, StoreUse::Sessions);
            }
        }
        Ok(())
    }
}

/// Returns one of the project's sessions in the tables of this generation, if it has any.
fn any_session_of(db: &Db, generation: &Generation, project: &str) -> Result<Option<SessionName>> {
    let sql = format!("SELECT id, title FROM {} WHERE project_id = ?1 LIMIT 1", generation.sessions);
    let mut sessions: Vec<SessionName> = sqlite::collect(db.connection, &sql, [project], |row| {
        Ok(SessionName { id: row.get(0)?, title: lossy(row, 1)?.unwrap_or_default() })
    })?;
    Ok(sessions.pop())
}
