## These name a kind of file.

codex-clipboard-image = clipboard image
codex-staging-clone = staging clone
codex-marketplace-backup = backup of a marketplace

## These follow the path of a folder.

codex-may-hold-uncommitted-work = may hold uncommitted work
codex-holds-plugins = holds installed plugins
codex-holds-marketplace = holds an installed marketplace
codex-is-bundled-marketplace = is the marketplace that Codex comes with
codex-holds-generated-images = holds images that threads refer to
codex-holds-memories = holds what Codex has learned

## These follow "every backup of a marketplace stays".

codex-config-is-empty = config.toml is empty, and one of them may be an only copy
codex-config-is-missing = config.toml is missing, and one of them may be an only copy
codex-marketplace-is-missing = { $folder } is missing or empty, and one of them may be its only copy
    .hint = let Codex fetch it again, or remove that marketplace

## These say why a change to a thread has to wait.

codex-thread-is-open = Codex has it open
codex-may-run-unseen =
    Codex may be running on the other side of this shared folder; stop it, and if this message remains, pass
    --assume-stopped
codex-running-without-thread-locks = Codex is running, and this release of it does not lock its threads
codex-running-and-open-files-unknown = Codex is running, and it cannot be told which rollouts it has open
codex-active-in-last-day-on-untrusted-mount = active in the last day, and locks cannot be trusted on this mount

## These say why a thread is not deleted or changed.

codex-has-fork = a fork points into it
codex-fork-would-not-resume = the thread { $fork } points into its rollout, and would not resume
    .hint = `show` reads the whole thread, archived parts included; or delete that one first
codex-pins-unknown = it is not known which threads are pinned
codex-forks-unknown = cannot tell which threads have forks
codex-folder-is-link = { $folder } is a link, which is not followed, so no rollout is touched
codex-decompression-failed = it cannot be unpacked ({ $error })

## These say why a thread is not trimmed.

codex-is-base-of-fork-or-revert = a fork or a revert points into it
codex-inherits-parent-context = it begins with a copy of its parent's context
codex-turn-start-unknown = it does not record where a user's turn began before its last compaction
codex-rolled-back = it has been rolled back, so resume reads all of it
codex-compaction-lacks-history = its last compaction lacks the history that resume starts from
codex-old-release-cannot-index-gaps = a Codex before 0.177 works in this home, and may not list a trimmed thread's turns
codex-unknown-index = Codex has an index that this release does not know
codex-databases-not-found = Codex keeps its databases in a folder that is not found here

## These say why rollouts are not compressed.

codex-cold-rollouts-not-compressed =
    { $count ->
        [one] not compressing { $count } cold rollout of { $size }: { $obstacle }
       *[other] not compressing { $count } cold rollouts of { $size }: { $obstacle }
    }
codex-release-too-old-for-compression =
    Codex { $version } began a thread in the last 30 days of use, and only 0.140 and later read compressed ones
codex-release-unknown-for-compression =
    it is not known which Codex works in this home, and only 0.140 and later read compressed ones
codex-no-longer-worth-compressing = it is no longer worth compressing
codex-state-database-not-found = Codex has a state database, but none is found in { $folder }
    .hint = mount the folder that has it, at the path that Codex uses
codex-database-unreadable = cannot read { $path }
codex-database-corrupt = cannot read { $path }
    .hint =
        stop Codex, and move that file away with its -wal and -shm; Codex makes it anew and keeps every rollout, but a
        new state database has no pins
codex-no-state-database-for-restore = the rollout is back, but Codex has no state database here for its name and its pin
    .hint = start Codex once, and restore it again
codex-base-is-gone-or-changed = its history starts in the thread { $base }, which is gone or has changed
    .hint = restore that thread first
codex-is-fork = it is a fork, and its earlier messages are those of { $base }
codex-cannot-be-decompressed = it cannot be unpacked
codex-not-aregular-file = it is not a regular file
codex-no-session-meta = its first line is not a session_meta
codex-unknown-history-mode = its history_mode is not one that this release knows
