backups-unknown-database = the name { $name } does not say which database here it is a backup of
    .hint = name that one with --db
backups-of-another-database =
    the backup lacks { $lacks ->
        [one] { $lacks } session
       *[other] { $lacks } sessions
    } of { $database }, and seems to be of another database
    .hint = name the right one with --db; to replace this one, move it and its -wal away first

backups-no-dry-run = backup has no dry run, so leave out --dry-run and set JANITOR_DRY_RUN=false
backups-copied = Copied { $database } ({ $size }) and checked the copy:
