//! Applies the content rules: decides which sessions are deleted, and what is taken out of the others.
//!
//! A session is named by its index in the survey's list.

mod actions;
mod notices;

use std::collections::HashSet;
use std::path::Path;

use super::facts::{DeletionCause, SessionReason};
use super::{Context, Families, Protection, protections};
use crate::model::units::{Age, Millis};
use crate::model::{Change, OldCopy, Oversized, Problem, Rows, Session, clock};

/// The sessions of one survey, and what has been decided about each so far.
pub(super) struct Decisions<'a> {
    pub context: Context<'a>,
    pub families: Families,
    protections: Vec<Option<Protection>>,
    /// The clock may be wrong about the time since then, so no rule deletes a session that was last active up to then.
    doubted_until: Option<Millis>,
    /// The cause of each deletion, on the session that it starts from. The subagents that go with it have none.
    deletions: Vec<Option<DeletionCause>>,
    /// Whether each session is deleted, by itself or with an ancestor.
    is_deleted: Vec<bool>,
    /// The ids of the sessions that the user has chosen to trim.
    chosen_trims: HashSet<&'a str>,
}

/// What keeps the rules from deleting a session.
pub(super) enum Obstacle<'a> {
    /// Something that may protect sessions could not be read.
    Doubt(&'a Problem),
    ClockMayBeWrong,
    Protected(&'a Protection),
}

/// Content that one action removes.
struct Cut {
    change: Change,
    size: Rows,
    reason: SessionReason,
}

impl<'a> Decisions<'a> {
    /// Decides by the user's choice and by the age rules. The budget adds its deletions later, database by database.
    pub fn by_name_and_age(context: Context<'a>) -> Self {
        let mut decisions = Self::undecided(context);
        let chosen_ids: HashSet<&String> = context.choice.delete.iter().collect();
        for index in decisions.families.top_down().to_vec() {
            if decisions.is_deleted[index] {
                continue;
            }
            if chosen_ids.contains(&decisions.session(index).info.id) {
                decisions.delete(index, DeletionCause::Chosen);
            } else if let Some(limit) = decisions.exceeded_age(index)
                && decisions.may_delete(index)
            {
                let quiet_for = context.time_since(decisions.families.last_active(index));
                decisions.delete(index, DeletionCause::TooOld { quiet_for, limit });
            }
        }
        decisions
    }

    fn undecided(context: Context<'a>) -> Self {
        let sessions = &context.survey.sessions;
        let families = Families::of(sessions);
        let protections = protections(sessions, &families, context.rules, context.trusted_now);
        let doubted_until = if context.doubts_clock() {
            Some(Millis::MAX)
        } else {
            // A list of only some sessions has gaps in time that say nothing about the clock.
            let partial: Vec<_> =
                context.survey.databases.iter().filter(|database| database.has_only_changes).collect();
            let is_of_whole_list =
                |session: &&Session| partial.iter().all(|database| *session.source != *database.path);
            let times = sessions.iter().filter(is_of_whole_list).map(|session| session.info.last_active);
            clock::before_jump(times, context.now)
        };
        Self {
            context,
            families,
            protections,
            doubted_until,
            deletions: vec![None; sessions.len()],
            is_deleted: vec![false; sessions.len()],
            chosen_trims: context.choice.trim.iter().map(String::as_str).collect(),
        }
    }

    fn session(&self, index: usize) -> &'a Session {
        &self.context.survey.sessions[index]
    }

    /// The sessions that the database or folder at `source` holds.
    pub fn sessions_in(&self, source: &Path) -> Vec<usize> {
        let sessions = &self.context.survey.sessions;
        (0..sessions.len()).filter(|&index| *sessions[index].source == *source).collect()
    }

    /// Sorts by the last activity in each session's family, and then by id.
    pub fn sort_oldest_first(&self, sessions: &mut [usize]) {
        sessions.sort_by_key(|&index| (self.families.last_active(index), &self.session(index).info.id));
    }

    /// The limit of the age rule that the session has been quiet for longer than, if there is one.
    fn exceeded_age(&self, index: usize) -> Option<Age> {
        let rules = self.context.rules;
        let session = self.session(index);
        // A restore counts as activity.
        let quiet_since = self.families.last_active(index).max(session.restored.unwrap_or(0));
        if let Some(limit) = rules.older_than
            && self.families.parent(index).is_none()
            && limit.has_passed(quiet_since, self.context.now)
        {
            return Some(limit);
        }
        if let Some(limit) = rules.subagents_older_than
            && session.info.parent.is_some()
            && limit.has_passed(quiet_since, self.context.now)
        {
            return Some(limit);
        }
        None
    }

    /// Whether a rule may delete the session, and none has yet.
    pub fn may_delete(&self, index: usize) -> bool {
        self.obstacle(index).is_none() && !self.is_deleted[index]
    }

    /// What keeps the rules from deleting the session, if anything does.
    pub fn obstacle(&self, index: usize) -> Option<Obstacle<'_>> {
        if let Some(doubt) = self.context.survey.doubts.first() {
            return Some(Obstacle::Doubt(doubt));
        }
        if self.doubted_until.is_some_and(|until| self.families.last_active(index) <= until) {
            return Some(Obstacle::ClockMayBeWrong);
        }
        self.protections[index].as_ref().map(Obstacle::Protected)
    }

    /// Decides to delete the session with its subagents. That takes the place of any deletion of one of those.
    pub fn delete(&mut self, index: usize, cause: DeletionCause) {
        for member in self.families.family(index) {
            self.is_deleted[member] = true;
            self.deletions[member] = None;
        }
        self.deletions[index] = Some(cause);
    }

    /// What will be left of the session.
    pub fn remainder(&self, index: usize) -> Rows {
        if self.is_deleted[index] {
            return Rows::default();
        }
        let mut remainder = self.session(index).size;
        for cut in self.cuts(index) {
            remainder.count = remainder.count.saturating_sub(cut.size.count);
            remainder.bytes = remainder.bytes.saturating_sub(cut.size.bytes);
        }
        remainder
    }

    /// What is taken out of the session. Nothing is, if the whole session is deleted.
    fn cuts(&self, index: usize) -> Vec<Cut> {
        let mut cuts = Vec::new();
        if self.is_deleted[index] {
            return cuts;
        }
        let rules = self.context.rules;
        let session = self.session(index);
        let rules_apply = self.may_cut(index);
        if rules_apply
            && rules.drop_imported
            && let Some(OldCopy::Redundant(size)) = session.old_copy
        {
            cuts.push(Cut { change: Change::DropImported, size, reason: SessionReason::OldCopyIsRedundant });
        }
        let is_trimmed = (rules_apply && rules.trim_compacted) || self.is_trim_chosen(index);
        let size_of = |oversized: Oversized| {
            let bytes = if is_trimmed { oversized.after_trim } else { oversized.bytes };
            Rows { count: 0, bytes }
        };
        if is_trimmed {
            let size = self.size_of_trim(index);
            cuts.push(Cut { change: Change::TrimSession, size, reason: SessionReason::NotReadByResume });
        }
        if rules_apply && let Some(limit) = rules.max_diff_size {
            let size = size_of(session.oversized_diffs);
            cuts.push(Cut { change: Change::StripDiffs, size, reason: SessionReason::LargePatches { limit } });
        }
        if rules_apply && let Some(limit) = rules.max_attachment_size {
            let size = size_of(session.oversized_attachments);
            let reason = SessionReason::LargeAttachments { limit };
            cuts.push(Cut { change: Change::StripAttachments, size, reason });
        }
        cuts.retain(|cut| cut.size.bytes > 0);
        cuts
    }

    /// Whether a rule may take anything out of the session.
    fn may_cut(&self, index: usize) -> bool {
        let is_untouchable = self.protections[index].as_ref().is_some_and(|protection| protection.is_untouchable);
        self.context.survey.doubts.is_empty() && !is_untouchable
    }

    fn is_trim_chosen(&self, index: usize) -> bool {
        self.chosen_trims.contains(self.session(index).info.id.as_str())
    }
}
