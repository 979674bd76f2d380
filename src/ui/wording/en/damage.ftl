damage-wal-has-lost-its-end = the WAL of { $database } has lost its end, as after a power cut, so the latest changes are gone
damage-saved-before-start =
    the WAL of { $database } is damaged, and the agent will drop changes from it; both files are saved as { $saved }
    .hint = `restore --all --from { $argument }` brings in the sessions that it has lost
damage-not-saved-before-start =
    the WAL of { $database } is damaged, and the agent will drop changes from it; no copy could be saved
damage-repair-does-not-read-back =
    { $database } does not read back as it was written ({ $cause }); the file as it was is saved as { $saved }
    .hint = the disk may be failing; copy the saved file and its -wal to another one, and repair it there with --db
damage-repair-is-in-use-already = the agent has opened { $database } already, so its rows were not counted
