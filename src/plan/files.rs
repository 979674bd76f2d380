//! Rules for files that hold no conversation.

use std::cmp::Reverse;

use super::{Action, Area, Facts, Plan, Policy, Step};
use crate::agents::AgentId;
use crate::error::Problem;
use crate::fs::Place;
use crate::survey::{Expiry, Leftover, Notice, Pile, StoreUse};
use crate::text::counted;
use crate::units::Millis;

/// More files than this with one reason make one action, so that report and journal stay readable.
const LISTED_SINGLY: usize = 100;

pub(super) fn piles(facts: Facts, plan: &mut Plan) {
    for pile in facts.survey.piles.iter().filter(|pile| facts.policy.covers(pile.area)) {
        let (age, size) = match pile.expiry {
            Expiry::Now => (None, None),
            Expiry::After(age) => (Some(age), None),
            Expiry::LikeLogs => (Some(facts.policy.log_max_age), None),
            Expiry::LikeOutput => (Some(facts.policy.output_max_age), Some(facts.policy.output_max_size)),
        };
        let has_expired = |leftover: &&Leftover| age.is_none_or(|age| age.has_passed(leftover.modified, facts.now));
        let (expired, fresh): (Vec<_>, Vec<_>) = pile.leftovers.iter().partition(has_expired);
        let reason = age.map_or(pile.what.into(), |age| format!("{} older than {age}", pile.what));
        remove(facts, pile, &expired, &reason, plan);
        if let Some(size) = size {
            remove(facts, pile, &beyond_budget(fresh, size.0), &format!("{} over {size} in all", pile.what), plan);
        }
    }
}

/// The oldest leftovers that do not fit. One that could never fit does not push out the others.
fn beyond_budget(mut leftovers: Vec<&Leftover>, budget: u64) -> Vec<&Leftover> {
    leftovers.sort_by_key(|leftover| Reverse(leftover.modified));
    let mut total = 0;
    leftovers.retain(|leftover| {
        leftover.bytes > budget || {
            total += leftover.bytes;
            total > budget
        }
    });
    leftovers
}

fn remove(facts: Facts, pile: &Pile, leftovers: &[&Leftover], reason: &str, plan: &mut Plan) {
    let group_size = if leftovers.len() > LISTED_SINGLY { leftovers.len() } else { 1 };
    for group in leftovers.chunks(group_size) {
        let (target, reason) = match group {
            [single] => (single.place.clone(), reason.to_owned()),
            many => (common_folder(many), format!("{}: {reason}", counted(many.len(), "item"))),
        };
        let step = match pile.area {
            Area::Media => Step::RemoveMedia { target, media: group.iter().copied().cloned().collect() },
            _ => Step::Remove { target, places: group.iter().map(|leftover| leftover.place.clone()).collect() },
        };
        let action = facts.action(pile.category, step, group.iter().map(|leftover| leftover.bytes).sum(), reason);
        plan.actions.push(action.deferred_if(facts.while_running().filter(|_| pile.needs_idle_agent)));
    }
}

fn common_folder(leftovers: &[&Leftover]) -> Place {
    let mut folder = leftovers[0].place.folder_above();
    while !leftovers.iter().all(|leftover| leftover.place.relative().starts_with(folder.relative())) {
        folder = folder.folder_above();
    }
    folder
}

pub(super) fn config(facts: Facts, plan: &mut Plan) {
    if let Some(file) = facts.survey.snapshots_on_in.as_ref().filter(|_| facts.policy.covers(Area::Config)) {
        let step = Step::DisableSnapshots(file.clone());
        plan.actions.push(facts.action("config", step, 0, "snapshots grow without bound"));
    }
}

pub(super) fn unused_stores(facts: Facts, plan: &mut Plan) {
    if !facts.policy.covers(Area::Snapshots) {
        return;
    }
    for store in facts.survey.stores.iter().filter(|store| store.needed_by == StoreUse::Nothing) {
        let step = Step::RemoveStore(store.place.clone());
        let action = facts.action("snapshots", step, store.bytes, "its project has no session");
        plan.actions.push(action.deferred_if(facts.while_running()));
    }
}

pub(super) fn purged_stores(facts: Facts, plan: &mut Plan) {
    if !facts.policy.purges_snapshots() {
        return;
    }
    for store in &facts.survey.stores {
        match store.needed_by {
            StoreUse::Nothing => {}
            StoreUse::Sessions => {
                let action =
                    facts.action("snapshots", Step::PurgeStore(store.place.clone()), store.bytes, "--snapshots purge");
                plan.actions.push(action.deferred_if(facts.while_running()));
            }
            StoreUse::Pinned(why) => {
                plan.notices.push(Notice::note(Problem::new(format!(
                    "the snapshot store {} stays: {why}",
                    store.place.name()
                ))));
            }
        }
    }
}

/// Which of the archive's files go. The archive belongs to no agent; its actions count under the default one.
pub fn archive_expiry(files: &[Leftover], policy: &Policy, now: Millis) -> Vec<Action> {
    let mut newest_first: Vec<_> = files.iter().collect();
    newest_first.sort_by_key(|file| Reverse(file.modified));
    let mut total = 0;
    let expire = |file: &Leftover| {
        total += file.bytes;
        let too_old = policy.way_back.archive_max_age.filter(|age| age.has_passed(file.modified, now));
        let too_much = policy.way_back.archive_max_size.filter(|size| total > size.0);
        let reason =
            too_old.map(|age| format!("older than {age}")).or(too_much.map(|size| format!("over {size} in all")))?;
        Some(Action::new(AgentId::Opencode, "archive", Step::ExpireArchive(file.place.clone()), file.bytes, reason))
    };
    newest_first.into_iter().filter_map(expire).collect()
}
