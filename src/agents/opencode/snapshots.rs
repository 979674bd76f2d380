//! Snapshot stores. In 1.x, Undo deletes the user's files when their store is missing, so a store goes only
//! when no session can reach it, or once Undo has been made harmless.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, Result, ensure};

use super::database::{Db, PENDING_REVERT, UPGRADED};
use super::legacy::Legacy;
use super::removal::Edit;
use super::{OpenCode, sessions, v1};
use crate::apply::{Worker, abandon};
use crate::archive::Memory;
use crate::error::{busy, outdated};
use crate::fs::{Item, Place};
use crate::plan::{Action, Step};
use crate::sqlite;
use crate::survey::{Leftover, SessionInfo, StoreUse};
use crate::units::{self, Millis};

/// A store on its way out, under a name that OpenCode never looks for.
pub const TRASH_PREFIX: &str = ".janitor-trash-";

/// What needs each store, by project id.
pub struct Needs(pub BTreeMap<String, StoreUse>);

impl Needs {
    pub fn of(stores: &[Item]) -> Self {
        Self(stores.iter().map(|store| (store.place.name().into_owned(), StoreUse::Nothing)).collect())
    }

    fn raise(&mut self, project: &str, to: StoreUse) {
        if let Some(need) = self.0.get_mut(project) {
            *need = to.max(*need);
        }
    }

    pub fn pin_all(&mut self, why: &'static str) {
        self.0.values_mut().for_each(|need| *need = StoreUse::Pinned(why));
    }

    /// `pin` is given for a database that a purge would not change.
    pub fn consult(&mut self, db: &Db, for_purge: bool, pin: Option<&'static str>) -> Result<()> {
        for table in db.generations.iter().map(|generation| generation.sessions) {
            for (project, need) in &mut self.0 {
                if db.exists(&format!("SELECT 1 FROM {table} WHERE project_id = ?1"), project)? {
                    *need = pin.map_or(StoreUse::Sessions, StoreUse::Pinned).max(*need);
                }
                if for_purge
                    && db
                        .exists(&format!("SELECT 1 FROM {table} WHERE project_id = ?1 AND {PENDING_REVERT}"), project)?
                {
                    *need = StoreUse::Pinned(if db.name() == UPGRADED && table == v1::GENERATION.sessions {
                        "a 1.x session has a pending revert, which a return to 1.x would need; --drop-imported gives that up"
                    } else {
                        "a session has a pending revert, and Redo needs it"
                    });
                }
            }
        }
        Ok(())
    }
}

/// The sessions whose Undo would act on files, outside the `spared` projects.
pub fn armed_sessions(db: &Db, spared: &[String]) -> Result<Vec<SessionInfo>> {
    let ids: Vec<String> = if db.has(&v1::GENERATION) { Edit::undo_lists().sessions(db)? } else { Vec::new() };
    let mut armed = Vec::new();
    for id in ids {
        armed.extend(sessions::info(db, &id)?.filter(|session| !spared.contains(&session.project_id)));
    }
    Ok(armed)
}

/// Packs that an interrupted `git gc` left, in a flat store or in those of its worktrees.
pub fn temporary_packs(store: &Place) -> Result<Vec<Leftover>> {
    let worktrees =
        store.list_named(|name| name.len() == 40)?.into_iter().filter(Item::is_folder).map(|folder| folder.place);
    let mut packs = Vec::new();
    for git_dir in worktrees.chain([store.clone()]) {
        let is_mount = |below| git_dir.join(below).item().is_ok_and(|item| item.is_some_and(|item| item.stat.is_mount));
        if !["objects", "objects/pack"].into_iter().any(is_mount) {
            packs.extend(
                git_dir
                    .join("objects/pack")
                    .files(|name| name.starts_with("tmp_pack_"))?
                    .into_iter()
                    .map(Leftover::from),
            );
        }
    }
    Ok(packs)
}

impl OpenCode {
    pub(super) fn stores(&self) -> Result<Vec<Item>> {
        Ok(self
            .data
            .join("snapshot")
            .folders()?
            .into_iter()
            .filter(|store| !store.place.name().starts_with('.'))
            .collect())
    }

