## These name a kind of file.

claude-shell-snapshot = shell snapshot
claude-pasted-text = pasted text
claude-cached-image = cached image
claude-config-copy = copy of .claude.json
claude-temporary-plugin-clone = temporary plugin clone
claude-orphaned-plugin-version = orphaned plugin version
claude-task-output = task output
claude-task-output-of-ended-session = task output of an ended session
claude-command-output = the output of its commands

## These follow the path of a folder.

claude-holds-plugins = holds marketplaces, or plugins that Claude Code has not marked as orphaned
claude-may-hold-uncommitted-work = may hold uncommitted work
claude-holds-skills = holds your own skills
claude-may-hold-working-files = may hold a session's working files
claude-belongs-to-missing-session = belongs to a session whose transcript is not here

## These follow "every copy of .claude.json stays".

claude-config-is-damaged = that file is damaged, and they may be all that is left of it
claude-no-sound-config-copy = none is sound, and they may be all that is left of it

## In these, "it" is a session.

claude-copy-in-another-project = it has a copy in another project
claude-session-is-open = Claude Code has it open
claude-session-to-restore-is-open = Claude Code has it open; close it, or add --live
claude-active-in-last-day = active in the last day, so Claude Code may have it open
claude-is-subagent = it is a subagent
claude-compaction-unfinished-or-unknown =
    its last compaction has not finished, or has a shape that this release does not know
claude-preserved-message-missing = a message that its last compaction preserves is missing
claude-continues-before-compaction = it goes on from a message before its last compaction
