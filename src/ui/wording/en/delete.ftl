delete-column-note = NOTE
delete-question =
    { $count ->
        [one]
            { $no_archive ->
                [yes] Delete { $count } session for good, with no archive?
               *[no] Delete { $count } session into the archive, from which `restore` brings it back?
            }
       *[other]
            { $no_archive ->
                [yes] Delete { $count } sessions for good, with no archive?
               *[no] Delete { $count } sessions into the archive, from which `restore` brings them back?
            }
    }
delete-nothing-done = nothing was deleted
delete-subagent = a subagent
