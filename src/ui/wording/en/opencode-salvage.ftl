opencode-salvage-no-known-tables = nothing in it can be read as OpenCode's tables
    .hint = `restore --backup` puts a backup in its place; OpenCode starts afresh if you move it and its -wal away
opencode-salvage-events-may-be-lost = some of the event log may be lost; only workspace sync reads it
opencode-salvage-rows-differed-from-events =
    { $rows ->
        [one] the event log had other text for { $rows } row; only text that was plainly damaged was replaced, and the
            saved file has both
       *[other] the event log had other text for { $rows } rows; only text that was plainly damaged was replaced, and
            the saved file has both
    }
opencode-salvage-definitions-were-borrowed =
    the definitions of these tables were lost, and are those of the closest known release: { $tables }
opencode-salvage-definition-is-damaged =
    the definition of the table { $table } is damaged, so only the saved file has its rows
opencode-salvage-rows-are-unconfirmed =
    { $rows ->
        [one] { $rows } row came from pages that no index vouches for, and may have been deleted before
       *[other] { $rows } rows came from pages that no index vouches for, and may have been deleted before
    }
opencode-salvage-rows-fit-several-tables =
    { $rows ->
        [one] { $rows } row can be read but fit several tables, and are left out
       *[other] { $rows } rows can be read but fit several tables, and are left out
    }
opencode-salvage-migrations-are-damaged =
    the list of OpenCode's migrations is damaged, so it may not start; `export` still reads the sessions
opencode-salvage-trigger-or-view-is-damaged = the trigger or view { $name } is damaged, and is left out
opencode-salvage-legacy-files-are-unreadable =
    { $files ->
        [one] { $files } file of its legacy JSON cannot be read
       *[other] { $files } files of its legacy JSON cannot be read
    }
opencode-salvage-wal-was-mended =
    { $frames ->
        [one] { $frames } damaged frame of the WAL could be put right by the checksums
       *[other] { $frames } damaged frames of the WAL could be put right by the checksums
    }
opencode-salvage-wal-has-lost-frames =
    { $frames ->
        [one] { $frames } frame of the WAL cannot be read or verified, so recent changes may be missing or wrong, and
            what was deleted recently may be back
       *[other] { $frames } frames of the WAL cannot be read or verified, so recent changes may be missing or wrong, and
            what was deleted recently may be back
    }
opencode-salvage-wal-does-not-fit =
    the WAL was cut off, or is from another time than the file, so the rows of both are kept; changes that neither has
    are missing, and what was deleted in only one of them is back
