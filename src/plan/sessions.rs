//! The content rules: which sessions are deleted, and what is taken out of the others.

use std::collections::HashSet;
use std::path::Path;

use super::protection::Protection;
use super::{Facts, Families, protections};
use crate::model::text::{clipped, counted};
use crate::model::units::{Age, DAY, Millis, day, since};
use crate::model::{Action, Change, Content, Notice, OldCopy, Problem, Rows, Session, Step, Wait, clock};

/// Beside a live agent, only a session that has been quiet for this long is changed.
pub const QUIET: Age = Age(DAY);

/// The sessions of one survey, and what has been decided about each so far.
pub(super) struct Decisions<'a> {
    pub facts: Facts<'a>,
    pub families: Families,
    protections: Vec<Option<Protection>>,
    /// No rule deletes a session that was last active up to this time, which the clock has jumped away from.
    doubted_until: Option<Millis>,
    /// The reason on the session that a deletion starts from, and whether the user chose it.
    deletions: Vec<Option<(String, bool)>>,
    is_going: Vec<bool>,
    chosen_trims: HashSet<&'a str>,
}

/// Something taken out of a session that stays.
struct Cut {
    change: Change,
    size: Rows,
    reason: String,
}

impl<'a> Decisions<'a> {
    /// Decides everything but the budget.
    pub fn by_name_and_age(facts: Facts<'a>) -> Self {
        let (sessions, rules) = (&facts.survey.sessions, facts.rules);
        let (families, times) = (Families::of(sessions), sessions.iter().map(|session| session.info.last_active));
        let mut decisions = Self {
            facts,
            protections: protections(sessions, &families, rules, facts.proven),
            doubted_until: if facts.proven < facts.now {
                Some(Millis::MAX)
            } else {
                clock::before_jump(times, facts.now)
            },
            families,
            deletions: vec![None; sessions.len()],
            is_going: vec![false; sessions.len()],
            chosen_trims: facts.choice.trim.iter().map(String::as_str).collect(),
        };
        let chosen: HashSet<&String> = facts.choice.delete.iter().collect();
        for at in decisions.families.top_down().to_vec() {
            if decisions.is_going[at] {
                continue;
            }
            if chosen.contains(&sessions[at].info.id) {
                decisions.delete(at, "chosen".into(), true);
            } else if let Some(reason) = decisions.too_old(at) {
                decisions.delete(at, reason, false);
            }
        }
        decisions
    }

    fn too_old(&self, at: usize) -> Option<String> {
        let (rules, session) = (self.facts.rules, &self.facts.survey.sessions[at]);
        let by_age = rules.older_than.filter(|_| self.families.parent(at).is_none());
        let as_subagent = rules.subagents_older_than.filter(|_| session.info.parent.is_some());
        let last_active = self.families.last_active(at);
        let has_passed = |age: &Age| age.has_passed(last_active.max(session.restored.unwrap_or(0)), self.facts.now);
        let age = by_age.into_iter().chain(as_subagent).find(has_passed).filter(|_| self.may_delete(at))?;
        Some(format!("quiet for {}, over {age}", since(last_active, self.facts.now)))
    }

    pub fn may_delete(&self, at: usize) -> bool {
        self.obstacle(at).is_none() && !self.is_going[at]
    }

    /// Why no rule may delete the session.
    pub fn obstacle(&self, at: usize) -> Option<&str> {
        if let Some(doubt) = self.facts.survey.doubts.first() {
            Some(&doubt.message)
        } else if Some(self.families.last_active(at)) <= self.doubted_until {
            Some("the clock may be wrong")
        } else {
            self.protections[at].as_ref().map(|protection| protection.why.as_str())
        }
    }

    pub fn delete(&mut self, at: usize, reason: String, is_chosen: bool) {
        for member in self.families.family(at) {
            self.is_going[member] = true;
            self.deletions[member] = None;
        }
        self.deletions[at] = Some((reason, is_chosen));
    }

    /// What will be left of the session.
    pub fn remainder(&self, at: usize) -> Rows {
        let whole = if self.is_going[at] { Rows::default() } else { self.facts.survey.sessions[at].size };
        self.cuts(at).iter().fold(whole, |left, cut| Rows {
            count: left.count.saturating_sub(cut.size.count),
            bytes: left.bytes.saturating_sub(cut.size.bytes),
        })
    }

    fn cuts(&self, at: usize) -> Vec<Cut> {
        let (rules, session) = (self.facts.rules, &self.facts.survey.sessions[at]);
        let is_untouchable = self.protections[at].as_ref().is_some_and(|protection| protection.is_untouchable);
        let is_open_to_rules = self.facts.survey.doubts.is_empty() && !is_untouchable;
        let mut cuts = Vec::new();
        let mut cut = |change, size, reason: &str| cuts.push(Cut { change, size, reason: reason.into() });
        if let Some(OldCopy::Redundant(size)) = session.old_copy
            && rules.drop_imported
            && is_open_to_rules
        {
            cut(Change::DropImported, size, "the newer store holds its content");
        }
        if (rules.trim_compacted && is_open_to_rules) || self.chosen_trims.contains(session.info.id.as_str()) {
            cut(Change::TrimSession, session.trimmable, "resume no longer reads it");
        }
        if let Some(limit) = rules.max_diff_size
            && is_open_to_rules
        {
            let size = Rows { count: 0, bytes: session.oversized_diff_bytes };
            cut(Change::StripDiffs, size, &format!("stored patches over {limit}"));
        }
        if let Some(limit) = rules.max_attachment_size
            && is_open_to_rules
        {
            let size = Rows { count: 0, bytes: session.oversized_attachment_bytes };
            cut(Change::StripAttachments, size, &format!("attachments over {limit}; the model gets a note instead"));
        }
        cuts.retain(|cut| cut.size.bytes > 0 && !self.is_going[at]);
        cuts
    }

