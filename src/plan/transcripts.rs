//! Plans the work for an agent that keeps each session in files of its own, which are called transcripts.
//!
//! The content rules come first, then the compression of cold transcripts, and then the databases beside them.

use std::collections::{HashMap, HashSet};

use super::facts::{DatabaseReason, FileReason};
use super::sessions::Decisions;
use super::{Context, Plan};
use crate::model::{
    Action, Area, Change, ColdTranscript, Database, Reason, Rebuild, SideDatabase, Step, Transcripts, Wait, Work,
};

pub(super) fn clean(context: Context, decisions: Option<&Decisions>, plan: &mut Plan) {
    let Some(transcripts) = &context.survey.transcripts else { return };
    let mut content_actions = match decisions {
        Some(decisions) => decisions.actions(&transcripts.folder),
        None => Vec::new(),
    };
    for action in &mut content_actions {
        action.category = transcripts.category;
    }
    let removes_content = content_actions.iter().any(Action::is_planned);
    let compressions = compressions(context, transcripts, &content_actions);
    plan.actions.extend(content_actions);
    plan.actions.extend(compressions);

    for side_database in &transcripts.side_databases {
        if let Some(action) = shrink(context, side_database, removes_content) {
            plan.actions.push(action);
        }
    }
}

/// The actions that compress cold transcripts. Each counts only what `content_actions` leave of its transcript.
fn compressions(context: Context, transcripts: &Transcripts, content_actions: &[Action]) -> Vec<Action> {
    if !context.rules.covers(Area::Database) || context.choice.spares_transcripts {
        return Vec::new();
    }
    let mut deleted_ids = HashSet::new();
    let mut trimmed_bytes_by_id = HashMap::new();
    for action in content_actions.iter().filter(|action| action.is_planned()) {
        let Some(content) = action.content() else { continue };
        if content.change == Change::DeleteSession {
            deleted_ids.extend(content.family().map(|session| &session.id));
        } else {
            trimmed_bytes_by_id.insert(&content.session.id, action.bytes);
        }
    }

    let mut actions = Vec::new();
    for cold in &transcripts.cold {
        if !deleted_ids.contains(&cold.session) {
            let trimmed_bytes = trimmed_bytes_by_id.get(&cold.session).copied().unwrap_or(0);
            actions.push(compression(context, transcripts.category, cold, trimmed_bytes));
        }
    }
    actions
}

fn compression(context: Context, category: &'static str, cold: &ColdTranscript, trimmed_bytes: u64) -> Action {
    let remaining_bytes = cold.bytes.saturating_sub(trimmed_bytes);
    let saved_bytes = (remaining_bytes as f64 * cold.saving) as u64;
    let step = Step::CompressTranscript(cold.place.clone());
    let reason = FileReason::ColdTranscript { quiet_for: context.time_since(cold.modified) };
    let action = context.action(category, step, saved_bytes, reason);
    let wait = if cold.is_in_use { Some(Wait::TranscriptOpen { agent: context.agent_title() }) } else { None };
    action.deferred_if(wait)
}

/// The action that gives a side database's free pages back, if it has enough of them or is about to lose rows.
fn shrink(context: Context, side: &SideDatabase, removes_content: bool) -> Option<Action> {
    if !context.rules.covers(side.area) {
        return None;
    }
    let database = &side.database;
    let gain = database.pages.free_bytes() + database.wal_bytes;
    let is_worth_it = Rebuild::is_worth_it(gain, database.pages.total_bytes());
    let loses_rows = side.indexes_sessions && removes_content && !database.is_in_use;
    if !is_worth_it && !loses_rows {
        return None;
    }
    let rebuild = if database.pages.is_incremental { Rebuild::No } else { Rebuild::Yes };
    let step = Step::Database(database.path.clone(), Work::Shrink { rebuild });
    let action = context.action(side.category, step, gain, DatabaseReason::FreePages);
    Some(action.deferred_if(reason_to_wait(context, database, rebuild)))
}

/// Why a side database cannot be shrunk now, if it cannot.
fn reason_to_wait(context: Context, database: &Database, rebuild: Rebuild) -> Option<Reason> {
    let agent = context.agent_title();
    if let Some(unseen) = &database.unseen_agent {
        return Some(unseen.explained(agent));
    }
    let is_live = context.mode.live;
    let has_to_wait = if database.untrusted_mount.is_some() {
        // The agent may start during a live pass, and no lock would keep it out.
        database.is_in_use || is_live
    } else {
        // Only a live pass works beside the agent, and even that does not rebuild.
        database.is_in_use && (rebuild == Rebuild::Yes || !is_live)
    };
    if has_to_wait { Some(Wait::SideDatabaseInUse { agent }.into()) } else { None }
}
