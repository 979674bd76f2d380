scan-no-content-rule-offered = no content rule is offered for { $agent }: { $doubt }
scan-not-known-to-be-safe = this release does not know to be safe to remove
scan-much-in-caches = { $agent } has { $bytes } of caches and abandoned work
    .hint = --caches takes what is not in use; try it with --dry-run
scan-much-is-left-alone =
    { $left_alone } of { $agent }'s { $total } is beyond every rule, and is left alone. Largest: { $parts }
scan-temp-folder-unseen = the temp folder was not looked at, where { $agent } keeps { $contents }
    .hint = name it with --tmp-dir
scan-caches = caches and abandoned work
scan-media = old recordings and images
scan-quiet-snapshots = Undo of files in quiet projects
scan-all-snapshots = the stores behind Undo
scan-old-copies = old copies of imported sessions
scan-compacted-history = history that resume no longer reads
scan-large-patches = large stored diffs and file copies
scan-old-subagents = old subagent sessions
scan-sessions-quiet-for = sessions quiet for { $days } days
scan-pass-over = the same pass over { $agent }
scan-caches-of =
    { $on_top_of_pass ->
        [yes] that, and { $agent }'s caches
       *[no] { $agent }'s caches
    }
scan-media-of =
    { $on_top_of_pass ->
        [yes] that, and { $agent }'s media
       *[no] { $agent }'s media
    }
scan-part-with-reason = { $name } ({ $size }), which { $reason }
