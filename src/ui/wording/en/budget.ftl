# A home that is over its budget, and what keeps it there.

budget-exceeded = this pass leaves { $total }, more than the budget of { $budget }: { $parts }
    .hint = run `init` again to divide the budget anew, or `init --budget SIZE` for a larger one
budget-not-ours = { $size } are not the janitor's to remove, and count against the budget: { $paths }
    .hint = they may hold your only copy of something; move those that OpenCode does not need, or raise the budget
budget-archive-will-shrink =
    the archive takes { $archive }, and the next pass may cut it to { $limit } or less; what leaves it is gone for good
    .hint = `restore` what you need before that, or name another disk with `init --archive-dir DIR` and move its files there
budget-earlier-archive = the earlier archive in { $folder } takes { $size }, and no limit holds for it
    .hint = move its files to { $archive }; until then they count against the budget
budget-out-of-reach =
    files that no limit bounds take { $fixed }, so no pass can keep to a budget of { $budget }
    .hint = the limits are set as if those files were gone, so that no session is deleted for them

budget-kept-sessions =
    { $count ->
        [one] { $count } session has to stay
       *[other] { $count } sessions have to stay
    }
    .hint = `delete` takes one by its id; the largest first:{ $sessions }
budget-kept-session = "{ $title }" ({ $id }, { $size }): { $why }
budget-used-today = used in the last day

budget-part-size = { $part } { $size }
budget-part-database = database
budget-part-archive = archive
budget-part-snapshots = snapshots
budget-part-logs = logs
budget-part-output = tool output
budget-part-caches = caches
budget-part-other = other files
