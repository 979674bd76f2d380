//! Everything that a plan tells the user, apart from why an action has to wait. `ui/wording/` has the sentences.
//!
//! A field named `agent` is the title of the agent.

use crate::model::units::{Age, Millis, Size};
use crate::model::{Place, Problem, Reason, Remark, SessionInfo};

/// Why an action on files, snapshot stores or the config is planned.
#[derive(Debug)]
pub enum FileReason {
    /// Files of the kind `what` have reached the age at which their rule removes them.
    Expired {
        what: Remark,
        age: Age,
    },
    /// Files of the kind `what` take more than the limit together.
    OverTotalSize {
        what: Remark,
        limit: Size,
    },
    /// One action removes this many files, all for the same reason.
    Several {
        count: u64,
        reason: Reason,
    },
    VolumeTooOld {
        limit: Age,
    },
    UnfinishedCopy,
    ArchiveTooLarge {
        limit: Size,
    },
    ColdTranscript {
        quiet_for: Millis,
    },
    StoreWithoutSession,
    PurgeRequested,
    ProjectQuiet {
        quiet_for: Millis,
    },
    StoresTooLarge {
        quiet_for: Millis,
        limit: Size,
    },
    /// Snapshots are off, so the agent no longer prunes the store itself.
    StoreExpired {
        unwritten_for: Millis,
    },
    SnapshotsRequested,
    SnapshotsGrow,
}

/// Why a log is removed, rotated or compressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogReason {
    TooOld {
        limit: Age,
    },
    BeganTooLongAgo {
        limit: Age,
    },
    TooMany {
        limit: usize,
    },
    /// The file is over the limit by itself, and is removed.
    TooLarge {
        limit: Size,
    },
    /// The file does not fit within the limit, and is cut down to its end.
    CutToItsEnd {
        limit: Size,
    },
    OverTotalSize {
        limit: Size,
    },
    Closed,
}

/// Why work on a database as a whole is planned.
#[derive(Debug)]
pub enum DatabaseReason {
    BackupRequested,
    RedundantEvents { count: u64 },
    OrphanEvents { count: u64 },
    BlockRequested,
    BlockLostInUpgrade,
    UnblockRequested,
    BlockRemovedByHand,
    SyncNeedsEvents,
    SnapshotsStillThere { sessions: u64 },
    SnapshotsOff,
    StorePurged,
    SnapshotsSwept { sessions: u64 },
    FreePages,
    LargeWal,
    WalLeftBehind,
    InUse,
    MayBeInUse,
}

/// Why a session is deleted, or why something is taken out of it.
#[derive(Clone, Copy, Debug)]
pub enum SessionReason {
    Deleted { cause: DeletionCause, subagents: usize },
    OldCopyIsRedundant,
    NotReadByResume,
    LargePatches { limit: Size },
    LargeAttachments { limit: Size },
}

/// What has led to the deletion of a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeletionCause {
    /// The user has named or picked it.
    Chosen,
    TooOld {
        quiet_for: Millis,
        limit: Age,
    },
    OverBudget {
        budget: Size,
    },
}

/// Why the plan itself skips an action.
#[derive(Debug)]
pub enum SkipReason {
    UndoStillArmed,
}

/// Why no rule may delete a session.
#[derive(Debug)]
pub enum ProtectionReason {
    NamedByKeep,
    ProtectedInPicker,
    Pinned,
    TitleMatches,
    RecentlyRestored { within: Age },
    RecentlyActive { within: Age },
    TimeUnreadable,
    ParentProtected,
    SubagentProtected,
    AmongNewest,
}

/// Something that the plan leaves as it is.
#[derive(Debug)]
pub enum Staying {
    /// No content rule is given.
    AllSessions {
        agent: &'static str,
    },
    Session {
        session: SessionName,
        why: Reason,
    },
    File {
        place: Place,
        why: Reason,
    },
    Store {
        project: String,
        why: Reason,
    },
    /// The copy of a session that an older release stored.
    OldCopy {
        session: SessionName,
        why: Reason,
    },
}

/// Why something stays, where neither a protection nor the survey gives the reason.
#[derive(Debug)]
pub enum StayReason {
    /// Something that may protect sessions could not be read.
    Doubt(Problem),
    ClockMayBeWrong,
    NoRuleApplies,
    StoreWrittenRecently,
    StoreNeededForUndo,
    StoreUseUnknown,
    LogOfLastDay,
    ActiveLogWithinLimits,
    LogWithinLimits,
}

/// What the user needs to recognise a session.
#[derive(Debug)]
pub struct SessionName {
    pub id: String,
    pub title: String,
}

impl SessionName {
    pub(super) fn of(session: &SessionInfo) -> Self {
        Self { id: session.id.clone(), title: session.title.clone() }
    }
}

/// The sessions that keep a database over `--max-size`, each with its subagents.
#[derive(Debug)]
pub struct KeptSessions {
    pub count: usize,
    pub largest: Vec<KeptSession>,
}

#[derive(Debug)]
pub struct KeptSession {
    pub session: SessionName,
    pub size: Size,
    /// A session without one stays because it was used in the last day.
    pub protection: Option<Reason>,
}

/// A note or a warning that comes with a plan. A field named `database` is the name of its file.
#[derive(Debug)]
pub enum PlanNotice {
    ClockAheadOfActivity {
        last_activity: Millis,
    },
    ClockAheadOfSessions {
        until: Millis,
    },
    ClockAheadOfVolumes {
        until: Millis,
    },
    SessionsInFuture,

    /// An item of `--keep` is a whole id, and no session has it.
    KeptIdUnknown {
        id: String,
    },
    KeptTitleUnknown {
        pattern: String,
    },
    /// Items of `--keep` match no title and no start of an id.
    KeptNamesUnknown {
        names: Vec<String>,
    },
    AttachmentsReplaced {
        sessions: usize,
    },
    ShareKeysLost {
        agent: &'static str,
        sessions: Vec<SessionName>,
        is_archived: bool,
    },

    /// More of the database than `--max-size` allows belongs to no session.
    BudgetUnreachable {
        unowned: Size,
        budget: Size,
    },
    /// The database stays over `--max-size`, because its sessions are protected or were used in the last day.
    BudgetMissed {
        remaining: Size,
        budget: Size,
        recent_sessions: usize,
        is_trimming: bool,
    },
    /// The database stays over `--max-size` only by the `count` sessions that have just been restored.
    RestoredComeOnTop {
        count: usize,
        remaining: Size,
        budget: Size,
    },
    /// Files of the last day stay although they are over a cap.
    CapExceeded {
        cap: Cap,
        files: usize,
        size: Size,
    },

    NoEventsToBlock {
        database: String,
    },
    SyncPreventsBlock {
        database: String,
    },
    UndoLeftArmed {
        database: String,
    },
    NoLiveWorkOnMount {
        database: String,
        mount: &'static str,
        agent: &'static str,
    },

    /// Stores that no session uses stay, because they were written within this time.
    RecentStoresKept {
        stores: usize,
        within: Age,
    },
    StoresOverLimit {
        total: Size,
        limit: Size,
    },
    VolumesOfOtherHome {
        volumes: u64,
    },
    VolumeUnreadable(Problem),
}

/// A limit on the size or number of files, and whose files it applies to.
#[derive(Debug)]
pub enum Cap {
    OutputSize { limit: Size, agent: &'static str, what: Remark },
    LogSize { limit: Size, agent: &'static str },
    LogCount { limit: usize, agent: &'static str },
    ArchiveSize { limit: Size },
}
