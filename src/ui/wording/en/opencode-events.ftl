opencode-events-held-back =
    { $count ->
        [one] the events of { $count } session in { $database } stay, because rows are missing or damaged and the events
            may be the only copy: { $ids }
       *[other] the events of { $count } sessions in { $database } stay, because rows are missing or damaged and the
            events may be the only copy: { $ids }
    }
    .hint = `doctor` says what is wrong; `doctor --repair` mends it, and the next pass prunes them
opencode-events-harmed-since-survey = rows of { $sessions } have been lost or damaged since the survey
opencode-events-log-has-changed-shape = its event log has changed shape
opencode-events-sync-is-in-use = workspaces or sync are in use
opencode-events-and-more = { $ids }, and { $more } more
