archive-newer-format = it has format version { $version }, and this release reads up to { $newest_known }
    .hint = use a newer opencode-janitor
archive-content-is-gone = its content is not in the archive: it has expired, or was removed with --no-archive
archive-volume-is-damaged =
    { $sessions ->
        [one] The archive's volume { $volume } is damaged, and what it has of { $sessions } session cannot be restored;
            put a copy of that file back if you have one, or give that much up.
       *[other] The archive's volume { $volume } is damaged, and what it has of { $sessions } sessions cannot be
            restored; put a copy of that file back if you have one, or give that much up.
    }
archive-volume-and-index-are-damaged =
    The archive's volume { $volume } is damaged, and so is the list of what it holds ({ $cause }).
archive-database-is-busy = the database is busy
archive-cannot-save-present-database = cannot save the present database, so it stays
archive-backup-is-still-in-wal = the restored database is still in its -wal file; keep that: { $cause }
archive-state-was-rebuilt = { $damage }; it has been rebuilt from the journal
archive-checking-archive = checking the archive
archive-may-be-only-good-copy = it may be the only good copy: the database that replaced it is missing, new or damaged
