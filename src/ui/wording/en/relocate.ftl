relocate-nothing-there = no session or project is in { $folder }
    .hint = `doctor` names the folders that have moved, and `sessions --json` them all
relocate-nothing-done = nothing was moved
relocate-question =
    { $sessions ->
        [one]
            { $projects ->
                [one] Move { $sessions } session and { $projects } project?
               *[other] Move { $sessions } session and { $projects } projects?
            }
       *[other]
            { $projects ->
                [one] Move { $sessions } sessions and { $projects } project?
               *[other] Move { $sessions } sessions and { $projects } projects?
            }
    }
relocate-would-move =
    { $sessions ->
        [one]
            { $projects ->
                [one] Would move { $sessions } session and { $projects } project; nothing was changed.
               *[other] Would move { $sessions } session and { $projects } projects; nothing was changed.
            }
       *[other]
            { $projects ->
                [one] Would move { $sessions } sessions and { $projects } project; nothing was changed.
               *[other] Would move { $sessions } sessions and { $projects } projects; nothing was changed.
            }
    }
relocate-moved =
    { $sessions ->
        [one]
            { $projects ->
                [one] Moved { $sessions } session and { $projects } project.
               *[other] Moved { $sessions } session and { $projects } projects.
            }
       *[other]
            { $projects ->
                [one] Moved { $sessions } sessions and { $projects } project.
               *[other] Moved { $sessions } sessions and { $projects } projects.
            }
    }
relocate-way-back = To undo it: opencode-janitor restore --run { $run }{ $locations }
relocate-same-folder = the old and the new folder are the same
relocate-nothing-moved = Nothing was moved.
relocate-from-to = From { $old } to { $new }:
relocate-not-moved = Not moved: { $reason }
relocate-agent-is-left-out = the sessions of { $agent } stay as they are, because `relocate` cannot move them
relocate-cannot-read-back = the move cannot be confirmed: { $cause }
    .hint = run the same command again, which moves what is left
relocate-still-in-old-folder = the database still has it as it was
    .hint = run the same command again, which moves what is left
relocate-restored-have-followed =
    { $sessions ->
        [one] { $sessions } restored session has followed its folder from { $old } to { $new }
       *[other] { $sessions } restored sessions have followed their folder from { $old } to { $new }
    }
    .hint = `restore --run { $run }` undoes that
relocate-restored-have-not-followed = what was restored is still listed under { $old }, which has moved: { $cause }
    .hint = `relocate { $old } { $new }` lists all that is in that folder, and asks before it moves it
relocate-not-listed =
    { $agent } will not list { $sessions ->
        [one] { $sessions } moved session
       *[other] { $sessions } moved sessions
    }, because the folder has another project id now
    .hint = `relocate { $folder } { $folder }{ $flag }` gives them that id
relocate-left =
    { $agent }: { $left } of { $total } { $left ->
        [one] was
       *[other] were
    } not moved.
relocate-none-left = { $agent }: everything was moved.
