recovery-content-is-gone = its content is not in the archive
recovery-second-archive = a janitor with only the data folder mounted has kept an archive of its own
    .hint = reach it with --archive-dir { $folder }
recovery-no-such-run = { $archive } holds nothing to restore from a run "{ $run }"
    .hint = `history` lists the runs, and `sessions --archived` what can come back
recovery-ambiguous-run = "{ $run }" could mean { $count } runs
    .hint = `history` lists their full ids
recovery-run = run { $run }
recovery-undoes-runs = undoes its part of { $runs }
recovery-left-behind-by = left behind by { $agent }
recovery-still-in-archive =
    { $sessions ->
        [one] the archive still has rows or files of { $sessions } session
       *[other] the archive still has rows or files of { $sessions } sessions
    }
    .hint = `sessions --archived` lists them, and `restore` brings them back
recovery-not-all-is-back = not all is back from run { $runs }; it stays on offer in the archive
    .hint = what it belongs to is gone, or something newer has its place
recovery-still-left-behind = it was copied, but its agent still does not have it
    .hint = its old copy is as it was; run `doctor`
recovery-cannot-read-back = the result cannot be read back: { $cause }
    .hint = it stays on offer; run `doctor`, and then restore it again
recovery-chosen = chosen
recovery-archived-by-another-home = what another home has archived of { $session } stays
    .hint = run `erase` in that home
recovery-backups-out-of-sight = the backups in { $folder } cannot be seen from here
recovery-no-database-to-back-up = found no database to back up
    .hint = `scan` says where it looks, and what to mount
recovery-copied-to = to { $file }
recovery-no-room-for-backup = a copy takes { $needed }, and { $folder } has room for { $room }
    .hint = name a folder on another disk
recovery-no-room-for-working-copy = the working copy does not fit into { $folder }
    .hint = make room, or name a folder on another disk with --scratch-dir
recovery-repaired-on-shared-folder = it is on { $mount }, where two machines that share it can damage it again
    .hint = give each its own home
recovery-repaired =
    { $lost_rows ->
        [one]
            { $are_named ->
                [yes] saved as { $saved }; lost { $lost_rows } row of { $sessions }
               *[no] saved as { $saved }; lost { $lost_rows } row
            }
       *[other]
            { $are_named ->
                [yes] saved as { $saved }; lost { $lost_rows } rows of { $sessions }
               *[no] saved as { $saved }; lost { $lost_rows } rows
            }
    }
recovery-not-undone = { $action } of { $session } in run { $run } is not undone: { $why }
recovery-undone-before = it was undone before the session was deleted again
recovery-restore-in-between = `restore --run { $run }` brings back what was removed in between
recovery-room-for-saved-copy = make room, or name a folder on another disk with --backup-dir
recovery-room-for-repaired = make room; --events prune and a --backup-dir on another disk need less
recovery-too-little-room = it needs { $needed } free in { $folder }, which has { $free }
