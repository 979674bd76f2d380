//! Explains why each session, snapshot store and log that a plan does not take stays.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::PathBuf;

use super::facts::{KeptSession, KeptSessions, SessionName, StayReason, Staying};
use super::sessions::{Decisions, Obstacle};
use super::{Context, Plan, logs};
use crate::model::units::{Millis, Size};
use crate::model::{Change, Database, Log, LogKind, Policy, Reason, SnapshotStore, StoreUse, Survey};

const SESSIONS_NAMED: usize = 5;

/// One reason for each thing that stays: first the sessions, then the stores, and then the logs.
pub fn reasons_to_stay(survey: &Survey, policy: &Policy, plan: &Plan, now: Millis) -> Vec<Reason> {
    let context = Context::new(survey, policy, now);
    let mut reasons = Vec::new();
    if !policy.removes_content() {
        reasons.push(Staying::AllSessions { agent: context.agent_title() }.into());
    }

    let decisions = Decisions::by_name_and_age(context);
    let deleted_ids = deleted_session_ids(plan);
    for (index, session) in survey.sessions.iter().enumerate() {
        if !deleted_ids.contains(&session.info.id) {
            let why = why_session_stays(&decisions, index);
            reasons.push(Staying::Session { session: SessionName::of(&session.info), why }.into());
        }
    }

    let changed_paths: HashSet<PathBuf> = plan.actions.iter().map(|action| action.step.path()).collect();
    for store in &survey.stores {
        let place = &store.folder.place;
        if !changed_paths.contains(&place.path()) {
            reasons.push(Staying::File { place: place.clone(), why: why_store_stays(store) }.into());
        }
    }
    for log in &survey.logs {
        let place = &log.item.place;
        if !changed_paths.contains(&place.path()) {
            let why = why_log_stays(context, log).into();
            reasons.push(Staying::File { place: place.clone(), why }.into());
        }
    }
    reasons
}

/// The sessions that the decisions leave in the database, with the largest of them by name. `None` if there are none.
pub(super) fn kept_sessions(decisions: &Decisions, database: &Database) -> Option<KeptSessions> {
    let families = &decisions.families;
    let mut kept = Vec::new();
    for root in decisions.sessions_in(&database.path).into_iter().filter(|&index| families.parent(index).is_none()) {
        let bytes: u64 = families.family(root).into_iter().map(|member| decisions.remainder(member).bytes).sum();
        if bytes > 0 {
            kept.push((Reverse(bytes), root));
        }
    }
    kept.sort_unstable();

    let mut largest = Vec::new();
    for &(Reverse(bytes), root) in kept.iter().take(SESSIONS_NAMED) {
        let protection = decisions.obstacle(root).is_some().then(|| why_session_stays(decisions, root));
        let session = SessionName::of(&decisions.context.survey.sessions[root].info);
        largest.push(KeptSession { session, size: Size(bytes), protection });
    }
    (!kept.is_empty()).then_some(KeptSessions { count: kept.len(), largest })
}

fn deleted_session_ids(plan: &Plan) -> HashSet<&String> {
    let mut ids = HashSet::new();
    for action in &plan.actions {
        if let Some(content) = action.content()
            && content.change == Change::DeleteSession
        {
            ids.extend(content.family().map(|session| &session.id));
        }
    }
    ids
}

fn why_session_stays(decisions: &Decisions, index: usize) -> Reason {
    match decisions.obstacle(index) {
        Some(Obstacle::Doubt(doubt)) => StayReason::Doubt(doubt.clone()).into(),
        Some(Obstacle::ClockMayBeWrong) => StayReason::ClockMayBeWrong.into(),
        Some(Obstacle::Protected(protection)) => protection.why.clone(),
        None => StayReason::NoRuleApplies.into(),
    }
}

fn why_store_stays(store: &SnapshotStore) -> Reason {
    match &store.needed_by {
        StoreUse::Nothing => match store.folder.doubt {
            Some(doubt) => doubt.into(),
            None => StayReason::StoreWrittenRecently.into(),
        },
        StoreUse::Sessions => StayReason::StoreNeededForUndo.into(),
        StoreUse::Held(why) => why.clone(),
        StoreUse::CannotTell => StayReason::StoreUseUnknown.into(),
    }
}

fn why_log_stays(context: Context, log: &Log) -> StayReason {
    if logs::is_spared(context, log) {
        return StayReason::LogOfLastDay;
    }
    match log.kind {
        LogKind::Active { .. } => StayReason::ActiveLogWithinLimits,
        LogKind::Closed | LogKind::Compressed | LogKind::Whole => StayReason::LogWithinLimits,
    }
}
