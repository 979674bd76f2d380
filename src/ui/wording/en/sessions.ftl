sessions-column-title = TITLE
sessions-column-active = ACTIVE
sessions-column-trim = TRIM
sessions-column-project = PROJECT
sessions-column-mark = MARK
sessions-column-what-went = WHAT WENT
sessions-column-cost = COST
sessions-column-model = MODEL
sessions-total =
    { $count ->
        [one] { $count } session, { $size }.
       *[other] { $count } sessions, { $size }.
    }
sessions-total-with-trim =
    { $count ->
        [one] { $count } session, { $size }; a trim would take { $trimmed }.
       *[other] { $count } sessions, { $size }; a trim would take { $trimmed }.
    }
sessions-total-archived =
    { $count ->
        [one] { $count } session, { $size } before compression.
       *[other] { $count } sessions, { $size } before compression.
    }
sessions-pinned = pinned
sessions-archived = archived
sessions-in-source = In { $source }:
sessions-went-all = all
sessions-went-history = history
sessions-went-patches = patches
sessions-went-files = files
sessions-went-old-copy = old copy
sessions-went-events = events
sessions-went-for-good = { $what }, for good

sessions-none = No sessions.
