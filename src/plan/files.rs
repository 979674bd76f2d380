//! Plans the removal of files that hold no conversation, such as tool output and caches.

use std::cmp::Reverse;

use super::facts::{Cap, FileReason, Staying};
use super::last_day::{self, Excess};
use super::{Context, Plan};
use crate::model::units::{Age, Size};
use crate::model::{Action, Area, Expiry, FileSet, Leftover, Place, Reason, Step, Wait, WaitsFor};

/// More files than this with one reason make one action, so that the report and the journal stay readable.
const MOST_LISTED_SINGLY: usize = 100;

/// Applies the rule of each file set that the policy covers.
pub(super) fn remove_leftovers(context: Context, plan: &mut Plan) {
    let rules = context.rules;
    for set in &context.survey.file_sets {
        if !rules.covers(set.rule.area) {
            continue;
        }
        match set.rule.expiry {
            Expiry::Now => {
                let leftovers = set.leftovers.iter().collect();
                Removal::of(set).add_actions(context, leftovers, set.rule.what.into(), plan);
            }
            Expiry::After(age) => remove_expired(context, set, age, plan),
            Expiry::LikeOutput => {
                remove_expired(context, set, rules.output_max_age, plan);
                enforce_size(context, set, rules.output_max_age, rules.output_max_size, plan);
            }
        }
    }
}

fn has_expired(context: Context, leftover: &Leftover, age: Age) -> bool {
    age.has_passed(leftover.modified, context.trusted_now)
}

/// Removes the files and the backlogs of the set that are older than `age`.
fn remove_expired(context: Context, set: &FileSet, age: Age, plan: &mut Plan) {
    let reason = Reason::from(FileReason::Expired { what: set.rule.what, age });
    let expired = set.leftovers.iter().filter(|leftover| has_expired(context, leftover, age)).collect();
    Removal::of(set).add_actions(context, expired, reason.clone(), plan);

    for backlog in &set.backlogs {
        if age.has_passed(backlog.newest, context.trusted_now) {
            let step = Step::RemoveBacklog(Box::new(backlog.clone()));
            let reason = FileReason::Several { count: backlog.count, reason: reason.clone() };
            plan.actions.push(context.action(set.rule.category, step, backlog.bytes, reason));
        }
    }
}

/// Removes the oldest of the files that `age` leaves, until the rest fit within `limit`.
fn enforce_size(context: Context, set: &FileSet, age: Age, limit: Size, plan: &mut Plan) {
    let unexpired = set.leftovers.iter().filter(|leftover| !has_expired(context, leftover, age)).collect();
    let mut to_remove = Vec::new();
    let mut excess = Excess::default();
    for leftover in beyond_limit(unexpired, limit) {
        if last_day::is_spared(context.survey, &leftover.place, leftover.modified, context.trusted_now) {
            excess.add(leftover.bytes);
        } else {
            to_remove.push(leftover);
        }
    }
    let what = set.rule.what;
    let reason = FileReason::OverTotalSize { what, limit };
    Removal::of(set).add_actions(context, to_remove, reason.into(), plan);
    excess.report(Cap::OutputSize { limit, agent: context.agent_title(), what }, plan);
}

/// The leftovers that do not fit within `limit` when the newest are kept first.
fn beyond_limit(mut leftovers: Vec<&Leftover>, limit: Size) -> Vec<&Leftover> {
    leftovers.sort_by_key(|leftover| Reverse(leftover.modified));
    let mut beyond = Vec::new();
    let mut total = 0;
    for leftover in leftovers {
        // A file that could never fit is not counted, so that it does not push out the others.
        if leftover.bytes > limit.0 {
            beyond.push(leftover);
            continue;
        }
        total += leftover.bytes;
        if total > limit.0 {
            beyond.push(leftover);
        }
    }
    beyond
}

/// What the actions that remove one kind of file have in common.
pub(super) struct Removal {
    pub area: Area,
    pub category: &'static str,
    pub waits_for: WaitsFor,
    /// The title of a running program, other than the agent, that uses the files.
    pub in_use_by: Option<&'static str>,
}

impl Removal {
    fn of(set: &FileSet) -> Self {
        Self {
            area: set.rule.area,
            category: set.rule.category,
            waits_for: set.rule.waits_for,
            in_use_by: set.in_use_by,
        }
    }

    /// Adds an action for each of the leftovers, or one for each root folder if they are many. A leftover that the
    /// survey has a doubt about gets a warning instead.
    pub fn add_actions(&self, context: Context, leftovers: Vec<&Leftover>, reason: Reason, plan: &mut Plan) {
        let mut removable = Vec::new();
        for leftover in leftovers {
            match kept_for_doubt(leftover) {
                Some(staying) => plan.warn(staying),
                None => removable.push(leftover),
            }
        }
        removable.sort_by_key(|leftover| leftover.place.root_path());

        if removable.len() > MOST_LISTED_SINGLY {
            for group in removable.chunk_by(|a, b| a.place.root_path() == b.place.root_path()) {
                plan.actions.push(self.action(context, group, &reason));
            }
        } else {
            for leftover in removable {
                plan.actions.push(self.action(context, &[leftover], &reason));
            }
        }
    }

    /// The action that removes `group`, which is one or more leftovers below the same root.
    fn action(&self, context: Context, group: &[&Leftover], reason: &Reason) -> Action {
        let target = match group {
            [single] => single.place.clone(),
            several => common_folder(several),
        };
        let reason = match group.len() {
            1 => reason.clone(),
            count => FileReason::Several { count: count as u64, reason: reason.clone() }.into(),
        };
        let bytes = group.iter().map(|leftover| leftover.bytes).sum();
        let leftovers = group.iter().map(|&leftover| leftover.clone()).collect();
        let step = match self.area {
            Area::Media => Step::RemoveMedia { target, media: leftovers },
            _ => Step::Remove { target, leftovers, waits_for: self.waits_for },
        };
        let mut action = context.action(self.category, step, bytes, reason);
        action.area = Some(self.area);
        action.deferred_if(self.reason_to_wait(context))
    }

    fn reason_to_wait(&self, context: Context) -> Option<Reason> {
        if let Some(program) = self.in_use_by {
            return Some(Wait::AgentRunning(program).into());
        }
        match self.waits_for {
            WaitsFor::Agent => context.wait_for_agent(),
            WaitsFor::Writers | WaitsFor::Readers => None,
        }
    }
}

/// The warning to give in the place of a removal, if the survey has a doubt about the leftover.
pub(super) fn kept_for_doubt(leftover: &Leftover) -> Option<Staying> {
    let doubt = leftover.doubt?;
    Some(Staying::File { place: leftover.place.clone(), why: doubt.into() })
}

/// The deepest folder that holds all of the leftovers.
fn common_folder(leftovers: &[&Leftover]) -> Place {
    let mut folder = leftovers[0].place.folder_above();
    while !leftovers.iter().all(|leftover| leftover.place.relative().starts_with(folder.relative())) {
        folder = folder.folder_above();
    }
    folder
}
