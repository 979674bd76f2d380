elsewhere-nothing-is-named = name the sessions to restore, or give --run, --backup or --from
elsewhere-all-or-names = --from needs either the names of sessions or --all; with --all --dry-run it lists what this home lacks
elsewhere-listed-by = with --all --dry-run in place of the names, it lists those that this home lacks
elsewhere-all-needs-from = --all goes only with --from
elsewhere-no-agent-can = --from works only for OpenCode and its forks
elsewhere-nothing-there = found no sessions of { $agent } in { $path }
    .hint = name a home, its data folder, or a database file
elsewhere-is-this-home = --from names this very home
    .hint = name another home, or a database file such as one that you have set aside
elsewhere-is-this-database = { $path } is the database that the sessions would go into
    .hint = name another one; `restore SESSION` without --from brings a session back from the archive

elsewhere-source-is-damaged = { $path } is damaged ({ $cause }), so sessions come only as far as they can be read
elsewhere-archive-is-not-read = what was deleted or trimmed there is in the archive { $folder }, which --from does not read
    .hint = `sessions --archived --archive-dir { $word }` lists it, and `restore` takes the same flag

elsewhere-new = from { $source }
elsewhere-completed = { $source } has more of it
elsewhere-second-version = the version in { $source }, beside this home's

elsewhere-both-are-kept =
    "{ $title }" has gone on both here and there, so both are kept: this home's as { $id }, and the other as { $second_id }
elsewhere-newer-in-archive = "{ $title }" is left out, because this home's archive has a later state of it
    .hint = `restore{ $flag } { $id }` brings that back
elsewhere-already-here =
    { $sessions ->
        [one] { $sessions } session is
       *[other] { $sessions } sessions are
    } here already, with every message that the source has

elsewhere-generation-is-later = it is a session of { $theirs }, and this database is of { $ours }, which cannot read it
    .hint = upgrade { $agent } here and start it once, then run this again
elsewhere-source-has-changed = { $path } was written to while it was read
    .hint = run this again; if it keeps happening, stop the agent that uses it
elsewhere-ours-has-changed = it has gone on here in the meantime; run this again
elsewhere-does-not-read-back = it was written, but the database does not have all of it now
    .hint = run this again; the source is as it was

elsewhere-undo-is-disarmed = Undo of the turns that come from elsewhere leaves your files as they are
elsewhere-rows-are-lost =
    { $id } lacks { $rows ->
        [one] { $rows } row
       *[other] { $rows } rows
    } that the damage has destroyed
elsewhere-table-is-missing = this database has no table { $table }, so its rows stay behind
elsewhere-columns-are-missing = this database lacks { $columns }, so those values stay behind
elsewhere-file-is-unreadable = { $path } stays behind: { $cause }

elsewhere-unread-database = { $shown } is a database of { $size } that was not read
    .hint = `restore{ $flag } --all --from { $word }` brings its sessions in
