//! The words for why a plan takes something, and why it leaves something.

use std::fmt;

use super::{roughly, text};
use crate::model::text::clipped;
use crate::model::{Fact, Text};
use crate::plan::facts::{
    DatabaseReason, DeletionCause, FileReason, LogReason, ProtectionReason, SessionName, SessionReason, SkipReason,
    StayReason, Staying,
};

/// How many columns of a session's title are shown beside its id.
const TITLE_COLUMNS: usize = 40;

impl Fact for FileReason {
    fn text(&self) -> Text {
        match self {
            Self::Expired { what, age } => text!("plan-reasons-expired", what, age),
            Self::OverTotalSize { what, limit } => text!("plan-reasons-over-total-size", what, limit),
            Self::Several { count, reason } => text!("plan-reasons-several", count, reason),
            Self::VolumeTooOld { limit } => text!("plan-reasons-volume-too-old", limit),
            Self::UnfinishedCopy => text!("plan-reasons-unfinished-copy"),
            Self::ArchiveTooLarge { limit } => text!("plan-reasons-archive-too-large", limit),
            Self::ColdTranscript { quiet_for } => text!("plan-reasons-cold-transcript", time = roughly(*quiet_for)),
            Self::StoreWithoutSession => text!("plan-reasons-store-without-session"),
            Self::PurgeRequested => Text::new("--snapshots purge"),
            Self::ProjectQuiet { quiet_for } => text!("plan-reasons-project-quiet", time = roughly(*quiet_for)),
            Self::StoresTooLarge { quiet_for, limit } => {
                text!("plan-reasons-stores-too-large", time = roughly(*quiet_for), limit)
            }
            Self::StoreExpired { unwritten_for } => text!("plan-reasons-store-expired", time = roughly(*unwritten_for)),
            Self::SnapshotsRequested => Text::new("--snapshots enable"),
            Self::SnapshotsGrow => text!("plan-reasons-snapshots-grow"),
        }
    }
}

impl Fact for LogReason {
    fn text(&self) -> Text {
        match self {
            Self::TooOld { limit } => text!("plan-reasons-log-too-old", limit),
            Self::BeganTooLongAgo { limit } => text!("plan-reasons-log-began-too-long-ago", limit),
            Self::TooMany { limit } => text!("plan-reasons-log-too-many", limit),
            Self::TooLarge { limit } => text!("plan-reasons-log-too-large", limit),
            Self::CutToItsEnd { limit } => text!("plan-reasons-log-cut-to-its-end", limit),
            Self::OverTotalSize { limit } => text!("plan-reasons-log-over-total-size", limit),
            Self::Closed => text!("plan-reasons-log-closed"),
        }
    }
}

impl Fact for DatabaseReason {
    fn text(&self) -> Text {
        match self {
            Self::BackupRequested => Text::new("--backup-dir"),
            Self::RedundantEvents { count } => text!("plan-reasons-redundant-events", count),
            Self::OrphanEvents { count } => text!("plan-reasons-orphan-events", count),
            Self::BlockRequested => text!("plan-reasons-block-requested"),
            Self::BlockLostInUpgrade => text!("plan-reasons-block-lost-in-upgrade"),
            Self::UnblockRequested => Text::new("--events keep"),
            Self::BlockRemovedByHand => text!("plan-reasons-block-removed-by-hand"),
            Self::SyncNeedsEvents => text!("plan-reasons-sync-needs-events"),
            Self::SnapshotsStillThere { sessions } => text!("plan-reasons-snapshots-still-there", sessions),
            Self::SnapshotsOff => text!("plan-reasons-snapshots-off"),
            Self::StorePurged => text!("plan-reasons-store-purged"),
            Self::SnapshotsSwept { sessions } => text!("plan-reasons-snapshots-swept", sessions),
            Self::FreePages => text!("plan-reasons-free-pages"),
            Self::LargeWal => text!("plan-reasons-large-wal"),
            Self::WalLeftBehind => text!("plan-reasons-wal-left-behind"),
            Self::InUse => text!("plan-reasons-in-use"),
            Self::MayBeInUse => text!("plan-reasons-may-be-in-use"),
        }
    }
}

