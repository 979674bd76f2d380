//! Snapshot stores. In 1.x, Undo deletes the user's files when their store is missing, so a store goes only
//! when no session can reach it, or once Undo has been made harmless.

pub mod claims;
pub mod reverts;
pub mod swept;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Bound;

use anyhow::{Context, Result, ensure};

use crate::agents::RunContext;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::{sessions, turns};
use crate::archive::{Archive, HomeState, Lineage};
use crate::model::units::{self, Millis};
use crate::model::{Change, Item, Leftover, Place, Problem, SessionInfo, Step, StoreUse, WaitsFor, outdated};
use crate::sqlite;
use crate::sys::require_as_surveyed;

/// A store on its way out, under a name that OpenCode never looks for.
pub const TRASH_PREFIX: &str = ".janitor-trash-";

/// Tells whether the snapshots that rows of an earlier time refer to are still there.
pub struct StoreHistory {
    folder: Place,
    agent: &'static str,
    /// The run that last removed each project's store, by [`HomeState::key`].
    removed: BTreeMap<String, Millis>,
    forgotten_until: Option<Millis>,
    lineage: Lineage,
    archive: Archive,
    /// The runs that have moved each session, unless that cannot be told.
    moves: OnceCell<Option<BTreeSet<(String, String)>>>,
}

pub fn undo_is_disarmed(project: &str) -> Problem {
    Problem::new(format!(
        "the snapshots of {project} may be gone, so Undo of a restored turn leaves the files as they are"
    ))
}

impl StoreHistory {
    /// Whether `relocate` has moved the session away from the store that it had at that run.
    pub fn has_moved(&self, session: &str, since: &str) -> bool {
        let read = || {
            let (entries, _) = self.archive.removed().ok().filter(|(_, errors)| errors.is_empty())?;
            let moves = entries.into_iter().filter(|entry| entry.change == Change::Relocate);
            Some(moves.map(|moved| (moved.entry.session.id, moved.run)).collect())
        };
        let later = (Bound::Excluded((session.to_owned(), since.to_owned())), Bound::Unbounded);
        self.moves
            .get_or_init(read)
            .as_ref()
            .is_none_or(|moves| moves.range(later).next().is_some_and(|(id, _)| id == session))
    }

    /// `since` is the run that took the rows out. Without one they may be of any time and any home.
    pub fn has_snapshots(&self, project: &str, since: Option<&str>) -> bool {
        let Some(since) = since.filter(|run| self.lineage.reaches_back_to(run)).and_then(units::from_stamp) else {
            return false;
        };
        let is_there = self.folder.join(project).names().is_ok_and(|names| !names.is_empty());
        // OpenCode makes a new store where it finds none.
        is_there
            && self.removed.get(&HomeState::key(self.agent, project)).copied().max(self.forgotten_until) < Some(since)
    }
}

/// The sessions whose Undo would act on files.
pub fn armed_sessions(db: &Db) -> Result<Vec<SessionInfo>> {
    let mut armed = Vec::new();
    for id in turns::by_session(db)?.into_keys() {
        armed.extend(sessions::info(db, &id)?);
    }
    Ok(armed)
}

/// git renames its index into place at each snapshot, so a store in use shows that without a walk.
pub fn last_touched(store: &Item) -> Millis {
    let top = store.place.list().unwrap_or_default();
    top.iter().map(|item| item.stat.modified).fold(store.stat.modified, Millis::max)
}

/// Packs that an interrupted `git gc` left, in a flat store or in those of its worktrees.
pub fn temporary_packs(store: &Place) -> Result<Vec<Leftover>> {
    let worktrees = store.folders_named(|name| name.len() == 40)?.into_iter().map(|folder| folder.place);
    let mut packs = Vec::new();
    for git_dir in worktrees.chain([store.clone()]) {
        let is_mount = |below| git_dir.join(below).item().is_ok_and(|item| item.is_some_and(|item| item.stat.is_mount));
        if !["objects", "objects/pack"].into_iter().any(is_mount) {
            let files = git_dir.join("objects/pack").files(|name| name.starts_with("tmp_pack_"))?;
            packs.extend(files.into_iter().map(Leftover::from));
        }
    }
    Ok(packs)
}

