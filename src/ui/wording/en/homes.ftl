homes-not-in-each = with --homes, --{ $key } has to be in each home: start it with ~/
homes-cannot-list = cannot list the homes in { $folder }
homes-none = there is no home in { $folder }
homes-what-it-is = --homes is the folder that has a folder for each user
homes-pass-failed = the pass { $cause }

## Each of these continues a sentence whose subject is a pass.

homes-stalled = was stopped after { $max_stall } without progress
homes-timed-out = was stopped after { $limit }
homes-cannot-start = could not start: { $error }

homes-permission-hint =
    --homes works as the home's owner, user { $user }; `chown` the file, or name this home with --home

homes-metrics-inside = with --homes, --metrics-file has to be outside every home

## The table of `scan --homes`.

homes-column-database = DATABASE
homes-column-sessions = SESSIONS
homes-column-home = HOME
homes-column-state = STATE
homes-state-running = in use
homes-state-failed = error
homes-look-into-largest = To look into the largest: { $command }
homes-look-into-error = For a home with an error, add --home to any command: { $command }
