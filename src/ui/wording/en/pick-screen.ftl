pick-screen-too-small = The terminal is too small: it takes { $size }.
pick-screen-running =
    { $count ->
        [one] { $agents } is running
       *[other] { $agents } are running
    }
pick-screen-notices =
    { $count ->
        [one] { $count } notice
       *[other] { $count } notices
    }
pick-screen-more-lines =
    { $count ->
        [one] { $count } more line
       *[other] { $count } more lines
    }
pick-screen-reading = Reading the home…
pick-screen-preview = Preview
pick-screen-tab-sessions = Sessions
pick-screen-tab-other = Other data
pick-screen-tab-archive = Archive

pick-screen-protected = No rule will touch it; P takes that back.
pick-screen-unprotected = Rules may take it again.
pick-screen-saving = saving
pick-screen-nothing-marked = Nothing is marked or ticked.
pick-screen-checking = checking the list against the home

pick-screen-work-stopped = the work has stopped
pick-screen-crashed = `pick` crashed

pick-screen-no-terminal = cannot take over the terminal
pick-screen-cannot-draw = cannot draw on the terminal
