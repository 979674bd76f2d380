pick-marking-ancestor-is-marked = It goes with its parent, which is marked.
pick-marking-nothing-to-trim = Nothing to trim: resume reads all of this session.
pick-marking-not-in-archive = It cannot be restored: the archive does not hold its content.
pick-marking-marked =
    { $count ->
        [one]
            { $protected ->
                [0] Marked { $count } session.
                [one] Marked { $count } session; { $protected } protected left alone.
               *[other] Marked { $count } session; { $protected } protected left alone.
            }
       *[other]
            { $protected ->
                [0] Marked { $count } sessions.
                [one] Marked { $count } sessions; { $protected } protected left alone.
               *[other] Marked { $count } sessions; { $protected } protected left alone.
            }
    }
pick-marking-unmarked =
    { $count ->
        [one]
            { $protected ->
                [0] Unmarked { $count } session.
                [one] Unmarked { $count } session; { $protected } protected left alone.
               *[other] Unmarked { $count } session; { $protected } protected left alone.
            }
       *[other]
            { $protected ->
                [0] Unmarked { $count } sessions.
                [one] Unmarked { $count } sessions; { $protected } protected left alone.
               *[other] Unmarked { $count } sessions; { $protected } protected left alone.
            }
    }
