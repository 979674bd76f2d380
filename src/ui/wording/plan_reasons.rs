//! The words for why a plan takes something, and why it leaves something.

use std::fmt;

use crate::model::text::{clipped, counted};
use crate::model::units::roughly;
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
            Self::Expired { what, age } => Text::new(format!("{what} older than {age}")),
            Self::OverTotalSize { what, limit } => Text::new(format!("{what} over {limit} in all")),
            Self::Several { count, reason } => Text::new(format!("{}: {reason}", counted(*count, "item"))),
            Self::VolumeTooOld { limit } => Text::new(format!("older than {limit}")),
            Self::UnfinishedCopy => Text::new("unfinished copy of a database"),
            Self::ArchiveTooLarge { limit } => Text::new(format!("over {limit} in all")),
            Self::ColdTranscript { quiet_for } => Text::new(format!("quiet for {}", roughly(*quiet_for))),
            Self::StoreWithoutSession => Text::new("its project has no session"),
            Self::PurgeRequested => Text::new("--snapshots purge"),
            Self::ProjectQuiet { quiet_for } => {
                Text::new(format!("its project has been quiet for {}", roughly(*quiet_for)))
            }
            Self::StoresTooLarge { quiet_for, limit } => {
                let time = roughly(*quiet_for);
                Text::new(format!("its project has been quiet for {time}, and the stores are over {limit}"))
            }
            Self::StoreExpired { unwritten_for } => {
                Text::new(format!("snapshots are off, and its last is {} old", roughly(*unwritten_for)))
            }
            Self::SnapshotsRequested => Text::new("--snapshots enable"),
            Self::SnapshotsGrow => Text::new("snapshots grow without bound"),
        }
    }
}

impl Fact for LogReason {
    fn text(&self) -> Text {
        match self {
            Self::TooOld { limit } => Text::new(format!("older than {limit}")),
            Self::BeganTooLongAgo { limit } => Text::new(format!("began more than {limit} ago")),
            Self::TooMany { limit } => Text::new(format!("beyond the newest {limit}")),
            Self::TooLarge { limit } => Text::new(format!("over {limit}")),
            Self::CutToItsEnd { limit } => Text::new(format!("over {limit}; its end is kept")),
            Self::OverTotalSize { limit } => Text::new(format!("over {limit} in all")),
            Self::Closed => Text::new("closed"),
        }
    }
}

impl Fact for DatabaseReason {
    fn text(&self) -> Text {
        match self {
            Self::BackupRequested => Text::new("--backup-dir"),
            Self::RedundantEvents { count } => {
                Text::new(format!("{} that resume never reads", counted(*count, "event")))
            }
            Self::OrphanEvents { count } => {
                Text::new(format!("{} of a session that is gone", counted(*count, "event")))
            }
            Self::BlockRequested => Text::new("redundant events are no longer stored"),
            Self::BlockLostInUpgrade => Text::new("an upgrade has dropped the block"),
            Self::UnblockRequested => Text::new("--events keep"),
            Self::BlockRemovedByHand => Text::new("it was removed by hand"),
            Self::SyncNeedsEvents => Text::new("workspaces or sync are in use"),
            Self::SnapshotsStillThere { sessions } => {
                Text::new(format!("the snapshots of {} are still there", counted(*sessions, "session")))
            }
            Self::SnapshotsOff => Text::new("with snapshots off, Undo of earlier turns would fail or lose work"),
            Self::StorePurged => Text::new("without its store, Undo would delete files"),
            Self::SnapshotsSwept { sessions } => {
                let sessions = counted(*sessions, "session");
                Text::new(format!("old snapshots of {sessions} are gone, so Undo would delete files"))
            }
            Self::FreePages => Text::new("give free pages back to the disk"),
            Self::LargeWal => Text::new("its WAL has grown large"),
            Self::WalLeftBehind => Text::new("a WAL was left behind"),
            Self::InUse => Text::new("it is in use"),
            Self::MayBeInUse => Text::new("it may be in use"),
        }
    }
}

impl Fact for SessionReason {
    fn text(&self) -> Text {
        match self {
            Self::Deleted { cause, subagents: 0 } => Text::new(cause.to_string()),
            Self::Deleted { cause, subagents } => {
                Text::new(format!("{cause}; with {}", counted(*subagents, "subagent")))
            }
            Self::OldCopyIsRedundant => Text::new("the newer store holds its content"),
            Self::NotReadByResume => Text::new("resume no longer reads it"),
            Self::LargePatches { limit } => Text::new(format!("stored patches and file copies over {limit}")),
            Self::LargeAttachments { limit } => {
                Text::new(format!("attachments over {limit}; the model gets a note instead"))
            }
        }
    }
}

impl fmt::Display for DeletionCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Chosen => f.write_str("chosen"),
            Self::TooOld { quiet_for, limit } => write!(f, "quiet for {}, over {limit}", roughly(*quiet_for)),
            Self::OverBudget { budget } => write!(f, "least recently active, and the database is over {budget}"),
        }
    }
}

impl Fact for SkipReason {
    fn text(&self) -> Text {
        match self {
            Self::UndoStillArmed => Text::new("Undo of earlier turns has to be disarmed first"),
        }
    }
}

impl Fact for ProtectionReason {
    fn text(&self) -> Text {
        match self {
            Self::NamedByKeep => Text::new("named by --keep"),
            Self::ProtectedInPicker => Text::new("you protected it in `pick`"),
            Self::Pinned => Text::new("it is pinned"),
            Self::TitleMatches => Text::new("its title matches --keep-title"),
            Self::RecentlyRestored { within } => Text::new(format!("restored in the last {within}")),
            Self::RecentlyActive { within } => Text::new(format!("active in the last {within}")),
            Self::TimeUnreadable => Text::new("its time cannot be read"),
            Self::ParentProtected => Text::new("its parent is protected"),
            Self::SubagentProtected => Text::new("a subagent of it is protected"),
            Self::AmongNewest => Text::new("among the newest of its project"),
        }
    }
}

impl Fact for Staying {
    fn text(&self) -> Text {
        match self {
            Self::AllSessions { agent } => {
                Text::new(format!("every session of {agent} stays: no content rule is given"))
            }
            Self::Session { session, why } => Text::new(format!("{session} stays: {why}")),
            Self::File { place, why } => Text::new(format!("{place} stays: {why}")),
            Self::Store { project, why } => Text::new(format!("the snapshot store {project} stays: {why}")),
            Self::OldCopy { session, why } => Text::new(format!("the old copy of {session} stays: {why}")),
        }
    }
}

impl Fact for StayReason {
    fn text(&self) -> Text {
        match self {
            Self::Doubt(doubt) => Text::new(doubt.to_string()),
            Self::ClockMayBeWrong => Text::new("the clock may be wrong"),
            Self::NoRuleApplies => Text::new("no rule reaches it"),
            Self::StoreWrittenRecently => Text::new("it has no session here, but was written recently"),
            Self::StoreNeededForUndo => Text::new("sessions need it for Undo"),
            Self::StoreUseUnknown => Text::new("it is not known whether a session needs it"),
            Self::LogOfLastDay => Text::new("it was written in the last day"),
            Self::ActiveLogWithinLimits => Text::new("it may be open, and is within the limits"),
            Self::LogWithinLimits => Text::new("it is within the limits"),
        }
    }
}

/// A session as it is named inside a sentence.
impl fmt::Display for SessionName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.id, clipped(&self.title, TITLE_COLUMNS))
    }
}
