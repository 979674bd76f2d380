select-no-such-session = no session has the id or title "{ $wanted }"
select-these-are-close = these are close, and an id works as a name:{ $sessions }
select-ambiguous =
    { $count ->
        [one] "{ $wanted }" could mean { $count } session
       *[other] "{ $wanted }" could mean { $count } sessions
    }
    .hint = name one by its id:{ $sessions }
select-may-be-archived = it may have been deleted already
    .hint = the archive has:{ $similar }
select-not-found-but-unreadable = { $not_found }, but { $unreadable }
select-not-called-by-open-code = cannot tell which session is `current`: this is not OpenCode's shell tool
    .hint = `sessions` lists them
select-several-callers = cannot tell which session is `current`: several are running such a command; try again
    .hint = `sessions` lists them
select-no-caller = cannot tell which session is `current`: none has a running command with that word
    .hint = `sessions` lists them
select-listed-by-sessions = `sessions` lists them
select-listed-by-archived = `sessions --archived` lists them
select-listed-by-both = `sessions` or `sessions --archived` lists them
