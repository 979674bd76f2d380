opencode-snapshots-session-is-in-unnamed-database = { $session } is in { $database }, which was not named with --db
opencode-snapshots-pending-revert = { $session } has a pending revert, and Redo needs it
opencode-snapshots-pending-revert-in-old-tables =
    { $session } has a pending revert, which a return to 1.x would need; --drop-imported gives that up
opencode-snapshots-pending-revert-in-archive = the archived { $session } has a pending revert, and Redo would need it
opencode-snapshots-session-is-only-in-legacy-json = { $id } needs it, and is only in legacy JSON
opencode-snapshots-project-takes-snapshots = the project's own config turns snapshots on in { $folder }
opencode-snapshots-config-may-turn-snapshots-on = a config may turn snapshots on: { $cause }
opencode-snapshots-folders-are-unknown = it is not known whether its project turns snapshots on: { $cause }
opencode-snapshots-store-is-still-needed = a session still needs it for Undo or Redo
opencode-snapshots-no-database-to-ask = there is no database here to say so
opencode-snapshots-cannot-tell-which-turns-are-swept =
    it is not known which old turns of the snapshot store { $project_id } can still be undone
opencode-snapshots-stores-are-out-of-sight = the stores are out of sight
opencode-snapshots-snapshot-name-is-invalid = a snapshot has a name that git does not give
opencode-snapshots-store-is-link-or-mount = its store is a link or a mount
opencode-snapshots-alternate-is-out-of-sight = it borrows from { $folder }, which is out of sight
    .hint = mount the project at that path, read-only
opencode-snapshots-undo-is-disarmed =
    the snapshots of { $project } may be gone, so Undo of a restored turn leaves the files as they are
