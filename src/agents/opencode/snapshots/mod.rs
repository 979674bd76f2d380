//! Snapshot stores: the git repositories, one for each project, from which OpenCode's Undo and Redo take files.
//!
//! In 1.x, Undo deletes the user's files when their store is missing. So a store is removed only when no session can
//! reach it, or once Undo has been made harmless ("disarmed") in those that can.

pub mod claims;
pub mod facts;
pub mod git_objects;
mod history;
pub mod locks;
pub mod reverts;
pub mod swept;

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};

use self::facts::SnapshotFact;
use crate::agents::RunContext;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::{sessions, turns};
use crate::archive::{Archive, HomeState};
use crate::model::units::{self, Millis};
use crate::model::{Failure, Item, Leftover, Place, Problem, SessionInfo, Step, StoreUse, WaitsFor, outdated};
use crate::sqlite;
use crate::sys::require_as_surveyed;

pub use self::history::{StoreHistory, store_history};

/// How the name of a store begins while it is being removed. OpenCode never looks for such a name.
pub const TRASH_PREFIX: &str = ".janitor-trash-";

/// The warning that a restored session of this project has had its Undo disarmed.
pub fn undo_is_disarmed(project: &str) -> Problem {
    Problem::of(SnapshotFact::UndoIsDisarmed { project: project.to_owned() })
}

/// Lists the sessions whose Undo would act on files.
pub fn armed_sessions(db: &Db) -> Result<Vec<SessionInfo>> {
    let mut armed = Vec::new();
    for id in turns::by_session(db)?.into_keys() {
        if let Some(session) = sessions::info(db, &id)? {
            armed.push(session);
        }
    }
    Ok(armed)
}

/// When a store was last written to.
///
/// Only the top level is looked at. That is enough, because git renames its index into place at each snapshot.
pub fn last_touched(store: &Item) -> Millis {
    let top_level = store.place.list().unwrap_or_default();
    top_level.iter().map(|item| item.stat.modified).fold(store.stat.modified, Millis::max)
}

/// Lists the git repositories in a store: one for each worktree, and the store itself, which is one up to 1.3.
fn git_dirs(store: &Place) -> Result<Vec<Place>> {
    let worktrees = store.folders_named(git_objects::is_worktree_name)?;
    let mut git_dirs: Vec<Place> = worktrees.into_iter().map(|folder| folder.place).collect();
    git_dirs.push(store.clone());
    Ok(git_dirs)
}

/// Lists the packs that an interrupted `git gc` has left in a store.
pub fn temporary_packs(store: &Place) -> Result<Vec<Leftover>> {
    let mut packs = Vec::new();
    for git_dir in git_dirs(store)? {
        let pack_folder = git_dir.join("objects/pack");
        if is_mount(&git_dir.join("objects")) || is_mount(&pack_folder) {
            continue;
        }
        let files = pack_folder.files(|name| name.starts_with("tmp_pack_"))?;
        packs.extend(files.into_iter().map(Leftover::from));
    }
    Ok(packs)
}

fn is_mount(place: &Place) -> bool {
    matches!(place.item(), Ok(Some(item)) if item.stat.is_mount)
}

/// Lists the stores, each of which is named by its project's id.
pub fn stores(install: &Install) -> Result<Vec<Item>> {
    let mut stores = install.data.join("snapshot").folders()?;
    stores.retain(|store| !store.place.name().starts_with('.'));
    Ok(stores)
}

/// Removes the stores that the steps name. Returns for each step the bytes that it has freed.
pub fn remove_stores(
    install: &Install,
    archive: &Archive,
    steps: &[&Step],
    run: RunContext,
) -> Result<Vec<Result<u64>>> {
    let is_purge = !matches!(steps[0], Step::RemoveStore(_));
    let removable = removable_stores(install, archive, is_purge)?;
    record_removals(install, steps, &removable, run)?;

    let mut outcomes = Vec::new();
    for step in steps {
        outcomes.push(remove_store(install, step, &removable, run));
    }
    Ok(outcomes)
}

/// Returns the ids of the projects whose stores may go. The databases are asked again, because the survey may be stale.
fn removable_stores(install: &Install, archive: &Archive, is_purge: bool) -> Result<HashSet<String>> {
    let mut armed_projects = HashSet::new();
    if is_purge {
        for path in install.databases() {
            let sessions = sqlite::read(&path, |connection| armed_sessions(&Db::recognise(connection)?))?;
            armed_projects.extend(sessions.into_iter().map(|session| session.project_id));
        }
    }
    let highest_removable_use = if is_purge { StoreUse::Sessions } else { StoreUse::Nothing };
    let mut uses = claims::claims(install, archive, &stores(install)?, HashSet::new(), is_purge).stores;
    uses.retain(|project, store_use| *store_use <= highest_removable_use && !armed_projects.contains(project));
    Ok(uses.into_keys().collect())
}

/// Writes into the janitor's state which stores are about to go. [`StoreHistory`] reads that at a later restore.
fn record_removals(install: &Install, steps: &[&Step], removable: &HashSet<String>, run: RunContext) -> Result<()> {
    let time = units::from_stamp(run.id).unwrap_or_else(units::now);
    let mut removals = Vec::new();
    for step in steps {
        let path = step.path();
        let Some(name) = path.file_name() else {
            continue;
        };
        let project = name.to_string_lossy();
        if removable.contains(&*project) {
            removals.push((HomeState::key(install.edition.id.name, &project), time));
        }
    }
    for state_folder in install.home.own_folders() {
        HomeState::update(&state_folder, |state| state.removed_stores.extend(removals.clone()))?;
    }
    Ok(())
}

fn remove_store(install: &Install, step: &Step, removable: &HashSet<String>, run: RunContext) -> Result<u64> {
    let (store, surveyed) = match step {
        Step::RemoveStore(surveyed) | Step::ExpireStore(surveyed) => (&surveyed.place, Some(surveyed)),
        Step::PurgeStore(store) => (store, None),
        _ => bail!("it is no store"),
    };
    ensure!(removable.contains(&*store.name()), outdated(SnapshotFact::StoreIsStillNeeded));
    if let Some(item) = store.item()?
        && let Some(surveyed) = surveyed
    {
        require_as_surveyed(&item, surveyed, WaitsFor::Agent)?;
    }
    // The rename below would take a mount point along, away from where the user's files are expected.
    store.require_no_mount().with_context(|| Failure::CannotRemove(store.to_string()))?;
    install.require_stopped()?;

    let is_offline_purge = !run.policy.mode.live && surveyed.is_none();
    // A half-removed store must not be found by an OpenCode that starts. Nor must the next pass find it, which would
    // keep it as freshly used, or as unreadable.
    let folder = match store.rename(&format!("{TRASH_PREFIX}{}", units::now())) {
        Ok(renamed) => renamed,
        // A full disk may have no room for the new name, and a purge is how the user makes some.
        Err(_) if is_offline_purge && store.item()?.is_some() => store.clone(),
        Err(error) => return Err(error.into()),
    };
    folder.remove().with_context(|| Failure::CannotRemoveAll(store.to_string()))
}
