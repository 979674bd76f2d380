pick-preview-reading = Reading…
pick-preview-last-summary = Last summary
pick-preview-empty = Nothing was said in this session.
pick-preview-you = You
pick-preview-omitted =
    { $count ->
        [one] … { $count } more message; `show` prints them
       *[other] … { $count } more messages; `show` prints them
    }
