//! What is about to happen, for the user to confirm.

use std::collections::{HashMap, HashSet};

use super::Sheet;
use crate::model::text::{counted, last_name};
use crate::model::units::{self, Size};
use crate::model::{Action, Change, Step, Work};
use crate::sys::Home;
use crate::ui::pick::app::App;
use crate::ui::pick::chores::room_made;
use crate::ui::pick::view::style::{DANGER, FAINT, GOOD, PLAIN, STRONG, TRIM};

pub fn cleaning(app: &App) -> Sheet {
    let proposal = &app.proposal;
    let mut sheet = Sheet::new(match proposal.planned().next() {
        Some(_) => format!("Clean, and free about {}?", Size(proposal.bytes())),
        None => "All of it has to wait".into(),
    });
    recovery(&mut sheet, app);
    shared_sessions(&mut sheet, app);
    sessions(&mut sheet, app, Change::DeleteSession);
    sessions(&mut sheet, app, Change::TrimSession);
    let is_marked = |action: &Action| {
        action.content().is_some_and(|content| matches!(content.change, Change::DeleteSession | Change::TrimSession))
    };
    let (parts, others): (Vec<_>, Vec<_>) =
        proposal.planned().filter(|action| !is_marked(action)).partition(|action| is_content(action));
    for (heading, actions) in [("Other conversation data", parts), ("Other data, not archived", others)] {
        if !actions.is_empty() {
            sheet.heading(heading, GOOD, actions.iter().copied().map(room_made).sum());
        }
        for alike in actions.chunk_by(|a, b| a.reason == b.reason) {
            alike.iter().for_each(|action| sheet.item(&described(action, &app.home), "", room_made(action)));
            sheet.text(4, alike[0].reason.to_string(), FAINT);
        }
    }
    left_undone(
        &mut sheet,
        "Has to wait",
        proposal.plan.actions.iter().filter(|action| !action.is_planned()),
        &app.home,
    );
    sheet.notices(&proposal.plan.notices);
    sheet.add_overview();
    sheet
}

/// Whether it is archived first.
fn is_content(action: &Action) -> bool {
    matches!(action.step, Step::Content(_) | Step::RemoveMedia { .. })
}

fn recovery(sheet: &mut Sheet, app: &App) {
    let has_content = app.proposal.planned().any(is_content);
    let expiring = app.proposal.planned().filter(|action| matches!(action.step, Step::ExpireArchive(_))).count();
    if expiring > 0 {
        let text =
            format!("The conversations in {} go for good, and cannot be restored.", counted(expiring, "archive file"));
        sheet.text(0, text, DANGER.patch(STRONG));
    }
    match (has_content, app.flags.rules.recovery.no_archive) {
        (false, _) if expiring > 0 => {}
        (false, _) => sheet.text(0, "No conversation is removed.", PLAIN),
        (_, true) => sheet.text(0, "With --no-archive, what goes cannot be brought back.", DANGER.patch(STRONG)),
        (_, false) => {
            let text = "Conversations are archived first. To bring one back, use the Archive tab or `opencode-janitor restore SESSION`.";
            sheet.text(0, text, PLAIN);
        }
    }
    let waiting = app.proposal.plan.actions.len() - app.proposal.planned().count();
    if let Some(agents) = app.inventory.running() {
        let waits = if waiting > 0 { format!(", and {} must wait", counted(waiting, "item")) } else { String::new() };
        sheet.text(0, format!("{agents} is running, so the work is done in short steps{waits}."), STRONG);
    }
    if app.proposal.planned().any(|action| matches!(action.step, Step::DisableSnapshots(_))) {
        sheet.text(0, "With snapshots off, Undo takes back messages but no longer file changes.", PLAIN);
    }
}

/// The notice that names them comes last, where a long list would hide it.
fn shared_sessions(sheet: &mut Sheet, app: &App) {
    let shared = app.sessions.sessions.iter().filter(|session| session.is_shared);
    let shared: HashSet<&String> = shared.map(|session| &session.info.id).collect();
    let deletions = app.proposal.changes(Change::DeleteSession).filter_map(Action::content);
    let count = deletions.flat_map(|content| content.family()).filter(|session| shared.contains(&session.id)).count();
    if count > 0 {
        let sessions = counted(count, "shared session");
        sheet.text(0, format!("{sessions} will stay public, and lose the key for unsharing."), DANGER.patch(STRONG));
    }
}

/// The protected ones first, so that none is confirmed unseen; then the largest.
fn sessions(sheet: &mut Sheet, app: &App, change: Change) {
    let protected: HashMap<&str, &str> = (app.sessions.sessions.iter().zip(&app.protections))
        .filter_map(|(session, protection)| Some((session, protection.as_ref()?)))
        .filter(|(_, protection)| change == Change::DeleteSession || protection.is_untouchable)
        .map(|(session, protection)| (session.info.id.as_str(), protection.why.as_str()))
        .collect();
    let mut listed: Vec<_> =
        app.proposal.changes(change).filter_map(|action| Some((action.content()?, action.bytes))).collect();
    if listed.is_empty() {
        return;
    }
    listed.sort_by_key(|(content, bytes)| std::cmp::Reverse((protected.contains_key(&*content.session.id), *bytes)));
    let count = counted(listed.len(), "session");
    let (heading, style) = match (change, listed.iter().map(|(content, _)| content.descendants.len()).sum::<usize>()) {
        (Change::TrimSession, _) => (format!("Trim {count} of the history that resume no longer reads"), TRIM),
        (_, 0) => (format!("Delete {count}"), DANGER),
        (_, subagents) => (format!("Delete {count}, with {}", counted(subagents, "subagent")), DANGER),
    };
    sheet.heading(heading, style, listed.iter().map(|(_, bytes)| bytes).sum());
    for (content, bytes) in listed {
        let session = &content.session;
        let note = format!("{} {}", units::day(session.last_active), last_name(&session.project));
        sheet.item(&session.title, note, bytes);
        if let Some(why) = protected.get(&*session.id) {
            sheet.text(4, format!("◆ although protected: {why}"), DANGER);
        }
        content.descendants.iter().rev().for_each(|subagent| sheet.item(&format!("  └ {}", subagent.title), "", 0));
    }
}

