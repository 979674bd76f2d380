//! The work on each database, in order: backup, events, content, and giving the space back.

use super::sessions::Decisions;
use super::snapshots::Purge;
use super::{Facts, Plan, budget, undo};
use crate::model::text::counted;
use crate::model::{
    Action, Area, Change, Content, Database, EventBlock, Events, LARGEST_LIVE_WAL, Notice, Outcome, Problem, Reason,
    Rebuild, SessionInfo, SnapshotSetting, Snapshots, Step, Turns, Undo, Wait, Work,
};

/// What conversations take in the file for each byte of their rows, where a survey has not measured it.
const USUAL_PAGE_FACTOR: f64 = 1.2;
/// What even an empty session takes in the archive: its lines in index and catalogue, and its own row and its project's.
const ARCHIVE_BYTES_AN_ENTRY: u64 = 1000;

pub(super) fn all(facts: Facts, mut decisions: Option<&mut Decisions>, purge: &Purge, plan: &mut Plan) {
    for database in &facts.survey.databases {
        let mut work = DatabasePlan { facts, database, actions: Vec::new(), notices: &mut plan.notices };
        work.fill(decisions.as_deref_mut(), purge);
        Action::append(&mut plan.actions, work.actions);
    }
}

struct DatabasePlan<'a, 'n> {
    facts: Facts<'a>,
    database: &'a Database,
    actions: Vec<Action>,
    notices: &'n mut Vec<Notice>,
}

impl DatabasePlan<'_, '_> {
    fn fill(&mut self, decisions: Option<&mut Decisions>, purge: &Purge) {
        let rules = self.facts.rules;
        if !rules.covers(Area::Database) {
            self.rearm_undo();
            self.disarm_undo(purge);
            if !self.actions.is_empty() {
                self.back_up();
                self.mind_the_agent();
            }
            return;
        }
        let (file, free) = self.prune_events();
        if let Some(decisions) = decisions {
            if self.facts.survey.doubts.is_empty() {
                self.orphan_events();
                let enforce = |size| budget::enforce(decisions, self.database, file - free, size);
                self.notices.extend(rules.max_size.and_then(enforce));
            }
            Action::append(&mut self.actions, decisions.actions(&self.database.path));
        }
        self.rearm_undo();
        self.disarm_undo(purge);
        self.shrink(file, free);
        self.discount_holes();
        self.block_events();
        self.back_up();
        let (wal, is_in_use) = (self.database.wal_bytes, self.database.is_in_use);
        if !self.actions.iter().any(Action::is_planned) && wal > if is_in_use { LARGEST_LIVE_WAL } else { 0 } {
            self.add(
                Work::Checkpoint,
                wal,
                if is_in_use { "its WAL has grown large" } else { "a WAL was left behind" },
            );
        }
        self.mind_the_agent();
    }

    fn add(&mut self, work: Work, bytes: u64, reason: impl Into<crate::model::Reason>) {
        let step = Step::Database(self.database.path.clone(), work);
        self.actions.push(self.facts.action("database", step, bytes, reason));
    }

    fn is_beside_agent(&self) -> bool {
        self.database.is_in_use && self.facts.mode.live
    }

    /// What is holes already, if holes are the only way in which this pass can give space back.
    fn holes(&self) -> Option<u64> {
        self.database.hole_bytes.filter(|_| self.is_beside_agent() && !self.database.pages.is_incremental)
    }

    /// A rebuild holds the write lock for too long to do it beside the agent.
    fn rebuild(&self, is_wanted: bool, gain: u64) -> Rebuild {
        let are_holes_worth_it = Rebuild::are_holes_worth_it(gain, self.database.pages.total_bytes());
        match is_wanted {
            _ if self.holes().is_some() && are_holes_worth_it => Rebuild::HolesInstead,
            _ if self.is_beside_agent() => Rebuild::No,
            true => Rebuild::Yes,
            false => Rebuild::IfWorthIt,
        }
    }

    /// A rebuild shortens the file by its holes too, but the disk has those already.
    fn discount_holes(&mut self) {
        let holes = self.database.hole_bytes.filter(|_| self.holes().is_none()).unwrap_or(0);
        if let Some(first) = self.actions.iter_mut().find(|action| action.content().is_none() && action.bytes > 0) {
            first.bytes = first.bytes.saturating_sub(holes);
        }
    }

    /// Returns the file's size afterwards, and how much of it is free.
    fn prune_events(&mut self) -> (u64, u64) {
        let (pages, events) = (self.database.pages, self.database.redundant_events);
        let [file, free] = [pages.total_bytes(), pages.free_bytes().min(pages.total_bytes())]
            .map(|bytes| bytes.saturating_sub(self.holes().unwrap_or(0)));
        if !self.facts.rules.events.prunes() || events.count == 0 {
            return (file, free);
        }
        let gain = (events.bytes + free).min(file);
        let rebuild = self.rebuild(Rebuild::is_worth_it(gain, file), gain);
        let returned =
            if matches!(rebuild, Rebuild::Yes | Rebuild::HolesInstead) || pages.is_incremental { gain } else { 0 };
        let reason = format!("{} that resume never reads", counted(events.count, "event"));
        self.add(Work::PruneEvents { events, rebuild }, returned, reason);
        (file - returned, gain - returned)
    }

