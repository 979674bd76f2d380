restore-would-restore = Would restore { $items }. Nothing was changed.
restore-restored = Restored { $items }.
restore-sessions =
    { $sessions ->
        [one] { $sessions } session
       *[other] { $sessions } sessions
    }
restore-media =
    { $media ->
        [one] { $media } media item
       *[other] { $media } media items
    }
restore-would-replace = Would replace { $database } with the backup. Nothing was changed.
restore-backup-restored = Restored { $database }.
restore-replaced-is-in = What it replaced is in { $saved }.
restore-saved-may-expire = A limit on the archive, as in a budget, can remove that file after a day. Move it to keep it.
