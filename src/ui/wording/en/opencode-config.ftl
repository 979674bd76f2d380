opencode-config-overridden = { $source } sets { $setting }, which overrides the global config
opencode-config-setting-respected = { $file } sets { $setting }, which is respected
opencode-config-unreadable = { $file } is left alone: { $cause }
opencode-config-unwritable = cannot write { $file }, so it is left alone: { $cause }
opencode-config-not-utf8 = it is saved as UTF-16 or is not text; OpenCode needs UTF-8
opencode-config-set-since-survey = snapshots have been set there since
opencode-config-snapshots-stay-on = snapshots stay on: { $cause }
opencode-config-pending-redo = { $session } has a pending revert, whose Redo needs them
    .hint = Redo or send a prompt in that session; the next pass then turns them off
opencode-config-pending-redo-unknown = { $database } may have a pending revert, whose Redo needs them: { $cause }
opencode-config-folder-not-shared =
    snapshots stay on unless { $title }'s own config says otherwise: its config folder is not shared here
opencode-config-mount-or-set = mount it at .config/{ $name } in both containers, or set "snapshot": true there
opencode-config-mount-or-keep = mount it at .config/{ $name } in both containers, or pass --snapshots keep
opencode-config-fix-the-file = fix it, add "snapshot": { $value } yourself, or pass --snapshots keep
