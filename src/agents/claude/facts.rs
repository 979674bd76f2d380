//! What is reported about Claude Code. The words are in `ui/wording/claude.rs`.

/// What can be reported about Claude Code's sessions and files.
#[derive(Debug)]
pub enum ClaudeFact {
    // The kinds of leftovers.
    ShellSnapshot,
    PastedText,
    CachedImage,
    ConfigCopy,
    TemporaryPluginClone,
    OrphanedPluginVersion,
    TaskOutput,
    TaskOutputOfEndedSession,
    /// What Claude Code accumulates in the temp folder.
    CommandOutput,

    // Why a path is left alone.
    HoldsPlugins,
    MayHoldUncommittedWork,
    HoldsSkills,
    MayHoldWorkingFiles,
    BelongsToMissingSession,

    // Why all copies of `.claude.json` stay.
    ConfigIsDamaged,
    NoSoundConfigCopy,

    // Why a session is kept, or a change to it has to wait.
    CopyInAnotherProject,
    SessionIsOpen,
    /// Like `SessionIsOpen`, for a restore, which `--live` would allow.
    SessionToRestoreIsOpen,
    ActiveInLastDay,

    // Why a compacted session is not trimmed.
    IsSubagent,
    CompactionUnfinishedOrUnknown,
    PreservedMessageMissing,
    ContinuesBeforeCompaction,
}
