//! The work in a folder of transcripts, in order: content, compression, and the databases beside them.

use std::collections::{HashMap, HashSet};

use super::sessions::Decisions;
use super::{Facts, Plan};
use crate::model::units::since;
use crate::model::{Action, Area, Change, Rebuild, SideDatabase, Step, Transcripts, Wait, Work};

pub(super) fn all(facts: Facts, decisions: Option<&Decisions>, plan: &mut Plan) {
    let Some(transcripts) = &facts.survey.transcripts else { return };
    let mut content = decisions.map(|decisions| decisions.actions(&transcripts.folder)).unwrap_or_default();
    content.iter_mut().for_each(|action| action.category = transcripts.category);
    let removes_content = content.iter().any(Action::is_planned);
    let compressions = compressions(facts, transcripts, &content);
    plan.actions.extend(content.into_iter().chain(compressions));
    plan.actions.extend(transcripts.side_databases.iter().filter_map(|side| shrink(facts, side, removes_content)));
}

/// Each counts only what the content rules leave of its transcript.
fn compressions(facts: Facts, transcripts: &Transcripts, content: &[Action]) -> Vec<Action> {
    let (mut deleted, mut trimmed) = (HashSet::new(), HashMap::new());
    for action in content.iter().filter(|action| action.is_planned()) {
        match action.content() {
            Some(content) if content.change == Change::DeleteSession => {
                deleted.extend(content.family().map(|session| &session.id));
            }
            content => trimmed.extend(content.map(|content| (&content.session.id, action.bytes))),
        }
    }
    let staying = transcripts.cold.iter().filter(|cold| !deleted.contains(&cold.session));
    staying
        .filter(|_| facts.rules.covers(Area::Database) && !facts.choice.spares_transcripts)
        .map(|cold| {
            let left = cold.bytes.saturating_sub(trimmed.get(&cold.session).copied().unwrap_or(0));
            let (step, bytes) = (Step::CompressTranscript(cold.place.clone()), (left as f64 * cold.saving) as u64);
            facts
                .action(transcripts.category, step, bytes, format!("quiet for {}", since(cold.modified, facts.now)))
                .deferred_if(cold.is_in_use.then_some(Wait::TranscriptOpen { agent: facts.survey.agent.title }))
        })
        .collect()
}

fn shrink(facts: Facts, side: &SideDatabase, removes_content: bool) -> Option<Action> {
    let (database, live) = (&side.database, facts.mode.live);
    let gain = database.pages.free_bytes() + database.wal_bytes;
    let is_due = Rebuild::is_worth_it(gain, database.pages.total_bytes());
    let loses_rows = side.indexes_sessions && removes_content && !database.is_in_use;
    if !facts.rules.covers(side.area) || !(is_due || loses_rows) {
        return None;
    }
    let by_rebuild = !database.pages.is_incremental;
    let has_to_wait = match database.untrusted_mount {
        Some(_) => database.is_in_use || live,
        None => database.is_in_use && (by_rebuild || !live),
    };
    let rebuild = if by_rebuild { Rebuild::Yes } else { Rebuild::No };
    let step = Step::Database(database.path.clone(), Work::Shrink { rebuild });
    let action = facts.action(side.category, step, gain, "give free pages back to the disk");
    if let Some(unseen) = &database.unseen_agent {
        return Some(action.deferred_if(Some(unseen.explained(facts.survey.agent.title))));
    }
    Some(action.deferred_if(has_to_wait.then_some(Wait::SideDatabaseInUse { agent: facts.survey.agent.title })))
}
