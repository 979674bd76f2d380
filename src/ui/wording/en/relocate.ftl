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