pub fn stores(install: &Install) -> Result<Vec<Item>> {
    let mut stores = install.data.join("snapshot").folders()?;
    stores.retain(|store| !store.place.name().starts_with('.'));
    Ok(stores)
}

/// From the memory of a janitor with either view of this home.
pub fn store_history(install: &Install, archive: &Archive) -> StoreHistory {
    let mut history = StoreHistory {
        folder: install.data.join("snapshot"),
        agent: install.edition.id.name,
        removed: BTreeMap::new(),
        forgotten_until: None,
        lineage: Lineage::read(&install.home.own),
        archive: archive.clone(),
        moves: OnceCell::new(),
    };
    for own in install.home.own_folders() {
        let Ok(memory) = HomeState::load(&own) else {
            return StoreHistory { forgotten_until: Some(Millis::MAX), ..history };
        };
        history.forgotten_until = history.forgotten_until.max(memory.forgotten_until);
        for (project, time) in memory.removed_stores {
            history.removed.entry(project).and_modify(|latest| *latest = time.max(*latest)).or_insert(time);
        }
    }
    history
}

pub fn remove_stores(
    install: &Install,
    archive: &Archive,
    steps: &[&Step],
    run: RunContext,
) -> Result<Vec<Result<u64>>> {
    let removable = removable_stores(install, archive, !matches!(steps[0], Step::RemoveStore(_)))?;
    let time = units::from_stamp(run.id).unwrap_or_else(units::now);
    let wanted = steps.iter().filter_map(|step| Some(step.path().file_name()?.to_string_lossy().into_owned()));
    let going = wanted.filter(|project| removable.contains(project));
    let going: Vec<_> = going.map(|project| (HomeState::key(install.edition.id.name, &project), time)).collect();
    for own in install.home.own_folders() {
        HomeState::update(&own, |memory| memory.removed_stores.extend(going.clone()))?;
    }
    let remove = |step: &&Step| {
        let (store, surveyed) = match step {
            Step::RemoveStore(surveyed) | Step::ExpireStore(surveyed) => (&surveyed.place, Some(surveyed)),
            Step::PurgeStore(store) => (store, None),
            _ => anyhow::bail!("it is no store"),
        };
        ensure!(removable.contains(&*store.name()), outdated("a session still needs it for Undo or Redo"));
        if let Some((item, surveyed)) = store.item()?.zip(surveyed) {
            require_as_surveyed(&item, surveyed, WaitsFor::Agent)?;
        }
        remove_store(install, store, run.policy.mode.live || surveyed.is_some())
    };
    Ok(steps.iter().map(remove).collect())
}

/// Asks the databases again, just before the stores go.
fn removable_stores(install: &Install, archive: &Archive, is_purge: bool) -> Result<HashSet<String>> {
    let mut armed = HashSet::new();
    for path in install.databases().iter().filter(|_| is_purge) {
        let sessions = sqlite::read(path, |connection| armed_sessions(&Db::recognise(connection)?))?;
        armed.extend(sessions.into_iter().map(|session| session.project_id));
    }
    let most = if is_purge { StoreUse::Sessions } else { StoreUse::Nothing };
    let mut stores = claims::claims(install, archive, &stores(install)?, HashSet::new(), is_purge).stores;
    stores.retain(|project, need| *need <= most && !armed.contains(project));
    Ok(stores.into_keys().collect())
}

fn remove_store(install: &Install, store: &Place, renames_first: bool) -> Result<u64> {
    install.require_stopped()?;
    // Half a store must not be found by an OpenCode that starts, nor look freshly used to the next pass.
    let doomed = if renames_first { store.rename(&format!("{TRASH_PREFIX}{}", units::now()))? } else { store.clone() };
    doomed.remove().with_context(|| format!("cannot remove all of {store}"))
}
