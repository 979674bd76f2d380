//! Which sessions no rule may delete or trim, and why.

use std::cmp::Reverse;
use std::collections::HashMap;

use wildmatch::WildMatch;

use super::{Families, Policy};
use crate::error::Problem;
use crate::survey::{Notice, Session, SessionInfo};
use crate::units::{Age, DAY, Millis};

/// How long a restored session is out of the rules' reach.
const AFTER_RESTORE: Age = Age(30 * DAY);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Protection {
    pub why: String,
    /// Protected sessions are never deleted by a rule. These are not trimmed either.
    pub is_untouchable: bool,
}

/// The protection of each session, by index.
pub fn protections(sessions: &[Session], families: &Families, policy: &Policy, now: Millis) -> Vec<Option<Protection>> {
    let titles: Vec<_> = policy.keep_title.iter().map(|glob| WildMatch::new_case_insensitive(glob.trim())).collect();
    let mut all: Vec<_> = sessions.iter().map(|session| own_protection(session, policy, &titles, now)).collect();
    for &child in families.top_down() {
        let Some(inherited) = families.parent(child).and_then(|parent| all[parent].as_ref()) else { continue };
        if all[child].as_ref().is_none_or(|own| inherited.is_untouchable && !own.is_untouchable) {
            all[child] = Some(Protection { why: "its parent is protected".into(), ..*inherited });
        }
    }
    // Being among the newest does not pass to subagents: `--subagents-older-than` is meant for them.
    for root in newest_of_each_project(sessions, families, policy.keep_last.max(1)) {
        all[root].get_or_insert_with(|| against_deletion("among the newest of its project"));
    }
    for &child in families.top_down().iter().rev() {
        if let Some(parent) = families.parent(child).filter(|_| all[child].is_some()) {
            all[parent].get_or_insert_with(|| against_deletion("a subagent of it is protected"));
        }
    }
    all
}

pub fn was_just_restored(restored: Option<Millis>, now: Millis) -> bool {
    restored.is_some_and(|time| !AFTER_RESTORE.has_passed(time, now))
}

/// The ids of `--keep` that have named no session yet. Each agent's survey strikes off its own.
pub struct UnmatchedKeeps(Vec<String>);

impl UnmatchedKeeps {
    pub fn of(policy: &Policy) -> Self {
        Self(policy.keep.iter().filter(|id| policy.removes_content() && !id.trim().is_empty()).cloned().collect())
    }

    pub fn strike_off(&mut self, sessions: &[Session]) {
        self.0.retain(|id| !sessions.iter().any(|session| names(id, &session.info)));
    }

    pub fn warnings(self) -> impl Iterator<Item = Notice> {
        let problem = |id| Problem::new(format!("--keep {id} names no session")).hint("`sessions` lists the ids");
        self.0.into_iter().map(problem).map(Notice::warning)
    }
}

fn names(kept: &str, session: &SessionInfo) -> bool {
    let kept = kept.trim();
    !kept.is_empty() && (session.id.starts_with(kept) || session.title.trim() == kept)
}

fn own_protection(session: &Session, policy: &Policy, titles: &[WildMatch], now: Millis) -> Option<Protection> {
    let untouchable = |why: &str| Some(Protection { why: why.into(), is_untouchable: true });
    if policy.keep.iter().any(|id| names(id, &session.info)) {
        untouchable("named by --keep")
    } else if titles.iter().any(|glob| glob.matches(session.info.title.trim())) {
        untouchable("its title matches --keep-title")
    } else if was_just_restored(session.restored, now) {
        untouchable(&format!("restored in the last {AFTER_RESTORE}"))
    } else if session.info.last_active <= 0 {
        Some(against_deletion("its time cannot be read"))
    } else {
        session.hold.map(against_deletion)
    }
}

fn against_deletion(why: &str) -> Protection {
    Protection { why: why.into(), is_untouchable: false }
}

fn newest_of_each_project(sessions: &[Session], families: &Families, count: usize) -> Vec<usize> {
    let mut roots: Vec<usize> = families.roots().collect();
    // A subagent that lost its parent is not what the user would open.
    roots.sort_by_key(|&root| {
        (sessions[root].info.parent.is_some(), Reverse(families.last_active(root)), &sessions[root].info.id)
    });
    let mut seen: HashMap<_, usize> = HashMap::new();
    roots.retain(|&root| {
        // All folders outside git share one project id.
        let Session { source, info, .. } = &sessions[root];
        let seen = seen.entry((source, &info.project_id, &info.project)).or_default();
        *seen += 1;
        *seen <= count
    });
    roots
}