    fn block_events(&mut self) {
        let (events, name, Database { event_block, is_synced, event_bytes_a_day, .. }) =
            (self.facts.rules.events, self.name(), self.database);
        let was_asked_for = matches!(event_block, EventBlock::On | EventBlock::Lost);
        let block = Work::BlockEvents { bytes_a_day: *event_bytes_a_day };
        match (events, event_block) {
            (Events::Untouched, _) => {}
            (Events::Keep, _) if was_asked_for => self.add(Work::UnblockEvents, 0, "--events keep"),
            // Left on record, it would come back after the next migration.
            (Events::Prune | Events::Keep, EventBlock::Removed) => {
                self.add(Work::UnblockEvents, 0, "it was removed by hand")
            }
            _ if events != Events::Block && !was_asked_for => {}
            (_, EventBlock::Needless) if self.database.pages.total == 0 => {}
            (_, EventBlock::Needless) => {
                let what =
                    format!("there are no events to block in {name}: this release stores none that are redundant");
                self.notices.push(Notice::note(Problem::new(what)));
            }
            _ if *is_synced => {
                let what =
                    format!("events are not blocked in {name}: workspaces or sync are in use, and need them all");
                let hint = "`--events prune` on a schedule still cleans the other sessions";
                self.notices.push(Notice::warning(Problem::new(what).hint(hint)));
                if was_asked_for {
                    self.add(Work::UnblockEvents, 0, "workspaces or sync are in use");
                }
            }
            (_, EventBlock::Off | EventBlock::Removed) => self.add(block, 0, "redundant events are no longer stored"),
            (_, EventBlock::Lost) => self.add(block, 0, "an upgrade has dropped the block"),
            (_, EventBlock::On) => {}
        }
    }

    fn orphan_events(&mut self) {
        for (id, rows) in self.database.orphan_events.iter().filter(|_| self.facts.rules.has_content_rule()) {
            let session = SessionInfo { id: id.clone(), ..SessionInfo::default() };
            let content = Content::new(Change::RemoveOrphanEvents, &*self.database.path, session);
            let reason = format!("{} of a session that is gone", counted(rows.count, "event"));
            self.actions.push(self.facts.action("database", Step::Content(Box::new(content)), rows.bytes, reason));
        }
    }

    fn rearm_undo(&mut self) {
        let Undo::Rearmable { sessions: sessions @ 1.. } = self.database.undo else { return };
        let rules = self.facts.rules;
        if rules.snapshots != Snapshots::Enable || rules.skip.contains(&Area::Database) {
            return;
        }
        let edited_config = match undo::setting(self.facts) {
            SnapshotSetting::On => None,
            SnapshotSetting::OnOnceEdited => self.facts.survey.config_to_edit.clone(),
            _ => return,
        };
        let step = Step::Database(self.database.path.clone(), Work::RearmUndo { edited_config });
        let reason = format!("the snapshots of {} are still there", counted(sessions, "session"));
        // An agent that is running may still go by the config that had them off.
        self.actions.push(self.facts.action("database", step, 0, reason).deferred_if(self.facts.while_running()));
    }

    fn disarm_undo(&mut self, purge: &Purge) {
        let is_stopped = self.facts.while_running().is_none();
        if undo::setting(self.facts).ends_off() && self.database.undo == Undo::Armed {
            if self.facts.rules.skip.contains(&Area::Database) {
                let what =
                    format!("snapshots are off, so Undo of an earlier turn in {} can fail or lose work", self.name());
                let hint = "one pass without --skip database mends that";
                return self.notices.push(Notice::warning(Problem::new(what).hint(hint)));
            }
            let losing_store = if is_stopped { purge.projects() } else { Vec::new() };
            let reason = "with snapshots off, Undo of earlier turns would fail or lose work";
            return self.add(Work::DisarmUndo(Turns::WhileOff { losing_store }), 0, reason);
        }
        if let Some(turns) = purge.turns(self.facts).filter(|_| is_stopped) {
            self.add(Work::DisarmUndo(turns), 0, "without its store, Undo would delete files");
        }
        let swept = self.database.swept_sessions.iter().filter(|(project, _)| !(is_stopped && purge.takes(project)));
        if let sessions @ 1.. = swept.map(|(_, sessions)| sessions).sum::<u64>() {
            let sessions = counted(sessions, "session");
            let reason = format!("old snapshots of {sessions} are gone, so Undo would delete files");
            self.add(Work::DisarmUndo(Turns::Swept), 0, reason);
        }
    }