    /// Adds what legacy JSON and the archive need. `unimported` are the JSON sessions that no database has.
    pub(super) fn consult_files(
        &self,
        needs: &mut Needs,
        legacy: &Legacy,
        unimported: &HashSet<String>,
        for_purge: bool,
    ) -> Result<()> {
        for (id, project) in &legacy.0 {
            needs.raise(
                project,
                if unimported.contains(id) {
                    StoreUse::Pinned("sessions in legacy JSON need it")
                } else {
                    StoreUse::Sessions
                },
            );
        }
        let most = if for_purge { StoreUse::Sessions } else { StoreUse::Nothing };
        if needs.0.values().any(|need| *need <= most) {
            let (entries, errors) = self.archive.standing()?;
            errors.into_iter().next().map_or(Ok(()), Err)?;
            for entry in entries.iter().filter(|entry| entry.content.is_some()) {
                let pinned = StoreUse::Pinned("an archived session has a pending revert, and Redo would need it");
                needs.raise(&entry.session.project_id, if entry.pending_revert { pinned } else { StoreUse::Sessions });
            }
        }
        Ok(())
    }

    /// When each project's store was last removed, by a janitor with either view of this home.
    pub(super) fn removed_stores(&self) -> Result<BTreeMap<String, Millis>> {
        let mut removed = BTreeMap::new();
        for own in self.home.own_folders() {
            for (project, time) in Memory::load(&own)?.removed_stores {
                removed.entry(project).and_modify(|latest| *latest = time.max(*latest)).or_insert(time);
            }
        }
        Ok(removed)
    }

    pub(super) fn remove_stores(&self, actions: &mut [&mut Action], worker: &mut Worker) {
        let is_purge = matches!(actions[0].step, Step::PurgeStore(_));
        let removable = self.removable_stores(is_purge).and_then(|projects| {
            let wanted = actions
                .iter()
                .filter_map(|action| Some(action.step.path().file_name()?.to_string_lossy().into_owned()));
            let going: Vec<_> =
                wanted.filter(|project| projects.contains(project)).map(|project| (project, units::now())).collect();
            for own in self.home.own_folders() {
                Memory::update(&own, |memory| memory.removed_stores.extend(going.clone()))?;
            }
            Ok(projects)
        });
        let removable = match removable {
            Ok(projects) => projects,
            Err(error) => return abandon(actions, &error),
        };
        for action in actions {
            let (Step::RemoveStore(store) | Step::PurgeStore(store)) = &action.step else { continue };
            let removed = match removable.contains(&*store.name()) {
                true => self.remove_store(store, worker.policy.live),
                false => Err(outdated("a session still needs it for Undo or Redo")),
            };
            worker.settle(action, removed);
        }
    }

    /// Asks the databases again, just before the stores go.
    fn removable_stores(&self, is_purge: bool) -> Result<HashSet<String>> {
        let (mut needs, mut armed) = (Needs::of(&self.stores()?), HashSet::new());
        for path in self.databases() {
            sqlite::read(&path, |connection| {
                let db = Db::recognise(connection)?;
                if is_purge {
                    armed.extend(armed_sessions(&db, &[])?.into_iter().map(|session| session.project_id));
                }
                needs.consult(&db, is_purge, None)
            })?;
        }
        let most = if is_purge { StoreUse::Sessions } else { StoreUse::Nothing };
        Ok(needs
            .0
            .into_iter()
            .filter(|(project, need)| *need <= most && !armed.contains(project))
            .map(|(project, _)| project)
            .collect())
    }

    fn remove_store(&self, store: &Place, agent_may_start: bool) -> Result<u64> {
        ensure!(!self.is_running(), busy("OpenCode has started"));
        // An OpenCode that starts during a long removal must not find half a store and snapshot into it.
        let doomed =
            if agent_may_start { store.rename(&format!("{TRASH_PREFIX}{}", units::now()))? } else { store.clone() };
        doomed.remove().with_context(|| format!("cannot remove all of {store}"))
    }
}
