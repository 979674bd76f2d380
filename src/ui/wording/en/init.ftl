# `init`: its proposal, its question, the comments in the policy file, and the next step.

init-present-size = The agent's files and the archive take { $size } in { $home }.
init-empty-home = There is nothing to clean in { $home } yet.
init-budget-given =
    With a budget of { $budget }, every pass takes the following, even below the budget. Whole sessions go only if they
    must:
init-budget-proposed =
    A budget of { $budget } leaves room to grow. Every pass takes the following, even below the budget. Whole sessions go
    only if they must:

init-heading-frees = FREES NOW
init-heading-what = WHAT
init-heading-cost = EFFECT
init-heading-now = NOW
init-heading-after = AFTER A PASS
init-heading-limit = LIMIT
init-heading-part = PART
init-heading-key = KEY
init-heading-new = NEW

init-free-pages = Unused room in the database
init-free-pages-cost = none
init-events = Redundant events
init-events-cost = a repair can no longer use them
init-caches = Caches
init-caches-cost = they are downloaded again
init-logs = Old logs and tool output
init-logs-cost = they cannot be restored
init-snapshots = Snapshots
init-snapshots-cost =
    { $stay_on ->
        [yes] ends Undo of files in quiet projects
       *[no] turned off, which ends Undo of files
    }
init-old-copies = Copies from before an upgrade
init-old-copies-cost = ends the way back to OpenCode 1.x
init-metadata = Stored file copies and diffs
init-metadata-cost = OpenCode no longer shows them
init-history = History before a compaction
init-history-cost = OpenCode no longer shows it
init-other-content = Attachments and media
init-other-content-cost = as your own rules say
init-sessions = The oldest sessions
init-sessions-cost = only while the database is too large

init-in-all = in all, with a reserve

init-held-back = This is what happens once the content rules are no longer held back.
init-deletes-none = No session has to go now.
init-deletes-some = The first pass takes { $count } of your { $total } sessions, with their subagents. The newest of them was last used on { $date }.
init-events-are-blocked =
    New redundant events are blocked too. No message is lost by that, but a session that you send to a remote workspace
    arrives empty.
init-resume-unchanged = Every session that stays resumes as before.
init-last-day-stays = Files from the last day stay, even over a limit.
init-still-over = After the first pass the home still takes about { $size }, which is over the budget.
init-archive-inside =
    Whatever is taken from a conversation goes to the archive, from which `restore` brings it back. What leaves a full
    archive is gone for good, the oldest first. An archive on another disk needs no limit.
init-archive-outside =
    Whatever is taken from a conversation goes to the archive in { $folder }, from which `restore` brings it back. It
    is outside the budget, and has no limit on its size.
init-archive-outside-limited =
    Whatever is taken from a conversation goes to the archive in { $folder }, outside the budget. What leaves it above
    { $limit } is gone for good, the oldest first.
init-archive-off = You have turned the archive off, so whatever is taken from a conversation is gone for good.
init-archive-overflows = the archive is too small for what goes now: by the second pass, { $size } or more of it are gone for good
    .hint = choose a larger budget, or a folder on another disk with --archive-dir
init-archive-on-same-disk = { $folder } is on the same disk as the home, so the archive can fill that disk

init-changes = There is a policy in { $file }. Only these keys change:
init-would-write = Would write { $file }:
init-question =
    { $exists ->
        [yes] Change this policy?
       *[no] Write this policy?
    }
init-choices = To try another budget, type a size such as 5GB. To move the archive, type a folder.
init-prompt = [y/N/size/folder]
init-not-understood = Type y, n, a size with its unit such as 5GB, or a path such as /mnt/archive.
init-declined = Nothing was written.
init-written = Wrote { $file }
init-unchanged = { $file } already has this policy.
init-next-schedule = Nothing has been removed yet; `clean` makes a pass now. To have one made every day:
init-next-compose =
    Nothing has been removed yet. Next, add this service to your compose file. It makes a pass when it starts, and
    then every six hours:
init-next-sidecar =
    Nothing has been removed yet. A janitor in your compose file follows this policy from its next pass on. If OpenCode
    runs for weeks, add this service too, which makes a pass every six hours:
init-same-mount = mount it where OpenCode's container has it
init-same-mounts = the service that has this home's mounts

init-no-terminal = nothing was written: there is no terminal to ask on, so add --yes
init-has-policy = there is a policy in { $file } already, and --yes does not change it
    .hint = run `init` in a terminal without --yes, or move that file away
init-mend-first = nothing was written, because a policy file is understood only in part
    .hint = correct it, and run `init` again
init-survey-failed = nothing was written, because the home could not be measured
    .hint = `doctor` says what is wrong
init-database-is-unread = nothing was written, because what a budget takes from a locked database cannot be shown
    .hint = stop OpenCode, and run `init` again
init-no-home = there is no home to keep a policy in
    .hint = name a file with --policy
init-would-vanish = { $file } would vanish with this container, so nothing was written
    .hint = name a file on a volume, as in `--policy { $instead }`
init-path-of-other-user = a policy in another user's home may name no folder outside it, such as { $folder }
    .hint = run `init` as that user, or name a file outside the home with --policy
init-no-folder = { $path } is not a folder, so the archive cannot go there
init-file-changed = { $file } has changed in the meantime, so nothing was written
    .hint = run `init` again
init-not-read-back = { $file } does not read back as it was written

init-file-heading = Written by `opencode-janitor init`. Each key is a flag of `clean`.
init-file-budget = a pass warns above this; `init` divides it anew
init-file-events = keep redundant events out of the database
init-file-caches = remove download caches
init-file-drop-imported = archive the copies from before an upgrade
init-file-max-diff-size = archive larger file copies and diffs
init-file-trim-compacted = archive the history before a compaction
init-file-max-size = above this, archive the oldest sessions
init-file-keep-newer-than = but none that was used in this time
init-file-snapshots = "enable" keeps Undo of files
init-file-snapshot-max-size = the quietest projects lose theirs first
init-file-oldest-first = the oldest files go first
init-file-archive-max-size = what leaves the archive is gone for good
