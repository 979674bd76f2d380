opencode-undo-armed-turns-in-skipped-database =
    earlier turns in { $database } have to be disarmed first, and the database is skipped
    .hint = make one pass without --skip database, or pass --snapshots keep
opencode-undo-database-may-have-armed-turns =
    { $database } could not be read, and may have earlier turns whose Undo needs them
opencode-undo-sessions-are-in-json-files = this release keeps its sessions in JSON files, where Undo cannot be disarmed
    .hint = upgrade { $agent }, or pass --snapshots keep
opencode-undo-database-cannot-be-checked-again = snapshots stay on: cannot read { $database }
opencode-undo-turns-are-still-armed = Undo of some turns in { $database } still needs them
opencode-undo-name-by-flag = if it is in use, add --db { $path }; if it is a copy, move it out of the data folder
opencode-undo-name-by-variable =
    if it is in use, set { $name }={ $path } and leave out --home; if it is a copy, move it out of the data folder
opencode-undo-unnamed-database-needs-snapshots =
    { $database } is left alone, and has turns of its own whose Undo or Redo needs them
opencode-undo-unnamed-database-is-unreadable = { $database } may have turns whose Undo needs them: { $cause }
    .hint = if it is not in use, move it out of the data folder
opencode-undo-databases-cannot-be-listed = another database may have turns whose Undo needs them: { $cause }
opencode-undo-database-is-out-of-sight =
    { $sign } shows that { $agent } has run here, but there is no database in which to disarm its turns
    .hint = mount or name its database, or pass --snapshots keep
opencode-undo-snapshots-are-still-off = snapshots are still off
opencode-undo-agent-is-running = { $agent } is running
opencode-undo-snapshots-are-gone =
    { $sessions ->
        [one] Undo of some earlier turns in { $sessions } session still leaves the files as they are: their snapshots
            are gone, or were not archived
       *[other] Undo of some earlier turns in { $sessions } sessions still leaves the files as they are: their snapshots
            are gone, or were not archived
    }
opencode-undo-archive-is-partly-unreadable = some turns may stay disarmed: { $cause }
opencode-undo-entry-is-unreadable = the turns of { $session } stay disarmed: { $cause }
opencode-undo-project-turns-snapshots-off = turns in { $folder } stay disarmed: its own config turns snapshots off
opencode-undo-store-is-unreadable = old turns of the snapshot store { $project } stay disarmed: { $cause }
opencode-undo-restored-while-snapshots-are-off =
    snapshots are off, so Undo of a restored turn leaves the files as they are
    .hint = `clean{ $flag } --snapshots enable` gives it back, for as long as the snapshots are there
