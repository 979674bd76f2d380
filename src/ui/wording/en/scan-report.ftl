scan-report-column-frees = CLEAN FREES
scan-report-column-category = CATEGORY
scan-report-column-also-frees = ALSO FREES
scan-report-column-flag = FLAG
scan-report-column-what-goes = WHAT GOES
scan-report-column-files = FILES
scan-report-column-path = PATH
scan-report-column-rows = ROWS
scan-report-column-table = TABLE
scan-report-stop-or-go-live =
    { $count ->
        [one] { $agents } is running: stop it first, or use `clean --live`.
       *[other] { $agents } are running: stop them first, or use `clean --live`.
    }
scan-report-has-to-stop =
    { $count ->
        [one] { $agents } is running, and has to be stopped for that.
       *[other] { $agents } are running, and have to be stopped for that.
    }
scan-report-live-frees-some =
    { $count ->
        [one] { $agents } is running, and has to be stopped for that. Beside it, `clean --live` frees about { $size }.
       *[other] { $agents } are running, and have to be stopped for that. Beside them, `clean --live` frees about
            { $size }.
    }
scan-report-how-to-stop-opencode = `opencode service stop` ends the background service of 2.x.
scan-report-would-free = `clean` would free about { $size } of { $total }.
scan-report-nothing-to-free = `clean` has nothing to free in these { $total }.
scan-report-category =
    { $name ->
        [database] database
        [logs] logs
        [snapshots] snapshots
        [output] output
        [caches] caches
        [config] config
        [archive] archive
        [other] other
       *[as-it-is] { $name }
    }
scan-report-not-counted =
    { $count ->
        [one] Not counted: { $count } folder that cannot be read.
       *[other] Not counted: { $count } folders that cannot be read.
    }
scan-report-next = Next: { $command }
scan-report-more = ({ $count } more)
scan-report-free-pages = (free pages)
scan-report-holes = (holes, which take no space)
scan-report-events-blocked-since = Redundant events are blocked. Before that, they added about { $rate } a day.
scan-report-events-blocked = Redundant events are blocked.
scan-report-events-needed = Redundant events are not blocked: workspaces or sync need them.
scan-report-events-block-lost = An upgrade has dropped the block on events; `clean{ $agent_flag }` puts it back.
scan-report-events-grow = Redundant events add about { $rate } a day; `clean{ $agent_flag } --events block` stops that.
scan-report-events-not-blocked = Redundant events are not blocked; `clean{ $agent_flag } --events block` does that.

scan-report-one-home = --html is the page of one home, so name that with --home
scan-report-both-need-stdout = `--html -` and --json both need stdout; give --html a file
scan-report-cannot-write = cannot write { $file }
scan-report-wrote = Wrote { $file }.
