//! Warns that deleting a shared session also deletes the key with which to take its public copy down.
//!
//! No rule deletes a shared session, so this concerns only the sessions that the user has chosen.

use std::collections::HashSet;

use super::Families;
use super::facts::{PlanNotice, SessionName};
use crate::model::{Choice, Notice, Problem, Rules, Survey};

/// The warning, if the chosen sessions or their subagents include a shared one.
pub fn lost_share_keys(survey: &Survey, choice: &Choice, rules: &Rules) -> Option<Notice> {
    if choice.delete.is_empty() {
        return None;
    }
    let sessions = &survey.sessions;
    let families = Families::of(sessions);
    let chosen_ids: HashSet<&String> = choice.delete.iter().collect();
    let is_chosen = |index: usize| chosen_ids.contains(&sessions[index].info.id);

    let mut shared = Vec::new();
    for (index, session) in sessions.iter().enumerate() {
        if session.is_shared && (is_chosen(index) || families.ancestors(index).any(is_chosen)) {
            shared.push(SessionName::of(&session.info));
        }
    }
    if shared.is_empty() {
        return None;
    }
    let is_archived = !rules.recovery.no_archive;
    let fact = PlanNotice::ShareKeysLost { agent: survey.agent.title, sessions: shared, is_archived };
    Some(Notice::warning(Problem::of(fact)))
}
