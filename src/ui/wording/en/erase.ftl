erase-question =
    { $damaged ->
        [yes]
            { $count ->
                [one] Erase the damaged entries of { $count } session from the archive for good?
               *[other] Erase the damaged entries of { $count } sessions from the archive for good?
            }
       *[no]
            { $count ->
                [one] Erase { $count } session from the archive for good?
               *[other] Erase { $count } sessions from the archive for good?
            }
    }
erase-nothing-done = nothing was erased
erase-would-erase =
    { $damaged ->
        [yes]
            { $count ->
                [one] Would erase the damaged entries of { $count } session; nothing was changed.
               *[other] Would erase the damaged entries of { $count } sessions; nothing was changed.
            }
       *[no]
            { $count ->
                [one] Would erase { $count } session; nothing was changed.
               *[other] Would erase { $count } sessions; nothing was changed.
            }
    }
erase-erased =
    { $damaged ->
        [yes]
            { $count ->
                [one] Erased the damaged entries of { $count } session from the archive.
               *[other] Erased the damaged entries of { $count } sessions from the archive.
            }
       *[no]
            { $count ->
                [one] Erased { $count } session from the archive.
               *[other] Erased { $count } sessions from the archive.
            }
    }
erase-not-searched = `history` keeps ids and titles; logs and exports were not searched
    .hint = if it held a secret, change that secret
erase-may-still-hold = These may still hold it, as rows or in their free pages:
erase-no-trace = No trace of it was found in the databases of OpenCode and its forks, or their backups.
