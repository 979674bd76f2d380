pick-status-all-sessions = All sessions
pick-status-limit =
    { $is_over ->
        [yes]
            { $is_budget ->
                [yes] over { $size } budget
               *[no] over { $size } warning
            }
       *[no]
            { $is_budget ->
                [yes] under { $size } budget
               *[no] under { $size } warning
            }
    }

pick-status-quit = Quit, and forget the marks?
pick-status-frees-about = frees about
pick-status-to-restore = ↺ { $count } to restore
pick-status-to-delete = ✗ { $deleted } to delete
pick-status-to-trim = ✂ { $trimmed } to trim
pick-status-other = ✓ { $ticked } other
pick-status-must-wait = { $waiting } must wait
