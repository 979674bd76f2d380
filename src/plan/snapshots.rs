//! Plans which snapshot stores are removed because nothing uses them, or because the user has asked for that.
//!
//! A store holds the snapshots of one project's files, which the agent's Undo goes back to. Its folder is named after
//! the project's id.

use super::facts::{FileReason, PlanNotice, Staying};
use super::files::kept_for_doubt;
use super::{Context, Plan};
use crate::model::units::{Age, DAY, Size};
use crate::model::{Area, STORE_IS_ABANDONED, SnapshotStore, Snapshots, Step, StoreUse, Turns};

/// No limit takes the store of a project that was used within this time.
const RECENT_USE: Age = Age(DAY);

/// Removes the stores that no session needs and that nothing has written for a long time.
pub(super) fn remove_abandoned_stores(context: Context, plan: &mut Plan) {
    if !context.rules.covers(Area::Snapshots) {
        return;
    }
    let mut recent_stores = 0;
    for store in &context.survey.stores {
        if store.needed_by != StoreUse::Nothing {
            continue;
        }
        let folder = &store.folder;
        if !STORE_IS_ABANDONED.has_passed(folder.modified, context.trusted_now) {
            recent_stores += 1;
        } else if let Some(staying) = kept_for_doubt(folder) {
            plan.warn(staying);
        } else {
            let step = Step::RemoveStore(folder.clone());
            let action = context.action("snapshots", step, folder.bytes, FileReason::StoreWithoutSession);
            plan.actions.push(action.deferred_if(context.wait_for_agent()));
        }
    }
    if recent_stores > 0 {
        plan.note(PlanNotice::RecentStoresKept { stores: recent_stores, within: STORE_IS_ABANDONED });
    }
}

/// The stores that are removed although sessions use them.
#[derive(Default)]
pub(super) struct Purge<'a> {
    stores: Vec<PurgedStore<'a>>,
}

struct PurgedStore<'a> {
    store: &'a SnapshotStore,
    reason: FileReason,
}

impl<'a> Purge<'a> {
    /// Chooses the stores, from the least recently used on. This adds notices to the plan, but no actions yet.
    pub fn choose(context: Context<'a>, plan: &mut Plan) -> Self {
        let mut purge = Self::default();
        if !context.rules.purges_snapshots() {
            return purge;
        }
        let mut stores: Vec<&SnapshotStore> =
            context.survey.stores.iter().filter(|store| store.needed_by != StoreUse::Nothing).collect();
        stores.sort_by_key(|store| store.last_used);

        let mut total = Size(stores.iter().map(|store| store.folder.bytes).sum());
        for store in stores {
            let Some(reason) = reason_to_purge(context, store, total) else { continue };
            match &store.needed_by {
                StoreUse::Sessions => {
                    if let Some(staying) = kept_for_doubt(&store.folder) {
                        plan.warn(staying);
                        continue;
                    }
                    total.0 -= store.folder.bytes;
                    purge.stores.push(PurgedStore { store, reason });
                }
                StoreUse::Held(why) => plan.note(Staying::Store { project: project_of(store), why: why.clone() }),
                StoreUse::Nothing | StoreUse::CannotTell => {}
            }
        }

        if let Some(limit) = context.rules.snapshot_max_size
            && total > limit
        {
            plan.warn(PlanNotice::StoresOverLimit { total, limit });
        }
        purge
    }

    /// Whether the store of the project with this id is purged.
    pub fn takes(&self, project: &str) -> bool {
        self.stores.iter().any(|purged| purged.store.folder.place.name() == project)
    }

    /// The ids of the projects whose stores are purged.
    pub fn projects(&self) -> Vec<String> {
        self.stores.iter().map(|purged| project_of(purged.store)).collect()
    }

    /// The turns whose Undo has to be made harmless before the stores go, or `None` if no store goes.
    pub fn turns_to_disarm(&self, context: Context) -> Option<Turns> {
        let projects = context.survey.stores.iter().map(project_of);
        let (purged, kept): (Vec<String>, Vec<String>) = projects.partition(|project| self.takes(project));
        if purged.is_empty() {
            return None;
        }
        if context.rules.snapshots == Snapshots::Purge {
            // A purge of everything also disarms the turns of projects that have no store.
            Some(Turns::OfAllBut(kept))
        } else {
            Some(Turns::Of(purged))
        }
    }

    pub fn remove_stores(self, context: Context, plan: &mut Plan) {
        for PurgedStore { store, reason } in self.stores {
            let step = Step::PurgeStore(store.folder.place.clone());
            let action = context.action("snapshots", step, store.folder.bytes, reason);
            plan.actions.push(action.deferred_if(context.wait_for_agent()));
        }
    }
}

/// Why the rules want this store removed, if they do. `total` is the size of the used stores that still stay.
fn reason_to_purge(context: Context, store: &SnapshotStore, total: Size) -> Option<FileReason> {
    let rules = context.rules;
    if rules.snapshots == Snapshots::Purge {
        return Some(FileReason::PurgeRequested);
    }
    if !RECENT_USE.has_passed(store.last_used, context.trusted_now) {
        return None;
    }
    let quiet_for = context.time_since(store.last_used);
    if let Some(max_age) = rules.snapshot_max_age
        && max_age.has_passed(store.last_used, context.trusted_now)
    {
        return Some(FileReason::ProjectQuiet { quiet_for });
    }
    if let Some(limit) = rules.snapshot_max_size
        && total > limit
    {
        return Some(FileReason::StoresTooLarge { quiet_for, limit });
    }
    None
}

/// The id of the project that the store belongs to.
pub(super) fn project_of(store: &SnapshotStore) -> String {
    store.folder.place.name().into_owned()
}
