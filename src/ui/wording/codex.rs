//! The words for Codex's threads, databases and other files.

use crate::agents::facts::{CodexFact, HeadFlaw};
use crate::model::text::counted;
use crate::model::units::Size;
use crate::model::{Fact, Text};

impl Fact for CodexFact {
    fn text(&self) -> Text {
        match self {
            // These name a kind of file.
            Self::ClipboardImage => Text::new("clipboard image"),
            Self::StagingClone => Text::new("staging clone"),
            Self::MarketplaceBackup => Text::new("backup of a marketplace"),

            // These follow the path of a folder.
            Self::MayHoldUncommittedWork => Text::new("may hold uncommitted work"),
            Self::HoldsPlugins => Text::new("holds installed plugins"),
            Self::HoldsMarketplace => Text::new("holds an installed marketplace"),
            Self::IsBundledMarketplace => Text::new("is the marketplace that Codex comes with"),
            Self::HoldsGeneratedImages => Text::new("holds images that threads refer to"),
            Self::HoldsMemories => Text::new("holds what Codex has learned"),

            // These follow "every backup of a marketplace stays".
            Self::ConfigIsEmpty => Text::new("config.toml is empty, and one of them may be an only copy"),
            Self::ConfigIsMissing => Text::new("config.toml is missing, and one of them may be an only copy"),
            Self::MarketplaceIsMissing { folder } => {
                Text::new(format!("{folder} is missing or empty, and one of them may be its only copy"))
                    .hint("let Codex fetch it again, or remove that marketplace")
            }

            // These say why a change to a thread has to wait.
            Self::ThreadIsOpen => Text::new("Codex has it open"),
            Self::MayRunUnseen => Text::new(
                "Codex may be running on the other side of this shared folder; stop it, and pass --assume-stopped if \
                 this is still said then",
            ),
            Self::RunningWithoutThreadLocks => {
                Text::new("Codex is running, and this release of it does not lock its threads")
            }
            Self::RunningAndOpenFilesUnknown => {
                Text::new("Codex is running, and it cannot be told which rollouts it has open")
            }
            Self::ActiveInLastDayOnUntrustedMount => {
                Text::new("active in the last day, and locks cannot be trusted on this mount")
            }

            // These say why a thread is not deleted or changed.
            Self::HasFork => Text::new("a fork points into it"),
            Self::ForkWouldNotResume { fork } => {
                Text::new(format!("the thread {fork} points into its rollout, and would not resume"))
                    .hint("`show` reads the whole thread, archived parts included; or delete that one first")
            }
            Self::PinsUnknown => Text::new("it is not known which threads are pinned"),
            Self::ForksUnknown => Text::new("cannot tell which threads have forks"),
            Self::FolderIsLink { folder } => {
                Text::new(format!("{folder} is a link, which is not followed, so no rollout is touched"))
            }
            Self::UnreadableRollout { rollout, flaw } => Text::new(format!("{rollout}: {}", flaw.text().message)),
            Self::DecompressionFailed { error } => Text::new(format!("it cannot be unpacked ({error})")),

            // These say why a thread is not trimmed.
            Self::IsBaseOfForkOrRevert => Text::new("a fork or a revert points into it"),
            Self::InheritsParentContext => Text::new("it begins with a copy of its parent's context"),
            Self::TurnStartUnknown => {
                Text::new("it does not record where a user's turn began before its last compaction")
            }
            Self::RolledBack => Text::new("it has been rolled back, so resume reads all of it"),
            Self::CompactionLacksHistory => Text::new("its last compaction lacks the history that resume starts from"),
            Self::OldReleaseCannotIndexGaps => {
                Text::new("a Codex before 0.177 works in this home, and may not list a trimmed thread's turns")
            }
            Self::UnknownIndex => Text::new("Codex has an index that this release does not know"),
            Self::DatabasesNotFound => Text::new("Codex keeps its databases in a folder that is not found here"),

            // These say why rollouts are not compressed.
            Self::ColdRolloutsNotCompressed { rollouts, obstacle } => {
                let count = counted(rollouts.count, "cold rollout");
                Text::new(format!("not compressing {count} of {}: {obstacle}", Size(rollouts.bytes)))
            }
            Self::ReleaseTooOldForCompression { version } => Text::new(format!(
                "Codex {}.{}.{} began a thread in the last 30 days of use, and only 0.140 and later read \
                 compressed ones",
                version.major, version.minor, version.patch
            )),
            Self::ReleaseUnknownForCompression => Text::new(
                "it is not known which Codex works in this home, and only 0.140 and later read compressed ones",
            ),
            Self::NoLongerWorthCompressing => Text::new("it is no longer worth compressing"),

            Self::StateDatabaseNotFound { folder } => {
                Text::new(format!("Codex has a state database, but none is found in {folder}"))
                    .hint("mount the folder that has it, at the path that Codex uses")
            }
            Self::DatabaseUnreadable { path } => Text::new(format!("cannot read {}", path.display())),
            Self::DatabaseCorrupt { path } => Text::new(format!("cannot read {}", path.display())).hint(
                "stop Codex, and move that file away with its -wal and -shm; Codex makes it anew and keeps every \
                 rollout, but a new state database has no pins",
            ),

            Self::NoStateDatabaseForRestore => {
                Text::new("the rollout is back, but Codex has no state database here for its name and its pin")
                    .hint("start Codex once, and restore it again")
            }
            Self::BaseIsGoneOrChanged { base } => {
                Text::new(format!("its history starts in the thread {base}, which is gone or has changed"))
                    .hint("restore that thread first")
            }
            Self::IsFork { base } => Text::new(format!("it is a fork, and its earlier messages are those of {base}")),
        }
    }
}

impl Fact for HeadFlaw {
    fn text(&self) -> Text {
        match self {
            Self::CannotBeDecompressed => Text::new("it cannot be unpacked"),
            Self::NotARegularFile => Text::new("it is not a regular file"),
            Self::NoSessionMeta => Text::new("its first line is not a session_meta"),
            Self::UnknownHistoryMode => Text::new("its history_mode is not one that this release knows"),
        }
    }
}
