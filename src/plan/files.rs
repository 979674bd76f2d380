//! Rules for files that hold no conversation.

use std::cmp::Reverse;

use super::last_day::{self, Excess};
use super::{Facts, Plan};
use crate::model::text::counted;
use crate::model::units::Size;
use crate::model::{Area, Expiry, FileSet, Leftover, Notice, Place, Problem, Step, Wait, WaitsFor};

/// More files than this with one reason make one action, so that report and journal stay readable.
const LISTED_SINGLY: usize = 100;

pub(super) fn file_sets(facts: Facts, plan: &mut Plan) {
    for set in facts.survey.file_sets.iter().filter(|set| facts.rules.covers(set.rule.area)) {
        let (age, size) = match set.rule.expiry {
            Expiry::Now => (None, None),
            Expiry::After(age) => (Some(age), None),
            Expiry::LikeOutput => (Some(facts.rules.output_max_age), Some(facts.rules.output_max_size)),
        };
        let has_expired = |leftover: &&Leftover| age.is_none_or(|age| age.has_passed(leftover.modified, facts.proven));
        let (expired, fresh): (Vec<_>, Vec<_>) = set.leftovers.iter().partition(has_expired);
        let reason = age.map_or(set.rule.what.to_string(), |age| format!("{} older than {age}", set.rule.what));
        remove(facts, set, &expired, &reason, plan);
        for backlog in set.backlogs.iter().filter(|it| age.is_some_and(|age| age.has_passed(it.newest, facts.proven))) {
            let (step, items) = (Step::RemoveBacklog(Box::new(backlog.clone())), counted(backlog.count, "item"));
            plan.actions.push(facts.action(set.rule.category, step, backlog.bytes, format!("{items}: {reason}")));
        }
        if let Some(size) = size {
            enforce_size(facts, set, fresh, size, plan);
        }
    }
}

fn enforce_size(facts: Facts, set: &FileSet, leftovers: Vec<&Leftover>, size: Size, plan: &mut Plan) {
    let mut going = Vec::new();
    let mut excess = Excess::default();
    for leftover in beyond_budget(leftovers, size.0) {
        if last_day::is_spared(facts.survey, &leftover.place, leftover.modified, facts.proven) {
            excess.add(leftover.bytes);
        } else {
            going.push(leftover);
        }
    }
    remove(facts, set, &going, &format!("{} over {size} in all", set.rule.what), plan);
    let what = format!("{}'s {}", facts.survey.agent.title, set.rule.what);
    plan.notices.extend(excess.notice(&format!("--output-max-size {size}"), &what));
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

pub(super) fn remove(facts: Facts, set: &FileSet, leftovers: &[&Leftover], reason: &str, plan: &mut Plan) {
    let mut leftovers: Vec<&Leftover> =
        leftovers.iter().copied().filter(|leftover| is_beyond_doubt(leftover, plan)).collect();
    leftovers.sort_by_key(|leftover| leftover.place.root_path());
    let are_many = leftovers.len() > LISTED_SINGLY;
    for group in leftovers.chunk_by(|a, b| are_many && a.place.root_path() == b.place.root_path()) {
        let (target, reason) = match group {
            [single] => (single.place.clone(), reason.to_owned()),
            many => (common_folder(many), format!("{}: {reason}", counted(many.len(), "item"))),
        };
        let (leftovers, waits_for) = (group.iter().copied().cloned().collect(), set.rule.waits_for);
        let step = match set.rule.area {
            Area::Media => Step::RemoveMedia { target, media: leftovers },
            _ => Step::Remove { target, leftovers, waits_for },
        };
        let action = facts.action(set.rule.category, step, group.iter().map(|leftover| leftover.bytes).sum(), reason);
        let action = crate::model::Action { area: Some(set.rule.area), ..action };
        let wait = facts.while_running().filter(|_| waits_for == WaitsFor::Agent);
        plan.actions.push(action.deferred_if(set.in_use_by.map(|title| Wait::AgentRunning(title).into()).or(wait)));
    }
}

pub(super) fn is_beyond_doubt(leftover: &Leftover, plan: &mut Plan) -> bool {
    let warning = |why| Notice::warning(Problem::new(format!("{} stays: {why}", leftover.place)));
    plan.notices.extend(leftover.doubt.map(warning));
    leftover.doubt.is_none()
}

fn common_folder(leftovers: &[&Leftover]) -> Place {
    let mut folder = leftovers[0].place.folder_above();
    while !leftovers.iter().all(|leftover| leftover.place.relative().starts_with(folder.relative())) {
        folder = folder.folder_above();
    }
    folder
}
