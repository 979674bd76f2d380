pick-result-nothing-changed = Nothing was changed
pick-result-done = Done
pick-result-partly-done = Not all of it was done
pick-result-free-inside = About { $space } more is free inside the database, which will reuse it.
pick-result-bring-back = To bring it back, use the Archive tab, or:
pick-result-not-restored = Not restored
pick-result-restored-sessions =
    { $count ->
        [one] Restored { $count } session
       *[other] Restored { $count } sessions
    }
pick-result-restored = Restored
pick-result-failed =
    { $count ->
        [one] Failed: { $count } item
       *[other] Failed: { $count } items
    }
pick-result-left-alone =
    { $count ->
        [one] Left alone: { $count } item
       *[other] Left alone: { $count } items
    }
