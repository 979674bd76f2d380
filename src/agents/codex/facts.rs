//! What is reported about Codex. The words are in `ui/wording/codex.rs`.

use std::path::PathBuf;

use crate::agents::releases::Version;
use crate::model::{Place, Reason, Rows};

/// What can be reported about Codex's threads, databases and other files.
#[derive(Debug)]
pub enum CodexFact {
    // The kinds of leftovers.
    ClipboardImage,
    StagingClone,
    MarketplaceBackup,

    // Why a folder is left alone.
    MayHoldUncommittedWork,
    HoldsPlugins,
    HoldsMarketplace,
    IsBundledMarketplace,
    HoldsGeneratedImages,
    HoldsMemories,

    // Why all backups of marketplaces stay.
    ConfigIsEmpty,
    ConfigIsMissing,
    MarketplaceIsMissing {
        folder: Place,
    },

    // Why a change to a thread has to wait.
    ThreadIsOpen,
    MayRunUnseen,
    RunningWithoutThreadLocks,
    RunningAndOpenFilesUnknown,
    ActiveInLastDayOnUntrustedMount,

    // Why a thread is not deleted or changed.
    HasFork,
    /// A fork has appeared whose history starts in the rollout that was about to be changed.
    ForkWouldNotResume {
        fork: String,
    },
    PinsUnknown,
    ForksUnknown,
    FolderIsLink {
        folder: Place,
    },
    UnreadableRollout {
        rollout: Place,
        flaw: HeadFlaw,
    },
    DecompressionFailed {
        error: std::io::Error,
    },

    // Why a compacted thread is not trimmed.
    IsBaseOfForkOrRevert,
    InheritsParentContext,
    TurnStartUnknown,
    RolledBack,
    CompactionLacksHistory,
    OldReleaseCannotIndexGaps,
    UnknownIndex,
    DatabasesNotFound,

    // Why rollouts are not compressed.
    ColdRolloutsNotCompressed {
        rollouts: Rows,
        obstacle: Reason,
    },
    ReleaseTooOldForCompression {
        version: Version,
    },
    ReleaseUnknownForCompression,
    NoLongerWorthCompressing,

    // What is wrong with the databases.
    StateDatabaseNotFound {
        folder: Place,
    },
    DatabaseUnreadable {
        path: PathBuf,
    },
    DatabaseCorrupt {
        path: PathBuf,
    },

    // What a restore or a reader runs into.
    NoStateDatabaseForRestore,
    BaseIsGoneOrChanged {
        base: String,
    },
    /// The conversation is shown without the messages that it shares with the thread that it was forked from.
    IsFork {
        base: String,
    },
}

/// Why a rollout's first line cannot be used. Notices about several flaws come in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum HeadFlaw {
    CannotBeDecompressed,
    NotARegularFile,
    NoSessionMeta,
    UnknownHistoryMode,
}
