//! Keeps the turns in a database in step with the snapshots that their Undo relies on.
//!
//! A turn is armed if its Undo acts on the user's files. `plan/undo.rs` explains the order of the steps.

use super::DatabasePlan;
use crate::model::{Area, SnapshotSetting, Snapshots, Turns, Undo, Work};
use crate::plan::facts::{DatabaseReason, PlanNotice};
use crate::plan::snapshots::Purge;
use crate::plan::undo::snapshot_setting;

impl DatabasePlan<'_> {
    /// With `--snapshots enable`, gives Undo back to the disarmed turns whose snapshots are still there.
    pub(super) fn rearm_undo(&mut self) {
        let Undo::Rearmable { sessions } = self.database.undo else { return };
        let rules = self.context.rules;
        if sessions == 0 || rules.snapshots != Snapshots::Enable || rules.skip.contains(&Area::Database) {
            return;
        }
        let edited_config = match snapshot_setting(self.context) {
            SnapshotSetting::On => None,
            SnapshotSetting::OnOnceEdited => self.context.survey.config_to_edit.clone(),
            SnapshotSetting::Unknown | SnapshotSetting::Off | SnapshotSetting::OffOnceEdited => return,
        };
        let reason = DatabaseReason::SnapshotsStillThere { sessions };
        let action = self.action(Work::RearmUndo { edited_config }, 0, reason);
        // An agent that is running may still go by the config that had snapshots off.
        self.actions.push(action.deferred_if(self.context.wait_for_agent()));
    }

    /// Disarms the turns whose Undo would fail or harm files, because snapshots are off or theirs are gone.
    pub(super) fn disarm_undo(&mut self, purge: &Purge) {
        // The purge waits for the agent, so its stores lose nothing in this pass while the agent may be running.
        let no_purge = Purge::default();
        let purge = if self.context.wait_for_agent().is_none() { purge } else { &no_purge };

        if snapshot_setting(self.context).ends_off() && self.database.undo == Undo::Armed {
            self.disarm_while_off(purge);
            return;
        }
        if let Some(turns) = purge.turns_to_disarm(self.context) {
            self.add(Work::DisarmUndo(turns), 0, DatabaseReason::StorePurged);
        }
        self.disarm_swept(purge);
    }

    fn disarm_while_off(&mut self, purge: &Purge) {
        if self.context.rules.skip.contains(&Area::Database) {
            self.warn(PlanNotice::UndoLeftArmed { database: self.file_name() });
            return;
        }
        let turns = Turns::WhileOff { losing_store: purge.projects() };
        self.add(Work::DisarmUndo(turns), 0, DatabaseReason::SnapshotsOff);
    }

    /// Disarms the turns whose snapshots the agent itself has swept away, unless the purge disarms them anyway.
    fn disarm_swept(&mut self, purge: &Purge) {
        let mut sessions = 0;
        for (project, swept_sessions) in &self.database.swept_sessions {
            if !purge.takes(project) {
                sessions += swept_sessions;
            }
        }
        if sessions > 0 {
            self.add(Work::DisarmUndo(Turns::Swept), 0, DatabaseReason::SnapshotsSwept { sessions });
        }
    }
}
