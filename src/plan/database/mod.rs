//! Plans the work on each database that holds sessions.
//!
//! The backup comes first, then the events, the content rules and Undo, and then the space is given back.

mod events;
mod space;
mod turns;

use super::facts::{DatabaseReason, PlanNotice};
use super::sessions::Decisions;
use super::snapshots::Purge;
use super::{Context, Plan, budget, staying};
use crate::model::{Action, Area, Database, LARGEST_LIVE_WAL, Notice, Outcome, Problem, Reason, Step, Wait, Work};

/// Adds the actions for every database. `decisions` is `None` if the policy removes no content.
pub(super) fn clean_all(context: Context, mut decisions: Option<&mut Decisions>, purge: &Purge, plan: &mut Plan) {
    for database in &context.survey.databases {
        let mut database_plan =
            DatabasePlan { context, database, actions: Vec::new(), notices: Vec::new(), may_exceed_max_size: false };
        if context.rules.covers(Area::Database) {
            database_plan.clean(decisions.as_deref_mut(), purge);
        } else {
            database_plan.only_look_after_undo(purge);
        }
        Action::append(&mut plan.actions, database_plan.actions);
        plan.notices.extend(database_plan.notices);
    }
}

/// The part of a plan that concerns one database.
struct DatabasePlan<'a> {
    context: Context<'a>,
    database: &'a Database,
    actions: Vec<Action>,
    notices: Vec<Notice>,
    /// Whether the file is meant to stay over `--max-size`, by the sessions that have just been restored.
    may_exceed_max_size: bool,
}

/// How large the database's file is expected to be at some point of the work.
#[derive(Clone, Copy)]
struct FileSize {
    total_bytes: u64,
    /// The part of `total_bytes` that is in free pages.
    free_bytes: u64,
}

