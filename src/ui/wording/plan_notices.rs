//! The words for the notes and warnings that come with a plan.

use super::{phrase, text};
use crate::model::units::{DAY, Size, day};
use crate::model::{Fact, Text};
use crate::plan::facts::{Cap, PlanNotice, SessionName};

impl Fact for PlanNotice {
    fn text(&self) -> Text {
        match self {
            Self::ClockAheadOfActivity { last_activity } => {
                text!("plan-notices-clock-ahead-of-activity", date = day(*last_activity))
            }
            Self::ClockAheadOfSessions { until } => text!("plan-notices-clock-ahead-of-sessions", date = day(*until)),
            Self::ClockAheadOfVolumes { until } => text!("plan-notices-clock-ahead-of-volumes", date = day(*until)),
            Self::SessionsInFuture => text!("plan-notices-sessions-in-future"),

            Self::KeptIdUnknown { id } => text!("plan-notices-kept-id-unknown", id),
            Self::KeptTitleUnknown { pattern } => text!("plan-notices-kept-title-unknown", pattern),
            Self::KeptNamesUnknown { names } => text!("plan-notices-kept-names-unknown", names = names.join(", ")),
            Self::AttachmentsReplaced { sessions } => text!("plan-notices-attachments-replaced", sessions),
            Self::ShareKeysLost { agent, sessions, is_archived } => {
                let names = sessions.iter().map(SessionName::to_string).collect::<Vec<_>>().join(", ");
                text!("plan-notices-share-keys-lost", count = sessions.len(), names, agent, is_archived)
            }

            Self::BudgetUnreachable { unowned, budget } => text!("plan-notices-budget-unreachable", unowned, budget),
            Self::BudgetMissed { remaining, budget, recent_sessions, is_trimming } => {
                text!("plan-notices-budget-missed", recent_sessions, remaining, budget, is_trimming)
            }
            Self::RestoredComeOnTop { count, remaining, budget } => {
                text!("plan-notices-restored-come-on-top", count, remaining, budget)
            }
            Self::CapExceeded { cap, files, size } => cap_exceeded(cap, *files, *size),

            Self::NoEventsToBlock { database } => text!("plan-notices-no-events-to-block", database),
            Self::SyncPreventsBlock { database } => text!("plan-notices-sync-prevents-block", database),
            Self::UndoLeftArmed { database } => text!("plan-notices-undo-left-armed", database),
            Self::NoLiveWorkOnMount { database, mount, agent } => {
                text!("plan-notices-no-live-work-on-mount", database, mount, agent)
            }

            Self::RecentStoresKept { stores, within } => {
                text!("plan-notices-recent-stores-kept", stores, days = (within.0 / DAY).unsigned_abs())
            }
            Self::StoresOverLimit { total, limit } => text!("plan-notices-stores-over-limit", total, limit),
            Self::VolumesOfOtherHome { volumes } => text!("plan-notices-volumes-of-other-home", volumes),
            Self::VolumeUnreadable(cause) => text!("plan-notices-volume-unreadable", cause).hint_of(cause),
        }
    }
}

fn cap_exceeded(cap: &Cap, files: usize, size: Size) -> Text {
    let exceeded = match cap {
        Cap::OutputSize { limit, agent, what } => phrase!("plan-notices-output-size-exceeded", limit, agent, what),
        Cap::LogSize { limit, agent } => phrase!("plan-notices-log-size-exceeded", limit, agent),
        Cap::LogCount { limit, agent } => phrase!("plan-notices-log-count-exceeded", limit, agent),
        Cap::ArchiveSize { limit } => phrase!("plan-notices-archive-size-exceeded", limit),
    };
    text!("plan-notices-cap-exceeded", exceeded, files, size)
}
