//! The words for Claude Code's sessions and files.

use crate::agents::facts::ClaudeFact;
use crate::model::{Fact, Text};

impl Fact for ClaudeFact {
    fn text(&self) -> Text {
        let message = match self {
            // These name a kind of file.
            Self::ShellSnapshot => "shell snapshot",
            Self::PastedText => "pasted text",
            Self::CachedImage => "cached image",
            Self::ConfigCopy => "copy of .claude.json",
            Self::TemporaryPluginClone => "temporary plugin clone",
            Self::OrphanedPluginVersion => "orphaned plugin version",
            Self::TaskOutput => "task output",
            Self::TaskOutputOfEndedSession => "task output of an ended session",
            Self::CommandOutput => "the output of its commands",

            // These follow the path of a folder.
            Self::HoldsPlugins => "holds marketplaces, or plugins that Claude Code has not marked as orphaned",
            Self::MayHoldUncommittedWork => "may hold uncommitted work",
            Self::HoldsSkills => "holds your own skills",
            Self::MayHoldWorkingFiles => "may hold a session's working files",
            Self::BelongsToMissingSession => "belongs to a session whose transcript is not here",

            // These follow "every copy of .claude.json stays".
            Self::ConfigIsDamaged => "that file is damaged, and they may be all that is left of it",
            Self::NoSoundConfigCopy => "none is sound, and they may be all that is left of it",

            // In these, "it" is a session.
            Self::CopyInAnotherProject => "it has a copy in another project",
            Self::SessionIsOpen => "Claude Code has it open",
            Self::SessionToRestoreIsOpen => "Claude Code has it open; close it, or add --live",
            Self::ActiveInLastDay => "active in the last day, so Claude Code may have it open",
            Self::IsSubagent => "it is a subagent",
            Self::CompactionUnfinishedOrUnknown => {
                "its last compaction has not finished, or has a shape that this release does not know"
            }
            Self::PreservedMessageMissing => "a message that its last compaction preserves is missing",
            Self::ContinuesBeforeCompaction => "it goes on from a message before its last compaction",
        };
        Text::new(message)
    }
}
