//! The sheets that list what a cleaning or a restore would do, for the user to confirm.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::Sheet;
use crate::model::text::last_name;
use crate::model::units::{self, Size};
use crate::model::{Action, Change, Step, Work};
use crate::plan::Protection;
use crate::sys::Home;
use crate::ui::pick::app::App;
use crate::ui::pick::chores::room_made;
use crate::ui::pick::view::style::{DANGER, FAINT, GOOD, PLAIN, STRONG, TRIM};
use crate::ui::wording::{listed, tr};

/// The sheet for the current proposal. Its warnings come first, where a long list cannot hide them.
pub fn cleaning(app: &App) -> Sheet {
    let proposal = &app.proposal;
    let title = if proposal.planned().next().is_some() {
        tr!("pick-review-title", size = Size(proposal.bytes()))
    } else {
        tr!("pick-review-all-waits")
    };
    let mut sheet = Sheet::new(title);
    add_what_can_be_restored(&mut sheet, app);
    add_side_effects(&mut sheet, app);
    add_shared_sessions_warning(&mut sheet, app);
    add_sessions(&mut sheet, app, Change::DeleteSession);
    add_sessions(&mut sheet, app, Change::TrimSession);

    let chores = proposal.planned().filter(|action| !deletes_or_trims_session(action));
    let (archived, not_archived): (Vec<_>, Vec<_>) = chores.partition(|action| removes_content(action));
    add_actions(&mut sheet, tr!("pick-review-other-conversation-data"), &archived, &app.home);
    add_actions(&mut sheet, tr!("pick-review-other-data"), &not_archived, &app.home);

    let waiting = proposal.plan.actions.iter().filter(|action| !action.is_planned());
    left_undone(&mut sheet, |count| tr!("pick-review-has-to-wait", count), waiting, &app.home);
    sheet.notices(&proposal.plan.notices);
    sheet.add_overview();
    sheet
}

fn deletes_or_trims_session(action: &Action) -> bool {
    action.content().is_some_and(|content| matches!(content.change, Change::DeleteSession | Change::TrimSession))
}

/// Whether the action removes conversation data, which is archived first.
fn removes_content(action: &Action) -> bool {
    matches!(action.step, Step::Content(_) | Step::RemoveMedia { .. })
}

fn add_what_can_be_restored(sheet: &mut Sheet, app: &App) {
    let expiring = app.proposal.planned().filter(|action| matches!(action.step, Step::ExpireArchive(_))).count();
    if expiring > 0 {
        sheet.text(0, tr!("pick-review-archives-expire", expiring), DANGER.patch(STRONG));
    }
    let has_content = app.proposal.planned().any(removes_content);
    if has_content && app.flags.rules.recovery.no_archive {
        sheet.text(0, tr!("pick-review-no-archive"), DANGER.patch(STRONG));
    } else if has_content {
        let text = tr!("pick-review-archived-first");
        sheet.text(0, text, PLAIN);
    } else if expiring == 0 {
        sheet.text(0, tr!("pick-review-no-conversation"), PLAIN);
    }
}

/// Says what a running agent means for the work, and what turning snapshots off means for Undo.
fn add_side_effects(sheet: &mut Sheet, app: &App) {
    let agents = app.inventory.running();
    if !agents.is_empty() {
        let waiting = app.proposal.plan.actions.len() - app.proposal.planned().count();
        sheet.text(
            0,
            tr!("pick-review-in-short-steps", count = agents.len(), agents = listed(agents.iter().copied()), waiting),
            STRONG,
        );
    }
    if app.proposal.planned().any(|action| matches!(action.step, Step::DisableSnapshots(_))) {
        sheet.text(0, tr!("pick-review-snapshots-off"), PLAIN);
    }
}

/// Counts the shared sessions that would be deleted. The notice that names them comes last, where it may be missed.
fn add_shared_sessions_warning(sheet: &mut Sheet, app: &App) {
    let shared = app.sessions.sessions.iter().filter(|session| session.is_shared);
    let shared_ids: HashSet<&String> = shared.map(|session| &session.info.id).collect();
    let deletions = app.proposal.changes(Change::DeleteSession).filter_map(Action::content);
    let deleted = deletions.flat_map(|content| content.family());
    let count = deleted.filter(|session| shared_ids.contains(&session.id)).count();
    if count > 0 {
        sheet.text(0, tr!("pick-review-shared-sessions", count), DANGER.patch(STRONG));
    }
}

