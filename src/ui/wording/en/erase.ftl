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
erase-not-searched = the project's own files, exports, reports and the disk's free blocks were not searched
    .hint = if it held a secret, change that secret
erase-cleaned =
    { $count ->
        [one] Cleaned or removed { $count } other file.
       *[other] Cleaned or removed { $count } other files.
    }
erase-may-still-hold = These may still hold it:
erase-more-places = and { $count } more, which --json lists
erase-place-not-deleted = The agent still has the session. Run `delete`, and then `erase` again.
erase-place-text = It has some of the same text. In another session, `search` finds that.
erase-place-id = It has rows of the session, or rows that mention it.
erase-place-free-pages = Its free pages may have parts of deleted rows.
erase-place-snapshots = Its copies of the project's files cannot be searched.
erase-place-unreadable = It is damaged, or cannot be read from here.
erase-no-trace =
    No trace of its title or archived prompts was found in the agent's folders, the archive or the known backups.
    Short lines, replies and turns that were undone before the deletion were not looked for.
erase-text-is-unknown = the archive no longer has the text of { $session }, so only its id and title were looked for
erase-text-is-incomplete = the archive no longer has all of { $session }, so the text that it lacks was not looked for
erase-others-are-unknown = text that may be another session's was left as it is, because one cannot be read: { $cause }
erase-text-is-too-long = the prompts are too long to look for all of their lines
erase-archive-waits = the archive keeps it for now, because `erase` learns from there what to look for
    .hint = deal with the cause that is named here, and run `erase` again
erase-still-in-archive = the archive still lists it after it was erased