/// Actions that are not carried out, under each reason once.
pub(super) fn left_undone<'a>(
    sheet: &mut Sheet,
    heading: &str,
    actions: impl Iterator<Item = &'a Action>,
    home: &Home,
) {
    let mut actions: Vec<&Action> = actions.collect();
    actions.sort_by_key(|action| action.outcome.detail());
    for group in actions.chunk_by(|a, b| a.outcome.detail() == b.outcome.detail()) {
        sheet.heading(format!("{heading}: {}", counted(group.len(), "item")), PLAIN, 0);
        sheet.text(2, format!("Why: {}.", group[0].outcome.detail().unwrap_or_default()), FAINT);
        group.iter().for_each(|action| sheet.item(&described(action, home), "", room_made(action)));
    }
}

/// "Compress opencode/log/a.log".
pub fn described(action: &Action, home: &Home) -> String {
    let verb = match &action.step {
        Step::Remove { leftovers, .. } if leftovers.len() > 1 => "Remove files in",
        Step::RemoveBacklog(_) => "Remove files in",
        Step::CompressLog(_) | Step::CompressTranscript(_) => "Compress",
        Step::RotateLog { .. } => "Rotate",
        Step::DisableSnapshots(_) => "Turn snapshots off in",
        Step::EnableSnapshots(_) => "Turn snapshots on in",
        Step::Database(_, Work::BlockEvents { .. }) => "Block redundant events in",
        Step::Database(_, Work::UnblockEvents) => "Store all events again in",
        Step::Database(_, Work::Skip) => "Clean",
        Step::Database(_, Work::Backup) => "Back up",
        Step::Database(_, Work::PruneEvents { .. }) => "Prune the event log of",
        Step::Database(_, Work::DisarmUndo(_)) => "Make Undo harmless in",
        Step::Database(_, Work::RearmUndo { .. }) => "Give Undo back in",
        Step::Database(_, Work::Shrink { .. } | Work::Checkpoint) => "Shrink",
        Step::Content(content) => match content.change {
            Change::DeleteSession => "Delete",
            Change::TrimSession => "Trim",
            Change::DropImported => "The old copy of",
            Change::StripDiffs => "The large patches of",
            Change::StripAttachments => "The large attachments of",
            Change::Relocate => "Relocate",
            Change::RemoveOrphanEvents => "The events of",
            Change::DisarmUndo => "The Undo lists of",
            Change::RemoveMedia => "Remove",
        },
        Step::Remove { .. }
        | Step::RemoveMedia { .. }
        | Step::ExpireArchive(_)
        | Step::RemoveStore(_)
        | Step::ExpireStore(_)
        | Step::PurgeStore(_) => "Remove",
    };
    let target = match (action.content(), &action.step) {
        (Some(content), _) if content.session.title.is_empty() => content.session.id.clone(),
        (Some(content), _) => format!("“{}”", content.session.title),
        (None, Step::Database(path, _)) => last_name(&path.to_string_lossy()).into(),
        (None, step) => {
            let path = home.shown(&step.path());
            path.strip_prefix(".local/share/").unwrap_or(&path).into()
        }
    };
    format!("{verb} {target}")
}

pub fn restoring(app: &App) -> Sheet {
    let tree = &app.archive;
    let is_deleted = |at: &usize| {
        let removed = app.inventory.removed.get(&tree.sessions[*at].info.id);
        removed.is_some_and(|removed| removed.changes.contains(&Change::DeleteSession))
    };
    // Deleted subagents come back with their parent, and a deleted parent with its subagent.
    let mut coming = HashSet::new();
    for at in (0..tree.sessions.len()).filter(|&at| app.own_mark(at).is_some()) {
        coming.insert(at);
        coming.extend(tree.families.family(at).into_iter().filter(is_deleted));
        coming.extend(tree.ancestors(at).take_while(is_deleted));
    }
    let mut sheet = Sheet::new(format!("Restore {}?", counted(coming.len(), "session")));
    sheet.text(0, "All that the archive has of them is put back, and no rule takes them for 30 days.", PLAIN);
    sheet.heading("Restore", GOOD, coming.iter().map(|&at| tree.sessions[at].size.bytes).fold(0, u64::saturating_add));
    for &at in tree.families.top_down().iter().filter(|at| coming.contains(at)) {
        let (info, is_below) =
            (&tree.sessions[at].info, tree.families.parent(at).is_some_and(|up| coming.contains(&up)));
        let name = format!("{}{}", if is_below { "  └ " } else { "" }, info.title);
        sheet.item(&name, last_name(&info.project), tree.sessions[at].size.bytes);
    }
    sheet
}
