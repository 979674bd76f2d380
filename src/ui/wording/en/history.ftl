history-column-run = RUN
history-column-command = COMMAND
history-column-outcome = OUTCOME
history-column-freed = FREED
history-footer = `history RUN` shows one of them, and with -v each file and session in it.
history-heading = Run { $run }: `{ $command }` at { $time } UTC, { $outcome }
history-dropped =
    { $dropped ->
        [one] The journal no longer has its first { $dropped } action.
       *[other] The journal no longer has its first { $dropped } actions.
    }
history-done = done
history-partly-done = partly done
history-failed = failed
history-interrupted = interrupted
history-running = running

history-no-such-run = the journal has no run "{ $wanted }"
history-lists-them = `history` lists them

history-empty = No pass has changed anything yet.
