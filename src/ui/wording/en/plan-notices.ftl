plan-notices-clock-ahead-of-activity =
    the clock is a year or more ahead of the last activity here, on { $date }, so no rule deletes a session and files
    age only up to then
    .hint = check the clock; if it is right, use the agent once, or `delete` sessions by name
plan-notices-clock-ahead-of-sessions = the clock is years ahead of the sessions up to { $date }, so no rule deletes them
    .hint = check the clock; if it is right, `delete` them by name
plan-notices-clock-ahead-of-volumes = the clock is far ahead of the volumes up to { $date }, so they do not expire
    .hint = check the clock; if it is right, remove them by hand
plan-notices-sessions-in-future = some sessions are dated in the future, so no age rule reaches them
    .hint = check the clock
plan-notices-kept-id-unknown = --keep { $id } names no session
    .hint = `sessions` lists the ids
plan-notices-kept-title-unknown = --keep-title "{ $pattern }" matches no session
    .hint = a pattern has to match the whole title, so put * around a part of one; `sessions` lists the titles
plan-notices-kept-names-unknown = --keep "{ $names }" names no session
    .hint = correct it or take it out; `sessions` lists the ids and titles
plan-notices-attachments-replaced =
    { $sessions ->
        [one] in { $sessions } session the model gets a note in the place of an attachment
       *[other] in { $sessions } sessions the model gets a note in the place of an attachment
    }
plan-notices-share-keys-lost =
    { $count ->
        [one] a shared session stays public when it is deleted, and the key with which to unshare it goes; that concerns
            { $count } session: { $names }
       *[other] a shared session stays public when it is deleted, and the key with which to unshare it goes; that
            concerns { $count } sessions: { $names }
    }
    .hint =
        { $is_archived ->
            [yes] to take it offline, use /unshare in { $agent } first; afterwards, only `restore` brings the key back
           *[no] to take it offline, use /unshare in { $agent } first; with --no-archive nothing brings the key back
        }
plan-notices-budget-unreachable =
    { $unowned } of the database belongs to no session, so no deletion can reach --max-size { $budget }
    .hint = `scan` shows the database by table
plan-notices-budget-missed =
    { $recent_sessions ->
        [0] with protected sessions alone the database takes about { $remaining }, more than --max-size { $budget }
        [one] keeping { $recent_sessions } session used in the last day, so about { $remaining } stay, more than
            --max-size { $budget }
       *[other] keeping { $recent_sessions } sessions used in the last day, so about { $remaining } stay, more than
            --max-size { $budget }
    }
    .hint =
        { $is_trimming ->
            [yes] raise the budget, or `delete` some by name
           *[no] raise the budget, add --trim-compacted, or `delete` some by name
        }
plan-notices-restored-come-on-top =
    { $count ->
        [one] the database stays at about { $remaining }, over --max-size { $budget }: no session is deleted to make
            room for the { $count } that was restored
       *[other] the database stays at about { $remaining }, over --max-size { $budget }: no session is deleted to make
            room for the { $count } that were restored
    }
    .hint = the rules apply to a session again 30 days after its restore; to keep it, raise the budget
plan-notices-no-events-to-block =
    there are no events to block in { $database }: this release stores none that are redundant
plan-notices-sync-prevents-block =
    events are not blocked in { $database }: workspaces or sync are in use, and need them all
    .hint = `--events prune` on a schedule still cleans the other sessions
plan-notices-undo-left-armed = snapshots are off, so Undo of an earlier turn in { $database } can fail or lose work
    .hint = one pass without --skip database mends that
plan-notices-no-live-work-on-mount =
    { $database } is on { $mount }, where locks cannot be trusted, so it gets no live work
    .hint = use `run` or `clean` while { $agent } is stopped
plan-notices-recent-stores-kept =
    { $stores ->
        [one] keeping { $stores } snapshot store without a session here: written in the last { $days } days, perhaps for
            a database that is out of sight
       *[other] keeping { $stores } snapshot stores without a session here: written in the last { $days } days, perhaps
            for a database that is out of sight
    }
plan-notices-stores-over-limit =
    snapshots take { $total }, more than --snapshot-max-size { $limit }: they are in use, or a session still needs them
    .hint = a later pass takes those of a project that has been quiet for a day and has no pending revert
plan-notices-volumes-of-other-home =
    { $volumes ->
        [one] the archive's limits leave out { $volumes } volume of another home, or of this one before it was moved
       *[other] the archive's limits leave out { $volumes } volumes of another home, or of this one before it was moved
    }
plan-notices-volume-unreadable = some of the archive does not expire: { $cause }
plan-notices-output-size-exceeded = --output-max-size { $limit } is exceeded by { $agent }'s { $what }
plan-notices-log-size-exceeded = --log-max-size { $limit } is exceeded by { $agent }'s logs
plan-notices-log-count-exceeded = --log-keep { $limit } is exceeded by { $agent }'s logs
plan-notices-archive-size-exceeded = --archive-max-size { $limit } is exceeded by the archive
plan-notices-cap-exceeded =
    { $files ->
        [one] { $exceeded }: keeping { $files } file ({ $size }) from the last day
       *[other] { $exceeded }: keeping { $files } files ({ $size }) from the last day
    }
    .hint = a cap takes a file once it is a day old, or when the disk is nearly full
