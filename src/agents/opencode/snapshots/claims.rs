//! Which of the files beside the databases a session still needs. The survey asks, and a removal asks again.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::reverts;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::install::legacy::Legacy;
use crate::agents::opencode::schema::database::Db;
use crate::archive::Archive;
use crate::model::text::clipped;
use crate::model::units::{self, Millis};
use crate::model::{Item, Place, Problem, SNAPSHOTS_LAST, STORE_IS_ABANDONED, StoreUse};
use crate::sqlite::{self, Schema, lossy};

pub struct Claims {
    /// By project id.
    pub stores: BTreeMap<String, StoreUse>,
    /// For a purge: when a session of each of those projects was last used.
    pub last_active: BTreeMap<String, Millis>,
    /// Of the sessions that were asked about, those that no database has.
    pub in_no_database: HashSet<String>,
    /// Why nothing counts as unused.
    pub doubt: Option<Problem>,
    /// A purge has to know more: which stores it cannot make harmless to lose.
    is_for_purge: bool,
}

impl Claims {
    fn raise(&mut self, project: &str, to: StoreUse) {
        if let Some(need) = self.stores.get_mut(project) {
            *need = to.max(need.clone());
        }
    }

    fn has_unclaimed(&self) -> bool {
        let most = if self.is_for_purge { StoreUse::Sessions } else { StoreUse::Nothing };
        !self.in_no_database.is_empty() || self.stores.values().any(|need| *need <= most)
    }

    /// The sessions of a `stranger`, a database that we leave alone, hold their stores.
    fn consult(&mut self, db: &Db, data: &Place, stores: &[Item], stranger: Option<&Path>) -> Result<()> {
        for generation in &db.generations {
            let table = generation.sessions;
            let first = |project: &str| {
                let sql = format!("SELECT id, title FROM {table} WHERE project_id = ?1 LIMIT 1");
                let name =
                    |row: &rusqlite::Row| Ok(named(&row.get::<_, String>(0)?, &lossy(row, 1)?.unwrap_or_default()));
                sqlite::collect(db.connection, &sql, [project], name).map(|mut names: Vec<_>| names.pop())
            };
            for project in Vec::from_iter(self.stores.keys().cloned()) {
                let Some(session) = first(&project)? else { continue };
                let unnamed =
                    |path: &Path| format!("{session} is in {}, which was not named with --db", path.display());
                self.raise(&project, stranger.map(unnamed).map(Into::into).map_or(StoreUse::Sessions, StoreUse::Held));
                if !self.is_for_purge {
                    continue;
                }
                if let Some(revert) = reverts::needing_store(db, generation, data, Some(&project))?.first() {
                    let session = named(&revert.session, &revert.title);
                    let why = match table == db.current().sessions {
                        true => "and Redo needs it",
                        false => "which a return to 1.x would need; --drop-imported gives that up",
                    };
                    self.raise(&project, StoreUse::Held(format!("{session} has a pending revert, {why}").into()));
                }
                let latest = format!("SELECT max(CAST(time_updated AS INTEGER)) FROM {table} WHERE project_id = ?1");
                let latest = sqlite::count(db.connection, &latest, [&project])?.cast_signed();
                self.last_active.entry(project).and_modify(|time| *time = latest.max(*time)).or_insert(latest);
            }
        }
        for id in self.in_no_database.clone() {
            if db.generation_of(&id)?.is_some() {
                self.in_no_database.remove(&id);
            }
        }
        // "Not found" is only as good as the index that said so. Checking that is too slow for every start.
        let is_abandoned = |store: &Item| {
            self.stores.get(&*store.place.name()) == Some(&StoreUse::Nothing)
                && STORE_IS_ABANDONED.has_passed(super::last_touched(store), units::now())
        };
        let removes_by_it = self.is_for_purge || !self.in_no_database.is_empty() || stores.iter().any(is_abandoned);
        if removes_by_it && self.has_unclaimed() {
            sqlite::check_indexes(&db.schema, &Vec::from_iter(db.generations.iter().map(|one| one.sessions)))?;
        }
        Ok(())
    }
}

fn named(id: &str, title: &str) -> String {
    format!("{id} ({})", clipped(title, 40))
}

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
    if claims.has_unclaimed()
        && let Err(error) = gather(install, archive, &mut claims, stores)
    {
        claims.doubt = claims.has_unclaimed().then(|| (&error).into());
        claims.stores.values_mut().for_each(|need| *need = StoreUse::CannotTell);
        claims.in_no_database.clear();
    }
    claims
}

/// Asks what a purge has to know, but only of the stores that have expired: that takes too long for every start.
pub fn add_claims_on_expired(install: &Install, archive: &Archive, claims: &mut Claims, stores: &[Item]) {
    let has_expired = |store: &&Item| {
        claims.stores.get(&*store.place.name()) == Some(&StoreUse::Sessions)
            && SNAPSHOTS_LAST.has_passed(super::last_touched(store), units::now())
    };
    let expired: Vec<Item> = stores.iter().filter(has_expired).cloned().collect();
    if claims.is_for_purge || expired.is_empty() {
        return;
    }
    let further = self::claims(install, archive, &expired, HashSet::new(), true);
    claims.stores.extend(further.stores);
    claims.doubt = claims.doubt.take().or(further.doubt);
}

fn gather(install: &Install, archive: &Archive, claims: &mut Claims, stores: &[Item]) -> Result<()> {
    let (databases, legacy) = (install.databases(), Legacy::list(&install.data)?);
    ensure!(!databases.is_empty() || !legacy.0.is_empty(), "there is no database here to say so");
    let asked = claims.in_no_database.clone();
    claims.in_no_database.extend(legacy.0.keys().filter(|_| claims.is_for_purge).cloned());
    legacy.0.values().for_each(|project| claims.raise(project, StoreUse::Sessions));
    let unreadable = |path: &Path| format!("cannot read {}", path.display());
    for path in &databases {
        sqlite::read(path, |connection| claims.consult(&Db::recognise(connection)?, &install.data, stores, None))
            .with_context(|| unreadable(path))?;
    }
    if !claims.has_unclaimed() {
        return Ok(());
    }
    for path in install.possible_databases(&databases)? {
        let consult = |connection: &rusqlite::Connection| {
            if !Schema::read(connection)?.tables().any(|table| table.starts_with("session")) {
                return Ok(());
            }
            claims.consult(&Db::recognise(connection)?, &install.data, stores, Some(&path))
        };
        sqlite::read(&path, consult).with_context(|| unreadable(&path))?;
    }
    Legacy::require_in_sight(&install.data)?;
    for (id, project) in &legacy.0 {
        if claims.in_no_database.contains(id) {
            claims.raise(project, StoreUse::Held(format!("{id} needs it, and is only in legacy JSON").into()));
        }
    }
    claims.in_no_database.retain(|id| asked.contains(id));
    let (entries, errors) = archive.standing()?;
    errors.into_iter().next().map_or(Ok(()), Err)?;
    for entry in entries.iter().filter(|entry| entry.content.is_some()) {
        let session = named(&entry.session.id, &entry.session.title);
        let held =
            StoreUse::Held(format!("the archived {session} has a pending revert, and Redo would need it").into());
        claims.raise(&entry.session.project_id, if entry.pending_revert { held } else { StoreUse::Sessions });
    }
    Ok(())
}
