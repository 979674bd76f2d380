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
    /// The output of a session that this home does not know. It stays longer, because it may be another home's.
    TaskOutput,
    TaskOutputOfEndedSession,
    /// Not a kind of its own, but the name for all that Claude Code accumulates in the temp folder.
    CommandOutput,

    // Why a path is left alone.
    HoldsPlugins,
    MayHoldUncommittedWork,
    HoldsSkills,
    MayHoldWorkingFiles,
    BelongsToMissingSession,

    // Why all copies of `.claude.json` stay: they may be all that is left of that file.
    ConfigIsDamaged,
    NoSoundConfigCopy,

    // Why a session is kept, or a change to it has to wait.
    /// The folders of several projects have a transcript with the session's id.
    CopyInAnotherProject,
    SessionIsOpen,
    /// Like `SessionIsOpen`, for a restore, which `--live` would allow.
    SessionToRestoreIsOpen,
    /// Nothing shows that the session is open, but it was active so recently that it may be.
    ActiveInLastDay,

    // Why a compacted session is not trimmed.
    IsSubagent,
    CompactionUnfinishedOrUnknown,
    /// The last compaction keeps some earlier messages in the context, and one of them is not in the transcript.
    PreservedMessageMissing,
    /// The conversation goes on from a message that the trim would remove.
    ContinuesBeforeCompaction,
}
