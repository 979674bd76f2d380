words-days =
    { $count ->
        [one] { $count } day
       *[other] { $count } days
    }
words-hours =
    { $count ->
        [one] { $count } hour
       *[other] { $count } hours
    }
words-minutes =
    { $count ->
        [one] { $count } minute
       *[other] { $count } minutes
    }
words-list = { $others } and { $last }

words-number = { $count }
