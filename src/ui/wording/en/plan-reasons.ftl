plan-reasons-expired = { $what } older than { $age }
plan-reasons-over-total-size = { $what } over { $limit } in all
plan-reasons-several =
    { $count ->
        [one] { $count } item: { $reason }
       *[other] { $count } items: { $reason }
    }
plan-reasons-volume-too-old = older than { $limit }
plan-reasons-archive-too-large = over { $limit } in all
plan-reasons-cold-transcript = quiet for { $time }
plan-reasons-store-without-session = its project has no session
plan-reasons-project-quiet = its project has been quiet for { $time }
plan-reasons-stores-too-large = its project has been quiet for { $time }, and the stores are over { $limit }
plan-reasons-store-expired = snapshots are off, and its last is { $time } old
plan-reasons-snapshots-grow = snapshots grow without bound
plan-reasons-log-too-old = older than { $limit }
plan-reasons-log-began-too-long-ago = began more than { $limit } ago
plan-reasons-log-too-many = beyond the newest { $limit }
plan-reasons-log-too-large = over { $limit }
plan-reasons-log-cut-to-its-end = over { $limit }; its end is kept
plan-reasons-log-over-total-size = over { $limit } in all
plan-reasons-log-closed = closed
plan-reasons-redundant-events =
    { $count ->
        [one] { $count } event that resume never reads
       *[other] { $count } events that resume never reads
    }
plan-reasons-orphan-events =
    { $count ->
        [one] { $count } event of a session that is gone
       *[other] { $count } events of a session that is gone
    }
plan-reasons-block-requested = redundant events are no longer stored
plan-reasons-block-lost-in-upgrade = an upgrade has dropped the block
plan-reasons-block-removed-by-hand = it was removed by hand
plan-reasons-sync-needs-events = workspaces or sync are in use
plan-reasons-snapshots-still-there =
    { $sessions ->
        [one] the snapshots of { $sessions } session are still there
       *[other] the snapshots of { $sessions } sessions are still there
    }
plan-reasons-snapshots-off = with snapshots off, Undo of earlier turns would fail or lose work
plan-reasons-store-purged = without its store, Undo would delete files
plan-reasons-snapshots-swept =
    { $sessions ->
        [one] old snapshots of { $sessions } session are gone, so Undo would delete files
       *[other] old snapshots of { $sessions } sessions are gone, so Undo would delete files
    }
plan-reasons-free-pages = give free pages back to the disk
plan-reasons-large-wal = its WAL has grown large
plan-reasons-wal-left-behind = a WAL was left behind
plan-reasons-in-use = it is in use
plan-reasons-may-be-in-use = it may be in use
plan-reasons-with-subagents =
    { $subagents ->
        [one] { $cause }; with { $subagents } subagent
       *[other] { $cause }; with { $subagents } subagents
    }
plan-reasons-old-copy-is-redundant = the newer store holds its content
plan-reasons-not-read-by-resume = resume no longer reads it
plan-reasons-large-patches = stored patches and file copies over { $limit }
plan-reasons-large-attachments = attachments over { $limit }; the model gets a note instead
plan-reasons-chosen = chosen
plan-reasons-too-old = quiet for { $time }, over { $limit }
plan-reasons-over-budget = least recently active, and the database is over { $budget }
plan-reasons-undo-still-armed = Undo of earlier turns has to be disarmed first
plan-reasons-named-by-keep = named by --keep
plan-reasons-protected-in-picker = you protected it in `pick`
plan-reasons-pinned = it is pinned
plan-reasons-title-matches = its title matches --keep-title
plan-reasons-recently-restored = restored in the last { $within }
plan-reasons-recently-active = active in the last { $within }
plan-reasons-time-unreadable = its time cannot be read
plan-reasons-parent-protected = its parent is protected
plan-reasons-subagent-protected = a subagent of it is protected
plan-reasons-among-newest = among the newest of its project
plan-reasons-staying-all-sessions = every session of { $agent } stays: no content rule is given
plan-reasons-staying-session = { $session } stays: { $why }
plan-reasons-staying-file = { $place } stays: { $why }
plan-reasons-staying-store = the snapshot store { $project } stays: { $why }
plan-reasons-staying-old-copy = the old copy of { $session } stays: { $why }
plan-reasons-clock-may-be-wrong = the clock may be wrong
plan-reasons-no-rule-applies = no rule reaches it
plan-reasons-store-written-recently = it has no session here, but was written recently
plan-reasons-store-needed-for-undo = sessions need it for Undo
plan-reasons-store-use-unknown = it is not known whether a session needs it
plan-reasons-log-of-last-day = it was written in the last day
plan-reasons-active-log-within-limits = it may be open, and is within the limits
plan-reasons-log-within-limits = it is within the limits

plan-reasons-unfinished-copy = unfinished copy of a database