/// Lists the sessions that would be deleted, or those that would be trimmed.
/// The protected ones come first, so that none is confirmed unseen. Otherwise the largest come first.
fn add_sessions(sheet: &mut Sheet, app: &App, change: Change) {
    let mut changes = Vec::new();
    for action in app.proposal.changes(change) {
        if let Some(content) = action.content() {
            changes.push((content, action.bytes));
        }
    }
    if changes.is_empty() {
        return;
    }
    let protections = protections_against(app, change);
    changes.sort_by_key(|(content, bytes)| Reverse((protections.contains_key(&*content.session.id), *bytes)));

    let count = changes.len();
    let total_bytes = changes.iter().map(|(_, bytes)| bytes).sum();
    let subagents: usize = changes.iter().map(|(content, _)| content.descendants.len()).sum();
    if change == Change::TrimSession {
        sheet.heading(tr!("pick-review-trim-sessions", count), TRIM, total_bytes);
    } else {
        sheet.heading(tr!("pick-review-delete-sessions", count, subagents), DANGER, total_bytes);
    }
    for (content, bytes) in changes {
        let session = &content.session;
        let note = format!("{} {}", units::day(session.last_active), last_name(&session.project));
        sheet.item(&session.title, note, bytes);
        if let Some(protection) = protections.get(&*session.id) {
            sheet.text(4, tr!("pick-review-although-protected", why = protection.why), DANGER);
        }
        for subagent in content.descendants.iter().rev() {
            sheet.item(&format!("  └ {}", subagent.title), "", 0);
        }
    }
}

/// The protections that would keep a rule from making this change, by session id.
fn protections_against(app: &App, change: Change) -> HashMap<&str, &Protection> {
    let mut protections = HashMap::new();
    for (session, protection) in app.sessions.sessions.iter().zip(&app.protections) {
        if let Some(protection) = protection
            && (change == Change::DeleteSession || protection.is_untouchable)
        {
            protections.insert(session.info.id.as_str(), protection);
        }
    }
    protections
}

/// Lists actions under a heading. A reason is given once, after all consecutive actions that share it.
fn add_actions(sheet: &mut Sheet, heading: String, actions: &[&Action], home: &Home) {
    if actions.is_empty() {
        return;
    }
    sheet.heading(heading, GOOD, actions.iter().copied().map(room_made).sum());
    for group in actions.chunk_by(|left, right| left.reason == right.reason) {
        for action in group {
            sheet.item(&described(action, home), "", room_made(action));
        }
        sheet.text(4, group[0].reason.text().message.local(), FAINT);
    }
}

/// Lists actions that are not carried out, with one heading for each reason. `heading` words it from their number.
pub(super) fn left_undone<'a>(
    sheet: &mut Sheet,
    heading: impl Fn(usize) -> String,
    actions: impl Iterator<Item = &'a Action>,
    home: &Home,
) {
    let mut actions: Vec<&Action> = actions.collect();
    actions.sort_by_cached_key(|action| action.outcome.obstacle());
    for group in actions.chunk_by(|left, right| left.outcome.obstacle() == right.outcome.obstacle()) {
        sheet.heading(heading(group.len()), PLAIN, 0);
        sheet.text(2, tr!("pick-review-why", reason = group[0].outcome.obstacle().unwrap_or_default()), FAINT);
        for action in group {
            sheet.item(&described(action, home), "", room_made(action));
        }
    }
}

