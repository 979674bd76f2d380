//! Why each session, snapshot store and log that a plan does not take stays.

use std::collections::HashSet;

use super::sessions::Decisions;
use super::{Facts, Plan, logs};
use crate::model::text::clipped;
use crate::model::units::Millis;
use crate::model::{Change, LogKind, Policy, StoreUse, Survey};

/// One sentence for each.
pub fn reasons_to_stay(survey: &Survey, policy: &Policy, plan: &Plan, now: Millis) -> Vec<String> {
    let (decisions, mut reasons) = (Decisions::by_name_and_age(Facts::new(survey, policy, now)), Vec::new());
    let contents = plan.actions.iter().filter_map(|action| action.content());
    let deletions = contents.filter(|content| content.change == Change::DeleteSession);
    let deleted: HashSet<&String> = deletions.flat_map(|content| content.family()).map(|session| &session.id).collect();
    if !policy.removes_content() {
        reasons.push(format!("every session of {} stays: no content rule is given", survey.agent.title));
    }
    for (at, session) in survey.sessions.iter().enumerate().filter(|(_, one)| !deleted.contains(&one.info.id)) {
        let why = decisions.obstacle(at).unwrap_or("no rule reaches it");
        reasons.push(format!("{} ({}) stays: {why}", session.info.id, clipped(&session.info.title, 40)));
    }
    let stores = survey.stores.iter().map(|store| {
        let why = match &store.needed_by {
            StoreUse::Nothing => store.folder.doubt.unwrap_or(&"it has no session here, but was written recently"),
            StoreUse::Sessions => &"sessions need it for Undo",
            StoreUse::Held(why) => return (&store.folder.place, why.to_string()),
            StoreUse::CannotTell => &"it is not known whether a session needs it",
        };
        (&store.folder.place, why.to_string())
    });
    let logs = survey.logs.iter().map(|log| match log.kind {
        _ if logs::is_spared(decisions.facts, log) => (&log.item.place, "it was written in the last day"),
        LogKind::Active { .. } => (&log.item.place, "it may be open, and is within the limits"),
        LogKind::Closed | LogKind::Compressed | LogKind::Whole => (&log.item.place, "it is within the limits"),
    });
    let taken: HashSet<_> = plan.actions.iter().map(|action| action.step.path()).collect();
    let staying = stores
        .chain(logs.map(|(place, why)| (place, why.to_string())))
        .filter(|(place, _)| !taken.contains(&place.path()));
    reasons.extend(staying.map(|(place, why)| format!("{place} stays: {why}")));
    reasons
}
