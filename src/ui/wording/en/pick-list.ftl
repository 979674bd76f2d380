pick-list-no-project = (no project)

pick-list-sessions =
    { $count ->
        [one] { $count } session
       *[other] { $count } sessions
    }
pick-list-waits = (waits)
pick-list-no-match = No session has all these words.
pick-list-nothing-archived = Nothing has been archived.
pick-list-no-sessions = No sessions were found.
pick-list-in-project = in { $project }

## A heading has at most 7 characters, and a cell 8.

pick-list-column-was = WAS
pick-list-column-trim = TRIM
pick-list-column-title = TITLE
pick-list-column-size = SIZE
pick-list-column-active = ACTIVE
pick-list-lost = lost
pick-list-deleted = deleted
pick-list-trimmed = trimmed
pick-list-reduced = reduced
pick-list-years = { $count } y
pick-list-months = { $count } mo
pick-list-days = { $count } d
pick-list-hours = { $count } h
pick-list-now = now
