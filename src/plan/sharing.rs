//! What it costs to delete a shared session. No rule does that, so it takes the user's own choice.

use std::collections::HashSet;

use crate::model::text::{clipped, counted};
use crate::model::{Choice, Notice, Problem, Rules, Survey};

/// The warning, if the chosen sessions or their subagents include a shared one.
pub fn lost_share_keys(survey: &Survey, choice: &Choice, rules: &Rules) -> Option<Notice> {
    if choice.delete.is_empty() {
        return None;
    }
    let sessions = &survey.sessions;
    let families = super::Families::of(sessions);
    let chosen: HashSet<&String> = choice.delete.iter().collect();
    let mut names = Vec::new();
    for (at, session) in sessions.iter().enumerate().filter(|(_, session)| session.is_shared) {
        let mut lineage = std::iter::successors(Some(at), |&member| families.parent(member));
        if lineage.any(|member| chosen.contains(&sessions[member].info.id)) {
            names.push(format!("{} ({})", session.info.id, clipped(&session.info.title, 40)));
        }
    }
    if names.is_empty() {
        return None;
    }
    let message = format!(
        "a shared session stays public when it is deleted, and the key with which to unshare it goes; that concerns {}: {}",
        counted(names.len(), "session"),
        names.join(", ")
    );
    let afterwards = if rules.recovery.no_archive {
        "with --no-archive nothing brings the key back"
    } else {
        "afterwards, only `restore` brings the key back"
    };
    let hint = format!("to take it offline, use /unshare in {} first; {afterwards}", survey.agent.title);
    Some(Notice::warning(Problem::new(message).hint(hint)))
}
