opencode-restore-agent-is-running =
    { $agent_title ->
        [OpenCode] { $agent_title } is running; stop it, or add --live; `opencode service stop` ends the background
            service of 2.x
       *[other] { $agent_title } is running; stop it, or add --live
    }
opencode-restore-too-large-beside-agent = over { $limit }, too much to restore while { $agent_title } runs; stop it
opencode-restore-moved-before-upgrade = it was moved before the upgrade to 2.x
    .hint = `relocate NEW OLD` moves it back
opencode-restore-other-version-is-here = it was archived in another home, and this one has its own version of it
    .hint = restore it in that home, or into one that does not have it
opencode-restore-generation-differs =
    it was archived from a { $archived } database, and this one is { $present }, which would not read its rows
    .hint = restore it into a home of that generation; `show`, `search` and `export` still read it
opencode-restore-rest-of-session-is-gone = the rest of the session is no longer in the database
    .hint = `show { $id } --dump --all` reads what the archive has
opencode-restore-no-database = there is no database to put it into
    .hint = start OpenCode once to create it
opencode-restore-redo-needs-snapshots = { $id } has a pending revert, and its Redo fails if snapshots are off
    .hint = run `clean{ $agent_flag } --snapshots enable` before you Redo
opencode-restore-undo-of-converted-turns-is-disarmed =
    Undo of the turns that come from 1.x leaves your files as they are
opencode-restore-unreadable-rows-are-left-out =
    { $rows ->
        [one] { $id } is back without { $rows } row whose JSON cannot be read
       *[other] { $id } is back without { $rows } rows whose JSON cannot be read
    }
opencode-restore-legacy-files-are-flawed = { $id }: { $flaw }
opencode-restore-rows-differ-from-backup = the rows of { $table } are not the backup's
opencode-restore-reading-back = reading back
opencode-restore-restoring = restoring
opencode-restore-backup-does-not-read-back = the backup was put in place, but does not read back: { $cause }
opencode-restore-run-doctor-with-saved = run `doctor`; what it replaced is in { $saved }
opencode-restore-run-doctor = run `doctor`
