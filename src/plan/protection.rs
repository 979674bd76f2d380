//! Finds out which sessions no rule may delete or trim, and why.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::facts::ProtectionReason;
use super::{Families, KeepList, KeptTitle};
use crate::model::units::{Age, DAY, Millis};
use crate::model::{Reason, Rules, Session, SessionInfo};

/// How long a restored session is out of the rules' reach.
const AFTER_RESTORE: Age = Age(30 * DAY);

/// What keeps the rules from deleting a session. It does not hold against the user's own choice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Protection {
    pub why: Reason,
    /// Whether the rules may not trim the session or take anything else out of it either.
    pub is_untouchable: bool,
}

impl Protection {
    fn against_deletion(why: impl Into<Reason>) -> Self {
        Self { why: why.into(), is_untouchable: false }
    }

    fn against_any_change(why: ProtectionReason) -> Self {
        Self { why: why.into(), is_untouchable: true }
    }
}

/// The protection of each session, in the order of `sessions`.
pub fn protections(sessions: &[Session], families: &Families, rules: &Rules, now: Millis) -> Vec<Option<Protection>> {
    let keep_list = KeepList::of(&rules.keep);
    let kept_titles = KeptTitle::all(&rules.keep_title);
    let mut protections: Vec<Option<Protection>> =
        sessions.iter().map(|session| direct_protection(session, &keep_list, &kept_titles, now)).collect();

    protect_orphans_of_kept_parents(&mut protections, sessions, families, &keep_list);
    pass_down_to_subagents(&mut protections, families);
    // These two come after the passing down, because being new does not protect a session's subagents.
    // `--subagents-older-than` is meant for them.
    if let Some(window) = rules.keep_newer_than {
        protect_recently_active(&mut protections, families, window, now);
    }
    for root in newest_of_each_project(sessions, families, rules.keep_last.max(1)) {
        if protections[root].is_none() {
            protections[root] = Some(Protection::against_deletion(ProtectionReason::AmongNewest));
        }
    }
    pass_up_to_parents(&mut protections, families);
    protections
}

/// Whether a session that was restored at this time is still out of the rules' reach.
pub fn was_just_restored(restored: Option<Millis>, now: Millis) -> bool {
    restored.is_some_and(|time| !AFTER_RESTORE.has_passed(time, now))
}

/// The protection that a session has without regard to other sessions.
fn direct_protection(
    session: &Session,
    keep_list: &KeepList,
    kept_titles: &[KeptTitle],
    now: Millis,
) -> Option<Protection> {
    if keep_list.names(&session.info) {
        Some(Protection::against_any_change(ProtectionReason::NamedByKeep))
    } else if session.is_protected {
        Some(Protection::against_any_change(ProtectionReason::ProtectedInPicker))
    } else if session.is_pinned {
        Some(Protection::against_any_change(ProtectionReason::Pinned))
    } else if kept_titles.iter().any(|title| title.matches(&session.info)) {
        Some(Protection::against_any_change(ProtectionReason::TitleMatches))
    } else if was_just_restored(session.restored, now) {
        Some(Protection::against_any_change(ProtectionReason::RecentlyRestored { within: AFTER_RESTORE }))
    } else if session.info.last_active <= 0 {
        Some(Protection::against_deletion(ProtectionReason::TimeUnreadable))
    } else {
        session.hold.map(Protection::against_deletion)
    }
}

/// Protects each subagent whose parent is not among the sessions, if `--keep` names that parent by its id.
fn protect_orphans_of_kept_parents(
    protections: &mut [Option<Protection>],
    sessions: &[Session],
    families: &Families,
    keep_list: &KeepList,
) {
    for root in families.roots() {
        let Some(parent_id) = &sessions[root].info.parent else { continue };
        let missing_parent = SessionInfo { id: parent_id.clone(), ..SessionInfo::default() };
        if keep_list.names(&missing_parent) {
            protections[root] = Some(Protection::against_any_change(ProtectionReason::ParentProtected));
        }
    }
}

/// Gives each subagent the protection of its parent, unless its own is at least as strong.
fn pass_down_to_subagents(protections: &mut [Option<Protection>], families: &Families) {
    for &child in families.top_down() {
        let Some(parent) = families.parent(child) else { continue };
        let Some(of_parent) = &protections[parent] else { continue };
        let is_untouchable = of_parent.is_untouchable;
        let is_stronger = match &protections[child] {
            Some(of_child) => is_untouchable && !of_child.is_untouchable,
            None => true,
        };
        if is_stronger {
            protections[child] = Some(Protection { why: ProtectionReason::ParentProtected.into(), is_untouchable });
        }
    }
}

/// Protects each session that was active within `window`, itself or through a subagent.
fn protect_recently_active(protections: &mut [Option<Protection>], families: &Families, window: Age, now: Millis) {
    for (index, protection) in protections.iter_mut().enumerate() {
        if protection.is_none() && !window.has_passed(families.last_active(index), now) {
            *protection = Some(Protection::against_deletion(ProtectionReason::RecentlyActive { within: window }));
        }
    }
}

/// Protects the ancestors of each protected subagent against deletion, which would take the subagent with it.
fn pass_up_to_parents(protections: &mut [Option<Protection>], families: &Families) {
    for &child in families.top_down().iter().rev() {
        if let Some(parent) = families.parent(child)
            && protections[child].is_some()
            && protections[parent].is_none()
        {
            protections[parent] = Some(Protection::against_deletion(ProtectionReason::SubagentProtected));
        }
    }
}

/// The newest `count` conversations of each project, as indexes of sessions without a parent.
///
/// An empty session takes no conversation's place. One that is itself among the newest `count` sessions is included
/// as well, because the user may have just opened it.
fn newest_of_each_project(sessions: &[Session], families: &Families, count: usize) -> Vec<usize> {
    let mut roots: Vec<usize> = families.roots().filter(|&root| !sessions[root].needs_parent).collect();
    roots.sort_by_key(|&root| {
        let info = &sessions[root].info;
        // A subagent that has lost its parent comes last, because it is not what the user would open.
        let is_orphan = info.parent.is_some();
        (is_orphan, Reverse(families.last_active(root)), &info.id)
    });

    let mut newest = Vec::new();
    let mut seen_by_project: HashMap<_, Seen> = HashMap::new();
    for root in roots {
        let Session { source, info, .. } = &sessions[root];
        // The project's folder is part of the key, because all folders outside git share one project id.
        let seen = seen_by_project.entry((source, &info.project_id, &info.project)).or_default();
        let is_empty = families.family(root).into_iter().all(|member| sessions[member].is_empty);
        seen.sessions += 1;
        if !is_empty {
            seen.conversations += 1;
        }
        let rank = if is_empty { seen.sessions } else { seen.conversations };
        if rank <= count {
            newest.push(root);
        }
    }
    newest
}

/// How many of a project's sessions have been seen so far, from the newest on.
#[derive(Default)]
struct Seen {
    sessions: usize,
    /// The sessions that are not empty.
    conversations: usize,
}