/// An action in a few words, such as "Compress opencode/log/a.log".
pub fn described(action: &Action, home: &Home) -> String {
    let target = target(action, home);
    match &action.step {
        Step::Remove { leftovers, .. } if leftovers.len() > 1 => tr!("pick-review-action-remove-files", target),
        Step::RemoveBacklog(_) => tr!("pick-review-action-remove-files", target),
        Step::CompressLog(_) | Step::CompressTranscript(_) => tr!("pick-review-action-compress", target),
        Step::RotateLog { .. } => tr!("pick-review-action-rotate", target),
        Step::DisableSnapshots(_) => tr!("pick-review-action-turn-snapshots-off", target),
        Step::EnableSnapshots(_) => tr!("pick-review-action-turn-snapshots-on", target),
        Step::Database(_, Work::BlockEvents { .. }) => tr!("pick-review-action-block-redundant-events", target),
        Step::Database(_, Work::UnblockEvents) => tr!("pick-review-action-store-all-events-again", target),
        Step::Database(_, Work::Skip) => tr!("pick-review-action-clean", target),
        Step::Database(_, Work::Backup) => tr!("pick-review-action-back-up", target),
        Step::Database(_, Work::PruneEvents { .. }) => tr!("pick-review-action-prune-the-event-log", target),
        Step::Database(_, Work::DisarmUndo(_)) => tr!("pick-review-action-make-undo-harmless", target),
        Step::Database(_, Work::RearmUndo { .. }) => tr!("pick-review-action-give-undo-back", target),
        Step::Database(_, Work::Shrink { .. } | Work::Checkpoint) => tr!("pick-review-action-shrink", target),
        Step::Content(content) => match content.change {
            Change::DeleteSession => tr!("pick-review-action-delete", target),
            Change::TrimSession => tr!("pick-review-action-trim", target),
            Change::DropImported => tr!("pick-review-action-old-copy", target),
            Change::StripDiffs => tr!("pick-review-action-large-patches", target),
            Change::StripAttachments => tr!("pick-review-action-large-attachments", target),
            Change::Relocate => tr!("pick-review-action-relocate", target),
            Change::RemoveOrphanEvents => tr!("pick-review-action-events", target),
            Change::DisarmUndo => tr!("pick-review-action-undo-lists", target),
            Change::RemoveMedia => tr!("pick-review-action-remove", target),
        },
        Step::Remove { .. }
        | Step::RemoveMedia { .. }
        | Step::ExpireArchive(_)
        | Step::RemoveStore(_)
        | Step::ExpireStore(_)
        | Step::PurgeStore(_) => tr!("pick-review-action-remove", target),
    }
}

/// The session, database or file that an action works on.
fn target(action: &Action, home: &Home) -> String {
    if let Some(content) = action.content() {
        let session = &content.session;
        return if session.title.is_empty() { session.id.clone() } else { format!("“{}”", session.title) };
    }
    if let Step::Database(path, _) = &action.step {
        return last_name(&path.to_string_lossy()).into();
    }
    let path = home.shown(&action.step.path());
    path.strip_prefix(".local/share/").unwrap_or(&path).into()
}

/// The sheet that lists the sessions which a restore would bring back.
pub fn restoring(app: &App) -> Sheet {
    let tree = &app.archive;
    let restored = sessions_to_restore(app);
    let total_bytes = restored.iter().map(|&index| tree.sessions[index].size.bytes).fold(0, u64::saturating_add);

    let mut sheet = Sheet::new(tr!("pick-review-restore-title", count = restored.len()));
    sheet.text(0, tr!("pick-review-restore-effect"), PLAIN);
    sheet.heading(tr!("pick-review-restore"), GOOD, total_bytes);
    for &index in tree.families.top_down().iter().filter(|index| restored.contains(index)) {
        let session = &tree.sessions[index];
        let is_parent_listed = tree.families.parent(index).is_some_and(|parent| restored.contains(&parent));
        let indent = if is_parent_listed { "  └ " } else { "" };
        sheet.item(&format!("{indent}{}", session.info.title), last_name(&session.info.project), session.size.bytes);
    }
    sheet
}

/// The indexes of the marked sessions of the Archive tab, and of those that come back with them.
/// Deleted subagents come back with their parent, and a deleted parent comes back with its subagent.
fn sessions_to_restore(app: &App) -> HashSet<usize> {
    let tree = &app.archive;
    let was_deleted = |index: &usize| {
        let removed = app.inventory.removed.get(&tree.sessions[*index].info.id);
        removed.is_some_and(|removed| removed.changes.contains(&Change::DeleteSession))
    };
    let mut restored = HashSet::new();
    for index in 0..tree.sessions.len() {
        if app.own_mark(index).is_some() {
            restored.insert(index);
            restored.extend(tree.families.family(index).into_iter().filter(was_deleted));
            restored.extend(tree.ancestors(index).take_while(was_deleted));
        }
    }
    restored
}
