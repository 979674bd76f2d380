//! Which snapshot stores go because nothing uses them, or because the user has asked for that.

use super::files::is_beyond_doubt;
use super::{Facts, Plan};
use crate::model::text::counted;
use crate::model::units::{Age, DAY, Size, since};
use crate::model::{
    Action, Area, Notice, Problem, STORE_IS_ABANDONED, SnapshotStore, Snapshots, Step, StoreUse, Turns,
};

/// No limit takes the store of a project that was used since then.
const ACTIVE: Age = Age(DAY);

fn is_abandoned(facts: Facts, store: &SnapshotStore) -> bool {
    store.needed_by == StoreUse::Nothing && STORE_IS_ABANDONED.has_passed(store.folder.modified, facts.proven)
}

pub(super) fn unused_stores(facts: Facts, plan: &mut Plan) {
    if !facts.rules.covers(Area::Snapshots) {
        return;
    }
    let unused = facts.survey.stores.iter().filter(|store| store.needed_by == StoreUse::Nothing);
    let (abandoned, recent): (Vec<_>, Vec<_>) = unused.partition(|store| is_abandoned(facts, store));
    for SnapshotStore { folder, .. } in abandoned {
        if is_beyond_doubt(folder, plan) {
            let step = Step::RemoveStore(folder.clone());
            let action = facts.action("snapshots", step, folder.bytes, "its project has no session");
            plan.actions.push(action.deferred_if(facts.while_running()));
        }
    }
    if !recent.is_empty() {
        let (stores, days) = (counted(recent.len(), "snapshot store"), STORE_IS_ABANDONED.0 / DAY);
        let what = format!(
            "keeping {stores} without a session here: written in the last {days} days, perhaps for a database that is out of sight"
        );
        plan.notices.push(Notice::note(Problem::new(what)));
    }
}

/// The stores that go although sessions use them, each with the reason.
#[derive(Default)]
pub(super) struct Purge<'a>(Vec<(&'a SnapshotStore, String)>);

impl<'a> Purge<'a> {
    pub fn choose(facts: Facts<'a>, plan: &mut Plan) -> Self {
        let (rules, mut purge) = (facts.rules, Self::default());
        if !rules.purges_snapshots() {
            return purge;
        }
        let mut stores: Vec<_> =
            facts.survey.stores.iter().filter(|store| store.needed_by != StoreUse::Nothing).collect();
        stores.sort_by_key(|store| store.last_used);
        let mut total = Size(stores.iter().map(|store| store.folder.bytes).sum());
        for store in stores {
            let is_quiet_for = |age: Age| age.has_passed(store.last_used, facts.proven);
            let quiet = || format!("its project has been quiet for {}", since(store.last_used, facts.now));
            let reason = match rules.snapshot_max_size {
                _ if rules.snapshots == Snapshots::Purge => "--snapshots purge".into(),
                _ if !is_quiet_for(ACTIVE) => continue,
                _ if rules.snapshot_max_age.is_some_and(is_quiet_for) => quiet(),
                Some(limit) if total > limit => format!("{}, and the stores are over {limit}", quiet()),
                _ => continue,
            };
            match &store.needed_by {
                StoreUse::Sessions if is_beyond_doubt(&store.folder, plan) => {
                    total.0 -= store.folder.bytes;
                    purge.0.push((store, reason));
                }
                StoreUse::Held(why) => {
                    let what = format!("the snapshot store {} stays: {why}", store.folder.place.name());
                    plan.notices.push(Notice::note(Problem::new(what)));
                }
                _ => {}
            }
        }
        if let Some(limit) = rules.snapshot_max_size.filter(|limit| total > *limit) {
            let what = format!(
                "the snapshot stores that are held or in use take {total}, more than --snapshot-max-size {limit}"
            );
            plan.notices.push(Notice::warning(Problem::new(what).hint("raise the limit, or pass --snapshots purge")));
        }
        purge
    }

    pub fn takes(&self, project: &str) -> bool {
        self.0.iter().any(|(store, _)| store.folder.place.name() == project)
    }

    pub fn projects(&self) -> Vec<String> {
        self.0.iter().map(|(store, _)| store.folder.place.name().into_owned()).collect()
    }

    /// Those whose Undo has to be made harmless first. A whole purge includes the projects that have no store.
    pub fn turns(&self, facts: Facts) -> Option<Turns> {
        let projects = facts.survey.stores.iter().map(|store| store.folder.place.name().into_owned());
        let (going, staying): (Vec<_>, _) = projects.partition(|project| self.takes(project));
        match facts.rules.snapshots {
            _ if going.is_empty() => None,
            Snapshots::Purge => Some(Turns::OfAllBut(staying)),
            _ => Some(Turns::Of(going)),
        }
    }

    pub fn actions(self, facts: Facts) -> impl Iterator<Item = Action> {
        self.0.into_iter().map(move |(SnapshotStore { folder, .. }, reason)| {
            let action = facts.action("snapshots", Step::PurgeStore(folder.place.clone()), folder.bytes, reason);
            action.deferred_if(facts.while_running())
        })
    }
}
