pass-actions-had-to-wait =
    { $count ->
        [one] { $count } action had to wait: { $reason }
       *[other] { $count } actions had to wait: { $reason }
    }
pass-snapshots-are-now-off =
    snapshots are now off: Undo then takes back messages and leaves the files as they are, in earlier turns too
    .hint = `clean{ $agent_flag } --snapshots enable` turns them on again
pass-snapshots-will-be-off =
    `clean` will turn snapshots off: Undo then takes back messages and leaves the files as they are, in earlier turns
    too
    .hint = to keep Undo, pass --snapshots enable --snapshot-max-age 14d
pass-database-is-large = { $name } is { $size }, over --warn-size { $limit }; its largest sessions are { $largest }
    .hint = `scan` shows what each option would free
pass-backups-of-others =
    { $count ->
        [one] --backup-keep leaves out { $count } backup that this home's journal does not list
       *[other] --backup-keep leaves out { $count } backups that this home's journal does not list
    }
pass-holes-keep-the-length =
    the disk has the free pages of { $name } back, but `ls` shows the old length until a rebuild
    .hint = `du` shows what it takes; `clean` rebuilds it once the agent has stopped
pass-file-system-has-no-holes = this file system has no holes, so the file cannot shrink beside the agent
pass-events-too-large-for-live =
    { $count ->
        [one] all but { $count } event too large for a short transaction
       *[other] all but { $count } events too large for a short transaction
    }
pass-change-too-large-for-live = over { $limit }, too much for one short transaction while { $agent } runs
pass-may-be-pinned-now = it may have been pinned since the survey
pass-changed-while-archived = it changed while it was being archived
pass-log-is-gone = it is gone already
pass-log-was-reopened = it has been opened again
pass-log-was-replaced = it has been replaced
pass-log-has-new-lines = it has new lines
pass-removing-files = removing files
pass-archiving-and-removing = archiving and removing
pass-moved = from { $old } to { $new }
pass-nothing-moved-while-running =
    { $agent ->
        [OpenCode] { $agent } is running, so nothing was moved; stop it first (in 2.x, with `opencode service stop`)
       *[other] { $agent } is running, so nothing was moved; stop it first
    }
pass-agent-process = { $agent } ({ $name }, process { $id })
pass-wait-for-quiet-day = a pass does it once the session has been quiet for a day
pass-stop-other-program = run it again once that has stopped
pass-next-start = a start does it when no other { $agent } is running
pass-clean-without-live = `clean` without --live does it once { $agent } has stopped
pass-repeat-without-live = no later pass does it by itself; stop { $agent }, and run it again without --live
pass-stop-agent-or-go-live =
    { $agent ->
        [OpenCode] stop { $agent } and run it again, or add --live or --quit-agent; `opencode service stop` ends the background service of 2.x
       *[other] stop { $agent } and run it again, or add --live
    }
pass-stop-agent =
    { $agent ->
        [OpenCode] run it again once { $agent } has stopped; `opencode service stop` ends the background service of 2.x
       *[other] run it again once { $agent } has stopped
    }
