//! Turns snapshots off and on in the right order, and removes the stores that nobody prunes while they are off.
//!
//! A turn of a conversation is armed if its Undo acts on the user's files. That is harmful only while snapshots are
//! off. So turns are disarmed before the config says off, and armed after it says on, and a pass that is killed in
//! between leaves nothing harmful.

use super::facts::{FileReason, SkipReason, Staying};
use super::files::kept_for_doubt;
use super::snapshots::{Purge, project_of};
use super::{Context, Plan};
use crate::model::{
    Action, Area, Outcome, SNAPSHOTS_LAST, SnapshotSetting, SnapshotStore, Snapshots, Step, StoreUse, Turns, Undo, Work,
};

/// The setting for snapshots that this pass ends with.
///
/// The survey may have been made for wider rules, so it may count on an edit of the config that these rules leave out.
pub(super) fn snapshot_setting(context: Context) -> SnapshotSetting {
    if !context.rules.looks_after_undo() {
        return SnapshotSetting::Unknown;
    }
    let edits_config = context.rules.covers(Area::Config);
    match context.survey.snapshots {
        SnapshotSetting::OffOnceEdited if !edits_config => SnapshotSetting::On,
        SnapshotSetting::OnOnceEdited if !edits_config => SnapshotSetting::Unknown,
        setting => setting,
    }
}

/// Turns snapshots on if the user asks for that. Call this before the work on the databases, which arms the turns.
pub(super) fn turn_snapshots_on(context: Context, plan: &mut Plan) {
    if let Some(config) = &context.survey.config_to_edit
        && context.rules.covers(Area::Config)
        && context.rules.snapshots == Snapshots::Enable
    {
        let step = Step::EnableSnapshots(config.clone());
        plan.actions.push(context.action("config", step, 0, FileReason::SnapshotsRequested));
    }
}

/// Turns snapshots off unless the user wants them. Call this after the work on the databases, which disarms the turns.
pub(super) fn turn_snapshots_off(context: Context, plan: &mut Plan) {
    if let Some(config) = &context.survey.config_to_edit
        && context.rules.covers(Area::Config)
        && context.rules.snapshots != Snapshots::Enable
    {
        let step = Step::DisableSnapshots(config.clone());
        let action = context.action("config", step, 0, FileReason::SnapshotsGrow);
        add_after_disarming(action, plan);
    }
}

/// Adds an action that is safe only once the turns are disarmed. It is deferred or skipped if the disarming is.
fn add_after_disarming(mut action: Action, plan: &mut Plan) {
    for earlier in &plan.actions {
        if !matches!(earlier.step, Step::Database(_, Work::DisarmUndo(Turns::WhileOff { .. }))) {
            continue;
        }
        match &earlier.outcome {
            Outcome::Planned | Outcome::Done => {}
            Outcome::Deferred(why) => action.outcome = Outcome::Deferred(why.clone()),
            Outcome::Skipped(_) | Outcome::Failed(_) => {
                action.outcome = Outcome::Skipped(SkipReason::UndoStillArmed.into());
            }
        }
    }
    plan.actions.push(action);
}

/// Removes each store when the agent would have pruned the last of its snapshots, had it still been taking them.
pub(super) fn remove_expired_stores(context: Context, purge: &Purge, plan: &mut Plan) {
    if !snapshot_setting(context).ends_off() || !context.rules.expires_stores() {
        return;
    }
    for store in &context.survey.stores {
        if !SNAPSHOTS_LAST.has_passed(store.folder.modified, context.trusted_now) {
            continue;
        }
        let project = project_of(store);
        if purge.takes(&project) {
            continue;
        }
        let reason_to_stay = match &store.needed_by {
            StoreUse::Sessions => context.survey.lasting_stores.get(&project),
            StoreUse::Held(why) => Some(why),
            StoreUse::Nothing | StoreUse::CannotTell => continue,
        };
        let Some(why) = reason_to_stay else {
            remove_expired_store(context, store, plan);
            continue;
        };
        // Such a store may stay for months, which is not worth a line at every start of the agent.
        if !context.mode.precedes_start {
            plan.note(Staying::Store { project, why: why.clone() });
        }
    }
}

fn remove_expired_store(context: Context, store: &SnapshotStore, plan: &mut Plan) {
    let folder = &store.folder;
    if !ends_disarmed(context, &project_of(store)) {
        return;
    }
    if let Some(staying) = kept_for_doubt(folder) {
        plan.warn(staying);
        return;
    }
    let reason = FileReason::StoreExpired { unwritten_for: context.time_since(folder.modified) };
    let action = context.action("snapshots", Step::ExpireStore(folder.clone()), folder.bytes, reason);
    add_after_disarming(action.deferred_if(context.wait_for_agent()), plan);
}

/// Whether no turn of the project is armed once this pass has done its work on the databases.
fn ends_disarmed(context: Context, project: &str) -> bool {
    context.survey.databases.iter().all(|database| match &database.undo {
        Undo::Disarmed { spared_projects } => !spared_projects.contains(project),
        Undo::Armed => !context.rules.skip.contains(&Area::Database),
        Undo::Unknown | Undo::Rearmable { .. } => false,
    })
}