    fn shrink(&mut self, file: u64, free: u64) {
        let removals = self.actions.iter().filter(|action| action.is_planned() && action.content().is_some());
        let gain = free + removals.map(|action| action.bytes).sum::<u64>();
        let is_over_budget = self.facts.rules.max_size.is_some_and(|budget| file > budget.0);
        let wants_rebuild = Rebuild::is_worth_it(gain, file) || (is_over_budget && gain > 0);
        let rebuild = self.rebuild(wants_rebuild, gain);
        let is_rebuild =
            |action: &Action| matches!(action.step, Step::Database(_, Work::PruneEvents { rebuild: Rebuild::Yes, .. }));
        let is_rebuilt = self.actions.iter().any(is_rebuild);
        let is_incremental = self.database.pages.is_incremental || is_rebuilt;
        let works_in_place = (is_incremental && gain > 0) || rebuild == Rebuild::HolesInstead;
        if works_in_place || rebuild == Rebuild::Yes || (rebuild == Rebuild::IfWorthIt && gain > free) {
            // What the content rules free is counted on their own actions.
            let packed = if rebuild == Rebuild::Yes && !is_rebuilt { self.loose_in_rest(gain - free) } else { 0 };
            self.add(Work::Shrink { rebuild }, free + packed, "give free pages back to the disk");
            match rebuild {
                Rebuild::Yes => self.count_whole_pages(0),
                // The first and the last page of a session's rows are shared with its neighbours, and stay.
                _ if works_in_place => self.count_whole_pages(self.database.pages.size),
                _ => {}
            }
        } else if wants_rebuild && self.holes().is_none() {
            self.add(Work::Shrink { rebuild }, gain, "give free pages back to the disk");
            let why = Wait::CannotShrinkBesideAgent { agent: self.facts.survey.agent.title };
            if let Some(shrink) = self.actions.last_mut() {
                shrink.outcome = Outcome::Deferred(why.into());
            }
        }
    }

    /// The bytes of the rows that content rules can take.
    fn payload(&self) -> u64 {
        let sessions = self.facts.survey.sessions.iter().filter(|session| *session.source == *self.database.path);
        let rows =
            sessions.map(|session| session.size).chain(self.database.orphan_events.iter().map(|(_, rows)| *rows));
        rows.map(|rows| rows.bytes).sum::<u64>().max(1)
    }

    /// What a rebuild wins by packing the indexes of the rows that stay, when `going` bytes of rows go.
    fn loose_in_rest(&self, going: u64) -> u64 {
        let loose: u64 = self.database.tables.iter().map(|table| table.loose_bytes).sum();
        (loose as f64 * (1.0 - going as f64 / self.payload() as f64).max(0.0)) as u64
    }

    /// The index entries and the slack of the rows that go come back too, in the measured proportion.
    fn count_whole_pages(&mut self, left_by_each: u64) {
        let (payload, is_archived_here) = (self.payload(), self.facts.survey.archive_shares[0] > 0.0);
        let factor = match self.database.conversation_bytes {
            0 => USUAL_PAGE_FACTOR,
            measured => (measured as f64 / payload as f64).clamp(1.0, budget::MOST_SLACK),
        };
        for action in &mut self.actions {
            let Some(entries) = action.content().map(|content| content.family().count() as u64) else { continue };
            action.cost += if is_archived_here { entries * ARCHIVE_BYTES_AN_ENTRY } else { 0 };
            let whole = (action.bytes as f64 * factor) as u64;
            action.bytes = whole - left_by_each.min(whole / 2);
        }
    }

    fn back_up(&mut self) {
        if self.facts.rules.recovery.backup_dir.is_some() && self.actions.iter().any(Action::is_planned) {
            self.add(Work::Backup, 0, "--backup-dir");
            self.actions.rotate_right(1);
        }
    }

    fn mind_the_agent(&mut self) {
        let (name, agent, live) = (self.name(), self.facts.survey.agent.title, self.facts.mode.live);
        if let Some(problem) = self.database.unseen_wal.as_ref().filter(|_| !self.facts.mode.precedes_start) {
            return self.actions.iter_mut().for_each(|action| action.outcome = Outcome::Failed(problem.clone()));
        }
        if let Some(unseen) = &self.database.unseen_agent {
            if self.actions.is_empty() {
                self.add(Work::Skip, 0, "it may be in use");
            }
            let why = unseen.explained(agent);
            return self.actions.iter_mut().for_each(|action| action.outcome = Outcome::Deferred(why.clone()));
        }
        let why = match self.database.untrusted_mount {
            Some(mount) if live => {
                let problem = Problem::new(format!(
                    "{name} is on {mount}, where locks cannot be trusted, so it gets no live work"
                ));
                self.notices
                    .push(Notice::warning(problem.hint(format!("use `run` or `clean` while {agent} is stopped"))));
                Reason::from(Wait::UntrustedLocks { mount })
            }
            _ if self.database.is_in_use && !live => {
                if self.actions.is_empty() {
                    self.add(Work::Skip, 0, "it is in use");
                }
                Reason::from(Wait::AgentRunning(agent))
            }
            _ => return,
        };
        self.actions.iter_mut().for_each(|action| action.outcome = Outcome::Deferred(why.clone()));
    }

    fn name(&self) -> String {
        self.database.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }
}
