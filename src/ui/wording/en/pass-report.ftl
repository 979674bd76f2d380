pass-report-before-and-after = Before: { $before }. After: { $after }.
pass-report-why-nothing-was-freed =
    No space came back: the archive takes room too, and a database keeps some for new rows.
pass-report-verbose-lists-each = Add -v to list each file and session.
pass-report-bring-back = To bring it back: opencode-janitor restore --run { $run }{ $locations }
pass-report-not-archived = Nothing was archived, so this cannot be undone.
pass-report-restorable =
    { $count ->
        [one]
            { $others ->
                [0] { $count } removal of { $size } can be undone.
                [one] { $count } removal of { $size } can be undone; { $others } other action cannot.
               *[other] { $count } removal of { $size } can be undone; { $others } other actions cannot.
            }
       *[other]
            { $others ->
                [0] { $count } removals of { $size } can be undone.
                [one] { $count } removals of { $size } can be undone; { $others } other action cannot.
               *[other] { $count } removals of { $size } can be undone; { $others } other actions cannot.
            }
    }

## The summary starts with one of these.

pass-report-nothing-to-clean = Nothing to clean
pass-report-nothing-changed = Nothing was changed
pass-report-would-free =
    { $count ->
        [one] Would free about { $size } in { $count } action; nothing was changed
       *[other] Would free about { $size } in { $count } actions; nothing was changed
    }
pass-report-freed =
    { $count ->
        [one] Freed { $size } in { $count } action ({ $seconds } s)
       *[other] Freed { $size } in { $count } actions ({ $seconds } s)
    }

## Each of these is a whole clause, which follows after a semicolon.

pass-report-archive-grew = the archive grew by { $size }
pass-report-backups-grew = backups grew by { $size }
pass-report-deferred =
    { $deferred ->
        [one] { $deferred } action left for later
       *[other] { $deferred } actions left for later
    }
pass-report-failed =
    { $failed ->
        [one] { $failed } action failed
       *[other] { $failed } actions failed
    }
pass-report-errors =
    { $errors ->
        [one] the pass failed with { $errors } error
       *[other] the pass failed with { $errors } errors
    }

pass-report-wait-with-homes = --wait would hold up the other homes; use --live, or name one with --home
pass-report-waiting = Waiting for { $agent } to stop.

pass-report-quit-with-homes = --quit-agent is for one home; use --live, or name one with --home

pass-report-cannot-write-metrics = cannot write the metrics to { $file }
