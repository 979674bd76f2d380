//! The words for pruning and blocking OpenCode's events.

use std::collections::BTreeSet;

use crate::agents::opencode::events::facts::EventsFact;
use crate::model::text::{counted, one_line};
use crate::model::{Fact, Text};

/// A message names no more sessions than this, since `doctor` lists them all.
const MOST_SESSIONS_NAMED: usize = 5;

impl Fact for EventsFact {
    fn text(&self) -> Text {
        match self {
            Self::HeldBack { database, sessions } => {
                let ids = first_ids(sessions);
                let sessions = counted(sessions.len(), "session");
                Text::new(format!(
                    "the events of {sessions} in {database} stay, because rows are missing or damaged and the events \
                     may be the only copy: {ids}"
                ))
                .hint("`doctor` says what is wrong; `doctor --repair` mends it, and the next pass prunes them")
            }
            Self::HarmedSinceSurvey { sessions } => {
                Text::new(format!("rows of {} have been lost or damaged since the survey", first_ids(sessions)))
            }
            Self::LogHasChangedShape => Text::new("its event log has changed shape"),
            Self::SyncIsInUse => Text::new("workspaces or sync are in use"),
        }
    }
}

fn first_ids(sessions: &BTreeSet<String>) -> String {
    let mut ids: Vec<_> = sessions.iter().take(MOST_SESSIONS_NAMED).map(|id| one_line(id).into_owned()).collect();
    if sessions.len() > MOST_SESSIONS_NAMED {
        ids.push(format!("and {} more", sessions.len() - MOST_SESSIONS_NAMED));
    }
    ids.join(", ")
}
