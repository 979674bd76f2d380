//! The words for Claude Code's sessions and files.

use super::text;
use crate::agents::facts::ClaudeFact;
use crate::model::{Fact, Text};

impl Fact for ClaudeFact {
    fn text(&self) -> Text {
        match self {
            Self::ShellSnapshot => text!("claude-shell-snapshot"),
            Self::PastedText => text!("claude-pasted-text"),
            Self::CachedImage => text!("claude-cached-image"),
            Self::ConfigCopy => text!("claude-config-copy"),
            Self::TemporaryPluginClone => text!("claude-temporary-plugin-clone"),
            Self::OrphanedPluginVersion => text!("claude-orphaned-plugin-version"),
            Self::TaskOutput => text!("claude-task-output"),
            Self::TaskOutputOfEndedSession => text!("claude-task-output-of-ended-session"),
            Self::CommandOutput => text!("claude-command-output"),

            Self::HoldsPlugins => text!("claude-holds-plugins"),
            Self::MayHoldUncommittedWork => text!("claude-may-hold-uncommitted-work"),
            Self::HoldsSkills => text!("claude-holds-skills"),
            Self::MayHoldWorkingFiles => text!("claude-may-hold-working-files"),
            Self::BelongsToMissingSession => text!("claude-belongs-to-missing-session"),

            Self::ConfigIsDamaged => text!("claude-config-is-damaged"),
            Self::NoSoundConfigCopy => text!("claude-no-sound-config-copy"),

            Self::CopyInAnotherProject => text!("claude-copy-in-another-project"),
            Self::SessionIsOpen => text!("claude-session-is-open"),
            Self::SessionToRestoreIsOpen => text!("claude-session-to-restore-is-open"),
            Self::ActiveInLastDay => text!("claude-active-in-last-day"),
            Self::IsSubagent => text!("claude-is-subagent"),
            Self::CompactionUnfinishedOrUnknown => text!("claude-compaction-unfinished-or-unknown"),
            Self::PreservedMessageMissing => text!("claude-preserved-message-missing"),
            Self::ContinuesBeforeCompaction => text!("claude-continues-before-compaction"),
        }
    }
}