impl Fact for SessionReason {
    fn text(&self) -> Text {
        match self {
            Self::Deleted { cause, subagents: 0 } => cause.text(),
            Self::Deleted { cause, subagents } => {
                text!("plan-reasons-with-subagents", cause = cause.text().message, subagents)
            }
            Self::OldCopyIsRedundant => text!("plan-reasons-old-copy-is-redundant"),
            Self::NotReadByResume => text!("plan-reasons-not-read-by-resume"),
            Self::LargePatches { limit } => text!("plan-reasons-large-patches", limit),
            Self::LargeAttachments { limit } => text!("plan-reasons-large-attachments", limit),
        }
    }
}

impl Fact for DeletionCause {
    fn text(&self) -> Text {
        match self {
            Self::Chosen => text!("plan-reasons-chosen"),
            Self::TooOld { quiet_for, limit } => text!("plan-reasons-too-old", time = roughly(*quiet_for), limit),
            Self::OverBudget { budget } => text!("plan-reasons-over-budget", budget),
        }
    }
}

impl Fact for SkipReason {
    fn text(&self) -> Text {
        match self {
            Self::UndoStillArmed => text!("plan-reasons-undo-still-armed"),
        }
    }
}

impl Fact for ProtectionReason {
    fn text(&self) -> Text {
        match self {
            Self::NamedByKeep => text!("plan-reasons-named-by-keep"),
            Self::ProtectedInPicker => text!("plan-reasons-protected-in-picker"),
            Self::Pinned => text!("plan-reasons-pinned"),
            Self::TitleMatches => text!("plan-reasons-title-matches"),
            Self::RecentlyRestored { within } => text!("plan-reasons-recently-restored", within),
            Self::RecentlyActive { within } => text!("plan-reasons-recently-active", within),
            Self::TimeUnreadable => text!("plan-reasons-time-unreadable"),
            Self::ParentProtected => text!("plan-reasons-parent-protected"),
            Self::SubagentProtected => text!("plan-reasons-subagent-protected"),
            Self::AmongNewest => text!("plan-reasons-among-newest"),
        }
    }
}

impl Fact for Staying {
    fn text(&self) -> Text {
        match self {
            Self::AllSessions { agent } => text!("plan-reasons-staying-all-sessions", agent),
            Self::Session { session, why } => text!("plan-reasons-staying-session", session, why),
            Self::File { place, why } => text!("plan-reasons-staying-file", place, why),
            Self::Store { project, why } => text!("plan-reasons-staying-store", project, why),
            Self::OldCopy { session, why } => text!("plan-reasons-staying-old-copy", session, why),
        }
    }
}

impl Fact for StayReason {
    fn text(&self) -> Text {
        match self {
            Self::Doubt(doubt) => Text::new(&doubt.message),
            Self::ClockMayBeWrong => text!("plan-reasons-clock-may-be-wrong"),
            Self::NoRuleApplies => text!("plan-reasons-no-rule-applies"),
            Self::StoreWrittenRecently => text!("plan-reasons-store-written-recently"),
            Self::StoreNeededForUndo => text!("plan-reasons-store-needed-for-undo"),
            Self::StoreUseUnknown => text!("plan-reasons-store-use-unknown"),
            Self::LogOfLastDay => text!("plan-reasons-log-of-last-day"),
            Self::ActiveLogWithinLimits => text!("plan-reasons-active-log-within-limits"),
            Self::LogWithinLimits => text!("plan-reasons-log-within-limits"),
        }
    }
}

/// A session as it is named inside a sentence.
impl fmt::Display for SessionName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.id, clipped(&self.title, TITLE_COLUMNS))
    }
}
