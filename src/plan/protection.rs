//! Which sessions no rule may delete or trim, and why.

use std::cmp::Reverse;
use std::collections::HashMap;

use wildmatch::WildMatch;

use super::{Families, KeepList};
use crate::model::units::{Age, DAY, Millis};
use crate::model::{Rules, Session, SessionInfo};

/// How long a restored session is out of the rules' reach.
const AFTER_RESTORE: Age = Age(30 * DAY);
const OF_PARENT: &str = "its parent is protected";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Protection {
    pub why: String,
    /// Protected sessions are never deleted by a rule. These are not trimmed either.
    pub is_untouchable: bool,
}

/// The protection of each session, by index.
pub fn protections(sessions: &[Session], families: &Families, rules: &Rules, now: Millis) -> Vec<Option<Protection>> {
    let titles: Vec<_> = rules.keep_title.iter().map(|glob| WildMatch::new_case_insensitive(glob.trim())).collect();
    let kept = KeepList::of(&rules.keep);
    let mut all: Vec<_> = sessions.iter().map(|session| own_protection(session, &kept, &titles, now)).collect();
    for orphan in families.roots() {
        let parent = sessions[orphan].info.parent.clone().map(|id| SessionInfo { id, ..SessionInfo::default() });
        if parent.is_some_and(|parent| kept.names(&parent)) {
            all[orphan] = Some(Protection { why: OF_PARENT.into(), is_untouchable: true });
        }
    }
    for &child in families.top_down() {
        let Some(inherited) = families.parent(child).and_then(|parent| all[parent].as_ref()) else { continue };
        if all[child].as_ref().is_none_or(|own| inherited.is_untouchable && !own.is_untouchable) {
            all[child] = Some(Protection { why: OF_PARENT.into(), ..*inherited });
        }
    }
    // Being among the newest does not pass to subagents: `--subagents-older-than` is meant for them.
    for root in newest_of_each_project(sessions, families, rules.keep_last.max(1)) {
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

fn own_protection(session: &Session, kept: &KeepList, titles: &[WildMatch], now: Millis) -> Option<Protection> {
    let untouchable = |why: &str| Some(Protection { why: why.into(), is_untouchable: true });
    if kept.names(&session.info) {
        untouchable("named by --keep")
    } else if session.is_protected {
        untouchable("you protected it in `pick`")
    } else if session.is_pinned {
        untouchable("it is pinned")
    } else if titles.iter().any(|glob| glob.matches(session.info.title.trim())) {
        untouchable("its title matches --keep-title")
    } else if was_just_restored(session.restored, now) {
        untouchable(&format!("restored in the last {AFTER_RESTORE}"))
    } else if session.info.last_active <= 0 {
        Some(against_deletion("its time cannot be read"))
    } else {
        session.hold.map(|hold| against_deletion(&hold.to_string()))
    }
}

fn against_deletion(why: &str) -> Protection {
    Protection { why: why.into(), is_untouchable: false }
}

/// An empty session takes no conversation's place. One that is itself among the newest stays as well, because the
/// user may have just opened it.
fn newest_of_each_project(sessions: &[Session], families: &Families, count: usize) -> Vec<usize> {
    let mut roots: Vec<usize> = families.roots().filter(|&root| !sessions[root].needs_parent).collect();
    // A subagent that lost its parent is not what the user would open.
    roots.sort_by_key(|&root| {
        (sessions[root].info.parent.is_some(), Reverse(families.last_active(root)), &sessions[root].info.id)
    });
    let mut newer_by_project: HashMap<_, Newer> = HashMap::new();
    roots.retain(|&root| {
        // All folders outside git share one project id.
        let Session { source, info, .. } = &sessions[root];
        let newer = newer_by_project.entry((source, &info.project_id, &info.project)).or_default();
        newer.sessions += 1;
        if families.family(root).into_iter().all(|member| sessions[member].is_empty) {
            return newer.sessions <= count;
        }
        newer.conversations += 1;
        newer.conversations <= count
    });
    roots
}

/// How many of a project's sessions have come so far, from the newest on.
#[derive(Default)]
struct Newer {
    sessions: usize,
    /// The sessions that are not empty.
    conversations: usize,
}