impl DatabasePlan<'_> {
    fn clean(&mut self, decisions: Option<&mut Decisions>, purge: &Purge) {
        let size = self.prune_events(self.current_size());
        if let Some(decisions) = decisions {
            self.remove_content(decisions, size);
        }
        self.rearm_undo();
        self.disarm_undo(purge);
        self.shrink(size);
        self.discount_holes();
        self.update_event_block();
        self.back_up_first();
        self.fold_wal();
        self.hold_back_for_agent();
    }

    /// A pass that does not clean databases may still change the snapshots, and the turns have to follow that.
    fn only_look_after_undo(&mut self, purge: &Purge) {
        self.rearm_undo();
        self.disarm_undo(purge);
        if !self.actions.is_empty() {
            self.back_up_first();
            self.hold_back_for_agent();
        }
    }

    /// Adds the actions of the content rules. `size` is that of the file once the events are pruned.
    fn remove_content(&mut self, decisions: &mut Decisions, size: FileSize) {
        if self.context.survey.doubts.is_empty() {
            self.remove_orphan_events();
            if let Some(budget) = self.context.rules.max_size
                && !self.database.has_only_changes
            {
                let used_bytes = size.total_bytes - size.free_bytes;
                match budget::enforce(decisions, self.database, used_bytes, budget) {
                    Some(note @ PlanNotice::RestoredComeOnTop { .. }) => {
                        self.may_exceed_max_size = true;
                        self.note(note);
                    }
                    Some(warning) => self.warn_of_budget(warning, decisions),
                    None => {}
                }
            }
        }
        Action::append(&mut self.actions, decisions.actions(&self.database.path));
    }

    /// Gives the warning that the database does not fit. If sessions are the cause, it names the largest.
    fn warn_of_budget(&mut self, warning: PlanNotice, decisions: &Decisions) {
        let is_for_sessions = matches!(warning, PlanNotice::BudgetMissed { .. });
        self.warn(warning);
        if is_for_sessions && let Some(kept) = staying::kept_sessions(decisions, self.database) {
            self.notices.push(Notice::warning(Problem::of(kept)));
        }
    }

    /// Puts a backup before all other actions, if the user asks for backups and anything is going to change.
    fn back_up_first(&mut self) {
        if self.context.rules.recovery.backup_dir.is_some() && self.has_planned_work() {
            let backup = self.action(Work::Backup, 0, DatabaseReason::BackupRequested);
            self.actions.insert(0, backup);
        }
    }

    /// Any work on the database empties its WAL, so the first that frees space counts that too. Without such work, a
    /// checkpoint is added if the WAL needs one.
    fn fold_wal(&mut self) {
        let Database { wal_bytes, bytes_beyond_file, is_in_use, .. } = *self.database;
        if is_in_use && !self.context.mode.live && self.has_planned_work() {
            return;
        }
        let gain = wal_bytes.saturating_sub(bytes_beyond_file);
        if let Some(first) = self.actions.iter_mut().find(|action| counts_what_the_file_loses(action)) {
            first.bytes += gain;
        } else if is_in_use && wal_bytes > LARGEST_LIVE_WAL {
            self.add(Work::Checkpoint, gain, DatabaseReason::LargeWal);
        } else if !is_in_use && wal_bytes > 0 {
            self.add(Work::Checkpoint, gain, DatabaseReason::WalLeftBehind);
        }
    }

    /// Defers or fails all the work if it could collide with the agent.
    fn hold_back_for_agent(&mut self) {
        let database = self.database;
        let mode = self.context.mode;
        let agent = self.context.agent_title();
        // A pass that precedes a start runs in the agent's own container, so it sees the same WAL as the agent.
        if let Some(problem) = &database.unseen_wal
            && !mode.precedes_start
        {
            self.set_all_outcomes(&Outcome::failed(problem.clone()));
        } else if let Some(unseen) = &database.unseen_agent {
            self.add_placeholder_if_empty(DatabaseReason::MayBeInUse);
            self.defer_all(unseen.explained(agent));
        } else if let Some(mount) = database.untrusted_mount
            && mode.live
        {
            self.warn(PlanNotice::NoLiveWorkOnMount { database: self.file_name(), mount, agent });
            self.defer_all(Wait::UntrustedLocks { mount });
        } else if database.is_in_use && !mode.live {
            self.add_placeholder_if_empty(DatabaseReason::InUse);
            self.defer_all(Wait::AgentRunning(agent));
        }
    }

    /// Makes sure that there is an action to defer, so that the report shows that the database was left alone.
    fn add_placeholder_if_empty(&mut self, reason: DatabaseReason) {
        if self.actions.is_empty() {
            self.add(Work::Skip, 0, reason);
        }
    }

    fn defer_all(&mut self, why: impl Into<Reason>) {
        self.set_all_outcomes(&Outcome::Deferred(why.into()));
    }

    fn set_all_outcomes(&mut self, outcome: &Outcome) {
        for action in &mut self.actions {
            action.outcome = outcome.clone();
        }
    }

    fn has_planned_work(&self) -> bool {
        self.actions.iter().any(Action::is_planned)
    }

    /// The action for work on the database as a whole, which should free `bytes`.
    fn action(&self, work: Work, bytes: u64, reason: DatabaseReason) -> Action {
        let step = Step::Database(self.database.path.clone(), work);
        self.context.action("database", step, bytes, reason)
    }

    fn add(&mut self, work: Work, bytes: u64, reason: DatabaseReason) {
        let action = self.action(work, bytes, reason);
        self.actions.push(action);
    }

    fn note(&mut self, fact: PlanNotice) {
        self.notices.push(Notice::note(Problem::of(fact)));
    }

    fn warn(&mut self, fact: PlanNotice) {
        self.notices.push(Notice::warning(Problem::of(fact)));
    }

    fn file_name(&self) -> String {
        self.database.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }
}

/// The bytes of a removal are those of its rows, and a backup frees none.
fn counts_what_the_file_loses(action: &Action) -> bool {
    action.is_planned() && action.step.removal().is_none() && !matches!(action.step, Step::Database(_, Work::Backup))
}
