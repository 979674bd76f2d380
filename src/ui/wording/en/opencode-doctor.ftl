opencode-doctor-file-is-empty = the file is empty
    .hint = `restore --backup` puts a backup in its place; else OpenCode starts afresh in it
opencode-doctor-damaged =
    { $sessions ->
        [0]
            { $may_touch_more ->
                [yes] { $database } is damaged, and that touches no session that can be named.
               *[no] { $database } is damaged, and that touches no session.
            }
        [one]
            { $may_touch_more ->
                [yes] { $database } is damaged, and that touches { $sessions } session that can be named.
               *[no] { $database } is damaged, and that touches { $sessions } session.
            }
       *[other]
            { $may_touch_more ->
                [yes] { $database } is damaged, and that touches { $sessions } sessions that can be named.
               *[no] { $database } is damaged, and that touches { $sessions } sessions.
            }
    }
opencode-doctor-damaged-to-unknown-extent = { $database } is damaged, and what it touches cannot be told: { $cause }.
opencode-doctor-read-past-corruption = { $database } is corrupt; this is what can be read
opencode-doctor-unparsable-values =
    { $values ->
        [one] OpenCode cannot parse { $values } value in { $database }.
       *[other] OpenCode cannot parse { $values } values in { $database }.
    }
opencode-doctor-overwritten-rows =
    { $sessions ->
        [one] In { $sessions } session of { $database }, a row or its copy in the event log has been overwritten.
       *[other] In { $sessions } sessions of { $database }, a row or its copy in the event log has been overwritten.
    }
opencode-doctor-sessions-only-in-event-log =
    { $sessions ->
        [one] Only the event log of { $database } still has { $sessions } session.
       *[other] Only the event log of { $database } still has { $sessions } sessions.
    }
opencode-doctor-messages-only-in-event-log =
    { $sessions ->
        [one] Only the event log of { $database } still has some messages or parts of { $sessions } session.
       *[other] Only the event log of { $database } still has some messages or parts of { $sessions } sessions.
    }
opencode-doctor-sessions-only-in-old-tables =
    { $sessions ->
        [one] Only the 1.x tables of { $database } have { $sessions } session, which OpenCode 2 does not show. That is
            so of what 1.x wrote after the upgrade, and of what was deleted in OpenCode 2.
       *[other] Only the 1.x tables of { $database } have { $sessions } sessions, which OpenCode 2 does not show. That
            is so of what 1.x wrote after the upgrade, and of what was deleted in OpenCode 2.
    }
opencode-doctor-sessions-only-in-legacy-json =
    { $sessions ->
        [one] Only legacy JSON has { $sessions } session, which OpenCode no longer reads.
       *[other] Only legacy JSON has { $sessions } sessions, which OpenCode no longer reads.
    }
opencode-doctor-giant-rows =
    { $sessions ->
        [one]
            { $kind ->
                [attachments] In { $sessions } session of { $database }, a row with over { $over } of attachments can
                    take more memory than OpenCode has.
                [patches] In { $sessions } session of { $database }, a row with over { $over } of stored patches can
                    take more memory than OpenCode has.
               *[text] In { $sessions } session of { $database }, a row with over { $over } of text can take more memory
                    than OpenCode has.
            }
       *[other]
            { $kind ->
                [attachments] In { $sessions } sessions of { $database }, a row with over { $over } of attachments can
                    take more memory than OpenCode has.
                [patches] In { $sessions } sessions of { $database }, a row with over { $over } of stored patches can
                    take more memory than OpenCode has.
               *[text] In { $sessions } sessions of { $database }, a row with over { $over } of text can take more
                    memory than OpenCode has.
            }
    }
opencode-doctor-giant-row-waits-for-import =
    It can be taken out once OpenCode 2 has had the memory to finish its import.
opencode-doctor-giant-text-stays-readable = A deleted session can still be read in the archive.
opencode-doctor-folder-has-moved =
    { $sessions ->
        [one] The folder of { $sessions } session is { $old }, but the project is in { $new }.
       *[other] The folder of { $sessions } sessions is { $old }, but the project is in { $new }.
    }
opencode-doctor-unused-worktree = No session uses the worktree { $worktree }. It may hold work of yours.
opencode-doctor-wrong-owner =
    { $files ->
        [one] { $agent } may be unable to write { $files } file in { $folder }, which user { $user } does not own. For
            one, { $example } belongs to user { $example_owner }.
       *[other] { $agent } may be unable to write { $files } files in { $folder }, which user { $user } does not own.
            For one, { $example } belongs to user { $example_owner }.
    }
opencode-doctor-redo-restores-no-files-after-move = after the move, Redo in { $session } restores no files
    .hint = to get the files of its undone turns, Redo in the old folder first
opencode-doctor-undo-leaves-files-after-move = Undo of a turn from before the move will leave your files as they are
opencode-doctor-project-in-list-of-sessions = (the project)
opencode-doctor-check-by-variable = to check it, name it in { $name } and leave out --home
opencode-doctor-check-by-flag = to check or repair it, add --db { $path }
opencode-doctor-lookalike-is-damaged = { $database } is damaged, and nothing shows that an agent uses it
opencode-doctor-no-command = No command mends it.
opencode-doctor-migration-is-not-listed =
    The migration journal of { $database } does not list { $migration }, which has run. OpenCode runs it again at every
    start, and fails.
opencode-doctor-import-stands-at-session =
    The import of the 1.x sessions of { $database } into OpenCode 2 has stood still for { $days ->
        [one] { $days } day
       *[other] { $days } days
    }, and no pass cleans the
    database until it ends. First let OpenCode 2 run for a while. If the import stays at the session below, stop
    OpenCode and use the command, which makes the import pass over it. After the import, `restore` brings it in.
opencode-doctor-import-stands-still =
    The import of the 1.x sessions of { $database } into OpenCode 2 has stood still for { $days ->
        [one] { $days } day
       *[other] { $days } days
    }, and no pass cleans the
    database until it ends. Let OpenCode 2 run for a while. If the import fails, its log says why.
opencode-doctor-project-has-changed =
    { $agent } does not list { $sessions ->
        [one] { $sessions } session
       *[other] { $sessions } sessions
    } of { $folder }, because that folder has another project id now. If it now holds another
    repository, and the former one will be back, there is nothing to mend.
opencode-doctor-other-machine =
    This home seems to have come from another machine: it has { $sessions ->
        [one] { $sessions } session
       *[other] { $sessions } sessions
    } in { $old }, which is not here. The command is for
    projects that have the same places below { $new }. For any other, give `relocate` its old and its new folder.
opencode-doctor-other-system =
    This home seems to have come from another machine: it has { $sessions ->
        [one] { $sessions } session
       *[other] { $sessions } sessions
    } with paths of another system, such as { $example }.
    Give `relocate` the old and the new folder of each project.
opencode-doctor-stale-lock =
    A killed git has left { $lock }, so { $agent } takes no more snapshots of that project, and Undo of later turns
    restores no files.
opencode-doctor-parent-of-other-user =
    { $agent } may be unable to start: user { $user } cannot reach or create { $folder }, because { $parent } belongs to
    another user.
