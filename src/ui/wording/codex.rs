//! The words for Codex's threads, databases and other files.

use super::text;
use crate::agents::facts::{CodexFact, HeadFlaw};
use crate::model::units::Size;
use crate::model::{Fact, Text};

impl Fact for CodexFact {
    fn text(&self) -> Text {
        match self {
            Self::ClipboardImage => text!("codex-clipboard-image"),
            Self::StagingClone => text!("codex-staging-clone"),
            Self::MarketplaceBackup => text!("codex-marketplace-backup"),

            Self::MayHoldUncommittedWork => text!("codex-may-hold-uncommitted-work"),
            Self::HoldsPlugins => text!("codex-holds-plugins"),
            Self::HoldsMarketplace => text!("codex-holds-marketplace"),
            Self::IsBundledMarketplace => text!("codex-is-bundled-marketplace"),
            Self::HoldsGeneratedImages => text!("codex-holds-generated-images"),
            Self::HoldsMemories => text!("codex-holds-memories"),

            Self::ConfigIsEmpty => text!("codex-config-is-empty"),
            Self::ConfigIsMissing => text!("codex-config-is-missing"),
            Self::MarketplaceIsMissing { folder } => text!("codex-marketplace-is-missing", folder),

            Self::ThreadIsOpen => text!("codex-thread-is-open"),
            Self::MayRunUnseen => text!("codex-may-run-unseen"),
            Self::RunningWithoutThreadLocks => text!("codex-running-without-thread-locks"),
            Self::RunningAndOpenFilesUnknown => text!("codex-running-and-open-files-unknown"),
            Self::ActiveInLastDayOnUntrustedMount => text!("codex-active-in-last-day-on-untrusted-mount"),

            Self::HasFork => text!("codex-has-fork"),
            Self::ForkWouldNotResume { fork } => text!("codex-fork-would-not-resume", fork),
            Self::PinsUnknown => text!("codex-pins-unknown"),
            Self::ForksUnknown => text!("codex-forks-unknown"),
            Self::FolderIsLink { folder } => text!("codex-folder-is-link", folder),
            Self::UnreadableRollout { rollout, flaw } => {
                Text::new(flaw.text().message.map(|flaw| format!("{rollout}: {flaw}")))
            }
            Self::DecompressionFailed { error } => text!("codex-decompression-failed", error),

            Self::IsBaseOfForkOrRevert => text!("codex-is-base-of-fork-or-revert"),
            Self::InheritsParentContext => text!("codex-inherits-parent-context"),
            Self::TurnStartUnknown => text!("codex-turn-start-unknown"),
            Self::RolledBack => text!("codex-rolled-back"),
            Self::CompactionLacksHistory => text!("codex-compaction-lacks-history"),
            Self::OldReleaseCannotIndexGaps => text!("codex-old-release-cannot-index-gaps"),
            Self::UnknownIndex => text!("codex-unknown-index"),
            Self::DatabasesNotFound => text!("codex-databases-not-found"),

            Self::ColdRolloutsNotCompressed { rollouts, obstacle } => text!(
                "codex-cold-rollouts-not-compressed",
                count = rollouts.count,
                size = Size(rollouts.bytes),
                obstacle
            ),
            Self::ReleaseTooOldForCompression { version } => text!(
                "codex-release-too-old-for-compression",
                version = format!("{}.{}.{}", version.major, version.minor, version.patch)
            ),
            Self::ReleaseUnknownForCompression => text!("codex-release-unknown-for-compression"),
            Self::NoLongerWorthCompressing => text!("codex-no-longer-worth-compressing"),

            Self::StateDatabaseNotFound { folder } => text!("codex-state-database-not-found", folder),
            Self::DatabaseUnreadable { path } => text!("codex-database-unreadable", path),
            Self::DatabaseCorrupt { path } => text!("codex-database-corrupt", path),

            Self::NoStateDatabaseForRestore => text!("codex-no-state-database-for-restore"),
            Self::BaseIsGoneOrChanged { base } => text!("codex-base-is-gone-or-changed", base),
            Self::IsFork { base } => text!("codex-is-fork", base),
        }
    }
}

impl Fact for HeadFlaw {
    fn text(&self) -> Text {
        match self {
            Self::CannotBeDecompressed => text!("codex-cannot-be-decompressed"),
            Self::NotARegularFile => text!("codex-not-aregular-file"),
            Self::NoSessionMeta => text!("codex-no-session-meta"),
            Self::UnknownHistoryMode => text!("codex-unknown-history-mode"),
        }
    }
}