    /// The actions for the sessions in `source`: deletions from the oldest on, then each kind of cut.
    pub fn actions(&self, source: &Path) -> Vec<Action> {
        let sessions = &self.facts.survey.sessions;
        let mut order: Vec<usize> = (0..sessions.len()).filter(|&at| *sessions[at].source == *source).collect();
        order.sort_by_key(|&at| (self.families.last_active(at), &sessions[at].info.id));
        // Room that stays untouched takes no memory, while a list that grows is held twice.
        let mut actions = Vec::with_capacity(2 * order.len());
        for at in order {
            if let Some((reason, is_chosen)) = &self.deletions[at] {
                let family: Vec<&Session> =
                    self.families.family(at).into_iter().map(|member| &sessions[member]).collect();
                let size = Rows { count: 0, bytes: family.iter().map(|member| member.size.bytes).sum() };
                let reason = match family.len() - 1 {
                    0 => reason.clone(),
                    subagents => format!("{reason}; with {}", counted(subagents, "subagent")),
                };
                let cut = Cut { change: Change::DeleteSession, size, reason };
                actions.push(self.action(at, cut, &family[1..], *is_chosen));
            }
            for cut in self.cuts(at) {
                let is_chosen = cut.change == Change::TrimSession && self.chosen_trims.contains(&*sessions[at].info.id);
                actions.push(self.action(at, cut, &[], is_chosen));
            }
        }
        // This sort needs no second list of them.
        actions.sort_by_cached_key(|action| action.content().map(|content| content.change));
        actions
    }

    fn action(&self, at: usize, cut: Cut, descendants: &[&Session], is_chosen: bool) -> Action {
        let session = &self.facts.survey.sessions[at];
        let (own, others) =
            (session.info.clone(), descendants.iter().rev().map(|member| member.info.clone()).collect());
        let content =
            Content { descendants: others, is_chosen, ..Content::new(cut.change, session.source.clone(), own) };
        // A parent that is in use may call on its subagent again.
        let mut ancestors = std::iter::successors(self.families.parent(at), |&parent| self.families.parent(parent));
        let busy_parent = ancestors.any(|parent| self.facts.survey.sessions[parent].in_use.is_some());
        let action = self.facts.action("database", Step::Content(Box::new(content)), cut.size.bytes, cut.reason);
        action
            .deferred_if((!self.is_quiet_enough(at)).then_some(Wait::RecentlyActive))
            .deferred_if(busy_parent.then_some(Wait::ParentInUse))
            .deferred_if(descendants.iter().chain([&session]).find_map(|member| member.in_use))
    }

    pub fn is_quiet_enough(&self, at: usize) -> bool {
        !self.facts.mode.live || QUIET.has_passed(self.families.last_active(at), self.facts.now)
    }

    /// What the user should know about the sessions that the rules left.
    pub fn notices(&self) -> Vec<Notice> {
        let Facts { survey, rules, now, .. } = self.facts;
        let mut notices = Vec::from_iter(super::lost_share_keys(survey, self.facts.choice, rules));
        for doubt in survey.doubts.iter().filter(|_| rules.has_content_rule() && !survey.sessions.is_empty()) {
            notices.push(Notice::holding_back(doubt.clone()));
        }
        if let Some(until) = self.doubted_until.filter(|until| *until < now && rules.goes_by_activity()) {
            let what =
                format!("the clock is years ahead of the sessions up to {}, so no rule deletes them", day(until));
            notices.push(Notice::warning(
                Problem::new(what).hint("check the clock; if it is right, `delete` them by name"),
            ));
        }
        if survey.sessions.iter().any(|session| QUIET.has_passed(now, session.info.last_active)) {
            let problem = Problem::new("some sessions are dated in the future, so no age rule reaches them");
            notices.push(Notice::warning(problem.hint("check the clock")));
        }
        let is_stripped = |at: &usize| self.cuts(*at).iter().any(|cut| cut.change == Change::StripAttachments);
        let all = (0..survey.sessions.len()).filter(|_| rules.max_attachment_size.is_some());
        if let stripped @ 1.. = all.filter(is_stripped).count() {
            let what =
                format!("in {} the model gets a note in the place of an attachment", counted(stripped, "session"));
            notices.push(Notice::warning(Problem::new(what)));
        }
        for (at, session) in survey.sessions.iter().enumerate().filter(|_| rules.drop_imported) {
            if let Some(OldCopy::MayBeOnlyCopy(why)) = session.old_copy.as_ref().filter(|_| !self.is_going[at]) {
                let (id, title) = (&session.info.id, clipped(&session.info.title, 40));
                notices.push(Notice::note(Problem::new(format!("the old copy of {id} ({title}) stays: {why}"))));
            }
        }
        notices
    }
}
