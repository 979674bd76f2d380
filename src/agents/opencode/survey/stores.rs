//! The survey of the snapshot stores, and of what git or an earlier pass has left behind among them.

use super::facts::SurveyFact;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::snapshots;
use crate::agents::opencode::snapshots::claims::Claims;
use crate::agents::opencode::snapshots::locks::{self, LOCK_IS_STALE};
use crate::model::units::{self, Age, HOUR, Millis};
use crate::model::{
    Area, Depth, Expiry, FileRule, Item, Leftover, Request, SNAPSHOTS_LAST, STORE_IS_ABANDONED, SnapshotStore,
    Snapshots, StoreUse, Survey, WaitsFor,
};

/// git writes to a temporary pack all the time while it makes it, so one that is this old will never be finished.
const PACK_IS_ABANDONED: Age = Age(HOUR);

const ABANDONED_PACKS: FileRule =
    FileRule::new(Area::Snapshots, "snapshots", &SurveyFact::AbandonedPack, Expiry::After(PACK_IS_ABANDONED));
/// A git that OpenCode has started may only be suspended, so the lock waits until OpenCode has stopped.
const STALE_LOCKS: FileRule =
    FileRule::new(Area::Snapshots, "snapshots", &SurveyFact::StaleLock, Expiry::After(LOCK_IS_STALE))
        .waiting_for(WaitsFor::Agent);
const REMOVED_STORES: FileRule =
    FileRule::new(Area::Snapshots, "snapshots", &SurveyFact::RestOfRemovedStore, Expiry::Now);

/// What decides whether a store can go.
struct Usage {
    needed_by: StoreUse,
    /// When the store itself was last written to, as far as that can be told without walking through it.
    touched: Millis,
    /// When a session of its project was last used. It is 0 unless a purge has asked for it.
    last_active: Millis,
    /// Whether the store goes once its snapshots are too old for Undo, as it does while snapshots are off.
    expires: bool,
}

impl Usage {
    fn may_go(&self, request: Request) -> bool {
        let rules = &request.policy.rules;
        let now = units::now();
        if self.expires && SNAPSHOTS_LAST.has_passed(self.touched, now) {
            return true;
        }
        match self.needed_by {
            StoreUse::Nothing => STORE_IS_ABANDONED.has_passed(self.touched, now),
            StoreUse::Sessions => {
                let last_used = self.touched.max(self.last_active);
                let is_too_old = rules.snapshot_max_age.is_some_and(|age| age.has_passed(last_used, now));
                let is_due = rules.snapshots == Snapshots::Purge || is_too_old;
                request.wants(rules.purges_snapshots() && is_due, Depth::Everything)
            }
            StoreUse::Held(_) | StoreUse::CannotTell => false,
        }
    }
}

/// What interrupted git commands have left in the stores that stay.
#[derive(Default)]
struct LeftByGit {
    packs: Vec<Leftover>,
    locks: Vec<Item>,
}

pub fn survey(install: &Install, request: Request, stores: Vec<Item>, claims: &Claims, survey: &mut Survey) {
    let mut left = LeftByGit::default();
    for store in stores {
        add_store(store, request, claims, survey, &mut left);
    }
    survey.file_sets.push(ABANDONED_PACKS.over(left.packs));
    survey.file_sets.push(STALE_LOCKS.over(left.locks));
    let trash = install.data.join("snapshot").list_named(|name| name.starts_with(snapshots::TRASH_PREFIX));
    survey.file_sets.push(REMOVED_STORES.over(trash.unwrap_or_default()));
}

/// Adds a store to `survey`. What git has left in it is added to `left`, unless that is to go with the store.
fn add_store(store: Item, request: Request, claims: &Claims, survey: &mut Survey, left: &mut LeftByGit) {
    let rules = &request.policy.rules;
    let packs = survey.or_report(snapshots::temporary_packs(&store.place));
    let needed_by = claims.stores[&*store.place.name()].clone();
    let is_lasting = survey.lasting_stores.contains_key(&*store.place.name());
    let usage = Usage {
        touched: snapshots::last_touched(&store),
        last_active: claims.last_active.get(&*store.place.name()).copied().unwrap_or(0),
        expires: needed_by == StoreUse::Sessions
            && survey.snapshots.ends_off()
            && rules.expires_stores()
            && !is_lasting,
        needed_by,
    };

    // Measuring a store means walking through all its files, so that is done only where its size may matter.
    let mut folder = if usage.may_go(request) || rules.snapshot_max_size.is_some() {
        Leftover::from(store)
    } else {
        Leftover { place: store.place, bytes: 0, modified: usage.touched, doubt: None }
    };

    let now = units::now();
    let is_abandoned = usage.needed_by == StoreUse::Nothing && STORE_IS_ABANDONED.has_passed(folder.modified, now);
    let has_expired = usage.expires && !survey.is_running && SNAPSHOTS_LAST.has_passed(folder.modified, now);
    // A store would look freshly written if its packs or locks went before it.
    if !is_abandoned && !has_expired {
        let abandoned = packs.iter().filter(|pack| PACK_IS_ABANDONED.has_passed(pack.modified, now));
        folder.bytes = folder.bytes.saturating_sub(abandoned.map(|pack| pack.bytes).sum());
        left.packs.extend(packs);
    }
    // While snapshots are off a lock does no harm, and waits for its store to expire.
    if !is_abandoned && !usage.expires {
        left.locks.extend(survey.or_report(locks::stale_locks(&folder.place)));
    }
    let last_used = folder.modified.max(usage.last_active);
    survey.stores.push(SnapshotStore { last_used, folder, needed_by: usage.needed_by });
}
