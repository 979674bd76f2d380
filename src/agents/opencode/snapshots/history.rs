//! Whether the snapshots that archived or backed-up rows refer to are still in their store.
//!
//! That a store exists proves nothing, because OpenCode makes a new, empty one where it finds none. So the janitor
//! records when it removes a store, and compares that time with the time at which the rows were taken out.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use crate::agents::opencode::install::Install;
use crate::archive::{Archive, HomeState, Lineage};
use crate::model::units::{self, Millis};
use crate::model::{Change, Place};

/// What the janitor knows about the past of a home's snapshot stores.
pub struct StoreHistory {
    folder: Place,
    agent: &'static str,
    /// When each project's store was last removed, by [`HomeState::key`].
    removed: BTreeMap<String, Millis>,
    /// Up to this time, any store may have been removed without a record.
    forgotten_until: Option<Millis>,
    lineage: Lineage,
    archive: Archive,
    /// The moves are read when they are first needed. `None` means that the archive cannot be read completely.
    moves: OnceCell<Option<BTreeSet<Move>>>,
}

/// A run of `relocate` that has moved a session. Moves sort by session, and then by time.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Move {
    session: String,
    run: String,
}

/// Reads the history from the janitor's state. A home can be seen in two ways, and the state of both is used.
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
    for state_folder in install.home.own_folders() {
        let Ok(state) = HomeState::load(&state_folder) else {
            // Without the state, any store may have been removed at any time.
            history.forgotten_until = Some(Millis::MAX);
            return history;
        };
        history.forgotten_until = history.forgotten_until.max(state.forgotten_until);
        for (key, time) in state.removed_stores {
            let latest = history.removed.entry(key).or_insert(time);
            *latest = time.max(*latest);
        }
    }
    history
}

impl StoreHistory {
    /// Whether `relocate` has moved the session away from the store that it had at the run `since`.
    ///
    /// If the archive cannot be read, the answer is yes, which is the safe one.
    pub fn has_moved(&self, session: &str, since: &str) -> bool {
        let Some(moves) = self.moves.get_or_init(|| self.read_moves()) else {
            return true;
        };
        let start = Move { session: session.to_owned(), run: since.to_owned() };
        let mut later_moves = moves.range((Bound::Excluded(start), Bound::Unbounded));
        later_moves.next().is_some_and(|next| next.session == session)
    }

    fn read_moves(&self) -> Option<BTreeSet<Move>> {
        let (entries, errors) = self.archive.removed().ok()?;
        if !errors.is_empty() {
            return None;
        }
        let moves = entries.into_iter().filter(|entry| entry.change == Change::Relocate);
        Some(moves.map(|moved| Move { session: moved.entry.session.id, run: moved.run }).collect())
    }

    /// Whether the project still has the store that it had at the run `since`, which took the rows out.
    ///
    /// Without such a run, the rows may be from any time and any home, so the answer is no.
    pub fn has_snapshots(&self, project: &str, since: Option<&str>) -> bool {
        let Some(run) = since else {
            return false;
        };
        if !self.lineage.reaches_back_to(run) {
            return false;
        }
        let Some(taken_out) = units::from_stamp(run) else {
            return false;
        };
        let has_store = self.folder.join(project).names().is_ok_and(|names| !names.is_empty());
        if !has_store {
            return false;
        }
        let recorded_removal = self.removed.get(&HomeState::key(self.agent, project)).copied();
        let latest_possible_removal = recorded_removal.max(self.forgotten_until);
        latest_possible_removal.is_none_or(|removed| removed < taken_out)
    }
}
