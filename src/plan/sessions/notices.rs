//! Tells the user what the content rules cost, and what they could not do.

use super::Decisions;
use crate::model::units::{Age, DAY};
use crate::model::{Change, Notice, OldCopy};
use crate::plan::facts::{PlanNotice, SessionName, Staying};
use crate::plan::{Plan, lost_share_keys};

/// A session may be dated this far in the future before that gets a warning.
const TOLERATED_CLOCK_SKEW: Age = Age(DAY);

impl Decisions<'_> {
    /// Adds the notices to the plan. Call this once the budget has made its decisions too.
    pub fn add_notices(&self, plan: &mut Plan) {
        let survey = self.context.survey;
        let rules = self.context.rules;
        if let Some(warning) = lost_share_keys(survey, self.context.choice, rules) {
            plan.notices.push(warning);
        }
        if rules.has_content_rule() && !survey.sessions.is_empty() {
            for doubt in &survey.doubts {
                plan.notices.push(Notice::holding_back(doubt.clone()));
            }
        }
        self.warn_of_clock(plan);
        if rules.max_attachment_size.is_some() {
            self.warn_of_replaced_attachments(plan);
        }
        if rules.drop_imported {
            self.note_kept_old_copies(plan);
        }
    }

    fn warn_of_clock(&self, plan: &mut Plan) {
        let now = self.context.now;
        // If the clock is far ahead of all activity, `until` lies in the future and the plan has its warning already.
        if let Some(until) = self.doubted_until
            && until < now
            && self.context.rules.goes_by_activity()
        {
            plan.warn(PlanNotice::ClockAheadOfSessions { until });
        }
        let sessions = &self.context.survey.sessions;
        if sessions.iter().any(|session| TOLERATED_CLOCK_SKEW.has_passed(now, session.info.last_active)) {
            plan.warn(PlanNotice::SessionsInFuture);
        }
    }

    fn warn_of_replaced_attachments(&self, plan: &mut Plan) {
        let all_sessions = 0..self.context.survey.sessions.len();
        let sessions = all_sessions.filter(|&index| self.loses_attachments(index)).count();
        if sessions > 0 {
            plan.warn(PlanNotice::AttachmentsReplaced { sessions });
        }
    }

    fn loses_attachments(&self, index: usize) -> bool {
        self.cuts(index).iter().any(|cut| cut.change == Change::StripAttachments)
    }

    /// Names each old copy that `--drop-imported` leaves because it may hold something that the newer store lacks.
    fn note_kept_old_copies(&self, plan: &mut Plan) {
        for (index, session) in self.context.survey.sessions.iter().enumerate() {
            if let Some(OldCopy::MayBeOnlyCopy(why)) = &session.old_copy
                && !self.is_deleted[index]
            {
                plan.note(Staying::OldCopy { session: SessionName::of(&session.info), why: why.clone() });
            }
        }
    }
}
