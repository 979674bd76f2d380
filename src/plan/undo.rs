//! Turning snapshots off and on in the right order, and the stores that nobody prunes while they are off.
//!
//! An armed turn is harmful only while snapshots are off. So turns are disarmed before the config says off, and armed
//! after it says on, and a pass that is killed in between leaves nothing harmful.

use super::files::is_beyond_doubt;
use super::{Facts, Plan};
use crate::model::units::since;
use crate::model::{
    Action, Area, Notice, Outcome, Problem, SNAPSHOTS_LAST, SnapshotSetting, Snapshots, Step, StoreUse, Turns, Undo,
    Work,
};

/// What the config comes to under these rules, which may be narrower than those of the survey.
pub(super) fn setting(facts: Facts) -> SnapshotSetting {
    let edits_config = facts.rules.covers(Area::Config);
    match facts.survey.snapshots {
        _ if !facts.rules.looks_after_undo() => SnapshotSetting::Unknown,
        SnapshotSetting::OffOnceEdited if !edits_config => SnapshotSetting::On,
        SnapshotSetting::OnOnceEdited if !edits_config => SnapshotSetting::Unknown,
        setting => setting,
    }
}

/// Comes before the work on the databases.
pub(super) fn turn_snapshots_on(facts: Facts, plan: &mut Plan) {
    if let Some(file) = &facts.survey.config_to_edit
        && facts.rules.covers(Area::Config)
        && facts.rules.snapshots == Snapshots::Enable
    {
        plan.actions.push(facts.action("config", Step::EnableSnapshots(file.clone()), 0, "--snapshots enable"));
    }
}

/// Comes after the work on the databases.
pub(super) fn turn_snapshots_off(facts: Facts, plan: &mut Plan) {
    if let Some(file) = &facts.survey.config_to_edit
        && facts.rules.covers(Area::Config)
        && facts.rules.snapshots != Snapshots::Enable
    {
        let action = facts.action("config", Step::DisableSnapshots(file.clone()), 0, "snapshots grow without bound");
        let action = after_disarming(action, plan);
        plan.actions.push(action);
    }
}

/// The action, waiting for as long as the disarming of turns does.
fn after_disarming(mut action: Action, plan: &Plan) -> Action {
    let is_disarming = |it: &&Action| matches!(it.step, Step::Database(_, Work::DisarmUndo(Turns::WhileOff { .. })));
    for disarming in plan.actions.iter().filter(is_disarming) {
        match &disarming.outcome {
            Outcome::Planned | Outcome::Done => {}
            Outcome::Deferred(why) => action.outcome = Outcome::Deferred(why.clone()),
            Outcome::Skipped(_) | Outcome::Failed(_) => {
                action.outcome = Outcome::Skipped("Undo of earlier turns has to be disarmed first".into());
            }
        }
    }
    action
}

/// Removes each store when the agent would have pruned the last of its snapshots, had it still been taking them.
pub(super) fn expired_stores(facts: Facts, plan: &mut Plan) {
    if !setting(facts).ends_off() || !facts.rules.expires_stores() {
        return;
    }
    for store in &facts.survey.stores {
        let (folder, project) = (&store.folder, store.folder.place.name());
        if !SNAPSHOTS_LAST.has_passed(folder.modified, facts.proven) {
            continue;
        }
        match &store.needed_by {
            StoreUse::Sessions if can_do_without(facts, &project) && is_beyond_doubt(folder, plan) => {
                let reason = format!("snapshots are off, and its last is {} old", since(folder.modified, facts.now));
                let action = facts.action("snapshots", Step::ExpireStore(folder.clone()), folder.bytes, reason);
                let action = after_disarming(action.deferred_if(facts.while_running()), plan);
                plan.actions.push(action);
            }
            // It may stay for months, and is not worth a line at every start.
            StoreUse::Held(why) if !facts.mode.precedes_start => {
                plan.notices.push(Notice::note(Problem::new(format!("the snapshot store {project} stays: {why}"))));
            }
            _ => {}
        }
    }
}

/// Whether no turn of the project is armed once this pass has done its work on the databases.
fn can_do_without(facts: Facts, project: &str) -> bool {
    facts.survey.databases.iter().all(|database| match &database.undo {
        Undo::Disarmed { spared_projects } => !spared_projects.contains(project),
        Undo::Armed => !facts.rules.skip.contains(&Area::Database),
        Undo::Unknown | Undo::Rearmable { .. } => false,
    })
}
