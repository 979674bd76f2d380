//! The words for pruning and blocking OpenCode's events.

use std::collections::BTreeSet;

use super::{phrase, text};
use crate::agents::opencode::events::facts::EventsFact;
use crate::model::text::one_line;
use crate::model::{Fact, Phrase, Text};

/// A message names no more sessions than this, since `doctor` lists them all.
const MOST_SESSIONS_NAMED: usize = 5;

impl Fact for EventsFact {
    fn text(&self) -> Text {
        match self {
            Self::HeldBack { database, sessions } => {
                text!("opencode-events-held-back", count = sessions.len(), database, ids = first_ids(sessions))
            }
            Self::HarmedSinceSurvey { sessions } => {
                text!("opencode-events-harmed-since-survey", sessions = first_ids(sessions))
            }
            Self::LogHasChangedShape => text!("opencode-events-log-has-changed-shape"),
            Self::SyncIsInUse => text!("opencode-events-sync-is-in-use"),
        }
    }
}

fn first_ids(sessions: &BTreeSet<String>) -> Phrase {
    let ids: Vec<_> = sessions.iter().take(MOST_SESSIONS_NAMED).map(|id| one_line(id)).collect();
    let more = sessions.len() - ids.len();
    let ids = ids.join(", ");
    if more == 0 { ids.into() } else { phrase!("opencode-events-and-more", ids, more) }
}
