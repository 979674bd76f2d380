//! Which of the files beside the databases a session still needs. The survey asks, and a removal asks again.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::OpenCode;
use super::database::{Db, PENDING_REVERT};
use super::legacy::Legacy;
use crate::model::{Item, Problem, StoreUse};
use crate::sqlite::{self, Schema};

pub struct Claims {
    /// By project id.
    pub stores: BTreeMap<String, StoreUse>,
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
            *need = to.max(*need);
        }
    }

    fn has_unclaimed(&self) -> bool {
        let most = if self.is_for_purge { StoreUse::Sessions } else { StoreUse::Nothing };
        !self.in_no_database.is_empty() || self.stores.values().any(|need| *need <= most)
    }

    /// `need` is what a session in this database makes of its project's store.
    fn consult(&mut self, db: &Db, need: StoreUse) -> Result<()> {
        for table in db.generations.iter().map(|generation| generation.sessions) {
            let in_project = format!("SELECT 1 FROM {table} WHERE project_id = ?1");
            let reverting = StoreUse::Held(if table != db.current().sessions {
                "a 1.x session has a pending revert, which a return to 1.x would need; --drop-imported gives that up"
            } else {
                "a session has a pending revert, and Redo needs it"
            });
            for (project, so_far) in &mut self.stores {
                if self.is_for_purge && db.exists(&format!("{in_project} AND {PENDING_REVERT}"), project)? {
                    *so_far = reverting;
                } else if db.exists(&in_project, project)? {
                    *so_far = need.max(*so_far);
                }
            }
        }
        for id in self.in_no_database.clone() {
            if db.generation_of(&id)?.is_some() {
                self.in_no_database.remove(&id);
            }
        }
        // "Not found" is only as good as the index that said so.
        if self.has_unclaimed() {
            sqlite::check_indexes(&db.schema, &Vec::from_iter(db.generations.iter().map(|one| one.sessions)))?;
        }
        Ok(())
    }
}

impl OpenCode {
    pub(super) fn claims(&self, stores: &[Item], sessions: HashSet<String>, is_for_purge: bool) -> Claims {
        let stores = stores.iter().map(|store| (store.place.name().into_owned(), StoreUse::Nothing)).collect();
        let mut claims = Claims { stores, in_no_database: sessions, doubt: None, is_for_purge };
        if claims.has_unclaimed()
            && let Err(error) = self.gather(&mut claims)
        {
            claims.doubt = claims.has_unclaimed().then(|| (&error).into());
            claims.stores.values_mut().for_each(|need| *need = StoreUse::CannotTell);
            claims.in_no_database.clear();
        }
        claims
    }

    fn gather(&self, claims: &mut Claims) -> Result<()> {
        let (databases, legacy) = (self.databases(), Legacy::list(&self.data)?);
        ensure!(!databases.is_empty() || !legacy.0.is_empty(), "there is no database here to say so");
        let asked = claims.in_no_database.clone();
        claims.in_no_database.extend(legacy.0.keys().filter(|_| claims.is_for_purge).cloned());
        legacy.0.values().for_each(|project| claims.raise(project, StoreUse::Sessions));
        let unreadable = |path: &Path| format!("cannot read {}", path.display());
        for path in &databases {
            sqlite::read(path, |connection| claims.consult(&Db::recognise(connection)?, StoreUse::Sessions))
                .with_context(|| unreadable(path))?;
        }
        if !claims.has_unclaimed() {
            return Ok(());
        }
        for path in self.possible_databases(&databases)? {
            let consult = |connection: &rusqlite::Connection| {
                if !Schema::read(connection)?.tables().any(|table| table.starts_with("session")) {
                    return Ok(());
                }
                let need = StoreUse::Held("a database that was not named with --db has sessions in it");
                claims.consult(&Db::recognise(connection)?, need)
            };
            sqlite::read(&path, consult).with_context(|| unreadable(&path))?;
        }
        Legacy::require_in_sight(&self.data)?;
        for (id, project) in &legacy.0 {
            if claims.in_no_database.contains(id) {
                claims.raise(project, StoreUse::Held("sessions in legacy JSON need it"));
            }
        }
        claims.in_no_database.retain(|id| asked.contains(id));
        let (entries, errors) = self.archive.standing()?;
        errors.into_iter().next().map_or(Ok(()), Err)?;
        for entry in entries.iter().filter(|entry| entry.content.is_some()) {
            let held = StoreUse::Held("an archived session has a pending revert, and Redo would need it");
            claims.raise(&entry.session.project_id, if entry.pending_revert { held } else { StoreUse::Sessions });
        }
        Ok(())
    }
}
