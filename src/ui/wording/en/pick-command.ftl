pick-command-no-terminal = there is none here
    .hint = add -it to `docker run`; or list with `sessions`, and remove with `delete SESSION`
pick-command-no-dry-run =
    `pick` has no dry run, and writes nothing until you confirm; unset --dry-run or JANITOR_DRY_RUN
pick-command-needs-terminal = `pick` needs a terminal
pick-command-stopped = Stopped midway. Nothing is lost: `history` shows how far it came.
pick-command-nothing-changed = Nothing was changed.
pick-command-bring-back = To bring it back: opencode-janitor restore --run { $run }
pick-command-restored =
    { $restored ->
        [one] Restored { $restored } session.
       *[other] Restored { $restored } sessions.
    }
